"""Measures of labels whose numbers are arbitrary. All pool the items of all samples."""

from itertools import chain
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix, v_measure_score

from skstruct.metrics._pairs import pair_labels


def many_to_one(y_true: Any, y_pred: Any) -> float:
    """Return the accuracy after mapping each predicted label to its commonest true label.

    Also called purity. More predicted labels can only raise it.

    Parameters
    ----------
    y_true, y_pred : sequences of shape (n_samples,)
        A label per item of each sample.

    Returns
    -------
    accuracy : float
        From 0 to 1; higher is better.

    Examples
    --------
    >>> many_to_one([["noun", "verb", "noun", "verb"]], [[0, 1, 2, 2]])
    0.75
    """
    return _purity(contingency_matrix(*_pooled(y_true, y_pred)))


def alignment_f(y_true: Any, y_pred: Any) -> float:
    """Return the harmonic mean of purity and inverse purity.

    It is high when each topic stands for one heading, in whichever document.

    Parameters
    ----------
    y_true, y_pred : sequences of shape (n_samples,)
        A label per item of each sample.

    Returns
    -------
    f : float
        From 0 to 1; higher is better.
    """
    table = contingency_matrix(*_pooled(y_true, y_pred))
    purity, inverse_purity = _purity(table), _purity(table.T)
    return 2 * purity * inverse_purity / (purity + inverse_purity)


def v_measure(y_true: Any, y_pred: Any) -> float:
    """Return the harmonic mean of homogeneity and completeness.

    Parameters
    ----------
    y_true, y_pred : sequences of shape (n_samples,)
        A label per item of each sample.

    Returns
    -------
    v : float
        From 0 to 1; higher is better.
    """
    return float(v_measure_score(*_pooled(y_true, y_pred)))


def hamming_error(y_true: Any, y_pred: Any) -> float:
    """Return the share of wrong labels after the best one-to-one match of labels.

    Parameters
    ----------
    y_true, y_pred : sequences of shape (n_samples,)
        A label per item of each sample.

    Returns
    -------
    error : float
        From 0 to 1; lower is better.

    Examples
    --------
    >>> hamming_error([[0, 0, 1, 1]], [[5, 5, 3, 4]])
    0.25
    """
    table = contingency_matrix(*_pooled(y_true, y_pred))
    return float(1 - table[linear_sum_assignment(table, maximize=True)].sum() / table.sum())


def _purity(table: np.ndarray) -> float:
    return float(table.max(axis=0).sum() / table.sum())


def _pooled(y_true: Any, y_pred: Any) -> list[np.ndarray]:
    """Return the labels of all samples end to end, as integers."""
    pooled = []
    for structures in zip(*pair_labels(y_true, y_pred)):
        numbers: dict[Any, int] = {}
        pooled.append(np.array([numbers.setdefault(x, len(numbers)) for x in chain(*structures)]))
    if len(pooled[0]) == 0:
        raise ValueError("There are no labels to compare: every sample is empty.")
    return pooled
