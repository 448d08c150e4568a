"""How the cost of each of InfiniteHMM's features grows, and how long Ctrl-C would wait.

Run `python -m benchmarks.ihmm_growth`, or a part of it with `--only`.
"""

import argparse
import warnings

import numpy as np
import pandas as pd

from benchmarks._measure import isolated, show_bytes, show_ratio, show_time, timed
from benchmarks._report import print_table
from skstruct import InfiniteHMM
from tests.ihmm.planted import planted_words

FEATURES = {
    "symbols": ("symbols", {}),
    "`end_state`": ("symbols", {"end_state": True}),
    '`"word"`': ("words", {"emission": "word"}),
    "2 channels": ("readings", {}),
    "2 channels with gaps": ("gaps", {}),
    "`known`": ("readings", {"known": True}),
    "`min_duration`": ("readings", {"min_duration": 20}),
    '`"student"`': ("readings", {"emission": "student"}),
    '`"negative_binomial"`': ("counts", {"emission": "negative_binomial"}),
    '`lags="auto"`': ("readings", {"emission": "autoregressive", "lags": "auto"}),
    "a table with `group_by`": ("table", {"layout": "series", "group_by": "subject"}),
    '`"pattern"`': ("readings", {"emission": "pattern"}),
    '`"level"`': ("readings", {"emission": "level"}),
    '`"trend"`': ("readings", {"emission": "trend"}),
}
# Steps, channels and parameters.
EXTREMES = {
    "500 channels": (3000, 500, {"emission": "gaussian"}),
    '500 channels, `"student"`': (3000, 500, {"emission": "student"}),
    '500 channels, `"pattern"`': (20_000, 500, {"emission": "pattern"}),
    '100 channels, `lags="auto"`': (12_000, 100, {"emission": "autoregressive", "lags": "auto"}),
    "500 lags of 2 channels": (3000, 2, {"emission": "autoregressive", "lags": 500}),
    '1 million steps, `"level"`, `window=5`': (1_000_000, 1, {"emission": "level", "window": 5}),
    "2,048 states": (5000, 1, {"emission": "gaussian", "init_states": 2048}),
    '3 million steps, `"trend"`': (3_000_000, 2, {"emission": "trend"}),
    '3 million steps, `"pattern"`': (3_000_000, 2, {"emission": "pattern"}),
}


def planted(kind, n_samples, length):
    """Return samples in runs of 100 steps of five states, and every 50th step's state."""
    rng = np.random.default_rng(0)
    states = rng.integers(5, size=(n_samples, length // 100)).repeat(100, axis=1)
    known = list(np.where(np.arange(length) % 50, -1, states))
    readings = rng.normal(4.0 * states[:, :, None], size=(n_samples, length, 2))
    if kind == "words":
        return np.reshape(planted_words(5, 0, states.size)[0], states.shape).tolist(), known
    if kind == "table":
        columns = {"subject": np.indices(states.shape)[0], "level": readings[:, :, 0]}
        table = pd.DataFrame({name: column.ravel() for name, column in columns.items()})
        return table.assign(kind=pd.Categorical(states.ravel())), known
    samples = {
        "symbols": 3 * states + rng.integers(4, size=states.shape),
        "counts": rng.poisson(4.0**states),
        "readings": readings,
        "gaps": np.where(rng.random(readings.shape) < 0.05, np.nan, readings),
    }
    return list(samples[kind]), known


def fit_and_use(kind, parameters, n_samples, length):
    X, known = planted(kind, n_samples, length)
    emission = "categorical" if kind == "symbols" else "gaussian"
    settings = {"emission": emission, "n_iter": 20, "random_state": 0} | parameters
    known = known if settings.pop("known", False) else None

    def work():
        model = InfiniteHMM(**settings).fit(X, known=known)
        model.to_frame(X), model.surprise(X)

    return timed(work)


def growth():
    def row(name):
        fit_and_use(*FEATURES[name], 20, 1000)  # loads the kernels
        sizes = (20, 1000), (200, 1000), (20, 10_000)
        (base, _), *larger = (fit_and_use(*FEATURES[name], *size) for size in sizes)
        ratios = (show_ratio(duration / base) for duration, _ in larger)
        return name, show_time(base), *ratios, show_time(max(wait for _, wait in larger))

    header = ["feature", "20 samples of 1,000", "10× the samples", "10× the length", "Ctrl-C"]
    print_table("A fit of 20 sweeps, to_frame and surprise", header, map(row, FEATURES))


def fit_extreme(name):
    warnings.simplefilter("ignore")
    n_steps, n_channels, parameters = EXTREMES[name]
    rng = np.random.default_rng(0)
    X = (
        rng.normal(size=(n_steps, n_channels))
        + 3 * (np.arange(n_steps) * 6 // n_steps % 3)[:, None]
    )
    model = InfiniteHMM(layout="series", n_iter=2, random_state=0, **parameters)
    return timed(lambda: model.fit(X))


def extremes():
    def row(name):
        (duration, wait), peak = isolated(fit_extreme, name)
        return name, show_time(duration), show_bytes(peak), show_time(wait)

    print_table("Fits of two sweeps", ["data", "time", "peak memory", "Ctrl-C"], map(row, EXTREMES))


PARTS = {"growth": growth, "extremes": extremes}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    warnings.simplefilter("ignore")  # some of the emissions do not suit the planted data
    for name in parser.parse_args().only:
        PARTS[name]()
