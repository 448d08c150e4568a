"""Probability distributions that the models use, for use on their own."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from skstruct._core.parameters import make_generator
from skstruct._mallows._orders.inversions import (
    count_inversions,
    count_precedences,
    draw_orderings,
    log_normalizer,
    mean_inversions,
)

__all__ = ["GeneralizedMallows"]

_MAX_EXACT_ITEMS = 12
_WINDOW = 8


class GeneralizedMallows:
    """The generalised Mallows distribution over orderings of the items 0..K-1.

    In an ordering `x`, `x[i]` is the item in position i. Let `v[j]` count the items that follow
    `center[j]` in the centre but precede it in `x`. The probability of `x` is proportional to
    `exp(-sum(dispersion * v))`.

    Parameters
    ----------
    dispersion : array-like of shape (K - 1,)
        How firmly each item of the centre, but the last, stays ahead of those after it: from 0,
        not at all, to `np.inf`, always.
    center : array-like of shape (K,), default=None
        The likeliest ordering. The default is 0..K-1.

    Attributes
    ----------
    dispersion : ndarray of shape (K - 1,)
        As given.
    center : ndarray of shape (K,)
        As given.

    Examples
    --------
    >>> from skstruct.distributions import GeneralizedMallows
    >>> mallows = GeneralizedMallows([2, 1, 4])
    >>> mallows.pmf([[0, 1, 2, 3], [1, 0, 2, 3]]).round(4)
    array([0.5651, 0.0765])
    >>> orderings = GeneralizedMallows([2, 1, 2], center=[3, 0, 2, 1]).rvs(500, random_state=0)
    >>> GeneralizedMallows.fit(orderings).center
    array([3, 0, 2, 1])
    """

    def __init__(self, dispersion: Any, center: Any = None) -> None:
        self.dispersion = np.array(dispersion, dtype=np.float64)
        if self.dispersion.ndim != 1 or not (self.dispersion >= 0).all():
            raise ValueError(
                "dispersion must be a sequence of numbers >= 0, one for each item but the last; "
                f"got {dispersion!r}."
            )
        n_items = len(self.dispersion) + 1
        self.center = _as_orderings(range(n_items) if center is None else center, "center")
        if self.center.shape != (n_items,):
            raise ValueError(
                f"center must be one ordering of {n_items} items, one more than dispersion has "
                f"entries; got the shape {self.center.shape}."
            )

    def logpmf(self, x: Any) -> Any:
        """Return the log probability of orderings.

        Parameters
        ----------
        x : array-like of shape (..., K)
            Orderings, along the last axis.

        Returns
        -------
        logpmf : float or ndarray of shape (...)
            In nats.
        """
        orderings, n_items = _as_orderings(x, "x"), len(self.center)
        if orderings.shape[-1] != n_items:
            raise ValueError(f"x must order {n_items} items; got {orderings.shape[-1]}.")
        counts = count_inversions(np.argsort(self.center)[orderings.reshape(-1, n_items)])
        with np.errstate(over="ignore"):
            penalty = (np.where(counts > 0, self.dispersion, 0.0) * counts).sum(axis=1)
        total = log_normalizer(self.dispersion, np.arange(n_items, 1, -1)).sum()
        return (0.0 - penalty - total).reshape(orderings.shape[:-1])[()]

    def pmf(self, x: Any) -> Any:
        """Return the probability of orderings.

        Parameters
        ----------
        x : array-like of shape (..., K)
            Orderings, along the last axis.

        Returns
        -------
        pmf : float or ndarray of shape (...)
            The probabilities.
        """
        return np.exp(self.logpmf(x))

    def rvs(self, size: Any = None, random_state: Any = None) -> np.ndarray:
        """Draw orderings.

        Parameters
        ----------
        size : int or tuple of ints, default=None
            How many. By default one, with no leading axis.
        random_state : int, RandomState or Generator, default=None
            The source of randomness.

        Returns
        -------
        orderings : ndarray of shape (..., K)
            Orderings, along the last axis.
        """
        shape = np.broadcast_shapes(() if size is None else size)
        ranks = draw_orderings(make_generator(random_state), self.dispersion, int(np.prod(shape)))
        return self.center[ranks].reshape(*shape, len(self.center))

    @classmethod
    def fit(cls, orderings: Any) -> Self:
        """Estimate the centre and the dispersions by maximum likelihood.

        The maximum is exact for up to 12 items. With more, the centre is one that no
        rearrangement of 8 neighbours improves. An item that is never overtaken has an infinite
        dispersion.

        Parameters
        ----------
        orderings : array-like of shape (n_orderings, K)
            The observations.

        Returns
        -------
        distribution : GeneralizedMallows
            The estimate. As with `scipy.stats`, it unpacks into its parameters:
            `dispersion, center = GeneralizedMallows.fit(orderings)`.
        """
        observed = _as_orderings(orderings, "orderings")
        if observed.ndim != 2 or len(observed) == 0:
            raise ValueError(
                f"orderings must hold one or more rows of items; got the shape {observed.shape}."
            )
        precedes = count_precedences(observed) / len(observed)
        center = _likeliest_center(precedes)
        means = np.tril(precedes[np.ix_(center, center)]).sum(axis=0)[:-1]
        return cls(_likeliest_dispersion(means, np.arange(len(center), 1, -1)), center)

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.dispersion, self.center))

    def __repr__(self) -> str:
        return f"GeneralizedMallows({self.dispersion.tolist()}, center={self.center.tolist()})"


def _as_orderings(values: Any, name: str) -> np.ndarray:
    try:
        orderings = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold orderings of the same items, 0..K-1.") from None
    if orderings.ndim == 0 or orderings.shape[-1] == 0:
        raise ValueError(f"{name} must hold orderings of the items 0..K-1; got {values!r}.")
    rows = orderings.reshape(-1, orderings.shape[-1])
    is_wrong = (np.sort(rows, axis=1) != np.arange(rows.shape[1])).any(axis=1)
    if is_wrong.any():
        raise ValueError(
            f"An ordering holds each of the items 0..{rows.shape[1] - 1} once, but row "
            f"{is_wrong.argmax()} of {name} is {rows[is_wrong.argmax()]}."
        )
    return orderings.astype(np.int64)


def _likeliest_dispersion(means: np.ndarray, n_values: np.ndarray) -> np.ndarray:
    """Find, by bisection on the log scale, the dispersions with these mean inversion counts."""
    log_dispersion, step = np.full(np.shape(means), -5.0), 5.0
    for _ in range(40):
        is_low = mean_inversions(np.exp(log_dispersion), n_values) > means
        log_dispersion += np.where(is_low, step, -step)
        step /= 2
    return np.select([means <= 0, 2 * means >= n_values - 1], [np.inf, 0], np.exp(log_dispersion))


def _likeliest_center(precedes: np.ndarray) -> np.ndarray:
    center = np.argsort(precedes.sum(axis=0), kind="stable")
    width = len(center) if len(center) <= _MAX_EXACT_ITEMS else _WINDOW
    is_settled = np.zeros(len(center) - width + 1, dtype=bool)
    while not is_settled.all():
        start = int(is_settled.argmin())
        window = center[start : start + width]
        best = _rearrange(precedes, window, center[start + width :])
        if not np.array_equal(best, window):
            window[:] = best
            is_settled[max(start - width, 0) : start + width] = False
        is_settled[start] = True
    return center


def _rearrange(precedes: np.ndarray, items: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Return the likeliest order of `items` ahead of `later`; their present one on a tie.

    An item's share of the likelihood depends only on the set of those after it, so a dynamic
    programme over subsets finds the best.
    """
    bits = 1 << np.arange(len(items))
    members = (np.arange(2 ** len(items))[:, None] & bits) > 0
    means = members @ precedes[np.ix_(items, items)] + precedes[np.ix_(later, items)].sum(axis=0)
    n_values = np.maximum(members.sum(axis=1, keepdims=True) + len(later), 1)
    dispersion = np.minimum(_likeliest_dispersion(means, n_values), 1e3)
    gains = np.where(members, -dispersion * means - log_normalizer(dispersion, n_values), -np.inf)

    best, leader = np.zeros(len(members)), np.zeros(len(members), dtype=np.int64)
    for subset in range(1, len(members)):
        totals = gains[subset] + best[subset ^ bits]
        leader[subset] = np.argmax(totals >= totals.max() - 1e-12)
        best[subset] = totals[leader[subset]]
    order, subset = [], len(members) - 1
    while subset:
        order.append(leader[subset])
        subset ^= bits[leader[subset]]
    return items[order]
