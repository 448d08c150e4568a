"""The page says what the model found."""

import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError

from skstruct import (
    AdaptorGrammarSegmenter,
    InfiniteHMM,
    MallowsTopicSegmenter,
    diagnostics,
    report,
)
from skstruct.report import _packing
from tests.cases import CASES
from tests.report.helpers import SCRIPT, data_of, readings, recipes, text_of

QUICK = {"n_iter": 4, "random_state": 0}
HOURS = readings().index

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def fit_series(X, known=None, **parameters):
    parameters = {"emission": "gaussian", "init_states": 2} | QUICK | parameters
    return InfiniteHMM(layout="series", **parameters).fit(X, known=known)


def milliseconds(times):
    return (times - pd.Timestamp(0)) / pd.Timedelta(1, "ms")


def of_kinds(data, field):
    return [data["kinds"][kind][field] for kind in data["kindOf"]]


def labels_of_steps(data):
    return np.repeat(of_kinds(data, "label"), np.subtract(data["stops"], data["starts"]))


@pytest.fixture(scope="module")
def topic_model():
    documents, known = recipes()
    return MallowsTopicSegmenter(3, **QUICK).fit(documents, known=known)


@pytest.fixture(scope="module")
def series_model():
    return fit_series(readings())


def test_the_page_holds_the_table_and_how_far_runs_agree(case, tmp_path):
    texts = [min(case.texts, key=len), *case.texts[:1]]
    model = case.model(n_chains=2, n_iter=4).fit(texts)
    report.write(model, iter(texts), tmp_path / "page.html", title="Ünï", notes="Mind this.")
    page, frame = (tmp_path / "page.html").read_text(encoding="utf-8"), model.to_frame(texts)
    data = data_of(page)
    assert ["\n\n".join(passages) for passages in data["texts"]] == list(frame["text"])
    assert (data["starts"], data["stops"]) == (list(frame["start"]), list(frame["stop"]))
    assert of_kinds(data, "label") == list(frame["label"])
    assert (data["keys"], data["names"]) == (["0", "1"], ["1", "2"])
    assert data["counts"] == list(frame.groupby("sample").size())
    np.testing.assert_allclose(data["percents"], 100 * frame["probability"], atol=0.501)
    for part in (f"agree to {diagnostics.chain_agreement(model):.0%}", "Warning. Mind this."):
        assert part in text_of(page)
    assert "of Ünï</title>" in page


def test_clean_data_gets_a_clean_verdict_and_doubt_gets_options_of_the_command(topic_model):
    clean = text_of(report.render(topic_model, recipes()[0]))
    assert "Another run should give the same result" in clean
    assert "--" not in clean
    doubtful = text_of(report.render(topic_model, [["unheard"], ["of"]]))
    assert "Another run may well give another result" in doubtful
    assert "--known" in doubtful
    assert not {"R-hat", "n_iter", "warm_start"} & set((clean + doubtful).split())


def test_all_that_is_unusual_is_listed(topic_model):
    documents = recipes()[0]
    page = report.render(topic_model, [*documents, *[documents["odd"]] * 20], notes=[SCRIPT])
    unusual = data_of(page)["unusual"]
    assert unusual == [{"sample": n, "lacks": ["Mix"], "misplaced": []} for n in range(7, 28)]
    assert page.count("<script") == 2
    assert "<img" not in page


def test_each_sentence_of_a_section_is_a_passage():
    sentences = ["Flour and sugar.", "Sugar and eggs!", "Into the oven.", "Bake it in the oven."]
    documents = [" ".join(sentences)] * 3
    model = MallowsTopicSegmenter(2, split="sentence", **QUICK).fit(documents)
    assert sum(data_of(report.render(model, documents))["texts"], []) == sentences * 3
    assert model.max_words is None


def test_examples_are_no_near_copies(topic_model):
    starts = ["flour sugar eggs one", "flour sugar eggs two", "flour and much else"]
    page = report.render(topic_model, [[start, "whisk stir", "oven bake"] for start in starts])
    examples = data_of(page)["kinds"][0]["examples"]
    assert len(examples) == 2
    assert starts[2] in examples


def test_new_documents_without_a_plan_keep_their_own_names():
    model = MallowsTopicSegmenter(random_state=0).fit([["flour sugar"] * 4 + ["oven bake"] * 4])
    documents = [["rain cloud"] * 4 + ["goal match"] * 4]
    names = of_kinds(data_of(report.render(model, documents)), "name")
    assert names == list(model.to_frame(documents)["name"])


def test_new_readings_are_judged_by_those_of_the_fit():
    usual = np.random.default_rng(0).normal(size=300)
    page = report.render(fit_series(usual), usual[:100] + 50)
    assert "100% of the rows are like nothing that it was fitted on" in text_of(page)
    assert data_of(page)["unusual"]


