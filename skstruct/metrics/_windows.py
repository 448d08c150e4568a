"""Measures of segmentation that forgive a near miss."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from skstruct._core.parameters import NONE, check_value, integer
from skstruct.metrics._pairs import pair_labels


def pk(y_true: Any, y_pred: Any, *, window: int | None = None) -> float:
    """Return how often two items a window apart are wrongly put in one segment, or in two.

    A segment is a run of equal labels. The rate is averaged over the samples that are longer than
    their window (Beeferman, Berger and Lafferty 1999).

    Parameters
    ----------
    y_true, y_pred : sequences of shape (n_samples,)
        A label per item of each sample.
    window : int, default=None
        The distance between the two items. By default, half the mean length of the sample's true
        segments, rounded, and at least 2.

    Returns
    -------
    error : float
        From 0 to 1; lower is better.

    Examples
    --------
    >>> pk([[0, 0, 0, 1, 1, 1]], [[0, 0, 1, 1, 1, 1]])
    0.5
    """
    return _window_error(y_true, y_pred, window, lambda true, found: (true > 0) != (found > 0))


def window_diff(y_true: Any, y_pred: Any, *, window: int | None = None) -> float:
    """Return how often a window holds the wrong number of boundaries.

    A segment is a run of equal labels. The rate is averaged over the samples that are longer than
    their window (Pevzner and Hearst 2002).

    Parameters
    ----------
    y_true, y_pred : sequences of shape (n_samples,)
        A label per item of each sample.
    window : int, default=None
        The gaps that a window spans. By default, half the mean length of the sample's true
        segments, rounded, and at least 2.

    Returns
    -------
    error : float
        From 0 to 1; lower is better.
    """
    return _window_error(y_true, y_pred, window, np.not_equal)


def _window_error(
    y_true: Any,
    y_pred: Any,
    window: int | None,
    is_wrong: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> float:
    check_value("window", window, [NONE, integer(1)])
    rates = []
    for pair in pair_labels(y_true, y_pred):
        true, found = map(_segment_numbers, pair)
        width = window or max(2, round(len(true) / (true[-1] + 1) / 2))
        if len(true) > width:
            boundaries = [numbers[width:] - numbers[:-width] for numbers in (true, found)]
            rates.append(is_wrong(*boundaries).mean())
    if not rates:
        raise ValueError("No sample is longer than its window, so there is nothing to compare.")
    return float(np.mean(rates))


def _segment_numbers(labels: list[Any]) -> np.ndarray:
    return np.cumsum([0, *(left != right for left, right in pairwise(labels))])
