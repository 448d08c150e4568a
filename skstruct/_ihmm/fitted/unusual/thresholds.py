"""The score that normal steps pass only at a given rate, from those of the training steps."""

import numpy as np

FEWEST_STEPS = 50
_N_RANKS = 200
# So many of the training steps may be faults, beyond those that the rate allows.
SPARE_FAULTS = 8


def learn_tail(scores: np.ndarray) -> np.ndarray:
    """Return two rows: ranks, counted from the top, and the scores that have them."""
    scores = np.sort(scores[~np.isnan(scores)])[::-1]
    ranks = np.unique(np.geomspace(1, max(len(scores), 1), _N_RANKS).round().astype(int))
    return np.vstack((ranks, scores[ranks - 1])) if len(scores) else np.array([[0.0], [0.0]])


def threshold(tail: np.ndarray, rate: float) -> float:
    """Return the threshold, for scores that are like minus the log of a probability.

    The highest training scores may be faults, and are too few to go by. So the tail is continued
    from its bulk, never more steeply than a true probability's. It yields to the training scores
    where more of them pass it than a few faults would explain.
    """
    ranks, scores = tail
    n_steps = ranks[-1]
    if n_steps < FEWEST_STEPS:
        raise ValueError(
            f"Too little data to tell what is normal: the model was fitted on {n_steps:.0f} "
            f"step(s), and a threshold needs at least {FEWEST_STEPS}. Fit it on more."
        )

    def score_at(share: float) -> float:
        return float(np.interp(share * n_steps, ranks, scores))

    if rate >= 0.1:
        return score_at(rate)
    slope = max((score_at(0.02) - score_at(0.1)) / np.log(5), 1.0)
    slope = min(slope, 1.5) * (1 + 1 / np.sqrt(0.1 * n_steps))
    continued = score_at(0.1) + slope * np.log(0.1 / rate)
    return max(continued, score_at(2 * rate + SPARE_FAULTS / n_steps))
