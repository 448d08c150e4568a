"""Signals in which anyone would see the same regimes, and signals in which nothing happens."""

import numpy as np
from scipy import signal

CHANGES = {"level": 20, "spread": 60, "slope": 40, "rhythm": 80, "volatility": 60}


def steady_signals(seed, n_steps):
    rng, times = np.random.default_rng(seed), np.arange(n_steps)
    noise = rng.normal(size=n_steps)
    return {
        "random walk": noise.cumsum(),
        "AR(.99)": signal.lfilter([1], [1, -0.99], noise),
        "AR(.9)": signal.lfilter([1], [1, -0.9], noise),
        "resonant AR(2)": signal.lfilter([1], [1, -1.8, 0.95], noise),
        "square wave": np.sign(np.sin(times / rng.uniform(2, 15) + 1))
        + rng.uniform(0.1, 0.3) * noise,
        "two sines": np.sin(times / rng.uniform(2, 6)) + np.sin(times / rng.uniform(7, 25)),
        "slow sine": np.sin(2 * np.pi * times / 144) + rng.uniform(0.05, 0.5) * noise,
        "skewed noise": rng.exponential(size=n_steps) ** 2,
        "line": times * rng.choice([0.003, 0.02, 0.1]) + noise,
    }


def planted_changes(what, seed, most_steps=100_000):
    """Return readings and their kinds: 2 to 100 runs of 2 to 4 kinds, in 1 to 20 channels.

    The noise goes from none to 0.4 of the gap between levels, and some channels may not change.
    """
    rng = np.random.default_rng([seed, len(what)])
    n_runs = rng.choice(
        [n for n in (2, 3, 4, 6, 12, 30, 100) if 2 * n * CHANGES[what] <= most_steps]
    )
    lengths = CHANGES[what] * np.array([1, 2, 5, 15, 60, 500])
    length = max(rng.choice(lengths[2 * n_runs * lengths <= most_steps]), 100 // n_runs)
    order = list(rng.permutation(min(n_runs, rng.choice([2, 2, 3, 4]))))
    n_kinds = len(order)
    while len(order) < n_runs:
        order.append((order[-1] + rng.integers(1, n_kinds)) % n_kinds)
    kinds = np.repeat(order, rng.integers(length, 2.5 * length, n_runs))
    n_channels = rng.choice([n for n in (1, 1, 1, 2, 3, 8, 20) if n * len(kinds) <= 2 * most_steps])
    n_changing = n_channels if rng.random() < 0.6 else max(1, n_channels // 3)
    loudness, columns = rng.choice([0, 0.1, 0.4, 1.0]), []
    for channel in range(n_channels):
        own = rng.permutation(n_kinds)[kinds] * (channel < n_changing)
        noise = rng.normal(size=len(kinds))
        periods = rng.uniform(5, 10) * (1 + (length > 300) * rng.integers(3)) * 1.8**own
        slopes = 12 * (own - rng.choice([0, (n_kinds - 1) / 2])) / length
        column = {
            "level": 2.5 * own + loudness * noise,
            "spread": (5 - 2 * loudness) ** own * noise,
            "slope": slopes.cumsum() + loudness * noise,
            "rhythm": np.sin((2 * np.pi / periods).cumsum()) + 0.4 * loudness * noise,
            "volatility": ((5 - 2 * loudness) ** own * noise).cumsum(),
        }[what]
        columns.append(column * 10 ** rng.uniform(-2, 3) + 100 * rng.normal())
    return np.column_stack(columns), kinds