def test_documents_that_are_counts():
    documents = [np.eye(2, dtype=int) * 3] * 3
    page = report.render(MallowsTopicSegmenter(2, **QUICK).fit(documents), documents)
    assert data_of(page)["texts"][0] == ["(This document was given as numbers.)"]


def test_a_series_with_its_surprise_anomalies_and_forecast(series_model):
    table, forecast = readings(), series_model.forecast(readings(), 3)
    events = series_model.to_frame(table)[:1].assign(start=40, stop=42, surprise=9, channel="heat")
    data = data_of(report.render(series_model, table, anomalies=events, forecast=forecast))
    heat, surprise = data["signal"]["values"]
    np.testing.assert_allclose(heat, table["heat"], atol=1e-4)
    np.testing.assert_allclose(surprise, series_model.surprise(table), atol=1e-3)
    (event,) = data["unusual"]
    assert event == {"sample": 0, "start": 40, "stop": 42, "remark": "surprise 9.0, in heat"}
    (ahead,) = data["signal"]["forecasts"]
    assert ahead["places"] == list(milliseconds(forecast.index))
    np.testing.assert_allclose(ahead["channels"][0], forecast.T)


def test_the_forecast_of_an_array_follows_its_rows():
    X = np.random.default_rng(0).normal(size=(20, 2))
    model = fit_series(X)
    forecast = model.forecast(X, 2)
    signal = data_of(report.render(model, X, forecast=forecast))["signal"]
    assert (signal["axis"], signal["forecasts"][0]["places"]) == ("row", [21, 22])
    np.testing.assert_allclose(signal["forecasts"][0]["channels"][1], forecast[:, 3:].T)


TIMES = {
    "a column": lambda t: t.reset_index(),
    "text": lambda t: t.reset_index().astype({"index": str}),
    "numbers": lambda t: t.reset_index(drop=True).assign(ts=milliseconds(HOURS)),
    "seconds": lambda t: t.set_axis(HOURS.as_unit("s").asi8),
    "shuffled": lambda t: t.sample(frac=1, random_state=0),
    "a zone": lambda t: t.tz_localize("Asia/Tokyo"),
    "periods": lambda t: t.to_period("h"),
    "newest first": lambda t: t[::-1],
    "date and clock": lambda t: t.reset_index(drop=True).assign(
        date=HOURS.normalize(), time=HOURS - HOURS.normalize()
    ),
    "parts": lambda t: t.reset_index(drop=True).assign(
        year=HOURS.year, month=HOURS.month, day=HOURS.day, hour=HOURS.hour
    ),
}


@pytest.mark.parametrize("form", TIMES)
def test_readings_stand_at_their_times(form):
    table = TIMES[form](readings())
    model = fit_series(table)
    data = data_of(report.render(model, table))
    signal = data["signal"]
    assert [channel["name"] for channel in signal["channels"]] == ["heat", "surprise"]
    assert signal["axis"] == "time"
    np.testing.assert_array_equal(signal["places"], milliseconds(HOURS))
    np.testing.assert_allclose(signal["values"][0], readings()["heat"], atol=1e-4)
    rows = signal["rows"].cumsum().astype(int)
    np.testing.assert_array_equal(labels_of_steps(data), model.predict(table)[rows])


def test_a_code_for_missing_is_no_level(series_model):
    table = readings()
    table.iloc[10:20] = -999
    data = data_of(report.render(series_model, table))
    assert data["signal"]["channels"][0]["codes"] == [-999]
    assert "999" not in str([kind["facts"] for kind in data["kinds"]])


def test_a_hole_in_time_is_marked(series_model):
    table = readings().set_axis(HOURS + pd.to_timedelta(np.repeat([0, 200], [12, 48]), "D"))
    assert data_of(report.render(series_model, table))["signal"]["holes"] == [12]


def test_a_clock_that_starts_again_leaves_the_rows_in_order(series_model):
    signal = data_of(
        report.render(series_model, pd.concat([readings()] * 2).add(0.01 * np.arange(120), axis=0))
    )["signal"]
    assert (signal["axis"], list(signal["places"])) == ("row", list(range(1, 121)))


