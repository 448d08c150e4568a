"""Tables with subjects, times, labels and booleans."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.ihmm.helpers import quick_fit, regimes

READINGS, STATES = regimes()
PARTS = [pd.DataFrame(part, columns=["x", "y"]) for part in (READINGS[:30], READINGS[30:])]
# The two subjects' rows alternate.
LONG = pd.concat(PARTS, keys=["ann", "bo"], names=["who", "step"]).sort_index(level="step")
FLAT = LONG.reset_index(level="who")
POLARS = pl.DataFrame(FLAT.to_dict("list"))


def interleaved(results):
    return np.stack(list(results), axis=1).reshape(60, *results[0].shape[1:])


@pytest.mark.parametrize(
    ("X", "group_by"),
    [
        (FLAT, "who"),
        (LONG, "who"),
        (POLARS, "who"),
        (FLAT.assign(site=1), ["site", "who"]),
        (FLAT.to_numpy(), 0),
        (FLAT.to_numpy().tolist(), 0),
        (FLAT.groupby("who"), None),
        (FLAT.assign(note="").groupby("who")[["x", "y"]], None),
        (LONG.groupby(level="who"), None),
        (POLARS.group_by("who"), None),
    ],
)
def test_subjects_are_sequences_and_results_stay_in_the_tables_order(X, group_by):
    model, apart = quick_fit(X, layout="series", group_by=group_by), quick_fit(PARTS)
    np.testing.assert_array_equal(model.labels_, interleaved(apart.labels_))
    apart.startprob_ = model.startprob_
    np.testing.assert_array_equal(model.predict(X), interleaved(apart.predict(PARTS)))
    np.testing.assert_allclose(model.predict_proba(X), interleaved(apart.predict_proba(PARTS)))
    totals = model.score_samples(X).reshape(30, 2).sum(axis=0)
    np.testing.assert_allclose(totals, apart.score_samples(PARTS))


@pytest.mark.parametrize("groups", [FLAT.groupby("who"), POLARS.group_by("who")])
def test_a_groupby_object_is_a_list_of_its_groups(groups):
    assert quick_fit(groups).score(groups) == quick_fit(PARTS).score(PARTS)


def test_a_grouped_pandas_series():
    model = quick_fit(LONG["x"], layout="series", group_by="who")
    np.testing.assert_array_equal(
        model.labels_, interleaved(quick_fit(FLAT.groupby("who")["x"]).labels_)
    )


def test_runs_end_with_their_subject():
    table = pd.DataFrame({"who": np.repeat([7, 3], [5, 55]), "x": READINGS[:, 0]})
    model = quick_fit(table, layout="series", group_by="who")
    runs = model.segment(table)
    assert runs[0][1:] == (0, 5)
    states = np.concatenate([[state] * (stop - start) for state, start, stop in runs])
    np.testing.assert_array_equal(states, model.predict(table))


def test_new_data_may_lack_the_subject():
    model = quick_fit(FLAT, layout="series", group_by="who")
    with pytest.warns(UserWarning, match="lacks group_by='who'"):
        np.testing.assert_array_equal(model.predict(PARTS[0]), model.predict(FLAT)[::2])


def test_features_of_subjects_in_a_pipeline():
    model = quick_fit(FLAT, layout="series", group_by="who", output="features")
    steps = make_pipeline(FunctionTransformer(feature_names_out="one-to-one"), model).fit(FLAT)
    assert steps.transform(FLAT).shape == (60, len(steps.get_feature_names_out()))


@pytest.mark.parametrize(
    ("X", "parameters", "message"),
    [
        (FLAT, {"group_by": "name"}, r"group_by names 'name', but the columns of X are \['who'"),
        (FLAT[["who"]], {"group_by": "who"}, "no column besides"),
        (FLAT.assign(who=["ann", None] * 30), {"group_by": "who"}, "Row 1 is in no group"),
        (FLAT.assign(who=["ann", None] * 30).groupby("who"), {}, "Row 1 is in no group"),
        (FLAT, {"group_by": "who", "layout": "sequences"}, "needs layout='series'"),
        (FLAT.groupby("who").rolling(2), {}, "groups as a list"),
        (FLAT.assign(x=["1.5", "2", "n.a."] * 20), {}, "'n.a.' in channel 'x'"),
        ([FLAT, FLAT.to_numpy()[:, :2]], {"layout": "sequences", "emission": {}}, "1 has 2 chan"),
    ],
)
def test_bad_tables_are_named(X, parameters, message):
    with pytest.raises((TypeError, ValueError), match=message):
        quick_fit(X, **{"layout": "series"} | parameters)


LABELS = [None if step == 7 else "abc"[state] for step, state in enumerate(STATES)]


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"x": READINGS[:, 0], "mode": pd.Categorical(LABELS)}),
        pd.DataFrame({"x": READINGS[:, 0], "mode": LABELS}).astype(object),
        pd.DataFrame({"x": READINGS[:, 0], "mode": LABELS}).convert_dtypes(),
        pl.DataFrame({"x": READINGS[:, 0], "mode": LABELS}),
        pl.DataFrame({"x": READINGS[:, 0], "mode": pl.Series(LABELS, dtype=pl.Categorical)}),
    ],
)
def test_labels_of_any_dtype_are_categorical(table):
    model = quick_fit(table, layout="series", emission="gaussian")
    assert model.emission_ == {"x": "gaussian", "mode": "categorical"}
    rows = [list(row) for row in zip(READINGS[:, 0], LABELS)]
    by_position = quick_fit(rows, layout="series", emission={1: "categorical"})
    np.testing.assert_array_equal(model.predict_proba(table), by_position.predict_proba(rows))


@pytest.mark.parametrize("dtype", [bool, "boolean", object])
def test_auto_reads_booleans_of_any_dtype(dtype):
    table = pd.DataFrame({"on": pd.Series(STATES == 1, dtype=dtype), "x": READINGS[:, 0]})
    model = quick_fit(table, layout="series")
    assert model.means_.shape == (model.n_states_, 2)
    assert set(model.sample(50, random_state=0)[0][:, 0]) <= {0, 1}


def test_a_named_emission_takes_the_numbers_of_a_table():
    table = pd.DataFrame({"x": STATES, "y": STATES % 2, "mode": LABELS})
    model = quick_fit(table, layout="series", emission="poisson")
    assert list(model.emissions_) == [("x", "y"), "mode"]
    model = quick_fit(table, layout="series", emission="categorical")
    assert list(model.emissions_) == ["x", "y", "mode"]


def test_a_series_of_tuples_holds_symbols():
    model = quick_fit([(0, 1), (1, 1), (0, 1)] * 5, layout="series", emission="categorical")
    assert list(model.vocabulary_) == [(0, 1), (1, 1)]


def test_the_advice_for_one_table_given_to_a_model_of_sequences_works():
    model = quick_fit(PARTS)
    with pytest.raises(ValueError, match=r"pass \[X\]\.$"):
        model.predict(PARTS[0])
    assert len(model.predict([PARTS[0]])[0]) == 30


@pytest.mark.parametrize("X", [READINGS[:, 0], PARTS[0]])
def test_fractions_that_are_read_as_symbols_warn_and_the_advice_works(X):
    with pytest.warns(UserWarning, match="distinct numbers.*emission='gaussian'"):
        quick_fit(X, layout="series", emission="categorical")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        quick_fit(X, layout="series", emission="gaussian")
        quick_fit((X > 3) / 2, layout="series", emission="categorical")


@pytest.mark.compiled
@pytest.mark.filterwarnings("error")
def test_a_random_boolean_beside_the_levels_makes_no_state():
    rng, states = np.random.default_rng(0), np.tile(np.repeat([0, 1, 2], 100), 4)
    table = pd.DataFrame({"x": rng.normal(4 * states), "on": rng.random(len(states)) < 0.5})
    model = quick_fit(table, layout="series", n_iter="auto", init_states="auto")
    assert model.n_states_ == 3
    assert pd.crosstab(model.labels_, states).max().sum() > 0.99 * len(states)
