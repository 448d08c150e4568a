"""How a signal looks: how often each of many random filters exceeds a quantile of its output.

These are the features of MiniRocket (Dempster, Schmidt and Webb 2021), with normal taps.
"""

from typing import Any

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._core.stored import check_array
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._ihmm.regimes.readings import bridge_gaps
from skstruct._ihmm.regimes.settings import REGIMES
from skstruct._numba.jit import kernel

N_TAPS, N_MIXED = 9, 3
_CHUNK_STEPS = 2048
_N_QUANTILE_STEPS = 128
_FARTHEST_READING = 1e6
# Multiples of these cover the unit cube more evenly than random points do.
_EVEN_STEPS = 1.2207440846057595 ** -np.arange(1, 4)


def reach_of(span: int) -> int:
    """Return how many steps the widest filter reads on either side."""
    return (N_TAPS // 2) * -(-span // (N_TAPS - 1))


def longest_bridge(span: int) -> int:
    """Return the longest gap that is filled, rather than left out with all that is near it."""
    return max(2, span // (N_TAPS - 1))


class Signal:
    """Standardised readings, a channel to a row, with room for the filters at both ends."""

    def __init__(self, steps: Corpus, centres: np.ndarray, scales: np.ndarray, span: int) -> None:
        (n_steps, n_channels), self.span, self.reach = steps.values.shape, span, reach_of(span)
        self.padded = np.zeros((n_channels, n_steps + 2 * self.reach), np.float32)
        self.is_blind = np.zeros((n_channels, n_steps), np.bool_)
        for channel, row in enumerate(self.padded[:, self.reach : -self.reach]):
            standard = (steps.values[:, channel] - centres[channel]) / scales[channel]
            row[:] = np.clip(standard, -_FARTHEST_READING, _FARTHEST_READING)
            bridge_gaps(
                row, steps.offsets, longest_bridge(span), self.reach, self.is_blind[channel]
            )

    def draw_filters(self, n_filters: int, channels: np.ndarray) -> dict[str, np.ndarray]:
        """Draw filters over these channels. They are the same in every fit of the same data."""
        rng = np.random.default_rng(REGIMES.seed)
        taps = rng.standard_normal((n_filters, N_TAPS))
        # A smooth signal's level would drown out its slope, and its slope its bends.
        kinds, widths, quantiles = (
            rng.random(3) + np.arange(n_filters)[:, None] * _EVEN_STEPS
        ).T % 1
        orders = np.array(REGIMES.orders)[(kinds * len(REGIMES.orders)).astype(int)]
        polynomials = np.linalg.qr(np.vander(np.linspace(-1, 1, N_TAPS), increasing=True))[0]
        taps = (taps * (np.arange(N_TAPS) >= orders[:, None])) @ polynomials.T
        sources = rng.choice(channels, (n_filters, N_MIXED))
        sources[:, 0] = np.resize(channels, n_filters)
        is_mixed = np.arange(N_MIXED) <= rng.integers(N_MIXED, size=(n_filters, 1))
        widest = self.reach // (N_TAPS // 2)
        filters = {
            "taps": taps.astype(np.float32),
            "sources": np.where(is_mixed, sources, sources[:, :1]),
            "mixes": (is_mixed * rng.standard_normal(is_mixed.shape)).astype(np.float32),
            "dilations": ((widest + 1.0) ** widths).astype(np.int64),
        }
        places = np.zeros((n_filters, _N_QUANTILE_STEPS), np.int64)
        for channel in channels:
            seen = np.flatnonzero(~self.is_blind[channel])
            places[sources[:, 0] == channel] = rng.choice(seen, _N_QUANTILE_STEPS)
        outputs = np.zeros(places.shape)
        shapes = filters["taps"], filters["sources"], filters["mixes"], filters["dilations"]
        _filter_at(self.padded, *shapes, places + self.reach, outputs)
        ranks = (quantiles * _N_QUANTILE_STEPS).astype(int)
        # Repeated readings tie with a quantile, and rounding must not decide their side.
        thresholds = np.sort(outputs, axis=1)[np.arange(n_filters), ranks] + 1e-4
        return filters | {"thresholds": thresholds.astype(np.float32)}

    def features(self, filters: dict[str, np.ndarray], edges: np.ndarray) -> np.ndarray:
        """Return a float32 row between each two edges. A filter that meets a gap gives NaN."""
        result = np.empty((len(edges) - 1, len(filters["taps"])), np.float32)
        shapes = filters["taps"], filters["sources"], filters["mixes"], filters["dilations"]
        n_rows = max(1, _CHUNK_STEPS // int(np.diff(edges).max(initial=1)))
        for first in range(0, len(result), n_rows):
            checkpoint()
            near, rows = edges[first : first + n_rows + 1], result[first : first + n_rows]
            scratch = np.empty((2, near[-1] - near[0] + 2 * self.reach), np.float32)
            _exceeding_shares(self.padded, *shapes, filters["thresholds"], near, scratch, rows)
            is_blind = self.is_blind[:, near[0] : near[-1]]
            if is_blind.any():
                is_blind = np.logical_or.reduceat(is_blind, near[:-1] - near[0], axis=1)
                rows[is_blind[filters["sources"]].any(axis=1).T] = np.nan
        return result


def check_filters(filters: dict[str, Any], span: int, n_channels: int) -> None:
    """Refuse stored filters that would read outside a signal."""
    n_filters, widest = len(filters["taps"]), reach_of(span) // (N_TAPS // 2)
    check_array("the filters' taps", filters["taps"], "float", (n_filters, N_TAPS))
    shape = n_filters, N_MIXED
    check_array("the filters' channels", filters["sources"], "int", shape, 0, n_channels - 1)
    check_array("the filters' mixes", filters["mixes"], "float", shape)
    check_array("the filters' dilations", filters["dilations"], "int", (n_filters,), 1, widest)
    check_array("the filters' thresholds", filters["thresholds"], "float", (n_filters,))


@kernel
def _filter_at(
    padded: np.ndarray,
    taps: np.ndarray,
    sources: np.ndarray,
    mixes: np.ndarray,
    dilations: np.ndarray,
    places: np.ndarray,
    out: np.ndarray,
) -> None:
    for index in range(len(taps)):
        for mixed in range(N_MIXED):
            for tap in range(N_TAPS if mixes[index, mixed] else 0):
                weight = mixes[index, mixed] * taps[index, tap]
                shift, row = (tap - N_TAPS // 2) * dilations[index], padded[sources[index, mixed]]
                for place in range(places.shape[1]):
                    out[index, place] += weight * row[places[index, place] + shift]


@kernel
def _exceeding_shares(
    padded: np.ndarray,
    taps: np.ndarray,
    sources: np.ndarray,
    mixes: np.ndarray,
    dilations: np.ndarray,
    thresholds: np.ndarray,
    edges: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    mixture, output, n_steps = scratch[0], scratch[1], edges[-1] - edges[0]
    reach = (len(mixture) - n_steps) // 2
    for index in range(len(taps)):
        for step in range(len(mixture)):
            mixture[step] = output[step] = 0.0
        for mixed in range(N_MIXED):
            weight, row = mixes[index, mixed], padded[sources[index, mixed], edges[0] :]
            for step in range(len(mixture) if weight else 0):
                mixture[step] += weight * row[step]
        for tap in range(N_TAPS):
            weight = taps[index, tap]
            shifted = mixture[reach + (tap - N_TAPS // 2) * dilations[index] :]
            for step in range(n_steps):
                output[step] += weight * shifted[step]
        threshold = thresholds[index]
        for block in range(len(out)):
            inside, n_above = output[edges[block] - edges[0] : edges[block + 1] - edges[0]], 0
            for step in range(len(inside)):
                n_above += inside[step] > threshold
            out[block, index] = n_above / len(inside)
