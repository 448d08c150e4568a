"""Each message that gives advice, and the call that follows it. `test_misfit` has the misfits."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from skstruct._ihmm.emissions import autoregressive
from skstruct._ihmm.fitted import forecast as _forecast
from skstruct._ihmm.regimes import pattern
from tests.ihmm.helpers import quick_fit, regimes

X = regimes()[0]
TIMES = pd.date_range("2026-01-01", periods=60)
TABLE = pd.DataFrame(X, columns=["x", "y"])
SUBJECTS = TABLE.assign(who=["ann", "bo"] * 30).set_index(TIMES[:30].repeat(2))
BY_SUBJECT = SUBJECTS.sort_values("who", kind="stable")
WRITTEN = pd.Series(X[:, 0].round(3).astype(str))
ALTERNATE = np.where(np.arange(60)[:, None] % 2, np.nan, X)
GAPPY = np.where(np.arange(60)[:, None] % 4, X, np.nan)
ROWS = np.sign(X).astype(int)
AR, CATEGORICAL = {"emission": "autoregressive"}, {"emission": "categorical"}


def fit(X, known=None, **parameters):
    return quick_fit(X, known, n_iter=1, init_states=6, **parameters)


def series(X, known=None, **parameters):
    return fit(X, known, layout="series", **parameters)


# A part of the message, a call that earns it, and each of the cures that it names.
ADVICE = {
    "set layout='series'": (lambda: fit(X), lambda: series(X)),
    "has a single step": (
        lambda: fit(["abab", "baba"]),
        lambda: fit(["abab", "baba"], analyzer="char"),
        lambda: fit([["abab", "baba"]]),
    ),
    "group_by for several": (
        lambda: series(BY_SUBJECT),
        lambda: series(BY_SUBJECT, group_by="who"),
    ),
    "written as strings": (
        lambda: series(WRITTEN),
        lambda: series(pd.to_numeric(WRITTEN, errors="coerce")),
        lambda: series(WRITTEN, **CATEGORICAL),
    ),
    "lags has no effect": (lambda: series(X, lags=2), lambda: series(X, lags=2, **AR)),
    "window has no effect": (
        lambda: series(X, window=5, emission="gaussian"),
        lambda: series(X, window=5, emission="level"),
    ),
    "two readings in a row": (
        lambda: series(ALTERNATE, **AR),
        lambda: series(ALTERNATE[::2], **AR),
        lambda: series(ALTERNATE, emission="gaussian"),
    ),
    "have all the lags": (
        lambda: series(GAPPY, lags=3, **AR),
        lambda: series(GAPPY, lags=2, **AR),
        lambda: series(X, lags=3, **AR),
    ),
    "Include the steps that came before": (
        lambda: series(X, lags=[5], **AR).predict(X[-3:]),
        lambda: series(X, lags=[5], **AR).predict(X[-8:]),
    ),
    "Pass the steps that came before": (
        lambda: series(X, lags=[5], **AR).forecast(X[-3:], 1),
        lambda: series(X, lags=[5], **AR).forecast(X[-5:], 1),
    ),
    "Use shorter lags": (lambda: series(X, lags=[60], **AR), lambda: series(X, lags=[6], **AR)),
    "is a single string": (
        lambda: series("a b a"),
        lambda: series(["a", "b", "a"]),
        lambda: fit(["a b a"]),
    ),
    "toarray": (lambda: series(sparse.csr_array(X)), lambda: series(sparse.csr_array(X).toarray())),
    "is a list of tables": (lambda: series([X, X]), lambda: fit([X, X])),
    "Select those": (
        lambda: fit([TABLE]).predict([TABLE[["y", "x"]]]),
        lambda: fit([TABLE]).predict([TABLE[["x", "y"]]]),
        lambda: fit([TABLE]).predict([X]),
    ),
    "holds labels, give it": (
        lambda: series(TABLE.assign(y=["1", "2"] * 30)),
        lambda: series(TABLE.assign(y=["1", "2"] * 30), emission={"y": "categorical"}),
    ),
    "transpose it": (lambda: series(np.tile(X.T, 9)), lambda: series(np.tile(X.T, 9).T[:60])),
    "takes one. To treat each row": (
        lambda: fit([ROWS], emission="word"),
        lambda: fit([list(map(tuple, ROWS))], emission="word"),
    ),
    "pass X.groupby": (
        lambda: fit(SUBJECTS, group_by="who"),
        lambda: fit(SUBJECTS.groupby("who")),
        lambda: series(SUBJECTS, group_by="who"),
    ),
    "moves whole words": (
        lambda: fit(["a b a"], emission="word", sampler="beam"),
        lambda: fit(["a b a"], emission="word", sampler="gibbs"),
    ),
    "is longer than the data": (
        lambda: series(X, emission="level", window=61),
        lambda: series(X, emission="level", window=60),
    ),
    "lie closer": (
        lambda: series(X, [0, 1] + [None] * 58, emission="level", window=40),
        lambda: series(X, [0, 1] + [None] * 58, emission="level", window=1),
        lambda: series(X, [0] * 20 + [1] * 20 + [None] * 20, emission="level", window=40),
    ),
    "too short for emission='pattern'": (
        lambda: series(X[:3], emission="pattern"),
        lambda: series(X[:3], emission="level"),
    ),
    # The test lowers the last three limits.
    "Raise window to 30": (
        lambda: series(X, emission="pattern", window=20),
        lambda: series(X, emission="pattern", window=30),
    ),
    "List at most 3 lag": (lambda: series(X, lags=4, **AR), lambda: series(X, lags=3, **AR)),
    "Lower n_steps to 2": (lambda: series(X).forecast(X, 3), lambda: series(X).forecast(X, 2)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("message", ADVICE)
def test_following_the_advice_cures_the_fault(message, monkeypatch):
    monkeypatch.setattr(pattern, "MAX_BLOCKS", 20)
    monkeypatch.setattr(autoregressive, "MAX_LAGGED_READINGS", 3 * X.size)
    monkeypatch.setattr(_forecast, "MAX_CELLS", 12)
    fault, *cures = ADVICE[message]
    with pytest.raises((UserWarning, ValueError, TypeError), match=message):
        fault()
    for cure in cures:
        cure()
