"""Measures of orderings."""

from typing import Any

import numpy as np
from scipy.stats import kendalltau
from sklearn.pipeline import Pipeline

from skstruct.metrics._pairs import pair_labels


def kendall_tau(y_true: Any, y_pred: Any) -> float:
    """Return Kendall's rank correlation, averaged over the orderings of two or more items.

    Parameters
    ----------
    y_true, y_pred : sequences of shape (n_samples,)
        An ordering of each sample's items, from first to last, as `order` returns them.

    Returns
    -------
    tau : float
        From -1, reversed, to 1, the same order.

    Examples
    --------
    >>> round(kendall_tau([[2, 0, 1]], [[0, 2, 1]]), 3)
    0.333
    """
    taus = []
    for position, (true, predicted) in enumerate(pair_labels(y_true, y_pred)):
        rank = {item: index for index, item in enumerate(true)}
        if len(rank) != len(true) or rank.keys() != set(predicted):
            raise ValueError(f"Sample {position} must list the same items, once each, in both.")
        if len(true) > 1:
            taus.append(kendalltau(range(len(true)), [rank[item] for item in predicted]).statistic)
    if not taus:
        raise ValueError("No sample has two items, so there is no order to compare.")
    return float(np.mean(taus))


def kendall_tau_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Score `estimator.order(X)` against the true orderings `y`, for `scoring=`."""
    if isinstance(estimator, Pipeline):
        X = estimator[:-1].transform(X) if len(estimator) > 1 else X
        estimator = estimator[-1]
    return kendall_tau(y, estimator.order(X))
