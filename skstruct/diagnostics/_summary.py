"""One verdict on a fitted model's chains."""

import math
import textwrap
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from skstruct._core.base import check_model
from skstruct.diagnostics._traces import MIN_DRAWS, effective_sample_size, split_rhat
from skstruct.metrics import token_f, v_measure

# As Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021) ask, and ArviZ after them.
_MAX_RHAT = 1.01
_MIN_EFFECTIVE_SIZE_PER_CHAIN = 100
# A gap between two chains' mean log joints of this many of their standard deviations.
_SEPARATE_MODES = 3.0
# A rise of the log joint, from the first half of the chains to the second, in the same units.
_STILL_CLIMBING = 1.0


@dataclass(frozen=True, repr=False)
class Summary:
    """What `summary` found. Print it for a table and the advice.

    Attributes
    ----------
    verdict : {"converged", "run longer", "different modes", "run more chains"}
        What to do, in short.
    advice : str
        The reason for the verdict, and how to act on it.
    rhat, effective_size : dict of str to float
        `split_rhat` and `effective_sample_size` of each entry of `trace_`.
    agreement : float or None
        `chain_agreement`, or None for a single chain.
    """

    verdict: str
    advice: str
    rhat: dict[str, float]
    effective_size: dict[str, float]
    agreement: float | None

    @property
    def converged(self) -> bool:
        """Whether several chains passed every check."""
        return self.verdict == "converged"

    def __repr__(self) -> str:
        width = max(map(len, self.rhat), default=0)
        lines = [f"{'':{width}}  R-hat  effective size"] if self.rhat else []
        for name, rhat in self.rhat.items():
            shown = "-" if np.isnan(rhat) else f"{rhat:.2f}"
            lines.append(f"{name:{width}}  {shown:>5}  {self.effective_size[name]:14.0f}")
        if self.agreement is not None:
            lines.append(f"Agreement between the chains' structures: {self.agreement:.2f} of 1")
        return "\n".join([*lines, textwrap.fill(f"Verdict: {self.verdict}. {self.advice}", 88)])


def chain_agreement(model: Any) -> float:
    """Return how alike the structures are that a model's chains found in the training data.

    This is the mean over pairs of chains of the V-measure for topics and states, whose numbers
    mean nothing across chains, and of the token F-score for segments.

    Parameters
    ----------
    model : estimator
        Fitted with `n_chains` of 2 or more.

    Returns
    -------
    agreement : float
        From 0 to 1, where all chains found the same structure.
    """
    check_model(model, "trace_", "chains")
    structures = model._labels_by_chain_
    if not structures:
        raise ValueError("Agreement needs several chains: fit with n_chains=2 or more.")
    measure = token_f if isinstance(structures[0][0], list) else v_measure
    return float(np.mean([measure(*pair) for pair in combinations(structures, 2)]))


def summary(model: Any) -> Summary:
    """Tell whether a fitted model should run longer.

    The chains have converged if there are several, and every entry of `trace_` has an R-hat of at
    most 1.01 and an effective sample size of at least 100 per chain.

    Parameters
    ----------
    model : estimator
        Fitted, best with `n_chains=4`.

    Returns
    -------
    summary : Summary
        The verdict, the advice and the figures behind them.
    """
    check_model(model, "trace_", "chains")
    log_joint = model.trace_["log_joint"]
    n_chains, n_draws = log_joint.shape
    agreement = chain_agreement(model) if n_chains > 1 else None
    if n_draws < MIN_DRAWS:
        advice = "Too few sweeps follow the burn-in to judge them. Raise n_iter."
        return Summary("run longer", advice, {}, {}, agreement)
    rhat = {name: split_rhat(draws) for name, draws in model.trace_.items()}
    size = {name: effective_sample_size(draws) for name, draws in model.trace_.items()}
    return Summary(*_judge(log_joint, rhat, size, model.n_iter_), rhat, size, agreement)


def _judge(
    log_joint: np.ndarray, rhat: dict[str, float], size: dict[str, float], n_iter: int
) -> tuple[str, str]:
    changing = [name for name in rhat if not np.isnan(rhat[name])]
    least_size = _MIN_EFFECTIVE_SIZE_PER_CHAIN * len(log_joint)
    failing = [n for n in changing if rhat[n] > _MAX_RHAT or size[n] < least_size]
    if not failing and len(log_joint) > 1:
        return "converged", "The chains agree on every traced value, and hold enough draws."
    if not failing:
        return "run more chains", (
            "This chain is steady, but one chain cannot show that it missed a better structure. "
            "Set n_chains=4."
        )

    # A short chain overrates its effective size, so the advice aims at twice what is wanted.
    factor = max(4, math.ceil(2 * least_size / max(1.0, min(size[name] for name in failing))))
    longer = f"Try n_iter={factor * n_iter}, or fit with warm_start=True to add sweeps in steps."
    first, second = np.array_split(log_joint, 2, axis=1)
    noise = np.sqrt(second.var(axis=1, ddof=1).mean())
    if second.mean() - first.mean() > _STILL_CLIMBING * noise:
        return "run longer", f"The log joint was still rising after the burn-in. {longer}"
    if np.ptp(log_joint.mean(axis=1)) > _SEPARATE_MODES * noise:
        return "different modes", (
            "Each chain has settled, but at a level of its own, which is usual on real data. The "
            "structure is a good guess, but its probabilities are too confident. More chains "
            "raise the odds of a better one, and so does a longer burn-in."
        )
    worst = min(failing, key=size.__getitem__)
    return "run longer", (
        f"The chains have stopped climbing, but hold too few independent draws: {worst} has R-hat "
        f"{rhat[worst]:.3f} and effective size {size[worst]:.0f}, where at most {_MAX_RHAT} and at "
        f"least {least_size} are wanted. {longer}"
    )
