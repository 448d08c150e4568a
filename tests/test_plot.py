import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import dates, pyplot
from matplotlib.text import Text
from sklearn.preprocessing import StandardScaler

from skstruct import InfiniteHMM, plot
from skstruct._adaptor._tree import Tree
from skstruct.plot._style import colour
from tests.cases import CASES

# matplotlib fails on this if it takes it for mathematics, and hides it from a legend.
TRICKY = r"_$\nosuch$"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def drawn_texts(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.figure.findobj(Text)]


def test_bands_colour_each_unit_by_its_label():
    given = pyplot.subplots()[1]
    assert plot.bands([[0, 0, 0, 2], [2, 1], []], ax=given) is given
    image = given.images[0].get_array()
    for row, column, label in [(0, 700, 0), (0, 800, 2), (1, 400, 2), (1, 600, 1)]:
        assert tuple(image[row, column, :3]) == colour(label)
    assert not image[2, :, 3].any()


def test_bands_can_keep_the_lengths():
    image = plot.bands([[0] * 4, [1]], normalize=False).images[0].get_array()
    assert image[:, :, 3].mean(axis=1).tolist() == [1, 0.25]


def test_a_legend_too_long_to_read_is_left_out():
    assert plot.bands([np.arange(100)]).get_legend() is None


def test_series_shades_the_runs_of_each_state():
    ax = plot.series([5.0, np.nan, 7.0, 8.0, 5.5], [0, 0, 1, 1, 0], times=[10, 20, 30, 40, 50])
    spans = [[tuple(p.get_extents().intervalx) for p in c.get_paths()] for c in ax.collections]
    assert spans == [[(10, 30), (50, 50)], [(30, 50)]]
    assert 4 < ax.get_ylim()[0] < 5


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_series_takes_dates_and_named_channels(zone):
    index = pd.date_range("2026-01-01", periods=3, tz=zone)
    table = pd.DataFrame({TRICKY: [1, None, 3], "b": [4, 4, 4]}, index=index, dtype="Float64")
    ax = plot.series(table, pd.Series([0, 1, 1]), times=index)
    assert TRICKY in drawn_texts(ax)
    assert ax.get_xlim() == tuple(dates.date2num(index[[0, -1]]))


def test_series_marks_readings_that_no_line_reaches():
    (line,) = plot.series([1.0, np.nan, 2.0, 3.0, np.nan, 4.0], [0] * 6).lines
    assert line.get_marker() == "."
    assert np.flatnonzero(line.get_markevery()).tolist() == [0, 5]


@pytest.mark.parametrize("utc", [False, True])
def test_series_names_a_missing_time(utc):
    times = pd.to_datetime(pd.Series(["2026-01-01", None, "2026-01-03"]), utc=utc)
    with pytest.raises(ValueError, match="time of step 1 is missing"):
        plot.series([1, 2, 3], [0, 0, 1], times=times)


def test_boundaries_stand_between_the_symbols():
    ax = plot.boundaries("ab c", [0.25, 1.0])
    ticks = ax.get_xticks()
    assert [bar.get_height() for bar in ax.patches] == [0.25, 1.0]
    assert [bar.get_center()[0] for bar in ax.patches] == pytest.approx(
        (ticks[1:] + ticks[:-1]) / 2
    )


def test_a_tree_keeps_its_leaves_in_order_under_their_parents():
    ax = plot.tree(Tree("S", [Tree("Word", ["a", "b"]), "c"]))
    place = {text.get_text(): text.get_position() for text in ax.texts}
    assert place["a"][0] < place["Word"][0] < place["b"][0] < place["c"][0]
    assert [place[name][1] for name in ("a", "c", "Word", "S")] == [0, 0, 1, 2]


