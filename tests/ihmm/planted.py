"""Hidden Markov models whose states are known, and that are hard to find in different ways."""

import numpy as np

N_STEPS = 2000


def _path(transmat, n_steps, rng):
    thresholds = transmat.cumsum(axis=1)[:, :-1]
    states = np.zeros(n_steps, dtype=int)
    for step, uniform in enumerate(rng.random(n_steps)):
        states[step] = np.searchsorted(thresholds[states[step - 1]], uniform)
    return states


def _symbols(emissionprob, states, rng):
    return (rng.random((len(states), 1)) > emissionprob.cumsum(axis=1)[states, :-1]).sum(axis=1)


def _transitions(dynamics, rng):
    if dynamics == "sticky":
        return 0.96 * np.eye(4) + 0.01
    if dynamics == "cyclic":
        return 0.96 * np.roll(np.eye(4), 1, axis=1) + 0.01
    if dynamics == "fast-switching":  # each state prefers two others
        order = np.eye(5)[rng.permutation(5)]
        return (
            order @ np.array([np.roll([0.03, 0.6, 0.3, 0.04, 0.03], k) for k in range(5)]) @ order.T
        )
    return np.ones((1, 1))


def planted_hmm(dynamics, emission, seed, n_steps=N_STEPS):
    """Return one sequence and its states.

    `dynamics` is "sticky", "cyclic", "fast-switching" or "noise". Gaussian states lie 3 standard
    deviations apart on a line. A categorical state emits its own two symbols 70% of the time, and
    else any; "overlapping" states draw their probabilities of 8 symbols from a Dirichlet(0.5).
    """
    rng = np.random.default_rng(seed)
    transmat = _transitions(dynamics, rng)
    n_states = len(transmat)
    states = _path(transmat, n_steps, rng)
    if emission == "gaussian":
        return 3.0 * states + rng.normal(size=n_steps), states
    if emission == "overlapping":
        return _symbols(rng.dirichlet(np.full(8, 0.5), n_states), states, rng), states
    own = np.eye(n_states, 5).repeat(2, axis=1)
    return _symbols(0.35 * own + 0.03, states, rng), states


def level_shifts(seed, n_steps=3000, outlier_share=0.01):
    """Return a noisy series with 11 shifts between five levels, and where the shifts are.

    Levels are 4 standard deviations apart, and outliers 6 to 20 away from theirs.
    """
    rng = np.random.default_rng(seed)
    shifts = np.arange(1, 12) * (n_steps // 12) + rng.integers(-n_steps // 40, n_steps // 40, 11)
    levels = rng.integers(1, 5, size=12).cumsum() % 5
    values = 4.0 * levels[np.searchsorted(shifts, np.arange(n_steps), "right")]
    outliers = rng.uniform(6, 20, n_steps) * rng.choice([-1, 1], n_steps)
    return values + rng.normal(size=n_steps) + outliers * (
        rng.random(n_steps) < outlier_share
    ), shifts


def planted_words(n_classes, seed, n_steps=20_000, words_per_class=40):
    """Return sentences of 20 words, and their classes.

    A class's words follow Zipf's law and are random letters, so that spelling tells nothing. Its
    transitions come from a Dirichlet distribution worth 5 steps, with a tenth spread evenly.
    """
    rng = np.random.default_rng(seed)
    rows = rng.dirichlet(np.full(n_classes, 5 / n_classes), n_classes)
    classes = _path(0.9 * rows + 0.1 / n_classes, n_steps, rng)
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (n_classes * words_per_class, 7))
    vocabulary = np.array(["".join(word) for word in letters]).reshape(n_classes, -1)
    weights = 1 / np.arange(1, words_per_class + 1)
    words = vocabulary[classes, rng.choice(words_per_class, n_steps, p=weights / weights.sum())]
    return words.reshape(-1, 20).tolist(), list(classes.reshape(-1, 20))
