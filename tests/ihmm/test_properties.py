"""What must hold for any input: indifference to names and units, and no crash or NaN."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.ihmm.helpers import quick_fit, regimes

READINGS, STATES = regimes()
TABLE = pd.DataFrame(
    {
        "level": READINGS[:, 0],
        "alarms": np.abs(READINGS[:, 1]).round(),
        "valve": np.array(["open", "shut", "ajar"])[STATES],
    }
)
TEXTS = ["Émile a mangé à côté .", "Zoé a été à l'école .", "Émile a été âgé ."]


@pytest.mark.parametrize(
    "parameters", [{"emission": "student"}, {"emission": "autoregressive", "lags": [1, 3]}]
)
def test_units_change_no_state(parameters):
    plain, scaled = (
        quick_fit(X, layout="series", **parameters) for X in (READINGS, READINGS * [2.0**30, 0.125])
    )
    np.testing.assert_array_equal(plain.labels_, scaled.labels_)


def test_the_names_of_labels_and_columns_change_no_state():
    renamed = TABLE.replace({"open": "o", "shut": "s", "ajar": "a"}).add_prefix("x")
    first = quick_fit(TABLE, layout="series", emission={"alarms": "negative_binomial"})
    second = quick_fit(renamed, layout="series", emission={"xalarms": "negative_binomial"})
    np.testing.assert_array_equal(first.labels_, second.labels_)


@pytest.mark.compiled
def test_the_order_of_columns_changes_no_state():
    options = {"layout": "series", "emission": {"alarms": "poisson"}, "n_iter": 100}
    for table in (TABLE, TABLE.iloc[:, ::-1]):
        labels = quick_fit(table, init_states=10, **options).labels_
        assert len(set(zip(labels, STATES))) == len(set(labels)) == 3


@pytest.mark.compiled
@pytest.mark.parametrize("emission", ["level", "trend", "pattern"])
def test_units_and_the_order_of_columns_move_no_change_between_regimes(emission):
    states = np.repeat([0, 1, 2, 0], 200 if emission == "pattern" else 60)
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = 2.5 * rng.normal(size=(3, 3))[states] + rng.normal(size=(len(states), 3))
        plain, other = (
            quick_fit(x, layout="series", emission=emission, n_iter=10)
            for x in (X, X[:, [1, 2, 0]] * [1024, 1, 0.125])
        )
        assert plain.n_states_ > 1
        np.testing.assert_array_equal(plain.labels_, other.labels_)


def test_unicode_form_changes_no_word_class():
    decomposed = [unicodedata.normalize("NFD", text) for text in TEXTS]
    first, second = (quick_fit(X, emission="word") for X in (TEXTS, decomposed))
    np.testing.assert_array_equal(first.emissionprob_, second.emissionprob_)
    np.testing.assert_array_equal(first.score_samples(decomposed), first.score_samples(TEXTS))


NUMBERS = st.floats(-3, 3) | st.sampled_from([np.nan, 0.0, 1.0, 1e-300, -1e100])
COUNTS = st.integers(0, 5) | st.sampled_from([np.nan, 1e12])
WORDS = st.none() | st.sampled_from(["a", "A", "ß", ".", "", "\0", "3-d"]) | st.text(max_size=3)
CELLS = {
    "gaussian": NUMBERS,
    "student": NUMBERS,
    "autoregressive": NUMBERS,
    "negative_binomial": COUNTS,
    "word": WORDS,
    "categorical": WORDS,
}
OPTIONS = {
    "lags": st.sampled_from(["auto", 2, [3]]),
    "resolution": st.sampled_from([0, 1e-300, 0.5, 1e100]),
    "min_duration": st.sampled_from([2, 5, 10**9]),
    "end_state": st.just(True),
    "covariance_type": st.just("diag"),
    "emission_prior": st.sampled_from([1e-12, 1e12]),
    "n_iter": st.sampled_from([1, 8]),
}
REFUSALS = "no observations", "no label at all", "lag", "resolution"


@st.composite
def problems(draw):
    """Return a table, what is known of its rows, and the parameters."""
    n_rows = draw(st.integers(1, 14))
    emissions = draw(st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=3))
    emissions = ["word"] if "word" in emissions else emissions

    def column(cells):
        return draw(st.lists(cells, min_size=n_rows, max_size=n_rows))

    table = pd.DataFrame({f"c{n}": column(CELLS[name]) for n, name in enumerate(emissions)})
    parameters = draw(st.fixed_dictionaries({}, optional=OPTIONS))
    parameters["emission"] = dict(zip(table, emissions)) if emissions[1:] else emissions[0]
    known = column(st.sampled_from([None, None, "x", "y"])) if draw(st.booleans()) else None
    return table, known, parameters


@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
@given(problems())
@example(
    (pd.DataFrame({"c": [1e12]}), None, {"emission": "negative_binomial", "emission_prior": 1e-12})
)
def test_any_table_gives_consistent_results_or_a_clear_error(problem):
    table, known, parameters = problem
    try:
        model = quick_fit(table, known, layout="series", **parameters)
    except ValueError as error:
        if not any(cause in str(error) for cause in REFUSALS):
            raise
        return
    for name, label in zip(known or (), model.labels_):
        assert name in (None, model.names_[label])
    runs = model.to_frame(table)
    labels = runs["label"].repeat(runs["stop"] - runs["start"])
    np.testing.assert_array_equal(labels, model.predict(table))
    surprise, update = model.surprise(table), model.stream().update(table)
    assert np.isfinite(surprise).all()
    assert np.isfinite(update.novelty).all()
    np.testing.assert_allclose(update.surprise, surprise[: len(table)], atol=1e-6)
    assert not model.impute(table).isna().any(axis=None)
    assert np.isfinite(model.forecast(table, 2, random_state=0).to_numpy()).all()
