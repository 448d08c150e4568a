"""Series that the default emissions do not fit, and series that they do."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from tests.ihmm.planted import level_shifts, planted_hmm

STATES = np.tile(np.repeat([0, 1, 2], 100), 4)
TIMES = np.arange(len(STATES))


def misfits(seed):
    """Return by name a steady series, and an emission that is wrong for it."""
    rng, size = np.random.default_rng(seed), len(STATES)
    noise = rng.normal(size=size)
    return {
        "trend": (TIMES / 50 + noise, "gaussian"),
        "sine": (np.sin(TIMES / 8) + 0.1 * noise, "gaussian"),
        "AR(0.9)": (lfilter([1], [1, -0.9], noise), "gaussian"),
        "Student t(3)": (rng.standard_t(3, size), "gaussian"),
        "lognormal": (np.exp(noise), "gaussian"),
        "overdispersed": (rng.negative_binomial(2, 0.1, size), "poisson"),
    }


def fits(seed):
    """Return by name a series, an emission that suits it, and its number of states."""
    rng, size = np.random.default_rng(seed), len(STATES)
    noise, coins = rng.normal(size=size), rng.random(size) < 0.5
    levels, labels = 4 * STATES + noise, pd.Categorical(rng.choice(list("abc"), size))
    hints = np.where(rng.random(size) < 0.8, STATES, rng.integers(3, size=size))
    return {
        "white noise": (noise, "auto", 1),
        "levels": (levels, "auto", 3),
        "faint levels": (STATES + noise, "auto", 3),
        "spreads": (noise * 4.0**STATES, "auto", 3),
        "levels of unlike scale": (np.array([0, 1.5, 3000])[STATES] + 0.05 * noise, "auto", 3),
        "levels with outliers": (level_shifts(seed)[0], "auto", len(_levels_used(seed))),
        "rounded levels": ((5 * STATES + 0.4 * noise).round(), "auto", 3),
        "random levels": (5 * rng.integers(3, size=size) + noise, "auto", 3),
        "a cycle": (planted_hmm("cyclic", "gaussian", seed)[0], "auto", 4),
        "rates": (rng.poisson(np.array([0.2, 5, 20])[STATES]), "poisson", 3),
        "random rates": (rng.poisson(rng.choice([2, 20, 60], size)), "poisson", 3),
        "a boolean beside": (pd.DataFrame({"x": levels, "on": coins}), "auto", 3),
        "0 and 1 beside": (np.column_stack((levels, coins)), "auto", 3),
        "a category beside": (pd.DataFrame({"x": levels, "kind": labels}), "auto", 3),
        "two categories": (
            pd.DataFrame({"hint": pd.Categorical(hints), "kind": labels}),
            "auto",
            3,
        ),
    }


def _levels_used(seed):
    values, shifts = level_shifts(seed)
    return {round(np.median(run) / 4) for run in np.split(values, shifts)}
