"""The table of runs."""

import numpy as np
import pandas as pd
import pytest

from tests.ihmm.helpers import data_for, quick_fit
from tests.ihmm.test_tables import FLAT, LONG, POLARS, READINGS

COLUMNS = ["sample", "label", "name", "start", "stop", "probability"]
TIMES = pd.date_range("2024-03-30", periods=60, freq="h", tz="Europe/Paris")


def runs_of(table):
    return list(table[["label", "start", "stop"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("emission", ["gaussian", "level", "categorical"])
def test_rows_are_the_segments_with_their_mean_probability(emission):
    X = data_for(emission)
    model = quick_fit(X, emission=emission)
    table, probabilities = model.to_frame(X), model.predict_proba(X)
    assert list(table) == COLUMNS + ["text"] * (emission == "categorical")
    for number, segments in enumerate(model.segment(X)):
        assert runs_of(table[table["sample"] == number]) == segments
    for row in table.itertuples():
        own = probabilities[row.sample][row.start : row.stop, row.label]
        assert (row.name, row.probability) == (model.names_[row.label], pytest.approx(own.mean()))
    assert list(model.to_frame([X[1]])) == list(table)


@pytest.mark.parametrize("index", [TIMES, pd.Index(np.arange(60) / 8), pd.RangeIndex(60, name="t")])
def test_a_time_index_gives_the_first_and_last_time(index):
    series = pd.Series(READINGS[:, 0], index)
    parts = [series[:0], series[:25], series[25:]]
    for X, layout, offsets in ((series, "series", [0]), (parts, "sequences", [0, 0, 25])):
        table = quick_fit(X, layout=layout).to_frame(X)
        shifts = np.array(offsets)[table["sample"]]
        assert list(table["first_time"]) == list(index[table["start"] + shifts])
        assert list(table["last_time"]) == list(index[table["stop"] + shifts - 1])


@pytest.mark.parametrize(
    ("X", "group_by"),
    [(FLAT, "who"), (LONG.swaplevel(), "who"), (POLARS.group_by("who"), None)],
)
def test_subjects_are_named_and_places_are_rows_of_the_table(X, group_by):
    model = quick_fit(X, layout="series", group_by=group_by)
    table = model.to_frame(X)
    assert runs_of(table) == model.segment(X)
    assert list(table["sample"]) == list(FLAT["who"].iloc[table["start"]])
    if group_by:
        assert list(table["first_time"]) == list(table["start"] // 2)


@pytest.mark.parametrize(
    "X",
    [
        pd.Series([READINGS[:30], READINGS[30:]], ["b", "a"]),
        pd.Series([READINGS[:30], READINGS[30:]], pd.MultiIndex.from_tuples([("b", 1), ("a", 2)])),
        pd.DataFrame(READINGS.T, [7, 3]),
    ],
)
@pytest.mark.filterwarnings("ignore:The readings are smooth")
def test_sequences_in_pandas_are_named_by_their_index(X):
    model = quick_fit(X)
    sizes = list(map(len, model.segment(X)))
    assert list(model.to_frame(X)["sample"]) == list(X.index.repeat(sizes))


@pytest.mark.parametrize(
    "groups", [FLAT.groupby("who"), FLAT[::-1].groupby("who", sort=False), POLARS.group_by("who")]
)
@pytest.mark.filterwarnings("ignore:.*index")
def test_groups_as_sequences_are_named_by_their_keys(groups):
    model = quick_fit(groups)
    keys = [key for key, _ in groups] if hasattr(groups, "ngroup") else sorted(set(FLAT["who"]))
    sizes = list(map(len, model.segment(groups)))
    assert list(model.to_frame(groups)["sample"]) == list(np.repeat(keys, sizes))


def test_text_is_as_it_was_written():
    texts = ["The  cat, the DOG.", "", ["a", None, "cat"]]
    table = quick_fit(texts, init_states=1, gamma=1e-12).to_frame(texts)
    assert list(table["text"]) == [texts[0], "a cat"]
    model = quick_fit(["AAAA BBBB AAAA BBBB"], analyzer="char", known=[[0] * 5 + [1] * 14])
    assert "".join(model.to_frame(["AAAA BBBB"])["text"]) == "AAAA BBBB"
    model = quick_fit(["a bb"], analyzer=lambda text: map(len, text.split()))
    assert " ".join(model.to_frame(["a bb"])["text"]) == "1 2"