def test_close_levels_and_a_rhythm_are_told():
    noise, steps = np.random.default_rng(0).normal(size=(2, 200)), np.arange(200)
    table = pd.DataFrame({"pressure": np.repeat([101_325, 101_345], 100) + 0.2 * noise[0]})
    table["flow"] = np.where(steps < 100, np.sin(steps * np.pi / 5), noise[1])
    model = fit_series(table, known=np.repeat(["calm", "rough"], 100), n_iter=2)
    facts = {k["name"]: k["facts"] for k in data_of(report.render(model, table))["kinds"]}
    assert [facts[name][0][0][:7] for name in ("calm", "rough")] in (
        ["101,325", "101,344"],
        ["101,325", "101,345"],
    )
    assert [facts[name][1][2] for name in ("calm", "rough")] == ["10", ""]


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, lambda t: t.set_index("truck")])
def test_subjects_whose_rows_are_mixed(form):
    heat = readings()["heat"].fillna(0).to_numpy()
    doors = ["open", "open", "shut"] * 20
    table = pd.DataFrame({"truck": ["z", "a"] * 30, "heat": heat, "door": doors})
    table = pl.DataFrame(table.to_dict("list")) if form is pl.DataFrame else form(table)
    model = fit_series(
        table, group_by="truck", emission={"heat": "gaussian", "door": "categorical"}
    )
    data = data_of(report.render(model, table, forecast=model.forecast(table, 2)))
    signal, labels = data["signal"], model.predict(table)
    assert data["names"] == ["z", "a"]
    assert signal["channels"][1] == {"name": "door", "labels": ["open", "shut"]}
    assert list(labels_of_steps(data)) == [*labels[::2], *labels[1::2]]
    assert list(signal["rows"].cumsum()) == [*range(0, 60, 2), *range(1, 60, 2)]
    np.testing.assert_allclose(signal["values"][0][30:], heat[1::2], atol=1e-4)
    assert [ahead["places"] for ahead in signal["forecasts"]] == [[61, 63], [62, 64]]


def test_sequences_of_readings():
    table = pd.DataFrame({"id": ["b"] * 4 + ["a"] * 3, "x": [0.1, 0.3, 0.2, 0.5, 7.1, 7.4, 7.2]})
    parts = pd.Series({"a": table["x"].to_numpy()[4:], "b": table["x"].to_numpy()[:4]})
    by_polars = pl.DataFrame(table.to_dict("list")).group_by("id")
    for X in (parts, table.groupby("id"), by_polars):
        data = data_of(report.render(InfiniteHMM(emission="gaussian", **QUICK).fit(X), X))
        assert (data["names"], data["signal"]["offsets"]) == (["a", "b"], [0, 3, 7])
        np.testing.assert_allclose(data["signal"]["values"][0], np.concatenate(parts.to_numpy()))


def test_many_channels_an_empty_one_and_a_wild_reading():
    X = np.random.default_rng(0).normal(size=(20, 18))
    model = fit_series(X, covariance_type="diag")
    X[:, 0], X[3, 1] = np.nan, 9999
    signal = data_of(report.render(model, X))["signal"]
    assert signal["channels"][17] == {"name": "channel 17"}
    np.testing.assert_allclose(np.transpose(signal["values"][:18]), X, atol=1e-2)


def test_given_segments_replace_the_predicted():
    lines = ["thedog", "thecat", "adog"]
    model = AdaptorGrammarSegmenter("unigram", **QUICK).fit(lines)
    given = [list("thedog"), *model.predict(lines[1:])]
    assert given[0] != model.predict(lines)[0]
    data = data_of(report.render(model, lines, segments=given))
    assert data["texts"] == [[text] for texts in given for text in texts]
    assert data["starts"][5:7] == [5, 0]
    assert -1 in data["percents"][:6]
    assert -1 not in data["percents"][6:]
    with pytest.raises(ValueError, match="segments has 2 samples, but X has 3"):
        report.render(model, lines, segments=given[1:])
    with pytest.raises(ValueError, match="must spell"):
        report.render(model, lines, segments=[["the"], *given[1:]])


def test_only_long_texts_are_cut_to_fit(topic_model, monkeypatch):
    noise = " ".join(map(str, np.random.default_rng(0).integers(10**9, size=2000)))
    documents = [["flour sugar", f"oven bake {noise}"]]
    monkeypatch.setattr(_packing, "MAX_BYTES", 3000)
    page = report.render(topic_model, documents)
    short, long = sum(data_of(page)["texts"], [])
    assert short == "flour sugar"
    assert 1000 < len(long) < 6000
    assert documents[0][1].startswith(long[:-1])
    assert "1 of its 2 passages end after" in text_of(page)


def test_a_coarse_signal_keeps_its_spike(series_model, monkeypatch):
    monkeypatch.setattr(_packing, "MAX_READINGS", 40)
    page = report.render(series_model, readings())
    values = data_of(page)["signal"]["values"][0]
    assert len(values) == 20
    assert values[2 * (40 // 6) + 1] == pytest.approx(45)
    assert "every 6 rows" in text_of(page)


def test_mistakes(topic_model, monkeypatch):
    with pytest.raises(NotFittedError):
        report.render(CASES["mallows"].model(), ["a"])
    with pytest.raises(TypeError, match="not a str"):
        report.render("model", ["a"])
    with pytest.raises(ValueError, match="only for an Adaptor"):
        report.render(topic_model, ["a"], segments=[["a"]])
    with pytest.raises(ValueError, match="only for an InfiniteHMM"):
        report.render(topic_model, ["a"], forecast=np.zeros((1, 1)))
    with pytest.raises(ValueError, match="nothing to report"):
        report.render(topic_model, [[]])
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(ImportError, match='needs jinja2, from the extra "report"'):
        report.render(topic_model, ["a"])
