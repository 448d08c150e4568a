"""Readings as the regressions read them, and the forms that a channel's regression can take."""

import functools
from typing import NamedTuple

import numpy as np

from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.linear.scaling import describe_channels, grid_step
from skstruct._ihmm.reading.corpus import Corpus, places_in_sequences
from skstruct._ihmm.regimes.readings import medians_of_five, own_shares
from skstruct._numba.jit import kernel, subkernel

# A reading this many local jumps from the median of the five around it is a spike.
_SPIKE_JUMPS = 5.0
_FARTHEST_READING = 1e6
_MOST_MOVES = 100_000
_LAG_EDGES = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
# Time is counted in this many steps, so that a slope's prior suits standardised readings.
_TIME_UNIT = 100.0
# The kernels take steps in pieces of at most this many, whose regressors fit the cache.
PIECE_STEPS = 256

# A channel's running sums for either direction, and each step's room before and after it.
Series = tuple[np.ndarray, np.ndarray, np.ndarray]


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


@functools.cache
def code_of(form: Form) -> np.ndarray:
    """Return a form as the kernels read it."""
    return np.array([form.width, form.has_time, form.drifts, *form.edges])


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


def least_gap(readings: np.ndarray) -> float:
    """Return that between the few values among which readings keep moving, or else 0.

    Taken as exact, each value would be a perfect state, and each few repeats a regime.
    """
    first = readings[:_MOST_MOVES][~np.isnan(readings[:_MOST_MOVES])]
    values, n_moves = np.unique(first), np.count_nonzero(np.diff(first))
    is_grid = 10 * len(values) < len(first) < 3 * n_moves
    return float(np.diff(values).min()) if is_grid else 0.0


def learn_channels(steps: Corpus, options: EmissionOptions) -> dict[str, np.ndarray]:
    """Return the columns that vary, how to standardise them, and how much each one counts."""
    values = steps.values
    if options.resolution is None:
        grid = [grid_step(column, False) or least_gap(column) for column in values.T]
        options = options._replace(resolution=np.array(grid))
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
        self.series: list[Series] = []
        every_step = np.arange(self.n_steps)
        for channel, row in enumerate(self.values):
            np.subtract(
                steps.values[:, channels["columns"][channel]], channels["center"][channel], row
            )
            row /= channels["scale"][channel]
            row.clip(-_FARTHEST_READING, _FARTHEST_READING, row)
            seen = np.flatnonzero(~np.isnan(row))
            self.seen.append(seen if len(seen) < self.n_steps else every_step)
            for own in np.split(seen, seen.searchsorted(steps.offsets[1:-1])):
                row[own] = _without_spikes(row[own], np.sqrt(6 * self.blur[channel]))
            sums = np.zeros((2, self.n_steps + 1))
            _carried(row, self.before).cumsum(out=sums[0, 1:])
            _carried(row[::-1], self.after[::-1])[::-1].cumsum(out=sums[1, 1:])
            self.series.append((sums, self.before, self.after))

    def pieces(self, first: int, stop: int, *cuts: np.ndarray) -> np.ndarray:
        """Return a row for each piece of these steps: its start, its stop, its side and its group.

        The last two are 0. On side 1 a step is regressed on the readings after it. A stationary
        process looks the same in both directions, so a run need not lean on the run before.
        """
        edges = np.concatenate((np.arange(first, stop, PIECE_STEPS), [stop], self.offsets, *cuts))
        edges.sort(kind="stable")
        edges = edges[edges.searchsorted(first) : edges.searchsorted(stop, "right")]
        is_filled = edges[:-1] < edges[1:]
        pieces = np.zeros((np.count_nonzero(is_filled), 4), np.int64)
        pieces[:, 0], pieces[:, 1] = edges[:-1][is_filled], edges[1:][is_filled]
        return pieces


def _without_spikes(readings: np.ndarray, rounding: float) -> np.ndarray:
    if len(readings) >= 5:
        moves = np.pad(np.abs(np.diff(readings)), (8, 7), "reflect")
        _limit_spikes(readings, medians_of_five(readings), moves, rounding)
    return readings


@kernel
def _limit_spikes(
    readings: np.ndarray, middles: np.ndarray, moves: np.ndarray, rounding: float
) -> None:
    """The local jump is the median of 15 moves, which few readings are far enough out to need."""
    for step in range(len(readings)):
        near, distance, n_smaller = moves[step : step + 15], readings[step] - middles[step], 0
        for move in near:
            n_smaller += _SPIKE_JUMPS * move < abs(distance)
        if n_smaller > 7:
            limit = np.inf
            for move in near:
                n_within = 0
                for other in near:
                    n_within += other <= move
                limit = min(limit, _SPIKE_JUMPS * max(move, rounding)) if n_within > 7 else limit
            readings[step] = middles[step] + min(max(distance, -limit), limit)


def _carried(readings: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Replace a missing reading by the last one of its sequence, or else by 0."""
    if not (is_missing := np.isnan(readings)).any():
        return readings
    sources = np.arange(len(readings)) * (~is_missing | (places == 0))
    return np.nan_to_num(readings[np.maximum.accumulate(sources)])


@subkernel(fastmath=True)
def fill_design(
    series: Series, form: np.ndarray, start: int, stop: int, side: int, columns: np.ndarray
) -> None:
    """Fill in a row for each regressor of a piece's steps, and last one for their targets."""
    size, sums, rooms = (
        stop - start,
        series[0][side],
        series[2][start:] if side else series[1][start:],
    )
    earlier, later, targets = sums[start:], sums[start + 1 :], columns[form[0]]
    for step in range(size):
        columns[0, step], targets[step] = 1.0, later[step] - earlier[step]
    for step in range(size if form[1] else 0):
        columns[1, step] = (series[1][start] + step) / _TIME_UNIT
    for block in range(len(form) - 4):
        near, far = form[3 + block], form[4 + block]
        means, share = columns[0 if form[2] else 1 + form[1] + block], 1 / (far - near)
        if min(rooms[0], rooms[size - 1]) >= far:
            low = start + near + 1 if side else start - far
            earlier, later = sums[low:], sums[low + far - near :]
            for step in range(size):
                means[step] = (later[step] - earlier[step]) * share
            continue
        for step in range(size):
            last = min(far, rooms[step])
            count = last - max(min(near, last - 1), 0)
            low = start + step + (last - count + 1 if side else -last)
            means[step] = (sums[low + count] - sums[low]) / max(count, 1)
    for step in range(size if form[2] else 0):
        targets[step] -= columns[0, step]
        columns[0, step] = (0.5 - side) * (min(form[4], rooms[step]) + 1) / _TIME_UNIT
