"""What the regime emissions share: a state is a line over time, in rows of unit variance.

A row sums up a block of steps. It is scaled by noise that counts over whole runs, so that what
neighbouring steps have in common is evidence only once.
"""

import functools
from abc import abstractmethod
from typing import Any

import numpy as np

from skstruct._core.stored import check_array, require
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.emissions.linear.family import log_wide
from skstruct._ihmm.reading.corpus import Corpus, make_corpus, places_in_sequences
from skstruct._ihmm.regimes.blocks import cut_blocks
from skstruct._ihmm.regimes.readings import by_roughness
from skstruct._numba.jit import kernel

_FARTHEST_ROW = 1e9


class Regimes(Family):
    """Rows are normal around `intercept + slope * time`, each of which has a normal prior.

    Time counts the rows of a sequence, or is always 0. Counts have shape (n_states, n_columns, 6):
    the sums of 1, t, t^2, y, t y and y^2. Parameters have shape (2, n_columns, n_states).
    """

    has_slopes = False

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        self.blocks = cut_blocks(steps.offsets, setup["block"])
        self.rows = make_corpus(self._rows_between(self.blocks.edges), self.blocks.offsets)
        self.times = places_in_sequences(self.rows) * float(self.has_slopes)
        self.shortest_run = -(-max(self.shortest_run, setup["shortest"]) // setup["block"])

    @abstractmethod
    def summarize(self, edges: np.ndarray) -> np.ndarray:
        """Return a row for the steps between each two edges, with NaN for what is not known."""

    def _rows_between(self, edges: np.ndarray) -> np.ndarray:
        return np.clip(self.summarize(edges), -_FARTHEST_ROW, _FARTHEST_ROW, dtype=np.float64)

    def count(self, labels: np.ndarray, width: int, latents: Any) -> np.ndarray:
        counts = np.zeros((width, self.rows.values.shape[1], 6))
        _count(self.rows.values, self.times, labels, counts)
        return counts

    def _posterior(self, counts: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the slopes' mean and precision, and the intercepts' given a slope of 0.

        Last comes how far an intercept's mean falls for each unit of slope.
        """
        n, t, tt, y, ty, _ = counts.T
        intercept_prior, slope_prior = self.setup["prior_precisions"]
        precision = n + intercept_prior
        slope_precision = np.maximum(tt - t * t / precision, 0.0) + slope_prior
        slopes = (ty - t * y / precision) / slope_precision
        return slopes, slope_precision, y / precision, precision, t / precision

    def draw(self, counts: np.ndarray, latents: Any, rng: np.random.Generator) -> np.ndarray:
        deviations = rng.standard_normal((2, *counts.shape[1::-1]))
        return self._lines(counts, deviations[:, self._column_ranks])

    @functools.cached_property
    def _column_ranks(self) -> np.ndarray:
        return by_roughness(self.rows.values.T).argsort()

    def estimate(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        return self._lines(counts, np.zeros(2))

    def _lines(self, counts: np.ndarray, deviations: np.ndarray) -> np.ndarray:
        slopes, slope_precision, intercepts, precision, lever = self._posterior(counts)
        slopes = slopes + deviations[1] / np.sqrt(slope_precision)
        intercepts = intercepts - lever * slopes + deviations[0] / np.sqrt(precision)
        return np.ascontiguousarray(np.stack((intercepts, slopes)))

    def log_likelihoods(self, parameters: np.ndarray, start: int, out: np.ndarray) -> None:
        rows = slice(start, start + len(out))
        _log_likelihoods(self.rows.values[rows], self.times[rows], parameters, out)

    def log_constants(self, parameters: Any = None) -> np.ndarray:
        return -0.5 * np.log(2 * np.pi) * np.isfinite(self.rows.values).sum(axis=1)

    def log_marginals(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        slopes, slope_precision, intercepts, precision, _ = self._posterior(counts)
        errors = counts.T[5] - precision * intercepts**2 - slope_precision * slopes**2
        narrowing = precision * slope_precision / self.setup["prior_precisions"].prod()
        return -0.5 * (errors + np.log(narrowing)).sum(axis=0)

    def label_steps(self, labels: np.ndarray, parameters: Any = None) -> np.ndarray:
        """Move each change to the best step within a block of its place."""
        steps, block = labels.repeat(self.blocks.sizes), self.setup["block"]
        if parameters is None or block == 1:
            return steps
        is_edge, min_duration = self.rows.is_start.copy(), self.setup.get("min_duration", 1)
        is_edge[1:-1] |= labels[1:] != labels[:-1]
        rows = np.flatnonzero(is_edge)
        places, is_end = self.blocks.edges[rows], self.rows.is_start[rows]
        for index in np.flatnonzero(~is_end):
            row, place = rows[index], places[index]
            before, after = (1 if is_end[index + side] else min_duration for side in (-1, 1))
            first = min(place, max(place - block, places[index - 1] + before))
            last = max(place, min(place + block, places[index + 1] - after))
            states = labels[row - 1 : row + 1]
            places[index] = self._best_step(row, first, last, parameters[:, :, states])
            steps[first : places[index]], steps[places[index] : last] = states
        return steps

    def _best_step(self, row: int, first: int, last: int, lines: np.ndarray) -> int:
        """Return where the first line should hand over to the second, which `row` starts with."""
        edges, block = np.arange(first, last + 1), self.setup["block"]
        offsets = edges - self.blocks.edges[row]
        times = self.times[row] + self.has_slopes * (offsets[:-1] - (block - 1) / 2) / block
        fits = np.empty((last - first, 2))
        _log_likelihoods(self._rows_between(edges), times, np.ascontiguousarray(lines), fits)
        gains = np.append(0.0, (fits[:, 0] - fits[:, 1]).cumsum())
        return int(edges[np.lexsort((np.abs(offsets), -gains))[0]])

    @staticmethod
    @abstractmethod
    def reach(setup: dict[str, Any]) -> int:
        """Return how many steps on either side of a block its row depends on."""

    def log_novel(self, parameters: Any) -> np.ndarray:
        """Return each row's log density in a state that was never seen."""
        spread = self.setup["prior_precisions"][int(self.has_slopes)] ** -0.5  # of all rows
        return np.nansum(log_wide(self.rows.values / spread) - np.log(spread), axis=1)


def describe_found(labels: np.ndarray) -> dict[str, np.ndarray]:
    """Return the setup's record of the state that the search gave each row."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    return {"found_states": labels[starts], "found_lengths": np.diff(starts, append=len(labels))}


def check_window(window: int | None, steps: Corpus) -> None:
    """Refuse a window that no sequence fills."""
    longest = int(np.diff(steps.offsets).max())
    if longest == 1 < len(steps.values):
        raise ValueError(
            "Regimes last for many steps, but each sequence in X has one. If X is one recording "
            "with a row per step, set layout='series'."
        )
    if window is not None and window > longest:
        raise ValueError(
            f"window={window} is longer than the data, whose longest sequence has {longest} steps. "
            "It is the shortest regime to look for: lower it, or use 'auto'."
        )


def check_shared_setup(setup: dict[str, Any], n_channels: int) -> None:
    """Refuse a stored setup whose sizes, scales or prior are not what `learn` gives."""
    for name in ("window", "block", "shortest"):
        require(isinstance(setup[name], int) and setup[name] > 0, f"the {name} is not a length")
    check_array("the channels' centres", setup["centres"], "float", (n_channels,))
    check_array("the channels' scales", setup["scales"], "float", (n_channels,), lowest=1e-300)
    check_array("the prior", setup["prior_precisions"], "float", (2,), lowest=1e-300)


@kernel
def _count(rows: np.ndarray, times: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            t, y = times[row], rows[row, column]
            if not np.isnan(y):
                terms = 1.0, t, t * t, y, t * y, y * y
                for term in range(6):
                    counts[labels[row], column, term] += terms[term]


@kernel
def _log_likelihoods(
    rows: np.ndarray, times: np.ndarray, lines: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(rows)):
        for state in range(out.shape[1]):
            out[row, state] = 0.0
        for column in range(rows.shape[1]):
            if not np.isnan(rows[row, column]):
                for state in range(out.shape[1]):
                    mean = lines[0, column, state] + lines[1, column, state] * times[row]
                    out[row, state] -= 0.5 * (rows[row, column] - mean) ** 2
