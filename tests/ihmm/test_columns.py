"""Columns that are no readings, and numbers that stand for a missing one."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from skstruct.exceptions import InputWarning
from tests.ihmm.test_times import CLEAN, HEAT, HOURS, RNG, N, also, fit, one_state

pytestmark = pytest.mark.filterwarnings("error::skstruct.exceptions.InputWarning")

PLAIN = CLEAN.reset_index(drop=True)
EPOCH = HOURS.as_unit("s").asi8
PARTS = {part: getattr(HOURS, part) for part in ("year", "month", "day", "hour")}
TIMES = {
    "datetime": {"when": HOURS},
    "ISO text": {"when": HOURS.astype(str)},
    "day first": {"when": HOURS.strftime("%d.%m.%Y %H:%M")},
    "twelve hours": {"when": HOURS.strftime("%m/%d/%Y %I:%M %p")},
    "month names": {"when": HOURS.strftime("%d %b %Y %H:%M")},
    "categories": {"when": pd.Categorical(HOURS.astype(str))},
    "digits": {"stamp": HOURS.strftime("%Y%m%d%H").astype(int)},
    "Arrow": {"when": pd.array(HOURS, pd.ArrowDtype(pa.timestamp("s")))},
    "periods": {"when": HOURS.to_period("h")},
    "epoch seconds": {"ts": EPOCH},
    "epoch without a name": {"x": EPOCH * 1000.0},
    "epoch with jitter": {"received": EPOCH + RNG.uniform(0, 60, N)},
    "elapsed": {"Time (s)": np.arange(N) / 8},
    "durations": {"since": HOURS - HOURS[0]},
    "parts": PARTS,
    "parts in another order": {
        name.upper(): PARTS[name] for name in ("hour", "day", "month", "year")
    },
    "parts in German": dict(zip(("Jahr", "Monat", "Tag", "Stunde"), PARTS.values())),
    "a date and a time": {"d": HOURS.date, "t": HOURS.time},
    "both as text": {"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H:%M:%S")},
    "with points": {"Date": HOURS.strftime("%d.%m.%y"), "Time": HOURS.strftime("%H.%M.%S")},
    "with PM": {"Date": HOURS.strftime("%m/%d/%y"), "Time": HOURS.strftime("%I:%M %p")},
    "parts as text": {name: part.astype(str) for name, part in PARTS.items()},
    "epoch as text": {"ts": EPOCH.astype(str)},
    "uptime": {"uptime_ms": np.linspace(0, 59_000, N) + np.arange(N) ** 2 % 7},
    "a date and an hour": {"dteday": HOURS.normalize(), "hr": HOURS.hour, "weekday": HOURS.weekday},
    "a clock alone": {"clock": HOURS.strftime("%H:%M")},
    "two times": {"start": HOURS, "end": HOURS + pd.Timedelta("59min"), "ts": EPOCH},
}


@pytest.mark.parametrize("columns", TIMES.values(), ids=TIMES)
@pytest.mark.parametrize("way", [also(1), -1])
def test_times_in_any_form_order_the_rows_and_are_no_channels(columns, way):
    table = PLAIN.assign(**columns)[::way].reset_index(drop=True)
    model, clean = fit(table), fit(PLAIN)
    assert list(model.feature_names_in_) == ["heat", "load"]
    np.testing.assert_array_equal(model.labels_, clean.labels_[::way])
    np.testing.assert_allclose(model.surprise(table), clean.surprise(PLAIN)[::way])
    assert model.input_notes_[0].startswith("The time is in column")
    assert "first_time" in model.to_frame(table[:1])
    assert model.score(PLAIN) == clean.score(PLAIN)


def test_parts_of_a_date_may_be_in_the_index_or_in_an_array():
    expected = fit(CLEAN).to_frame(CLEAN).drop(columns="name")  # an array's channels have none
    table = PLAIN.assign(**PARTS)
    for X in (table.set_index(list(PARTS)), table.set_index("year"), table.to_numpy()):
        found = fit(X).to_frame(X).drop(columns="name")
        assert found.to_numpy().tolist() == expected.to_numpy().tolist()


@pytest.mark.parametrize("kind", [int, float, str])
def test_years_are_times(kind):
    table = PLAIN.assign(year=np.arange(1990, 1990 - N, -1).astype(kind))
    assert fit(table).score(table) == pytest.approx(fit(PLAIN[::-1]).score(PLAIN[::-1]))


def test_the_order_of_day_and_month_is_that_of_the_training_data():
    days = pd.date_range("2026-01-01", periods=N)
    table = PLAIN.assign(day=days.strftime("%d/%m/%Y"))
    assert one_state(table).to_frame(table[2:3])["first_time"][0] == days[2]
    assert one_state(table[:12]).to_frame(table[:12])["last_time"][0] == days[11]


WITH_GAPS = RNG.choice([1, 1, 1, 1, 2, 7], N).cumsum()
NO_READINGS = {
    "an id with gaps": {"id": WITH_GAPS},
    "an id with wide gaps": {"RecordID": RNG.integers(1, 500, N).cumsum()},
    "a random id": {"event_id": RNG.choice(10**6, N, replace=False)},
    "a saved index": {"Unnamed: 0": WITH_GAPS},
    "an id in text": {"id": [f"{n:05}" for n in range(N)]},
    "free text": {"remark": [f"checked by no. {n}" for n in range(N)]},
    "a few remarks": {"remark": [None] * 57 + ["oiled", "noisy", "belt changed"]},
    "blank remarks": {"remark": [""] * 58 + ["oiled", "noisy"]},
    "constant text": {"site": "north"},
    "a constant category": {"site": pd.Categorical(["north"] * N)},
    "a constant date": {"exported": pd.Timestamp("2026-05-01")},
    "a constant number in text": {"firmware": "1.2"},
    "no date at all": {"closed": pd.NaT},
    "dates of something else": {"made": pd.to_datetime(["2020", "2024", "2022"] * 20)},
    "a date without a year": {"month": HOURS.month_name(), "day": HOURS.day},
    "calendar features": {"hour": HOURS.hour, "day_of_week": HOURS.day_name()},
}


@pytest.mark.parametrize("columns", NO_READINGS.values(), ids=NO_READINGS)
@pytest.mark.parametrize("layout", ["series", also("sequences")])
def test_what_is_no_reading_is_left_out(columns, layout):
    X, plain = (t if layout == "series" else [t] for t in (PLAIN.assign(**columns), PLAIN))
    model = fit(X, layout=layout)
    assert model.score(X) == model.score(plain) == fit(plain, layout=layout).score(plain)
    assert all(repr(name) in " ".join(model.input_notes_) for name in columns)


@pytest.mark.parametrize("counter", [np.arange(N), WITH_GAPS, WITH_GAPS[::-1], np.arange(N) / 10])
def test_a_counter_that_only_its_values_give_away_is_left_out_with_a_warning(counter):
    X = np.column_stack((counter, PLAIN))
    with pytest.warns(InputWarning, match="Column 0 was left out"):
        model = fit(X)
    assert model.score(X) == model.score(X[:, 1:]) == fit(PLAIN).score(PLAIN)
    assert model.stream().update(X[0]).surprise == model.surprise(X)[:1]


READINGS = {
    "population": (1.1e9 * 1.012 ** np.arange(N)).astype(int),
    "people": np.linspace(3e5, 4e5, N) + RNG.normal(0, 100, N),
    "meter": RNG.poisson(6, N).cumsum(),
    "kwh": np.repeat([2, 5], [40, 20]).cumsum(),
    "engine_hours": RNG.uniform(0.5, 1, N).cumsum(),
    "rain": RNG.poisson(0.4, N).cumsum(),
    "time": RNG.exponential(3, N),
    "Dow": np.linspace(100, 300, N) ** 2,
    "price index": np.arange(10, 10 + N) ** 2,
    "min": RNG.integers(0, 30, N),
    "no": RNG.integers(10, 90, N),
    "bytes": RNG.integers(1e9, 2e9, N),
    "price": RNG.integers(1900, 2100, N),
    "wait": pd.to_timedelta(RNG.exponential(3, N), "s"),
}


@pytest.mark.parametrize("name", READINGS)
def test_a_real_reading_is_kept(name):
    model = one_state(PLAIN.assign(**{name: READINGS[name]}))
    assert (list(model.feature_names_in_), model.input_notes_) == (["heat", "load", name], [])


def test_a_count_beside_a_year_is_no_month():
    table = PLAIN.assign(year=np.arange(1950, 1950 + N), storms=np.arange(N) ** 2 % 11 + 1)
    assert list(one_state(table).feature_names_in_) == ["heat", "load", "storms"]


def test_a_counter_is_kept_if_it_is_all_there_is_or_is_named():
    counter = PLAIN.assign(n=np.arange(N))
    for table in (counter[["n"]], counter[["n"]].assign(when=HOURS, site="north")):
        assert list(one_state(table).feature_names_in_) == ["n"]
    assert list(one_state(counter, emission={"n": "poisson"}).emission_) == list(counter)
    counter.attrs["readings"] = ["n"]
    assert one_state(counter).n_features_in_ == 3


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table, "records"])
def test_results_come_back_in_a_table_with_the_columns_left_out(library):
    columns = {
        "id": WITH_GAPS,
        "when": HOURS.to_numpy(),
        "heat": np.where(HEAT == HEAT[3], -999, HEAT),
    }
    table = (
        pd.DataFrame(columns).to_records(index=False) if library == "records" else library(columns)
    )
    with pytest.warns(InputWarning, match="-999"):
        model = fit(table, output="features")
    filled = model.impute(table)
    assert type(filled) is type(table)
    np.testing.assert_array_equal(filled["id"], WITH_GAPS)
    assert 19 < np.asarray(filled["heat"])[3] < 26
    assert len(model.get_feature_names_out(list(columns))) == model.n_states_
    ahead = model.forecast(table, 1)
    if library in (pl.DataFrame, pa.table):
        assert type(ahead) is type(table)
        assert np.asarray(ahead["when"])[0] == HOURS[-1] + pd.Timedelta("1h")


def test_new_data_may_have_its_time_elsewhere_but_no_other_channel():
    model, table = fit(CLEAN), CLEAN.reset_index()
    assert model.to_frame(table).equals(model.to_frame(CLEAN))
    assert fit(table).to_frame(CLEAN).equals(model.to_frame(CLEAN))
    with pytest.raises(ValueError, match="unseen at fit time:\n- speed"):
        model.predict(table.assign(speed=HEAT))


CODES = [-999, -9999.0, -999.9, -999.25, -99, 9999, 99999, -1e9, -32768, 65535, 9.97e36, -200]


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("rows", [also(slice(10, 22)), slice(3, N, 9)], ids=["run", "scattered"])
def test_a_code_for_a_missing_reading_is_missing(code, rows):
    table, blank = PLAIN.copy(), PLAIN.copy()
    table.iloc[rows], blank.iloc[rows] = code, np.nan
    with pytest.warns(InputWarning, match="was read as missing") as caught:
        model = fit(table)
    assert model.input_notes_ == [str(warning.message) for warning in caught]
    assert model.score(table) == fit(blank).score(blank)


def test_codes_in_single_precision_in_counts_and_in_new_data():
    readings = np.r_[HEAT, -999.9, -9999, 999, 999].astype(np.float32)
    with pytest.warns(InputWarning, match="was read as missing"):
        assert (fit(readings).surprise(readings)[N:] < 1e-9).all()
    with pytest.warns(InputWarning, match="-999 in 1 of"):
        assert fit([1, 0, 4, -999, 2], emission="poisson").lambdas_.max() < 5
    with pytest.warns(InputWarning, match="9999 in 1 of"):
        assert fit(HEAT).surprise([20.0, 9999])[1] < 1e-9


@pytest.mark.parametrize(
    "readings",
    [
        np.r_[CLEAN["load"], [0] * 20],
        np.r_[HEAT, [100] * 20],
        np.r_[HEAT, 1e6],
        np.r_[CLEAN["load"] - 500, 999, 999],
        np.r_[HEAT - 120, -99, -99],
        np.repeat([0.0, 65535.0], 20),
        np.repeat([799.0, 899.0, 999.0], 20),
        np.repeat([-5.0, 1.0, 2.0], 20),
    ],
)
def test_a_level_or_a_spike_is_no_code(readings):
    assert one_state(readings).input_notes_ == []
