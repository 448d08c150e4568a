import numpy as np

from skstruct import InfiniteHMM


def fit(X, emission, **parameters):
    settings = {"layout": "series", "emission": emission, "n_iter": 6, "random_state": 0}
    return InfiniteHMM(**settings | parameters).fit(X)


def changes(labels):
    return (np.flatnonzero(np.diff(labels)) + 1).tolist()


def order_of_states(labels):
    """Return the runs' states, numbered as they first appear."""
    states = [labels[start] for start in [0, *changes(labels)]]
    return [list(dict.fromkeys(states)).index(state) for state in states]


def rhythms(periods, lengths, seed=0, n_channels=1):
    """Return a wave whose period changes, while its mean and spread do not."""
    rng = np.random.default_rng(seed)
    phases = np.cumsum(2 * np.pi / np.repeat(periods, lengths))[:, None] + np.arange(n_channels)
    return np.sin(phases) + 0.15 * rng.normal(size=phases.shape)


def staircase(levels, lengths, seed=0):
    means = np.repeat(np.array(levels, float), lengths, axis=0)
    return means + np.random.default_rng(seed).normal(size=means.shape)
