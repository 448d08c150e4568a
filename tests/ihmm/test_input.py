from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from tests.ihmm.helpers import quick_fit, regimes

READINGS = (regimes(n_steps=18)[0] * 4).round() / 4
GAPPY = np.where(np.arange(36).reshape(18, 2) % 11 == 3, np.nan, READINGS)
CODES = [3, 3, 1, 0, 1, 3, 0, 0]


def assert_same_model(first, second):
    np.testing.assert_array_equal(first.trace_["log_joint"], second.trace_["log_joint"])


@pytest.mark.parametrize("layout", ["sequences", "series"])
@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.astype(np.float16),
        lambda x: x.astype(">f8"),
        np.asfortranarray,
        lambda x: np.broadcast_to(x.repeat(2, axis=0)[::2], x.shape),
        lambda x: np.where(np.isnan(x), None, x),
        lambda x: x.tolist(),
        lambda x: [tuple(row) for row in x],
        lambda x: (row for row in x),
        lambda x: np.ma.masked_array(np.nan_to_num(x), np.isnan(x)),
        lambda x: pd.DataFrame(x).convert_dtypes(),
        lambda x: [[None if v != v else Decimal(v) for v in row] for row in x],
    ],
)
def test_forms_of_readings(form, layout):
    X = form(GAPPY) if layout == "series" else [form(GAPPY)]
    assert_same_model(quick_fit(X, layout=layout), quick_fit([GAPPY]))


@pytest.mark.parametrize(
    "form",
    [
        np.uint8,
        lambda x: np.array(x)[:, None],
        lambda x: [[code] for code in x],
        lambda x: np.array(x) * 10**9 - 5,
        lambda x: np.array(x).astype(str),
        lambda x: np.ma.masked_array(x),
        lambda x: pd.Series(x, dtype="Int64"),
        lambda x: [("tag", code) for code in x],
        lambda x: " ".join(map(str, x)),
    ],
)
def test_forms_of_symbols(form):
    model = quick_fit([form(CODES)])
    assert_same_model(model, quick_fit([CODES]))
    assert model.emissionprob_.shape[1] == 4


def test_auto_emission():
    assert quick_fit([[1, 2.5, 3]]).means_.shape[1] == 1
    assert quick_fit([np.eye(3, dtype=int)]).means_.shape[1] == 3
    assert quick_fit([[1, np.nan, 3], np.empty(0)]).emission_ == "categorical"
    assert quick_fit([["a", 2.5]]).emission_ == "categorical"


@pytest.mark.parametrize(
    ("X", "parameters", "message"),
    [
        ([[1.0], [2.0, -np.inf]], {}, "Sample 1 holds -inf at step 1"),
        ([["a"], ["b", np.inf]], {}, "Sample 1 holds inf at step 1"),
        ([[1.0, 1e200]], {}, "at most 1e.100"),
        ([[1.0, 10**400]], {}, "too large"),
        ([[1, -2]], {"emission": "poisson"}, "step 1.*counts"),
        ([[1, 2.5]], {"emission": "poisson"}, "step 1.*counts"),
        (["1 2"], {"emission": "gaussian"}, "Step 0 of sample 0 holds '1'"),
        ([[[1.0, "2"], [3.0, "n.a."]]], {}, "Step 1 .*'n.a.' in channel 1"),
        ([READINGS, READINGS[:, 0]], {}, "Sample 1 has 1 channel"),
        ([READINGS], {"emission": "word"}, "2 channels"),
        ([np.zeros((2, 501))], {}, "501 channels"),
        ([np.zeros((2, 2, 2))], {}, "Sample 0 has shape"),
        ([np.ones(3, complex)], {}, "Complex"),
        ([[[1.0], [1.0, 2.0]]], {}, "not rows of one length"),
        ([sparse.eye(3).tocsr()], {}, "Sample 0 is a sparse"),
        (["", []], {}, "no observations"),
        ([np.full(3, np.nan)], {}, "no observations"),
        ("abc", {"layout": "series"}, "single string"),
        (3.0, {"layout": "series"}, "row per step"),
        (sparse.eye(3), {"layout": "series"}, "sparse"),
        (np.zeros((2, 2, 2)), {"layout": "series"}, "layout='sequences'"),
        (np.zeros((0, 2)), {"layout": "series"}, "empty"),
    ],
)
def test_bad_input_is_named(X, parameters, message):
    with pytest.raises((TypeError, ValueError), match=message):
        quick_fit(X, **parameters)


def test_too_many_steps_are_refused(monkeypatch):
    monkeypatch.setattr("skstruct._ihmm.reading.steps.MAX_STEPS", 5)
    with pytest.raises(ValueError, match="8 steps"):
        quick_fit([CODES])


def test_new_data_must_have_the_same_channels():
    with pytest.raises(ValueError, match="1 channel.*model has 2"):
        quick_fit([READINGS]).predict([READINGS[:, 0]])


def test_a_table_is_a_sequence_per_row_with_a_warning_if_rows_are_short():
    with pytest.warns(UserWarning, match="layout"):
        assert quick_fit(regimes()[0]).labels_.shape == (60,)
    with pytest.warns(UserWarning, match="single step"):
        quick_fit(["acgt", "ttga"] * 10)


def test_a_column_of_numbers_read_as_text_warns():
    with pytest.warns(UserWarning, match="numbers written as strings"):
        quick_fit([f"{step},5" for step in range(25)] + ["#DIV/0!"], layout="series")


