"""Numbers in any dtype are measurements, and codes in any dtype are symbols."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.ihmm.helpers import quick_fit

N = 300
RNG, STEPS = np.random.default_rng(0), np.arange(N)
HALVES, FIFTHS = STEPS >= N // 2, STEPS // 60 % 2
STATES = RNG.integers(0, 4, N // 15).repeat(15)
# Each word has two usual successors.
SUCCESSORS, WORDS = RNG.zipf(1.3, (200, 2)) % 200, [0]
for choice in RNG.integers(0, 3, N - 1):
    WORDS.append(SUCCESSORS[WORDS[-1], choice] if choice < 2 else RNG.zipf(1.3) % 200)

MEASUREMENTS = {
    "a step": RNG.normal(20 + 5 * HALVES, 0.5),
    "a step in hundreds": 100 * RNG.normal(20 + 5 * HALVES, 1).round(),
    "a step without noise": 1500 - 400 * HALVES,
    "wide noise": RNG.normal(1500 - 400 * HALVES, 40),
    "steady noise": RNG.normal(100, 3, N),
    "a change of spread": RNG.normal(0, 3 + 20 * HALVES),
    "counts": RNG.poisson(2 + 6 * FIFTHS),
    "rare counts": RNG.poisson(0.5 + 4 * FIFTHS),
    "counts that stop": RNG.poisson(30, N) * FIFTHS,
    "a walk": RNG.choice([-1, 1], N).cumsum(),
    "a sine": 100 * np.sin(STEPS / 8),
    "a meter": RNG.poisson(5, N).cumsum(),
    "fifteen rows": RNG.normal(1500, 200, 15),
}
CODES = {
    "states": STATES,
    "states with slips": np.where(RNG.random(N) < 0.1, RNG.integers(0, 6, N), STATES),
    "dice": RNG.integers(1, 7, N),
    "a cycle": STEPS % 12,
    "a slow cycle": (RNG.random(N) < 0.3).cumsum() % 8 + 10,
    "a cycle with slips": np.where(RNG.random(N) < 0.1, RNG.integers(0, 10, N), STEPS % 10),
    "blocks of codes": 3 * STATES + RNG.integers(0, 3, N),
    "words": WORDS,
    "words as they first came": pd.factorize(np.array(WORDS))[0],
    "words by frequency": RNG.zipf(1.2, N) % 5000,
    "characters": list(map(ord, "the quick brown fox jumps over the lazy dog, " * 6)),
    "statuses": RNG.choice([200, 201, 301, 304, 404, 500], N, p=[0.6, 0.05, 0.05, 0.15, 0.1, 0.05]),
    "hashes": RNG.integers(0, 2**62, 40)[RNG.integers(0, 40, N)],
}


def fit(X, layout="series", **parameters):
    return quick_fit(X, layout=layout, n_iter=1, burn_in=0, **parameters)


def in_layout(values, layout):
    return values if layout == "series" else [part.tolist() for part in np.array_split(values, 3)]


@pytest.mark.parametrize(
    "layout", ["series", pytest.param("sequences", marks=pytest.mark.compiled)]
)
@pytest.mark.parametrize("name", CODES)
def test_codes_are_symbols(name, layout):
    model = fit(in_layout(np.array(CODES[name]), layout), layout)
    assert list(model.vocabulary_) == sorted(set(CODES[name]))


@pytest.mark.compiled
@pytest.mark.parametrize("layout", ["series", "sequences"])
@pytest.mark.parametrize("name", MEASUREMENTS)
def test_whole_measurements_are_read_as_floats_are(name, layout):
    floats = np.round(MEASUREMENTS[name]).astype(float)
    X, expected = in_layout(floats.astype(int), layout), in_layout(floats, layout)
    assert fit(X, layout).score(X) == fit(expected, layout).score(expected)


WHOLE = np.round(MEASUREMENTS["wide noise"][120:180])
GAPPY = [None, *WHOLE[1:].astype(int).tolist()]
DTYPES = {
    "unsigned": WHOLE.astype(np.uint16),
    "nullable": pd.Series(GAPPY, dtype="Int64"),
    "Arrow in pandas": pd.Series(GAPPY, dtype="uint32[pyarrow]"),
    "Arrow": pa.array(GAPPY),
    "an Arrow table": pa.table({"load": GAPPY}),
    "polars": pl.Series(GAPPY),
    "masked": np.ma.masked_equal([0, *GAPPY[1:]], 0),
    "decimals": [None, *map(Decimal, GAPPY[1:])],
    "polars decimals": pl.Series([None, *map(Decimal, GAPPY[1:])]),
    "durations": pd.Series(pd.to_timedelta(GAPPY, "s")),
    "NumPy's durations": np.array(GAPPY, "m8[s]"),
    "Python's durations": list(pd.to_timedelta(WHOLE, "s").to_pytimedelta()),
    "records": np.rec.fromarrays([WHOLE.astype(int)], names="load"),
}


@pytest.mark.parametrize("name", DTYPES)
def test_numbers_of_any_dtype_are_read_and_filled_as_floats_are(name):
    X, is_whole = DTYPES[name], name in ("unsigned", "records", "Python's durations")
    floats = WHOLE if is_whole else np.array(GAPPY, float)
    model, expected = fit(X), fit(floats)
    assert model.score(X) == expected.score(floats)
    assert model.score_samples(model.impute(X)).mean() == pytest.approx(
        expected.score_samples(expected.impute(floats)).mean(), rel=1e-3
    )


LABELS = pd.Series([None, *STATES[1:90].tolist()], dtype=pd.CategoricalDtype(range(4)))
DICTIONARY = pa.array([None, *STATES[1:90].tolist()]).dictionary_encode()
CATEGORIES = {
    "codes": LABELS.cat.codes,
    "floats": LABELS.astype(float),
    "a column": LABELS.to_frame("mode"),
    "a dictionary": DICTIONARY,
    "a dictionary in pandas": pd.Series(pd.arrays.ArrowExtensionArray(DICTIONARY)),
    "a dictionary in a table": pa.table({"mode": DICTIONARY}),
}


@pytest.mark.parametrize("X", CATEGORIES.values(), ids=CATEGORIES)
def test_categories_in_any_form_with_a_missing_one(X):
    assert fit(X).score(X) == fit(LABELS).score(LABELS)


def test_categories_are_symbols_however_like_measurements_they_are():
    column = pd.Series(WHOLE.astype(int), dtype="category")
    assert fit([column[:30], column[30:].cat.remove_unused_categories()], "sequences").vocabulary_
    table = pd.DataFrame({"load": WHOLE, "mode": LABELS[:60]})
    arrow = pa.table({"load": WHOLE, "mode": DICTIONARY[:60]})
    for X in (arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype)):
        assert fit(X).score(X) == fit(table).score(table)
