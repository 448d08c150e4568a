"""Runs from blocks, and kinds from runs, by joining those whose grams one regression explains."""

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._ihmm.regimes.dynamics.regression import add_grams, gaussian_cost
from skstruct._ihmm.regimes.dynamics.track import Form, Series, code_of
from skstruct._numba.jit import kernel, subkernel

# Further groups join the kind that suits them best, or the time would grow with their square.
MOST_KINDS = 128
_GAINS_PER_CALL = 100_000
# In nats.
_LEAST_GAIN = 1.0


class Groups:
    """Each group's gram, count and cost in each channel. The last group is room to work in."""

    def __init__(
        self, n_groups: int, sizes: np.ndarray, blur: np.ndarray, weights: np.ndarray
    ) -> None:
        self.grams = np.zeros((len(sizes), n_groups + 1, sizes.max(), sizes.max()))
        self.counts = np.zeros((len(sizes), n_groups + 1))
        self.arrays = self.grams, self.counts, np.zeros_like(self.counts), sizes, blur, weights
        self._gains_per_call = _GAINS_PER_CALL // len(sizes) + 1

    def add(
        self, channel: int, series: Series, form: Form, pieces: np.ndarray, weights: np.ndarray
    ) -> None:
        """Set a channel's grams from its weighted steps, whose pieces name their groups."""
        checkpoint()
        totals = add_grams(series, code_of(form), pieces, weights, self.grams[channel])
        self.counts[channel] = totals[0]
        _weigh_channel(self.arrays, channel)

    def runs(self, is_fixed: np.ndarray) -> np.ndarray:
        """Take out the weakest change until all gain a nat. Tell which groups start a run."""
        size = 2 ** int(len(is_fixed)).bit_length()
        links = np.arange(len(is_fixed) + 1) + np.array([[-1], [1]])
        tree, is_kept = np.full(2 * size, np.inf), np.ones(len(is_fixed), np.bool_)
        arrays, is_fixed = self.arrays, np.append(is_fixed, True)
        _weigh_changes(arrays, is_fixed, tree)
        while tree[1] < _LEAST_GAIN:
            checkpoint()
            _join_neighbours(arrays, is_fixed, links, tree, is_kept, self._gains_per_call)
        return is_kept

    def kinds(self) -> np.ndarray:
        """Return a kind per group. The longest come first, and later ones join where they fit."""
        kinds = np.arange(self.counts.shape[1] - 1)
        left, arrays = kinds.copy(), self.arrays
        size = self._gains_per_call // MOST_KINDS + 1
        while True:
            left = left[np.argsort(-self.counts[:, left].sum(axis=0), kind="stable")]
            joined, n_left = np.arange(len(kinds)), 0
            for first in range(0, len(left), size):
                checkpoint()
                n_left = _join_alike(arrays, left[first : first + size], left, n_left, joined)
            if n_left == len(left):
                return np.unique(kinds, return_inverse=True)[1]
            kinds, left = joined[kinds], left[:n_left]


Arrays = tuple[np.ndarray, ...]


@subkernel(fastmath=True)
def _cost(arrays: Arrays, channel: int, one: int, other: int, share: float) -> float:
    grams, counts, _, sizes, blur, _ = arrays
    room = grams[channel, -1]
    for row in range(sizes[channel]):
        for column in range(row + 1):
            added = share * grams[channel, other, row, column]
            room[row, column] = grams[channel, one, row, column] + added
    count = counts[channel, one] + share * counts[channel, other]
    return gaussian_cost(room, sizes[channel], count, blur[channel])


@kernel
def _weigh_channel(arrays: Arrays, channel: int) -> None:
    for group in range(arrays[2].shape[1] - 1):
        arrays[2][channel, group] = _cost(arrays, channel, group, group, 0.0)


@subkernel
def _gain(arrays: Arrays, one: int, other: int) -> float:
    """Return what keeping two groups apart gains. A channel that is alike in both says little."""
    costs, weights = arrays[2], arrays[5]
    total = 0.0
    for channel in range(len(weights)):
        gain = _cost(arrays, channel, one, other, 1.0) - costs[channel, one] - costs[channel, other]
        total += weights[channel] * (max(gain, -1.0) if len(weights) > 1 else gain) + 0.01 * gain
    return total


@subkernel
def _absorb(arrays: Arrays, one: int, other: int) -> None:
    grams, counts, costs, sizes, _, _ = arrays
    for channel in range(len(sizes)):
        counts[channel, one] += counts[channel, other]
        for row in range(sizes[channel]):
            for column in range(row + 1):
                grams[channel, one, row, column] += grams[channel, other, row, column]
        costs[channel, one] = _cost(arrays, channel, one, one, 0.0)


@subkernel
def _set_leaf(tree: np.ndarray, leaf: int, value: float) -> None:
    """Each node of the tree holds the least of its two children."""
    node = len(tree) // 2 + leaf
    tree[node] = value
    while node > 1:
        node //= 2
        tree[node] = min(tree[2 * node], tree[2 * node + 1])


@kernel
def _weigh_changes(arrays: Arrays, is_fixed: np.ndarray, tree: np.ndarray) -> None:
    for group in range(len(is_fixed)):
        if not is_fixed[group]:
            _set_leaf(tree, group, _gain(arrays, group - 1, group))


@kernel
def _join_neighbours(
    arrays: Arrays,
    is_fixed: np.ndarray,
    links: np.ndarray,
    tree: np.ndarray,
    is_kept: np.ndarray,
    most: int,
) -> None:
    for _ in range(most):
        if tree[1] >= _LEAST_GAIN:
            return
        node = 1
        while node < len(tree) // 2:
            node = 2 * node + (tree[2 * node + 1] < tree[2 * node])
        group = node - len(tree) // 2
        left, right = links[0, group], links[1, group]
        links[1, left], links[0, right], is_kept[group] = right, left, False
        _absorb(arrays, left, group)
        _set_leaf(tree, group, np.inf)
        for change in (left, right):
            if not is_fixed[change]:
                _set_leaf(tree, change, _gain(arrays, links[0, change], change))


@kernel
def _join_alike(
    arrays: Arrays, groups: np.ndarray, founders: np.ndarray, n_founders: int, joined: np.ndarray
) -> int:
    """Add the groups that join no founder to those, and return their new number."""
    for group in groups:
        least = 0.0 if n_founders < MOST_KINDS else np.inf
        for founder in founders[:n_founders]:
            gain = _gain(arrays, founder, group)
            if gain < least:
                least, joined[group] = gain, founder
        if joined[group] == group:
            founders[n_founders] = group
            n_founders += 1
        else:
            _absorb(arrays, joined[group], group)
    return n_founders
