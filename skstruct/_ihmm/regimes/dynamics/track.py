"""Readings as the regressions read them, and the forms that a channel's regression can take."""

from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.linear.scaling import describe_channels, grid_step
from skstruct._ihmm.reading.corpus import Corpus, places_in_sequences
from skstruct._ihmm.regimes.readings import own_shares
from skstruct._numba.jit import kernel

# A reading this many local jumps from the median of the five around it is a spike.
_SPIKE_JUMPS = 5.0
_FARTHEST_READING = 1e6
_MOST_MOVES = 100_000
_LAG_EDGES = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)


class Form(NamedTuple):
    """A regression on the mean of the lags after each edge up to the next, and perhaps on time.

    If it drifts, that mean has a weight of 1 and the slope is all that is free.
    """

    edges: tuple[int, ...] = (0,)
    has_time: bool = False
    drifts: bool = False

    @property
    def span(self) -> int:
        return self.edges[-1]

    @property
    def width(self) -> int:
        """The number of coefficients."""
        return 1 if self.drifts else len(self.edges) + self.has_time


def lags_within(span: int) -> tuple[int, ...]:
    """Return the edges of the blocks of lags, which widen, that reach no further back than this."""
    return tuple(edge for edge in _LAG_EDGES if edge <= span)


LEVEL, LINE = Form(), Form(has_time=True)
# Stored models name a form by its place here.
FORMS = (
    LEVEL,
    LINE,
    *(Form(lags_within(span)) for span in (1, 2, 4, 12, 32, 128)),
    *(Form((0, span), drifts=True) for span in (1, 3, 8, 20, 50, 128, 512, 2048)),
)


def learn_channels(steps: Corpus, options: EmissionOptions) -> dict[str, np.ndarray]:
    """Return the columns that vary, how to standardise them, and how much each one counts."""
    values = steps.values
    if options.resolution is None:
        options = options._replace(resolution=np.array([grid_step(c, False) for c in values.T]))
    described = describe_channels(values, options)
    columns = np.flatnonzero(~described["is_idle"])
    channels = {name: described[name][columns] for name in ("center", "scale", "blur")}
    moves = np.nan_to_num(np.diff(values[:_MOST_MOVES, columns], axis=0)) / channels["scale"]
    sizes = np.abs(moves).sum(axis=0) / max(len(moves), 1)
    # Exact readings would have an unbounded density.
    channels["blur"] += np.maximum((1e-3 * np.minimum(sizes, 1.0)) ** 2, 1e-10)
    return channels | {
        "columns": columns,
        "weights": own_shares(np.clip(moves, -3 * sizes, 3 * sizes)),
    }


class Track:
    """Standardised readings without spikes, a channel to a row."""

    def __init__(self, steps: Corpus, channels: dict[str, np.ndarray]) -> None:
        self.offsets, self.is_start, self.channels = steps.offsets, steps.is_start, channels
        self.blur, self.weights = channels["blur"], channels["weights"]
        self.n_steps, lengths = len(steps.values), np.diff(steps.offsets)
        self.before = places_in_sequences(steps)
        self.after = lengths.repeat(lengths) - 1 - self.before
        self.values, self.seen = np.empty((len(self.blur), self.n_steps)), []
        every_step = np.arange(self.n_steps)
        for channel, row in enumerate(self.values):
            readings = steps.values[:, channels["columns"][channel]]
            standard = (readings - channels["center"][channel]) / channels["scale"][channel]
            row[:] = np.clip(standard, -_FARTHEST_READING, _FARTHEST_READING)
            seen = np.flatnonzero(~np.isnan(row))
            self.seen.append(seen if len(seen) < self.n_steps else every_step)
            for own in np.split(seen, seen.searchsorted(steps.offsets[1:-1])):
                row[own] = _without_spikes(row[own], np.sqrt(6 * self.blur[channel]))

    def design(self, channel: int, form: Form, steps: np.ndarray, is_backward: Any) -> np.ndarray:
        """Return a row for each of these rising steps: its regressors, then its target or NaN.

        A backward step is regressed on the readings after it. A stationary process looks the same
        in both directions, so the first steps of a run need not lean on the run before.
        """
        rows = np.empty((len(steps), form.width + 1))
        if len(steps):
            first, last = steps[0], steps[-1]
            near = slice(first - self.before[first], last + self.after[last] + 1)
            near = slice(max(first - form.span, near.start), min(last + form.span + 1, near.stop))
            rooms = self.before[near], self.after[near]
            values = self.values[channel, near]
            sums = np.empty((2, len(values) + 1))
            sides = np.full(len(steps), is_backward) if np.ndim(is_backward) == 0 else is_backward
            places, edges = steps - near.start, np.array(form.edges)
            _design(values, sums, *rooms, places, sides, edges, form.has_time, form.drifts, rows)
        return rows


def _without_spikes(readings: np.ndarray, rounding: float) -> np.ndarray:
    if len(readings) < 5:
        return readings
    middle = ndimage.median_filter(readings, 5, mode="mirror")
    moves = np.abs(np.diff(readings, prepend=readings[1]))
    limit = _SPIKE_JUMPS * np.maximum(ndimage.median_filter(moves, 15, mode="mirror"), rounding)
    return np.clip(readings, middle - limit, middle + limit)


# Time is counted in this many steps, so that a slope's prior suits standardised readings.
TIME_UNIT = 100.0


@kernel
def _design(
    values: np.ndarray,
    sums: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    steps: np.ndarray,
    is_backward: np.ndarray,
    edges: np.ndarray,
    has_time: bool,
    drifts: bool,
    rows: np.ndarray,
) -> None:
    # As a regressor, a missing reading is the last one met in the direction of travel.
    size = len(values)
    sums[0, 0] = sums[1, 0] = last = following = 0.0
    for step in range(size if len(edges) > 1 else 0):
        mirrored = size - 1 - step
        last = (last if before[step] else 0.0) if np.isnan(values[step]) else values[step]
        following = following if after[mirrored] else 0.0
        following = following if np.isnan(values[mirrored]) else values[mirrored]
        sums[0, step + 1], sums[1, step + 1] = sums[0, step] + last, sums[1, step] + following
    for row in range(len(steps)):
        step, side = steps[row], int(is_backward[row])
        place, room = (size - 1 - step, after[step]) if side else (step, before[step])
        rows[row, 0], rows[row, -1] = 1.0, values[step]
        if drifts:
            reach = min(edges[1], room)
            mean = (sums[side, place] - sums[side, place - reach]) / max(reach, 1)
            rows[row, 0] = (0.5 - side) * (reach + 1) / TIME_UNIT
            rows[row, 1] -= mean
            continue
        if has_time:
            rows[row, 1] = before[step] / TIME_UNIT
        for block in range(len(edges) - 1):
            far = min(edges[block + 1], room)
            near = max(min(edges[block], far - 1), 0)
            mean = (sums[side, place - near] - sums[side, place - far]) / max(far - near, 1)
            rows[row, 1 + has_time + block] = mean