@pytest.mark.parametrize(
    "draw",
    [
        lambda: plot.bands([[0]], [[TRICKY, "word"]]),
        lambda: plot.bands([[0]], sample_names=[TRICKY]),
        lambda: plot.boundaries([TRICKY, " ", "\x00"], [0.5, 0.5]),
        lambda: plot.tree(Tree("S", [TRICKY])),
        lambda: plot.top_words(InfiniteHMM(n_iter=2).fit([[TRICKY, "b"]])),
    ],
)
def test_users_text_stays_text(draw):
    assert any(TRICKY in text for text in drawn_texts(draw()))


def test_top_words_lists_each_topic_with_its_share():
    model = CASES["mallows"].fit()
    ax = plot.top_words(model, 3)
    assert [text.get_text().split() for text in ax.texts] == list(map(list, model.top_words(3)))
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(1)


def test_dispersions_show_their_spread_only_if_learnt():
    model = CASES["mallows"].fit()
    ax = plot.dispersions(model)
    assert [bar.get_height() for bar in ax.patches] == list(model.dispersion_)
    assert len(ax.collections) == 2
    ax = plot.dispersions(CASES["mallows"].fit(dispersion=[1.0, np.inf]))
    assert (len(ax.collections), len(ax.texts)) == (0, 1)


def test_transitions_show_the_matrix():
    model = CASES["ihmm"].fit()
    np.testing.assert_array_equal(plot.transitions(model).images[0].get_array(), model.transmat_)


def test_trace_has_a_line_per_chain(case):
    model = case.fit(n_chains=2)
    assert [len(line.get_ydata()) for line in plot.trace(model).lines] == [6, 6]
    model = case.fit()
    (line,) = plot.trace(model, burn_in=False).lines
    assert line.get_xydata().T.tolist() == [[4, 5, 6], model.trace_["log_joint"][0].tolist()]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += "".join(data.split())


@pytest.mark.parametrize("is_list", [False, True])
def test_html_escapes_the_text(case, is_list):
    markup = "<script>alert('&amp;')</script>"
    sample = [markup] if is_list else markup
    page = Page(plot.html(case.fit(), [sample, case.texts[0]])._repr_html_())
    assert page.tags <= {"div", "span", "b"}
    assert markup in page.text


@pytest.mark.parametrize("library", [pd, pl])
def test_html_shows_the_rows_of_a_table(library):
    case = CASES["ihmm"]
    symbols = case.texts[0].split()
    assert plot.html(case.fit(), [library.DataFrame({"event": symbols})]) == plot.html(
        case.fit(), [symbols]
    )


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.bands([[]]), "no labels"),
        (lambda: plot.bands([["the", "dog"]]), "flat array of ints"),
        (lambda: plot.series([1.0, 2.0], [0]), "2 values, 1 states"),
        (lambda: plot.boundaries("new york", [0.5]), "pass them as a list"),
        (lambda: plot.trace(CASES["ihmm"].fit(), "likelihood"), "name must be 'log_joint'"),
        (lambda: plot.html(StandardScaler(), ["text"]), "skstruct estimator"),
    ],
)
def test_bad_input_names_its_cause(draw, message):
    with pytest.raises((ValueError, TypeError), match=message):
        draw()


def test_a_missing_matplotlib_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match='needs matplotlib, from the extra "plot"'):
        plot.bands([[0]])


@pytest.mark.parametrize("draw", [plot.top_words, plot.dispersions, plot.transitions, plot.trace])
def test_a_picture_of_another_estimator_is_refused(draw):
    with pytest.raises(TypeError, match=r"StandardScaler has no.*pipeline\[-1\]"):
        draw(StandardScaler().fit([[0.0]]))


def test_all_trees_at_once_and_times_as_text_are_refused():
    with pytest.raises(TypeError, match="one tree"):
        plot.tree([Tree("Word", ["a"])])
    for times in (["2026-01-01", "2026-01-02"], pd.period_range("2026-01", periods=2, freq="M")):
        with pytest.raises(TypeError, match="times must be numbers or dates"):
            plot.series([0.0, 1.0], [0, 1], times=times)


def test_a_byte_order_mark_is_no_symbol():
    ticks = plot.boundaries("\ufeffab", [0.5]).get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["a", "b"]
