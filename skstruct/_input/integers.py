"""Whether a column of whole numbers holds measurements, or codes that only name things.

They are measurements if their nearness predicts them better than arbitrary codes would: either the
order of values over time, or their frequencies.
"""

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import expit

from skstruct._input.cells import kind_of, to_floats
from skstruct._input.tables import Table

_MOST_STEPS = 20_000
# What nearness must gain over arbitrary codes, in nats for each change and in all.
_GAIN, _TOTAL_GAIN = 0.07, 5.0
# The exact frequencies always beat a smooth shape by a little.
_SLACK = 0.2
# The correlation that counts as clear, and the shuffles of the codes that it is compared with.
_LIKE, _SHUFFLES = 0.4, 100


def are_measurements(table: Table) -> bool:
    """Tell whether the one channel of a table holds sizes."""
    column = table.columns[0]
    if (kind := kind_of(column)) not in ("integer", "number"):
        return kind == "duration"
    if kind == "integer" and max(map(abs, filter(_is_present, _ends(column))), default=0) > 2**53:
        return False  # hashes, which floats could not tell apart
    values = table.timeline.arrange(to_floats(column, table.names[0]), np.nan)
    present = values[~np.isnan(values)]
    # pandas makes floats of codes among which one is missing.
    if kind == "number" and not (np.isnan(values).any() and _number_things(np.unique(present))):
        return bool(len(present)) or column.dtype != object
    # Pieces from all over the data, since a long recording may start with a constant.
    pieces = np.array_split(present, 20)
    return _nearness_predicts(np.concatenate([one[: _MOST_STEPS // 20] for one in pieces]))


def _ends(column: np.ndarray) -> list[int]:
    return column.tolist() if column.dtype == object else np.sort(column)[[0, -1]].tolist()


def _is_present(value: object) -> bool:
    return isinstance(value, int | np.integer)


def missing_symbols(table: Table) -> list[int]:
    """Return -1 if the channel looks like the codes of pandas' categories, of which it is none."""
    if table.columns[0].dtype not in (np.int8, np.int16):
        return []
    values = np.unique(table.columns[0])
    return [-1] if values[0] == -1 and _number_things(values[1:]) else []


def _number_things(distinct: np.ndarray) -> bool:
    """Tell whether sorted values count three or more things, from 0 or from 1."""
    return len(distinct) > 2 and distinct[0] in (0, 1) and bool((np.diff(distinct) == 1).all())


def _nearness_predicts(values: np.ndarray) -> bool:
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) >= max(12, 0.9 * len(values)):  # as symbols they would teach nothing
        return True
    # Repeats are as usual for states as for slow readings, so only changes count.
    steps = np.flatnonzero(np.diff(codes)) + 1
    are_small = np.abs(distinct).max(initial=0) < 10
    if not are_small and 20 * (len(steps) + 1) <= len(values):  # levels without noise
        return True
    if len(distinct) < (5 if are_small else 3):
        return False
    by_identity, is_cycle = _by_identity(codes[steps - 1], codes[steps], len(distinct))
    likeness = max(_likeness(codes, counts, lag) for lag in (1, 2))
    # Noise leaves the highest reading rare, whereas the last of some numbered things is not.
    has_flat_tail = counts[-1] >= 10 and 2 * counts[-1] > counts[-2]
    is_numbered = _number_things(distinct) and (3 * counts[-1] > np.median(counts) or has_flat_tail)
    is_numbered &= len(distinct) <= 50
    if is_cycle or is_numbered or likeness:
        return not is_cycle and likeness > (0.9 if is_numbered else 0)
    offsets = (distinct - distinct[0]).astype(np.int64)
    sizes = (offsets // np.gcd.reduce(offsets)).astype(float)
    series = sizes[codes]
    recent = median_filter(series, 9, origin=4, mode="nearest")[steps - 1]
    # A state that slips for a step comes back, whatever its code.
    back = np.where(series[steps - 1] == recent, 1 / sizes[-1], series[steps] == recent)
    arbitrary = [back, *_by_numbering(series, steps)]
    centers = series[steps - 1], recent, np.median(series[steps])
    around = [chances for center in centers for chances in _around(center, series, steps)]
    near = _mixed([arbitrary[1], *around, *_by_neighbours(sizes, codes, counts, steps)])
    is_clear = near - _mixed(arbitrary) > max(_GAIN, _TOTAL_GAIN / len(steps))
    return is_clear and _mixed([*arbitrary, *by_identity]) - near < _SLACK


def _likeness(codes: np.ndarray, counts: np.ndarray, lag: int) -> float:
    """Return the rank correlation of unequal values this far apart, if shuffled codes lack it."""
    early, late = (part[codes[lag:] != codes[:-lag]] for part in (codes[:-lag], codes[lag:]))
    ranks, rng = counts.cumsum() - counts / 2, np.random.default_rng(0)

    def correlation(ranks: np.ndarray) -> float:
        ends = ranks[np.array([early, late])]
        return 1 - np.mean(np.diff(ends, axis=0) ** 2) / (2 * ends.var()) if len(early) else 0.0

    found = correlation(ranks)
    shuffled = [correlation(rng.permutation(ranks)) for _ in range(_SHUFFLES * int(found > _LIKE))]
    return found if shuffled and found > np.quantile(shuffled, 0.97) else 0.0


def _by_numbering(sizes: np.ndarray, steps: np.ndarray) -> list[np.ndarray]:
    """Predict codes that were given at random, by falling frequency, or as things first came."""
    span, is_next = sizes.max(), sizes[steps] == np.maximum.accumulate(sizes)[steps - 1] + 1
    by_rank = [np.log1p(1 / (sizes[steps] + 1)) / np.log(span + 2)]
    by_rank.append((sizes[steps] + 1) ** -0.5 - (sizes[steps] + 2) ** -0.5)
    return [np.full(len(steps), 1 / span), *by_rank, 1.0 * is_next]


def _by_identity(before: np.ndarray, after: np.ndarray, n: int) -> tuple[list[np.ndarray], bool]:
    """Predict from how often else a code comes, and after the last one. Tell if codes cycle."""
    n_before, n_after = np.bincount(before, minlength=n), np.bincount(after, minlength=n)
    _, pairs, n_pairs = np.unique(before * n + after, return_inverse=True, return_counts=True)
    alone = (n_after[after] - 1) / np.maximum(len(after) - 1 - n_after[before], 1)
    given_last = (n_pairs[pairs] - 1) / np.maximum(n_before[before] - 1, 1)
    is_one_way = np.isin(after * n + before, before * n + after).mean() < 0.5
    return [alone, given_last], bool(is_one_way and given_last.mean() > 0.6)


def _by_neighbours(
    sizes: np.ndarray, codes: np.ndarray, counts: np.ndarray, steps: np.ndarray
) -> list[np.ndarray]:
    """Predict from how frequent the neighbouring values are."""
    found, totals = [], np.append(0, counts.cumsum())
    own, others = codes[steps], len(codes) - counts[codes[steps - 1]]
    for reach in (1, 8):
        low, high = np.maximum(own - reach, 0), np.minimum(own + reach, len(sizes) - 1)
        # Less a half, or sparse values would seem to attract one another.
        density = (totals[high + 1] - totals[low] - counts[own] - 0.5) / (sizes[high] - sizes[low])
        found.append(np.minimum(density / others, 1))
    return found


def _around(center: np.ndarray, sizes: np.ndarray, steps: np.ndarray) -> list[np.ndarray]:
    """Return the chances under rounded logistic noise of three widths, given a change."""
    distances = np.abs(np.array([sizes[steps], sizes[steps - 1]]) - center)
    widths = np.maximum(np.quantile(distances[0], [0.25, 0.5, 0.9]) / 1.5, 0.3)[:, None, None]
    chances = expit((0.5 - distances) / widths) - expit((-0.5 - distances) / widths)
    return list(chances[:, 0] / (1 - chances[:, 1]))


def _mixed(predictions: list[np.ndarray]) -> float:
    """Return the mean log probability under the best mixture."""
    chances = np.maximum(predictions, 1e-300)
    weights = np.full(len(chances), 1 / len(chances))
    for _ in range(30):
        weights *= chances @ (1 / (weights @ chances)) / chances.shape[1]
    return float(np.log(weights @ chances).mean())
