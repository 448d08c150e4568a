"""Rows in any order, absent rows, gaps, zones, and the dates of a forecast."""

import datetime
import functools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skstruct.exceptions import InputWarning
from tests.ihmm.helpers import quick_fit

pytestmark = pytest.mark.filterwarnings("error::skstruct.exceptions.InputWarning")

# Relatives that take no path of their own are left out of the run without compilation.
also = functools.partial(pytest.param, marks=pytest.mark.compiled)

N = 60
HOURS = pd.date_range("2026-01-30 08:00", periods=N, freq="h", name="time")
RNG = np.random.default_rng(0)
HEAT = np.repeat([20.0, 25.0], N // 2) + RNG.normal(0, 0.5, N)
CLEAN = pd.DataFrame({"heat": HEAT, "load": RNG.normal(1500, 40, N)}, HOURS)


def fit(X, **parameters):
    settings = {"layout": "series", "emission": "gaussian", "n_iter": 1, "burn_in": 0}
    return quick_fit(X, **settings | parameters)


def one_state(X, **parameters):
    return fit(X, init_states=1, gamma=1e-12, **parameters)


@functools.cache
def lagged():
    """A model whose scores show whether each row has the right rows before it."""
    return fit(CLEAN, emission="autoregressive", lags=[1, 3])


def readings_at(times):
    return pd.Series(np.random.default_rng(1).normal(size=len(times)), times, name="x")


ORDERS = {
    "newest first": np.arange(N)[::-1],
    "swapped": np.r_[0:7, 8, 7, 9:N],
    "swapped from afar": np.r_[0:7, 40, 8:40, 7, 41:N],
    "one row late": np.r_[0:7, 8:40, 7, 40:N],
    "files joined the wrong way": np.r_[25:N, 0:25],
    "shuffled": RNG.permutation(N),
    "copies": np.r_[0:8, 7, 8:40, 39, 39, 40:N, N - 1],
    "exports that overlap": np.r_[0:35, 25:N],
    "newest first, with faults": np.r_[0:7, 8, 7, 9:21, 20:N][::-1],
}


@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
@pytest.mark.parametrize("as_column", [False, also(True)])
def test_rows_in_any_order_give_the_clean_result_in_their_own_order(order, as_column):
    table = CLEAN.iloc[order].reset_index() if as_column else CLEAN.iloc[order]
    model, clean = fit(table), fit(CLEAN)
    np.testing.assert_array_equal(model.labels_, clean.labels_[order])
    np.testing.assert_allclose(lagged().score_samples(table), lagged().score_samples(CLEAN)[order])
    runs, expected = model.to_frame(table).sort_values("first_time"), clean.to_frame(CLEAN)
    columns = ["label", "probability", "first_time", "last_time"]
    assert runs[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()
    ahead = model.forecast(table, 2, random_state=0)
    pd.testing.assert_frame_equal(ahead, clean.forecast(CLEAN, 2, random_state=0), check_freq=False)


@pytest.mark.parametrize("name", ["newest first", "copies"])
def test_runs_and_known_names_count_the_rows_as_given(name):
    table = CLEAN.iloc[ORDERS[name]]
    known = np.where(table["heat"] > 22.5, "hot", "cold")
    model = fit(table, known=known)
    assert list(model.names_[model.labels_]) == list(known)
    states = [state for state, start, stop in model.segment(table) for _ in range(start, stop)]
    assert states == list(model.predict(table))


@pytest.mark.parametrize(
    "wrong", [HOURS[19], HOURS[21], HOURS[50], pd.NaT, pd.Timestamp("1970"), pd.Timestamp("2062")]
)
def test_a_wrong_or_blank_time_leaves_its_row_in_place(wrong):
    times = HOURS.to_series()
    times.iloc[20] = wrong
    scores = lagged().score_samples(CLEAN.set_axis(pd.Index(times)))
    np.testing.assert_allclose(scores, lagged().score_samples(CLEAN))


@pytest.mark.parametrize("pace", [also("5min"), also("15min"), "30min", "h"])
@pytest.mark.parametrize("change", ["2026-10-25 01:00", "2026-03-29 01:00"])
def test_local_times_run_on_when_the_clocks_change(change, pace):
    times = pd.date_range(change, periods=N, freq=pace, tz="UTC")
    times -= times[30] - times[0]
    table = CLEAN.set_axis(times.tz_convert("Europe/Berlin").tz_localize(None))
    model = one_state(table, emission="autoregressive")
    assert len(model.segment(table)) == 1
    if change.startswith("2026-10") or pace != "h":  # one absent hour may well be just that
        assert model.score(table) == one_state(CLEAN, emission="autoregressive").score(CLEAN)


def test_subjects_that_are_not_named_are_not_shuffled_together():
    table = CLEAN.set_axis(HOURS[:30].append(HOURS[:30]))
    with pytest.warns(InputWarning, match="goes back from .* group_by"):
        scores = lagged().score_samples(table)
    apart = [lagged().score_samples(half) for half in (table.iloc[:30], table.iloc[30:])]
    np.testing.assert_allclose(scores, np.concatenate(apart))


def test_the_order_of_the_rows_can_be_kept():
    table = CLEAN[::-1].copy()
    table.attrs["keep_order"] = True
    model, plain = fit(table), fit(table.to_numpy())
    np.testing.assert_array_equal(model.labels_, plain.labels_)
    assert model.to_frame(CLEAN[::-1])["first_time"][0] == HOURS[-1]


FORMS = {
    "index": lambda times: times,
    "zone": lambda times: times.tz_localize("Asia/Tokyo"),
    "periods": lambda times: times.to_period("h"),
    "durations": lambda times: times - times[0],
    "epoch": lambda times: pd.Index(times.as_unit("s").asi8),
    "text": lambda times: times.strftime("%d/%m/%Y %H:%M"),
    "hours": lambda times: pd.Index((times - times[0]).total_seconds() / 3600, name="elapsed"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("days", [also(1), 3, also(200)])
def test_a_long_hole_is_a_gap(form, days):
    times = form(HOURS + pd.to_timedelta(days * (np.arange(N) >= 30), "D"))
    table = CLEAN.set_axis(times)
    model = one_state(table, emission="autoregressive")
    assert model.segment(table) == [(0, 0, 30), (0, 30, N)]
    assert "The times have 1 gap, which no run spans." in model.input_notes_
    apart = [model.score_samples(half) for half in (table.iloc[:30], table.iloc[30:])]
    np.testing.assert_allclose(model.score_samples(table), np.concatenate(apart))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_few_absent_rows_are_missing_steps(form):
    is_there = ~np.isin(np.arange(N), [5, 17, 18, 19, 44])
    table = CLEAN.set_axis(form(HOURS))[is_there]
    blank = CLEAN.mask(np.tile(~is_there, (2, 1)).T)
    model, expected = (fit(X, emission="autoregressive", lags=[1, 3]) for X in (table, blank))
    np.testing.assert_array_equal(model.labels_, expected.labels_[is_there])
    np.testing.assert_allclose(model.surprise(table), expected.surprise(blank)[is_there])
    assert model.impute(table).equals(table)
    assert one_state(table).segment(table) == [(0, 0, len(table))]


@pytest.mark.parametrize("emission", ["autoregressive", also("auto")])
@pytest.mark.parametrize("as_column", [False, also(True)])
def test_a_stream_sees_absent_rows_and_gaps(emission, as_column):
    table = CLEAN.set_axis(HOURS + pd.to_timedelta(3 * (np.arange(N) >= 30), "D"))
    table = table.drop(table.index[[5, 17, 18, 44]])
    table = table.reset_index() if as_column else table
    model = fit(table, emission=emission)
    for size in (5, 27, N, None):
        stream, surprise = model.stream(), []
        for start in range(0, len(table), size or 1):
            rows = table[start : start + size] if size else table.iloc[start]
            surprise += list(stream.update(rows).surprise)
            stream = pickle.loads(pickle.dumps(stream))
        np.testing.assert_allclose(surprise, model.surprise(table), atol=1e-9)


def test_the_lags_of_a_forecast_reach_over_a_gap():
    model, table = one_state(CLEAN, emission="autoregressive", lags=[24]), CLEAN.drop(HOURS[40:57])
    expected = model.forecast(table.reindex(HOURS), 2, random_state=0)
    pd.testing.assert_frame_equal(
        model.forecast(table, 2, random_state=0), expected, check_freq=False
    )


def test_sequences_and_subjects_have_gaps_of_their_own():
    holed = CLEAN.set_axis(HOURS + pd.to_timedelta(9 * (np.arange(N) >= 20), "D"))
    parts = [CLEAN[:0], holed[::-1], CLEAN[:0], CLEAN.drop(HOURS[7])]
    model = one_state(parts, layout="sequences")
    assert list(map(len, model.labels_)) == list(map(len, model.surprise(parts))) == [0, N, 0, 59]
    assert list(model.segment(parts)) == [[], [(0, 0, 40), (0, 40, N)], [], [(0, 0, 59)]]
    assert model.forecast(parts, 1)[1].index[0] == holed.index[-1] + pd.Timedelta("1h")
    np.testing.assert_allclose(
        model.score_samples(parts), [-s.sum() for s in model.surprise(parts)]
    )
    table = pd.concat([holed.assign(who="ann"), CLEAN.assign(who="bo")])
    runs = one_state(table, group_by="who").to_frame(table)
    assert runs[["sample", "start", "stop"]].to_numpy().tolist() == [
        ["ann", 0, 20],
        ["ann", 20, N],
        ["bo", N, 2 * N],
    ]
    sessions = one_state(parts, layout="sequences", end_state=True)
    assert list(map(len, sessions.surprise(parts))) == [1, N + 1, 1, N]


def at_seconds(seconds):
    return pd.Timestamp("2026-01-01") + pd.to_timedelta(seconds, "s")


def hours_of_work(pace, first, last, days=24, zone=None):
    times = pd.date_range("2026-03-02", periods=days, freq="D", tz=zone)
    times = pd.date_range(times[0], times[-1], freq=pace)
    return times[times.dayofweek < 5].to_series().between_time(first, last).index


CALENDARS = {
    "weekdays": pd.DatetimeIndex(pd.bdate_range("2026-01-01", periods=90).tolist()),
    "office hours": hours_of_work("h", "09:00", "17:00"),
    "a market": hours_of_work("30min", "09:30", "15:59", zone="America/New_York"),
    "daylight": pd.date_range("2026", periods=200, freq="h")
    .to_series()
    .between_time("8:00", "15:00")
    .index,
    "months": pd.date_range("2020", periods=50, freq="ME"),
    "quarters": pd.period_range("2000", periods=50, freq="Q"),
    "years": pd.Index([datetime.date(year, 7, 1) for year in range(1600, 1660)]),
    "days in a zone": pd.date_range("2026-03-01", periods=60, freq="D", tz="Europe/Paris"),
    "jitter": at_seconds(60 * np.arange(150) + RNG.uniform(-12, 12, 150)),
    "drift": at_seconds(RNG.normal(60, 3, 150).cumsum()),
    "whole seconds": at_seconds(RNG.normal(1.07, 0.01, 150).cumsum().round()),
    "events": at_seconds(RNG.exponential(60, 150).cumsum()),
    "bursts of events": at_seconds(RNG.lognormal(2, 1.5, 150).cumsum().round()),
    "two paces": at_seconds(np.repeat([60, 3600], [100, 30]).cumsum()),
    "pairs": at_seconds(np.tile([1, 599], 60).cumsum()),
}


@pytest.mark.parametrize("times", CALENDARS.values(), ids=CALENDARS)
def test_a_calendar_has_neither_gaps_nor_absent_rows(times):
    series = readings_at(times)
    model, plain = (one_state(X, emission="autoregressive") for X in (series, series.to_numpy()))
    assert model.input_notes_ == ["The time is in the index."]
    assert model.score(series) == plain.score(series.to_numpy())


@pytest.mark.parametrize("name", ["weekdays", "office hours", "months", "jitter", "events"])
def test_a_calendar_may_have_a_gap(name):
    times = CALENDARS[name]
    series = readings_at(times[:30].append(times[30:] + pd.Timedelta(weeks=209)))
    assert [run[1:] for run in one_state(series).segment(series)] == [(0, 30), (30, len(times))]


def test_a_holiday_is_one_missing_step_also_in_a_short_piece_of_new_data():
    series = readings_at(CALENDARS["weekdays"])
    model = pickle.loads(pickle.dumps(one_state(series, emission="autoregressive", lags=[2])))
    piece = series["2026-01-08":"2026-01-14"]
    monday = pd.Timestamp("2026-01-12")
    blank = piece.mask(piece.index == monday).to_numpy()
    np.testing.assert_allclose(
        model.surprise(piece.drop(monday)), np.delete(model.surprise(blank), 2)
    )
    assert model.forecast(piece[:2], 1).index[0] == monday


def test_new_data_at_another_pace_warn_and_stay_whole():
    table = CLEAN.set_axis(pd.date_range("2026", periods=N))
    with pytest.warns(InputWarning, match="24 times as far apart"):
        assert len(one_state(CLEAN).segment(table)) == 1


def test_events_at_one_time_are_no_copies():
    events = pd.Series(list("aab") * 20, at_seconds(np.arange(N) // 3))
    model = fit(events, emission="categorical")
    assert model.score(events) == fit(list(events), emission="categorical").score(list(events))


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("zone", ["Asia/Kolkata", "America/Havana", "UTC"])
def test_results_keep_the_zone(library, zone):
    times = HOURS.tz_localize(zone)[:30].repeat(2)
    table = library.DataFrame({"who": ["ann", "bo"] * 30, "at": times.tolist(), "heat": HEAT})
    model = one_state(table, group_by="who")
    assert list(map(str, model.to_frame(table)["last_time"])) == [str(times[-1])] * 2
    ahead = model.forecast(table, 1)
    ahead = ahead.reset_index() if library is pd else ahead
    assert list(map(str, ahead["at"])) == [str(times[-1] + pd.Timedelta("1h"))] * 2


@pytest.mark.parametrize("start", ["2026-01-01", "2026-03-28"])
def test_times_in_text_keep_their_offsets(start):
    texts = [str(time) for time in pd.date_range(start, periods=N, freq="h", tz="Europe/Paris")]
    table = pd.DataFrame({"when": texts, "heat": HEAT})
    model = one_state(table[:-1])
    runs = model.to_frame(table)
    assert [str(runs[end][0]) for end in ("first_time", "last_time")] == [texts[0], texts[-1]]
    assert str(model.forecast(table[:-1], 1).index[0]) == texts[-1]


def local_days(first, zone, hour=0):
    wall = pd.date_range(first, periods=24) + pd.Timedelta(hours=hour)
    return wall.tz_localize(zone, ambiguous=np.ones(24, bool), nonexistent="shift_forward")


def on_days(*days):
    firsts = pd.date_range("2024-01-01", periods=24 // len(days) + 1, freq="MS")
    return pd.DatetimeIndex([first + pd.DateOffset(day=day) for first in firsts for day in days])


AHEAD = {
    "Cairo skips midnight": local_days("2026-04-03", "Africa/Cairo"),
    "Cairo has just skipped it": local_days("2026-04-05", "Africa/Cairo"),
    "Havana repeats it": local_days("2026-10-11", "America/Havana"),
    "Santiago": local_days("2026-08-16", "America/Santiago"),
    "Paris at half past two": local_days("2026-03-08", "Europe/Paris", 2.5),
    "days of UTC": pd.date_range("2026-03-15", periods=24, tz="UTC").tz_convert("Europe/Paris"),
    "hours over the autumn": pd.date_range("2026-10-24 05:00", periods=24, freq="h", tz="CET"),
    "the 15th": on_days(15),
    "the 30th": on_days(30),
    "the 1st and the 15th": on_days(1, 15),
    "the 15th in a zone": on_days(15).tz_localize("America/New_York") + pd.Timedelta(0),
    "quarters on the 10th": pd.date_range("2010", periods=24, freq="QS") + pd.Timedelta(days=9),
    "years": pd.DatetimeIndex([f"{year}-06-30" for year in range(2000, 2024)]),
    "month ends": on_days(31),
    "last weekdays": pd.date_range("2020", periods=24, freq="BME"),
    "weeks": pd.date_range("2020", periods=24, freq="W-WED"),
    "dates": pd.Index(pd.date_range("2026-02-10", periods=24).date),
    "dates by month": pd.Index(on_days(15).date),
    "periods": pd.period_range("2024-01", periods=24, freq="M"),
    "weekly periods": pd.period_range("2024-01-01", periods=24, freq="W"),
    "weekdays": pd.bdate_range("2026-01-06", periods=24),
    "office hours": CALENDARS["office hours"][:137],
    "a market": CALENDARS["a market"][:197],
    "epoch": pd.Index(HOURS.as_unit("ms").asi8[:24], name="ts"),
    "year numbers": pd.Index(range(1990, 2014), name="year"),
}


@pytest.mark.parametrize("times", AHEAD.values(), ids=AHEAD)
@pytest.mark.parametrize("absent", [also([]), [3, 9, 10]], ids=["whole", "holes"])
def test_a_forecast_has_the_dates_ahead(times, absent):
    series = readings_at(pd.Index(times[:-4].tolist(), name=times.name).delete(absent))
    ahead = one_state(series).forecast(series, 4, quantiles=())
    assert list(map(str, ahead.index)) == list(map(str, times[-4:]))
    assert type(ahead.index[0]) is type(series.index[0])


def test_a_frequency_and_a_jittered_clock_are_continued():
    series = readings_at(pd.date_range("2026-04-01", "2026-04-22", tz="Africa/Cairo"))
    assert list(one_state(series).forecast(series, 3).index.day) == [23, 24, 25]
    series = readings_at(CALENDARS["jitter"])
    assert one_state(series).forecast(series, 2).index[1] - series.index[-1] == pd.Timedelta("2min")
    series = readings_at(CALENDARS["events"])
    assert one_state(series).forecast(series, 2).index.name == "steps ahead"
