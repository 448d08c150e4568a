"""Forecasts and filled gaps, against exact answers and in the user's containers."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from skstruct import InfiniteHMM
from skstruct._ihmm.fitted import forecast as _forecast
from tests.ihmm.helpers import quick_fit
from tests.ihmm.planted import planted_hmm
from tests.ihmm.test_watching import KINDS, READINGS, SYMBOLS, TABLE, fitted


def test_a_gaussian_forecast_is_the_mixture_of_the_states_ahead():
    model = quick_fit(READINGS, layout="series", emission="gaussian", outlier_rate=0.0)
    rows = model.forecast(READINGS, 3, [0.1, 0.9], random_state=0)
    ahead = model.predict_proba(np.vstack((READINGS, np.full((3, 2), np.nan))))[-3:]
    np.testing.assert_allclose(rows[:, [0, 3]], ahead @ model.means_)
    states = stats.norm(model.means_[:, 1], model.covars_[:, 1, 1] ** 0.5)
    np.testing.assert_allclose(
        [ahead[2] @ states.cdf(q) for q in rows[2, 4:]], [0.1, 0.9], atol=0.02
    )


def test_a_forecast_of_symbols_is_what_their_surprise_would_be():
    model = fitted("categorical")[0]
    exact = [np.exp(-model.surprise([*SYMBOLS, None, symbol])[-1]) for symbol in "abcz"]
    np.testing.assert_allclose(model.forecast(SYMBOLS, 2)[1], exact)


def one_autoregression():
    """Return a model of one state, and the joint Gaussian of its first eight steps."""
    model = quick_fit(
        READINGS,
        layout="series",
        emission="autoregressive",
        lags=[1, 3],
        init_states=1,
        n_iter=1,
        burn_in=0,
        gamma=1e-12,
    )
    setup, (near, far) = model._emission_setup_, model.coefs_[0]
    system, shifts = np.eye(16).reshape(8, 2, 8, 2), np.tile(model.means_[0], (8, 1))
    noise = np.zeros((8, 2, 8, 2))
    for step in range(8):
        if step < 3:
            shifts[step], noise[step, :, step] = setup["center"], np.diag(setup["scale"] ** 2)
        else:
            system[step, :, step - 1], system[step, :, step - 3] = -near, -far
            noise[step, :, step] = model.covars_[0]
    inverse = np.linalg.inv(system.reshape(16, 16))
    return model, inverse @ shifts.ravel(), inverse @ noise.reshape(16, 16) @ inverse.T


def condition(mean, covariance, values):
    seen = ~np.isnan(values.ravel())
    slopes = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[seen])
    variances = (covariance - covariance[:, seen] @ slopes).diagonal().clip(0)
    return (mean + (values.ravel() - mean)[seen] @ slopes).reshape(8, 2), variances.reshape(8, 2)


def test_an_autoregression_is_filled_and_forecast_as_its_joint_gaussian_says():
    model, *joint = one_autoregression()
    values = READINGS[4:12].copy()
    values[[1, 4], 0] = values[5] = values[7, 1] = np.nan
    np.testing.assert_allclose(model.impute(values), condition(*joint, values)[0])
    values = np.where(np.arange(8)[:, None] < 4, READINGS[4:12], np.nan)
    means, variances = (part[5:] for part in condition(*joint, values))
    rows = model.forecast(values[:5], 3, stats.norm.cdf(1), random_state=0)
    np.testing.assert_allclose(rows[:, ::2], means)
    np.testing.assert_allclose(rows[:, 1::2] - means, variances**0.5, rtol=0.08)


@pytest.mark.parametrize(
    "parameters", [{"emission": "gaussian", "outlier_rate": 0.1}, {"emission": "student"}]
)
def test_a_missing_channel_gets_the_mean_of_the_models_density(parameters):
    model = quick_fit(READINGS @ [[1, 2], [0, 1]], layout="series", **parameters)
    model.dof_, row = 8.0, [3.0, np.nan]
    grid = model._emission_setup_["center"][1] + np.linspace(-60, 60, 241)
    apart = copy.copy(model)
    apart._is_series_ = False
    weights = np.exp(apart.score_samples([[[3.0, value]] for value in grid]))
    # The outliers' Cauchy has no mean, and they take their states' instead.
    tolerance = 0.3 if "outlier_rate" in parameters else 1e-3
    assert model.impute([row])[0][1] == pytest.approx(grid @ weights / weights.sum(), abs=tolerance)


@pytest.mark.parametrize("name", KINDS)
def test_every_emission_forecasts_and_fills(name, monkeypatch):
    monkeypatch.setattr(_forecast, "_N_PATHS", 200)
    model, X = fitted(name)
    rows = np.asarray(model.forecast(X[:43], 2, random_state=0))
    assert np.isfinite(rows).all()
    if name not in ("categorical", "word"):
        assert (rows[:, 1] <= rows[:, 0]).all()
        assert (rows[:, 0] <= rows[:, 2]).all()
    before, after = pd.DataFrame(X), pd.DataFrame(filled := model.impute(X))
    assert type(filled) is type(X)
    assert before.isna().any(axis=None)
    assert not after.isna().any(axis=None)
    pd.testing.assert_frame_equal(after.where(before.notna()), before)


@pytest.mark.parametrize("emission", ["level", "trend"])
def test_a_gap_in_a_regime_is_filled_from_its_line(emission):
    line = np.repeat([0.0, 30.0], 30) + (emission == "trend") * np.arange(60)
    values = line + np.random.default_rng(0).normal(0, 0.1, 60)
    values[[10, 11, 50]] = np.nan
    model = quick_fit(values, layout="series", emission=emission)
    np.testing.assert_allclose(model.impute(values), line, atol=0.5)
    ahead = line[-1] + (emission == "trend") * np.arange(1, 4)
    np.testing.assert_allclose(model.forecast(values, 3, random_state=0)[:, 0], ahead, atol=0.5)


@pytest.mark.compiled
def test_intervals_cover_planted_data():
    values = planted_hmm("sticky", "gaussian", 0, 8000)[0]
    model = InfiniteHMM(n_iter=60, random_state=0).fit([values[:2000]])
    windows = values[2000:].reshape(-1, 10)
    _, lows, highs = np.stack(model.forecast(list(windows[:, :7]), 3, random_state=0)).T
    assert 0.87 < np.mean((lows <= windows[:, 7:].T) & (windows[:, 7:].T <= highs)) < 0.93


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2021-03-20", periods=10, freq="D", tz="Europe/Paris", name="day"),
        pd.DatetimeIndex(pd.date_range("2020", periods=10, freq="ME").tolist()),
        pd.period_range("2020", periods=10, freq="Q"),
        pd.timedelta_range("1s", periods=10, freq="20ms"),
        pd.RangeIndex(5, 25, 2),
        pd.Index(np.arange(10) / 4),
    ],
)
def test_a_regular_index_is_continued(index):
    series = pd.Series(READINGS[4:12, 0], index[:8], name="heat")
    rows = quick_fit(series, layout="series").forecast(series, 2)
    assert rows.index.equals(index[8:])
    assert rows.index.name == index.name
    assert list(rows) == ["heat", "heat_q0.05", "heat_q0.95"]


@pytest.mark.parametrize("index", [pd.to_datetime([0, 1, 5]), list("abc"), [3, 2, 1], [1, 1, 1]])
def test_another_index_gives_the_steps_ahead(index):
    table = pd.DataFrame(READINGS[4:7], index)
    rows = quick_fit([table]).forecast([table], 2, quantiles=())[0]
    assert (rows.index.name, list(rows.index), list(rows)) == ("steps ahead", [1, 2], [0, 1])


@pytest.mark.parametrize("library", [pd, pl])
def test_tables_of_subjects_keep_their_columns(library):
    labels = [None, *TABLE["label"][1:]]
    columns = {"who": ["ann", "bo"] * 30, "label": labels, "n": [*range(7)] * 8 + [None] * 4}
    table = library.DataFrame(columns)
    table = table.convert_dtypes() if library is pd else table
    model = quick_fit(table, layout="series", group_by="who", emission={"n": "poisson"})
    rows = model.forecast(table, 2, 0.5)
    rows = rows.reset_index(level=0) if library is pd else rows
    assert list(rows.columns) == ["who", "label=high", "label=low", "label=<unseen>", "n", "n_q0.5"]
    assert list(rows["who"]) == ["ann", "ann", "bo", "bo"]
    filled = model.impute(table)
    assert list(filled.columns) == list(columns)
    assert filled["label"][0] in ("high", "low")
    assert filled["label"].dtype == table["label"].dtype
    exact = model.predict_proba(table)[-4:] @ model.means_[:, 1]
    np.testing.assert_allclose(filled["n"][-4:], exact)
    groups = table.groupby("who") if library is pd else table.group_by("who")
    assert model.impute(groups).equals(filled)


def test_arrays_of_subjects():
    table = np.column_stack((np.arange(60) % 2, READINGS))
    model = quick_fit(table, layout="series", group_by=0)
    np.testing.assert_allclose(model.impute(table)[1::2, 1:], model.impute(READINGS[1::2]))
    rows = model.forecast(table, 2, random_state=0)
    np.testing.assert_allclose(rows[2:], model.forecast(READINGS[1::2], 2, random_state=0))


def test_sequences_are_filled_in_their_own_forms():
    model = quick_fit(["a b a b a b"])
    text, listed, series, empty = model.impute(
        ["a b", ["a", None, "new"], pd.Series(["a", None], dtype="category"), []]
    )
    assert (text, listed[::2], empty) == ("a b", ["a", "new"], [])
    assert {listed[1], series[1]} <= {"a", "b"}
    assert series.dtype == "category"
    model, table = quick_fit(list(READINGS.T)), pd.DataFrame(READINGS.T, ["x", "y"])
    np.testing.assert_array_equal(model.impute(table).loc["y"], model.impute([READINGS[:, 1]])[0])
    masked = np.ma.masked_equal([1, 9, 2], 9)
    assert model.impute([masked])[0][1] == model.impute([[1, None, 2]])[0][1]


def test_a_boolean_is_filled_with_a_boolean():
    model, X = fitted("flags")
    table = X.astype({"on": "boolean"})
    table.loc[[5, 15], "on"] = None
    assert model.impute(table)["on"].equals(X["on"].astype("boolean"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((READINGS, 0), "n_steps must be"),
        ((READINGS, 100_001), "n_steps must be"),
        ((READINGS, 100_000, np.linspace(0.1, 0.9, 2000).tolist()), "Lower n_steps to"),
        ((READINGS, 1, [5, 95]), "quantiles must be"),
        ((READINGS[:2], 1), "reach back 3 steps, but a sequence of X has 2"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        fitted("lags")[0].forecast(*arguments)
