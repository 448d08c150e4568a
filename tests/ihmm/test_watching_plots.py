"""The pictures of surprise and of forecasts."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, pyplot

from skstruct import plot

TIMES = pd.date_range("2024", periods=6, freq="h", tz="UTC")
VALUES = pd.DataFrame({"x": [0.0, 1, 2, 3], "$y_$": [5, np.nan, 9, 7]}, TIMES[:4])
AHEAD = pd.DataFrame(
    [[4, 3, 5, 8, 6, 10], [5, 3, 7, 9, 5, 13]],
    TIMES[4:],
    [name + end for name in VALUES for end in ("", "_q0.05", "_q0.95")],
)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_steps_above_the_threshold_are_marked_in_both_panels():
    ax = plot.surprise([1, 2, 9, 1, 0], VALUES["x"], threshold=5)
    assert ax.lines[1].get_xydata().tolist() == [[dates.date2num(TIMES[2]), 9]]
    assert ax.figure.axes[0].child_axes[1].lines[1].get_ydata().tolist() == [2]
    assert len(plot.surprise([1, 9]).lines[1].get_xdata()) == 0
    ax = plot.surprise([1, 2, 9, 1], VALUES.tz_localize(None).to_period())
    ax.figure.canvas.draw()
    above = ax.figure.axes[0].child_axes[1]
    assert [label.get_text() for label in above.get_yticklabels()] == list(VALUES)


@pytest.mark.parametrize("are_tables", [True, False])
def test_a_forecast_follows_its_channel(are_tables):
    tables = [VALUES, AHEAD, VALUES.fillna(6)]
    values, ahead, filled = tables if are_tables else [table.to_numpy() for table in tables]
    ax = plot.forecast(values, ahead, filled=filled, channel="$y_$" if are_tables else 1)
    ax.figure.canvas.draw()
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), [5, 6, 9, np.nan])
    later = dates.date2num(TIMES[4:]) if are_tables else [4, 5]
    np.testing.assert_allclose(ax.lines[2].get_xydata().T, [later, [8, 9]])
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {5, 6, 10, 13}


def test_a_forecast_without_quantiles_has_no_band():
    assert not plot.forecast([1.0, 2.0], [[3.0]]).collections


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.surprise([[1.0], [2.0]]), "one sequence"),
        (lambda: plot.surprise([1.0], VALUES), "4 steps of values, but 1 surprises"),
        (lambda: plot.forecast(VALUES, AHEAD, channel="z"), "channel names 'z'"),
        (lambda: plot.forecast(VALUES, AHEAD.iloc[:, 3:]), "no mean of 'x'"),
        (lambda: plot.forecast(VALUES, pd.concat([AHEAD], keys=["ann"])), "one subject"),
        (lambda: plot.forecast(VALUES, np.zeros((2, 3))), "one sequence of 2 numeric"),
        (lambda: plot.forecast(VALUES, AHEAD, filled=VALUES[1:]), "but 3 filled"),
    ],
)
def test_what_does_not_match_is_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
