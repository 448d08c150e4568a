"""The emission "pattern": regimes of how a signal looks, in its shape, rhythm and spread."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import linalg

from skstruct._core.stored import check_array, require
from skstruct._ihmm.chain.arrays import pad_states
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._ihmm.regimes.blocks import cut_blocks, spread_runs
from skstruct._ihmm.regimes.family import (
    Regimes,
    check_shared_setup,
    check_window,
    describe_found,
)
from skstruct._ihmm.regimes.features import (
    Signal,
    check_filters,
    longest_bridge,
    reach_of,
)
from skstruct._ihmm.regimes.noise import fill_features, learn_filling, whiten
from skstruct._ihmm.regimes.pattern_search import (
    find_runs,
    group_runs,
    usual_wander,
    without_transitions,
)
from skstruct._ihmm.regimes.readings import (
    by_roughness,
    standardize,
    typical_jumps,
    without_spikes,
)
from skstruct._ihmm.regimes.settings import MOST_AUTO_BLOCKS, REGIMES
from skstruct._ihmm.regimes.time_scale import first_scale_edges, quiet_window

_N_SCALE_FILTERS = 32
_MOST_DIRECTIONS = 64
_MANY_RUNS = 10
# The features of this many blocks take about 8 GB.
MAX_BLOCKS = 2_000_000
_ROWS_AT_ONCE = 8192


class TooShort(ValueError):
    """No stretch of the readings is long enough for the filters."""


class Pattern(Regimes):
    """A row is a block's features, along the directions in which the regimes found differ."""

    attribute_names = ("patterns_", "window_")

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        self.signal = Signal(steps, setup["centres"], setup["scales"], setup["span"])
        super().__init__(steps, setup, is_training=is_training)

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        check_window(options.window, steps)
        shortest_block = -(-len(steps.values) // MAX_BLOCKS)
        if options.window and _block_of(options.window) < shortest_block:
            raise ValueError(
                f"window={options.window} cuts X into more than {MAX_BLOCKS:,} blocks, which is "
                f"the limit. Raise window to {REGIMES.blocks_per_window * shortest_block}."
            )
        centres, scales = standardize(without_spikes(steps, typical_jumps(steps.values)))
        window = options.window or _auto_window(steps, centres, scales)
        block = _block_of(window)
        signal = Signal(steps, centres, scales, min(window, REGIMES.longest_span))
        filters = signal.draw_filters(REGIMES.n_kernels, _live_channels(signal))
        blocks = cut_blocks(steps.offsets, block)
        features = signal.features(filters, blocks.edges)
        filling = learn_filling(features, len(centres))
        is_seen = fill_features(features, **filling)
        if not is_seen.any():
            raise _too_short(signal)
        offsets = np.append(0, is_seen.cumsum())[blocks.offsets]
        sums, whitener = whiten(features, is_seen)
        del features

        shortest = round(max(window, options.min_duration or 1) / block)
        edges = find_runs(sums, offsets, shortest)
        states = group_runs(sums, edges, offsets)
        brief = shortest + (window + 2 * signal.reach) // block
        edges, states = without_transitions(edges, states, offsets, brief)
        n_runs, usual_length = len(states) - len(offsets) + 2, np.median(np.diff(edges))
        if (
            not options.window
            and n_runs >= max(_MANY_RUNS, 2 * states.max() + 2)
            and usual_length < 5 * shortest
        ):
            # Brief runs that keep taking turns are the parts of something slower.
            return cls.learn(
                steps, options._replace(window=min(3 * window, int(np.diff(steps.offsets).max())))
            )
        directions, spread = _discriminants(sums, edges, states)
        deviation = np.sqrt(REGIMES.block_variance * usual_wander(sums, edges, offsets))
        return {
            "window": window,
            "block": block,
            "shortest": max(1, int(window * REGIMES.shortest_share)),
            "span": signal.span,
            "centres": centres,
            "scales": scales,
            "filters": filters,
            "filling": filling,
            "directions": (whitener @ directions / deviation).astype(np.float32),
            "prior_precisions": np.array([1 / max(spread / deviation, 1.0) ** 2, 1.0]),
            **describe_found(spread_runs(edges, states, is_seen)),
        }

    def summarize(self, edges: np.ndarray) -> np.ndarray:
        rows = np.empty((len(edges) - 1, self.setup["directions"].shape[1]))
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            near = edges[first : first + _ROWS_AT_ONCE + 1]
            features = self.signal.features(self.setup["filters"], near)
            fill_features(features, **self.setup["filling"])
            rows[first : first + _ROWS_AT_ONCE] = features @ self.setup["directions"].astype(float)
        return rows

    def doubts(self) -> Iterator[str]:
        n_seen = np.append(0, np.isfinite(self.rows.values[:, 0]).cumsum())[self.rows.offsets]
        unread = np.flatnonzero((np.diff(n_seen) == 0) & (np.diff(self.rows.offsets) > 0))
        if len(unread):
            yield (
                f"{len(unread)} sequence(s), such as number {unread[0]}, are too short or have too "
                f"many gaps for window={self.setup['window']}, so their states are guesses. Lower "
                "window, or use emission='level'."
            )

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        patterns = np.ascontiguousarray(self.estimate(counts, None)[0].T)
        return {"patterns_": patterns, "window_": self.setup["window"]}

    def adopt(self, attributes: dict[str, Any], width: int) -> np.ndarray:
        means = pad_states(attributes["patterns_"].astype(np.float64), width).T
        return np.ascontiguousarray(np.stack((means, np.zeros_like(means))))

    @staticmethod
    def reach(setup: dict[str, Any]) -> int:
        """Return how many steps on either side of a block its row depends on."""
        return reach_of(setup["span"]) + longest_bridge(setup["span"]) + 1

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        check_shared_setup(setup, n_columns)
        require(0 < setup["span"] <= setup["window"], "the filters are wider than the window")
        check_filters(setup["filters"], setup["span"], n_columns)
        n_filters, filling = len(setup["filters"]["taps"]), setup["filling"]
        check_array("the features' means", filling["means"], "float", (n_filters,))
        size = n_filters if n_columns > 1 else 0
        check_array("the features' covariance", filling["covariance"], "float", (size, size))
        check_array("the directions", setup["directions"], "float", (n_filters, None))
        shape = len(attributes["transmat_"]), setup["directions"].shape[1]
        check_array("patterns_", attributes["patterns_"], "float", shape)


def _block_of(window: int) -> int:
    return max(1, round(window / REGIMES.blocks_per_window))


def _auto_window(steps: Corpus, centres: np.ndarray, scales: np.ndarray) -> int:
    n_steps, lengths = len(steps.values), np.diff(steps.offsets)
    usual_length = np.average(lengths, weights=lengths)
    longest = usual_length / REGIMES.fewest_windows
    shortest = REGIMES.blocks_per_window * -(-n_steps // MOST_AUTO_BLOCKS)
    signal = Signal(steps, centres, scales, int(np.clip(longest, shortest, REGIMES.longest_span)))
    filters = signal.draw_filters(_N_SCALE_FILTERS, _live_channels(signal))
    features = signal.features(filters, first_scale_edges(n_steps))
    is_seen = ~np.isnan(features)
    # Where some channels have gaps, the scale is that of the stretches without.
    features = features[is_seen.sum(axis=1) == is_seen.sum(axis=1).max()]
    return int(max(shortest, min(longest, quiet_window(np.nan_to_num(features, copy=False)))))


def _live_channels(signal: Signal) -> np.ndarray:
    """Return the channels that can be read somewhere and, if any does, vary."""
    is_read = ~signal.is_blind.all(axis=1)
    if not is_read.any():
        raise _too_short(signal)
    varies = is_read & (np.abs(signal.padded).max(axis=1) > 1e-6)
    order = by_roughness(signal.padded)
    return order[np.take(varies if varies.any() else is_read, order)]


def _too_short(signal: Signal) -> TooShort:
    return TooShort(
        "X is too short for emission='pattern', or has too many gaps: a pattern shows only over "
        f"more than {2 * signal.reach} steps in a row. Lower window, or use emission='level'."
    )


def _discriminants(
    sums: np.ndarray, edges: np.ndarray, states: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return orthonormal columns that span the states' means, and how far those lie out."""
    means = np.zeros((states.max() + 1, sums.shape[1]))
    np.add.at(means, states, np.diff(sums[edges], axis=0))
    means /= np.bincount(states, np.diff(edges))[:, None]
    if len(means) == 1:
        return np.zeros((sums.shape[1], 1)), 0.0
    axes = linalg.svd(means - means.mean(axis=0), full_matrices=False)[2]
    directions = axes[: min(len(means) - 1, _MOST_DIRECTIONS)].T
    return directions, float(np.abs(means @ directions).max())
