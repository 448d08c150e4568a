"""Missing channels: integrated out when states are drawn, and imputed for the counts."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._core.stored import check_array
from skstruct._ihmm.emissions.latents import Latents
from skstruct._ihmm.emissions.linear.regression import LOG_2PI, PRODUCTS_PER_CALL, Parameters
from skstruct._numba.jit import kernel, subkernel
from skstruct._numba.lanes import LANES, fill, load, log, maximum, store


class Gaps:
    """Where the readings of a design are missing. It sets those to zero."""

    def __init__(self, readings: np.ndarray) -> None:
        self.n_channels = readings.shape[1]
        self.is_missing = np.ascontiguousarray(np.isnan(readings))
        readings[self.is_missing] = 0.0
        n_missing = self.is_missing @ np.ones(self.n_channels, np.int32)
        self.is_observed = n_missing < self.n_channels
        self.blank_steps = np.flatnonzero(~self.is_observed)
        self.partial_steps = np.flatnonzero(self.is_observed & (n_missing > 0))

    def integrate_out(
        self, design: np.ndarray, parameters: Parameters, n_full: int, start: int, out: np.ndarray
    ) -> None:
        """Correct the log densities of the design's rows, which are those from `start` on."""
        stop = start + len(out)
        if len(self.blank_steps):
            out[_within(self.blank_steps, start, stop)] = 0.0
        if len(self.partial_steps):
            scratch = np.empty((self.n_channels + 1, self.n_channels, LANES), out.dtype)
            for steps in self.batches(_within(self.partial_steps, start, stop), out.shape[1]):
                gaps = self.is_missing[start:stop], steps
                _marginal_log_densities(
                    design, *gaps, parameters.whitening, parameters.peaks, n_full, scratch, out
                )

    def batches(self, steps: np.ndarray, width: int) -> Iterator[np.ndarray]:
        size = PRODUCTS_PER_CALL // (self.n_channels**3 * width // LANES + 100) + 1
        for first in range(0, len(steps), size):
            checkpoint()
            yield steps[first : first + size]


class Imputed(Latents):
    """The design with its gaps filled, and the rows of it that are counted."""

    # Subclasses draw these: the probability of an outlier, and the noise's degrees of freedom.
    rate, dof = 0.0, math.inf

    def __init__(self, family: Any, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        super().__init__(family, rng, saved)
        gaps = family.gaps
        self.completed, self.is_counted = family.design, gaps.is_observed
        if len(gaps.partial_steps):
            n_gaps = int(gaps.is_missing.sum())
            imputed = rng.standard_normal(n_gaps) if saved is None else saved["imputed"]
            check_array("a chain's imputed readings", imputed, "float", (n_gaps,))
            self.completed = family.design.copy()
            self.completed[:, family.n_inputs :][gaps.is_missing] = imputed

    def redraw_rows(self, labels: np.ndarray, parameters: Any, rng: np.random.Generator) -> None:
        if len(self.family.gaps.partial_steps):
            self.completed = self.family.design.copy()
            self.impute(labels, parameters, rng)

    def impute(self, labels: np.ndarray, parameters: Any, rng: np.random.Generator) -> None:
        """Fill the gaps of a fresh `completed`, which hold zero."""
        gaps = self.family.gaps
        for steps in gaps.batches(gaps.partial_steps, LANES):
            rows = self.completed, gaps.is_missing, steps, labels
            _impute_channels(*rows, parameters.whitening, rng)

    def save(self) -> dict[str, Any]:
        return {"imputed": self.completed[:, self.family.n_inputs :][self.family.gaps.is_missing]}


def _within(steps: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Return the sorted steps that lie in a range, counted from its start."""
    return steps[steps.searchsorted(start) : steps.searchsorted(stop)] - start


@kernel
def _marginal_log_densities(
    design: np.ndarray,
    is_missing: np.ndarray,
    steps: np.ndarray,
    whitening: np.ndarray,
    peaks: np.ndarray,
    n_full: int,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Correct the log densities of the given rows, whose missing channels hold zero.

    To integrate a channel out is to project its column of the whitening matrix out of the noise.
    `scratch[0]` holds the noise, and the following rows those columns.
    """
    n_channels = len(whitening)
    n_inputs = design.shape[1] - n_channels
    for step in steps:
        for lane in range(0, len(peaks), LANES):
            n_gaps = 0
            for channel in range(n_channels):
                own = n_inputs + channel
                noise = load(whitening, (channel, own, lane)) * design[step, own]
                for column in range(min(own, n_full)):
                    noise += load(whitening, (channel, column, lane)) * design[step, column]
                store(scratch, (0, channel, 0), noise)
                if is_missing[step, channel]:
                    n_gaps += 1
                    for row in range(n_channels):
                        store(scratch, (n_gaps, row, 0), load(whitening, (row, own, lane)))
            result = load(peaks, lane) + n_gaps * LOG_2PI / 2
            for gap in range(n_gaps, 0, -1):
                square = maximum(_dot(scratch, gap, gap), 1e-30)
                result -= log(square) * 0.5
                for other in range(gap):
                    share = _dot(scratch, gap, other) / square
                    for row in range(n_channels):
                        shadow = load(scratch, (gap, row, 0)) * share
                        store(scratch, (other, row, 0), load(scratch, (other, row, 0)) - shadow)
            store(out, (step, lane), result - _dot(scratch, 0, 0) * 0.5)


@subkernel(inline=True)
def _dot(vectors: np.ndarray, first: int, second: int) -> np.ndarray:
    result = fill(vectors, 0)
    for row in range(vectors.shape[1]):
        result += load(vectors, (first, row, 0)) * load(vectors, (second, row, 0))
    return result


@kernel
def _impute_channels(
    design: np.ndarray,
    is_missing: np.ndarray,
    steps: np.ndarray,
    labels: np.ndarray,
    whitening: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Overwrite the missing channels of the given rows, which hold zero, with posterior draws.

    With fresh noise as the target, the least-squares solution is such a draw.
    """
    n_channels = len(whitening)
    n_inputs = design.shape[1] - n_channels
    vectors, shares = (
        np.empty((n_channels + 1, n_channels)),
        np.empty((n_channels + 1, n_channels + 1)),
    )
    gaps = np.empty(n_channels + 1, np.int64)
    for step in steps:
        state, n_gaps = labels[step], 0
        for channel in range(n_channels):
            target = rng.standard_normal()
            for column in range(n_inputs + channel + 1):
                target -= whitening[channel, column, state] * design[step, column]
            vectors[0, channel] = target
            if is_missing[step, channel]:
                n_gaps += 1
                gaps[n_gaps] = n_inputs + channel
                for row in range(n_channels):
                    vectors[n_gaps, row] = whitening[row, n_inputs + channel, state]
        for gap in range(n_gaps, 0, -1):
            for other in range(gap):
                product, square = 0.0, 1e-30
                for row in range(n_channels):
                    product += vectors[gap, row] * vectors[other, row]
                    square += vectors[gap, row] ** 2
                shares[gap, other] = product / square
                for row in range(n_channels):
                    vectors[other, row] -= shares[gap, other] * vectors[gap, row]
        for gap in range(1, n_gaps + 1):
            value = shares[gap, 0]
            for other in range(1, gap):
                value -= shares[gap, other] * design[step, gaps[other]]
            design[step, gaps[gap]] = value