@pytest.mark.parametrize("emission", ["gaussian", "autoregressive"])
def test_a_wild_last_row_has_a_finite_score(emission):
    wild = np.vstack((READINGS, READINGS.std(axis=0) * 1e6))
    for training in (READINGS, wild):
        model = quick_fit([training], emission=emission)
        assert np.isfinite(model.score([wild]))
        assert np.isfinite(model.predict_proba([wild])[0]).all()


def test_fewer_distinct_points_than_init_states():
    model = quick_fit([np.repeat([0.0, 5.0], 15)], init_states=50)
    assert model.labels_[0][0] != model.labels_[0][-1]


POSITIVE = st.just("auto") | st.sampled_from([1e-12, 1e-3, 1.0, 1e3, 1e12])
NUMBERS = st.floats(-1e100, 1e100) | st.floats(-3, 3) | st.sampled_from([np.nan, 0.0, 1.0])
COUNTS = st.integers(0, 5) | st.sampled_from([np.nan, 1e12])


@st.composite
def problems(draw):
    emission = draw(st.sampled_from(["categorical", "gaussian", "autoregressive", "poisson"]))
    if emission == "categorical":
        step = st.none() | st.integers(-2, 2) | st.characters()
    else:
        size = draw(st.integers(1, 3))
        step = st.lists(COUNTS if emission == "poisson" else NUMBERS, min_size=size, max_size=size)
    corpora = st.lists(st.lists(step, max_size=8), min_size=1, max_size=3)
    pairs = st.tuples(*[st.sampled_from([1e-12, 1.0, 1e12])] * 2)
    optional = dict.fromkeys(["alpha", "gamma", "stickiness", "emission_prior"], POSITIVE) | {
        "alpha_prior": pairs,
        "gamma_prior": pairs,
        "sampler": st.sampled_from(["gibbs", "beam", "blocked"]),
        "covariance_type": st.just("diag"),
        "outlier_rate": st.sampled_from([0.0, 1e-300, 0.999]),
        "init_states": st.integers(1, 40),
        "n_iter": st.sampled_from([1, 10]),
    }
    parameters = draw(st.fixed_dictionaries({"emission": st.just(emission)}, optional=optional))
    return draw(corpora), draw(corpora), parameters


@given(problems())
def test_any_problem_gives_a_valid_structure_or_a_clear_error(problem):
    X, new, parameters = problem
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("skstruct._ihmm.chain.state.MAX_STATES", 64)
            model = quick_fit(X, **parameters)
    except ValueError as error:
        if "no observations" not in str(error) and "Lower gamma" not in str(error):
            raise
        return
    assert np.isfinite(model.trace_["log_joint"]).all()
    assert np.isfinite(model.score_samples(X + new)).all()
    for sample, path, probabilities in zip(new, model.predict(new), model.predict_proba(new)):
        assert len(path) == len(sample)
        assert ((0 <= path) & (path < model.n_states_)).all()
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame(np.arange(90).reshape(30, 3) % 4),
        pd.DataFrame(np.eye(5, 40)).add_prefix("sensor"),
        regimes()[0].tolist(),
    ],
)
def test_any_table_of_steps_warns_once_without_the_series_layout(X):
    with pytest.warns(UserWarning, match="layout='series'") as caught:
        quick_fit(X)
    assert [warning.filename.endswith("helpers.py") for warning in caught] == [True]


def test_one_long_word_warns_of_the_analyzer():
    with pytest.warns(UserWarning, match="analyzer='char'"):
        quick_fit(["acgtacgtacgt"])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"code": [*CODES, None]}, dtype="Int64"),
        pd.DataFrame({"code": pd.Categorical([*CODES, None])}),
        pl.DataFrame({"code": [*CODES, None]}),
    ],
)
def test_a_column_of_codes_with_a_gap_holds_symbols(frame):
    model = quick_fit(frame, layout="series")
    assert model.emission_ == "categorical"
    assert_same_model(model, quick_fit([*CODES, None], layout="series"))


@pytest.mark.parametrize("library", [pd, pl])
def test_dates_alone_are_refused_by_name(library):
    times = np.arange(18).astype("datetime64[ms]")
    with pytest.raises(ValueError, match="dates in place of readings.*'when'"):
        quick_fit(library.DataFrame({"when": times}), layout="series")


def test_new_data_of_another_type_warn():
    model = quick_fit([CODES])
    with pytest.warns(UserWarning, match=r"No symbol of X.*\[0, 1, 3\]"):
        model.predict([list(map(str, CODES * 3))])


def test_tables_must_name_their_channels_alike():
    table = pd.DataFrame(regimes()[0], columns=["heat", "speed"])
    swapped = table[["speed", "heat"]]
    with pytest.raises(ValueError, match=r"Sample 1 has the columns \['speed', 'heat'\]"):
        quick_fit([table, swapped])
    model = quick_fit([table])
    with pytest.raises(ValueError, match=r"channels are \['heat', 'speed'\]"):
        model.predict([swapped])
    assert model.score([table.to_numpy()]) == model.score([table])


def test_an_error_names_the_layout_for_several_tables():
    table = pd.DataFrame(regimes()[0], columns=["heat", "speed"])
    with pytest.raises(ValueError, match="list of tables.*layout='sequences'"):
        quick_fit([table, table], layout="series")


def test_autoregression_warns_of_a_channel_without_neighbouring_readings():
    readings = regimes()[0]
    readings[::2, 1] = np.nan
    with pytest.warns(UserWarning, match="Channel 1 never has two readings in a row"):
        quick_fit([readings], emission="autoregressive")
