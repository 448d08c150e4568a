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
from tests.report.helpers import SCRIPT, data_of, links_of, readings, recipes, text_of

QUICK = {"n_iter": 4, "random_state": 0}


def fit_series(X, **parameters):
    return InfiniteHMM(layout="series", init_states=2, **QUICK, **parameters).fit(X)


def values_of(channel):
    levels = np.array(channel["levels"])
    return np.where(levels < 0, np.nan, channel["low"] + channel["step"] * levels)


@pytest.fixture(scope="module")
def topic_model():
    documents, known = recipes()
    return MallowsTopicSegmenter(3, **QUICK).fit(documents, known=known)


@pytest.fixture(scope="module")
def series_model():
    return fit_series(readings())


def test_the_page_holds_the_table_and_the_verdict(case, tmp_path):
    texts = [min(case.texts, key=len), *case.texts[:1]]
    model = case.model(n_chains=2, n_iter=4).fit(texts)
    report.write(model, iter(texts), tmp_path / "page.html", title="Ünï", notes="Mind this.")
    page, frame = (tmp_path / "page.html").read_text(encoding="utf-8"), model.to_frame(texts)
    data = data_of(page)
    assert data["texts"] == list(frame["text"])
    assert data["labels"] == list(frame["label"])
    assert data["counts"] == list(frame.groupby("sample").size())
    np.testing.assert_allclose(data["percents"], 100 * frame["probability"], atol=0.501)
    summary, trust = diagnostics.summary(model), text_of(page, "trust")
    for part in (summary.advice, f"{summary.agreement:.2f}", "Warning. Mind this."):
        assert part in trust
    assert "of Ünï</title>" in page


def test_sections(topic_model):
    page = report.render(topic_model, recipes()[0], title=SCRIPT, notes=[SCRIPT])
    data = data_of(page)
    assert "odd Lacks 1 (Mix)." in text_of(page, "unusual")
    assert links_of(page, "unusual") == [(21, "odd")]
    examples = links_of(page, "found")
    assert len(examples) >= 3
    assert all(passage in data["texts"][segment] for segment, passage in examples)
    assert page.count("<script") == 2
    assert "<img" not in page


def test_documents_that_are_counts():
    documents = [np.eye(2, dtype=int) * 3] * 3
    page = report.render(MallowsTopicSegmenter(2, **QUICK).fit(documents), documents)
    assert set(data_of(page)["texts"]) == {"(This document was given as numbers.)"}


def test_a_series(series_model):
    table = readings()
    page = report.render(series_model, table)
    (signal,) = data_of(page)["signals"]
    np.testing.assert_allclose(values_of(signal["channels"][0]), table["heat"], atol=0.01)
    assert links_of(page, "unusual")[0][1] == str(
        table.index[series_model.surprise(table).argmax()]
    )
    first = table["heat"][series_model.predict(table) == 0]
    assert f"heat: {first.mean():.4g} ± {first.std(ddof=0):.2g}" in text_of(page, "found")


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, lambda t: t.set_index("truck")])
def test_subjects_whose_rows_are_mixed(form):
    heat = readings()["heat"].fillna(0).to_numpy()
    table = pd.DataFrame({"truck": ["z", "a"] * 30, "heat": heat, "door": ["open", "shut"] * 30})
    table = pl.DataFrame(table.to_dict("list")) if form is pl.DataFrame else form(table)
    model = fit_series(table, group_by="truck")
    data = data_of(report.render(model, table))
    assert data["names"] == ["z", "a"]
    assert data["channels"] == ["heat", "door (0 = open, 1 = shut)"]
    labels = model.predict(table)
    assert list(np.repeat(data["labels"], data["sizes"])) == [*labels[::2], *labels[1::2]]
    np.testing.assert_allclose(values_of(data["signals"][1]["channels"][0]), heat[1::2], atol=0.01)


def test_sequences_of_readings():
    table = pd.DataFrame({"id": ["b"] * 4 + ["a"] * 3, "x": [0.1, 0.3, 0.2, 0.5, 7.1, 7.4, 7.2]})
    parts = pd.Series({"a": table["x"].to_numpy()[4:], "b": table["x"].to_numpy()[:4]})
    by_polars = pl.DataFrame(table.to_dict("list")).group_by("id")
    for X in (parts, table.groupby("id"), by_polars):
        model = InfiniteHMM(**QUICK).fit(X)
        page = report.render(model, X)
        data = data_of(page)
        assert data["names"] == ["a", "b"]
        (channel,) = data["signals"][0]["channels"]
        np.testing.assert_allclose(values_of(channel), parts["a"], atol=0.01)
        worst = "ab"[np.argmax([steps.mean() for steps in model.surprise(X)])]
        assert links_of(page, "unusual")[0][1] == f"Sequence {worst}"


def test_many_channels_and_an_empty_one():
    X = np.random.default_rng(0).normal(size=(20, 18))
    model = fit_series(X, covariance_type="diag")
    X[:, 0] = np.nan
    data = data_of(report.render(model, X))
    assert data["channels"][-1] == "channel 15 (2 more are not shown)"
    assert np.isnan(values_of(data["signals"][0]["channels"][0])).all()


def test_given_segments_replace_the_predicted():
    lines = ["thedog", "thecat", "adog"]
    model = AdaptorGrammarSegmenter("unigram", **QUICK).fit(lines)
    given = [list("thedog"), *model.predict(lines[1:])]
    assert given[0] != model.predict(lines)[0]
    data = data_of(report.render(model, lines, segments=given))
    assert data["texts"] == [text for texts in given for text in texts]
    assert -1 in data["percents"][:6]
    assert -1 not in data["percents"][6:]
    with pytest.raises(ValueError, match="segments has 2 samples, but X has 3"):
        report.render(model, lines, segments=given[1:])
    with pytest.raises(ValueError, match="must spell"):
        report.render(model, lines, segments=[["the"], *given[1:]])


def test_only_long_texts_are_cut_to_fit(topic_model, monkeypatch):
    noise = " ".join(map(str, np.random.default_rng(0).integers(10**9, size=2000)))
    documents = [["flour sugar", f"oven bake {noise}"]]
    monkeypatch.setattr(_packing, "MAX_BYTES", 2000)
    page = report.render(topic_model, documents)
    short, long = data_of(page)["texts"]
    assert short == "flour sugar"
    assert 1000 < len(long) < 4000
    assert documents[0][1].startswith(long[:-1])
    assert "texts end after" in text_of(page, "samples")


def test_a_coarse_signal_keeps_its_spike(series_model, monkeypatch):
    monkeypatch.setattr(_packing, "MAX_READINGS", 20)
    page = report.render(series_model, readings())
    values = values_of(data_of(page)["signals"][0]["channels"][0])
    assert len(values) == 20
    assert values[2 * (40 // 6) + 1] == pytest.approx(45, abs=0.01)
    assert "every 6 rows" in text_of(page, "samples")


def test_mistakes(topic_model, monkeypatch):
    with pytest.raises(NotFittedError):
        report.render(CASES["mallows"].model(), ["a"])
    with pytest.raises(TypeError, match="not a str"):
        report.render("model", ["a"])
    with pytest.raises(ValueError, match="only for an Adaptor"):
        report.render(topic_model, ["a"], segments=[["a"]])
    with pytest.raises(ValueError, match="nothing to report"):
        report.render(topic_model, [[]])
    monkeypatch.delitem(sys.modules, "skstruct.report._page")
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(ImportError, match="needs jinja2, from the extra 'report'"):
        report.render(topic_model, ["a"])
