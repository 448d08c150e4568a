"""The picture of segments."""

from itertools import pairwise

import pytest
from matplotlib import pyplot

from skstruct import plot
from skstruct._adaptor._segments import Segment


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_segments_are_read_in_order_and_only_long_samples_are_broken():
    found = [["a", "b"], [], ["c"], ["dd", "ee"], ["fff", "ggg", r"$\no$"]]
    ax = plot.segments(found, width=10)
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.texts] == [s for sample in found for s in sample]
    assert [round(bar.get_center()[1]) for bar in ax.patches] == [0, 0, 0, 1, 1, 2, 2, 3]
    gaps = [b.get_x() - a.get_x() - a.get_width() for a, b in pairwise(ax.patches[:3])]
    assert 0 < gaps[0] < gaps[1]
    assert ax.get_legend() is None


def test_an_ideograph_takes_the_room_of_two_letters():
    wide, narrow = plot.segments([["中文", "abcd"]]).patches
    assert wide.get_width() == pytest.approx(narrow.get_width())


def test_each_kind_has_a_colour():
    kinds = ["Suffix", "Stem", None, "Suffix"]
    ax = plot.segments([[Segment(kind, n, n + 1, "a") for n, kind in enumerate(kinds)]])
    colours = [bar.get_facecolor() for bar in ax.patches]
    assert (len(set(colours)), colours[0]) == (3, colours[3])
    legend = ax.get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["Stem", "Suffix"]
    assert [patch.get_facecolor() for patch in legend.get_patches()] == [colours[1], colours[0]]


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (["one", "sample"], "for each sample"),
        ([Segment("Word", 0, 1, "a")], "for each sample"),
        ([[]], "not 0"),
        ([["a"]] * 2001, "Pass a few"),
    ],
)
def test_what_cannot_be_drawn_is_refused(found, message):
    with pytest.raises((TypeError, ValueError), match=message):
        plot.segments(found)
