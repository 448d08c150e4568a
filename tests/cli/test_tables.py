"""A table as people save it gives the clean one, at once or by the option that a message names."""

import re
import shlex
import warnings

import numpy as np
import pandas as pd
import pytest

from skstruct._cli import commands, jobs
from skstruct._cli.reading.tables import read_recording
from tests.cli.helpers import write

CLEAN = """\
time,heat,load
2026-01-02 11:00,1.5,1200
2026-01-02 12:00,-2.25,
2026-01-02 13:00,3,980
2026-01-02 14:00,0.5,1010
"""
SEMICOLONS = CLEAN.replace(",", ";")
EXPECTED = pd.DataFrame(
    {"heat": [1.5, -2.25, 3, 0.5], "load": [1200, np.nan, 980, 1010]},
    pd.date_range("2026-01-02 11:00", periods=4, freq="h", name="time"),
)


def read(content, options="", name="table.csv"):
    path = write(name, content)
    given = commands.regimes.make_context("regimes", [name, *shlex.split(options)]).params
    return read_recording(path, jobs._format(given), given["group"], given["columns"], False)


def assert_clean(table):
    np.testing.assert_array_equal(table, EXPECTED)
    assert list(table.index) == list(EXPECTED.index)


def respelt(spelling):
    return EXPECTED.to_csv(date_format=spelling)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("-2.25,", "\N{MINUS SIGN}2.25,#N/A"),
        re.sub("[^,\n]+", r'"\g<0>"', CLEAN),
        respelt("%Y/%m/%d %H:%M"),
        respelt("%Y-%m-%dT%H:%M:%S"),
        respelt("%d %b %Y %H:%M"),
        respelt("%b %d, %Y %I:%M %p"),
    ],
)
def test_forms_that_need_no_option(content):
    assert_clean(read(content))


@pytest.mark.parametrize(
    ("content", "advice", "options"),
    [
        (SEMICOLONS, "--sep ';'", None),
        (CLEAN.replace(",", "\t"), "--sep tab", None),
        (SEMICOLONS.replace(".", ","), "--decimal ,", "--sep ';' --decimal ,"),
        (re.sub(r"(-?\d)\.(\d+)", r'"\1,\2"', CLEAN), "--decimal ,", None),
        (CLEAN.replace("1200", '"1,200"'), "--thousands ,", None),
        (CLEAN.replace("1200", "1 200"), "--thousands space", None),
        (CLEAN.encode("utf-16"), "--encoding utf-16", None),
        (CLEAN.encode("utf-16-le"), "--encoding utf-16", None),
        (CLEAN.replace("heat", "°C").encode("cp1252"), "--encoding cp1252", None),
        ("Boiler 3\n\n" + CLEAN, "--drop-lines 1-2", None),
        ("Boiler 3,,\n" + CLEAN, "--drop-lines 1", None),
        (CLEAN + "Total,2.75,3190\n", "--drop-lines 6", None),
        (CLEAN + ",2.75,3190\n", "--drop-lines 6", None),
        (CLEAN + "End of export\n", "--drop-lines", "--drop-lines 6"),
        (CLEAN.replace("-2.25,", "-2.25,ERR"), "--missing 'ERR'", None),
        (CLEAN.split("\n", 1)[1], "--no-header", None),
        (respelt("%d.%m.%Y %H:%M"), "--time-format '%d.%m.%Y %H:%M'", None),
        (respelt("%m/%d/%Y %H:%M"), "--time-format '%m/%d/%Y %H:%M'", None),
        (EXPECTED[::-1].to_csv(), "--order time", None),
        (CLEAN.replace(" ", ",").replace("time", "day,at"), "--time 'day' --time 'at'", None),
        (EXPECTED.assign(note="ok").to_csv(), "--column", "--column heat --column load"),
    ],
)
def test_a_message_names_the_option_that_cures_it(content, advice, options):
    with pytest.raises(ValueError, match=re.escape(advice)):
        read(content)
    assert_clean(read(content, options or advice))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("time,heat\n", "", "no rows"),
        ("time\n2026-01-01\n2026-01-02\n", "", "no column of readings"),
        (CLEAN.replace("load", "heat"), "", "two columns are called 'heat'"),
        (CLEAN.replace("980", "980 kW"), "", "line 4: '980 kW' in 'load' is no number"),
        (CLEAN.replace("1200", "kW"), "", "line 2: .* If the line holds units"),
        (CLEAN.replace("-2.25", "(2.25)"), "", "line 3: .* minus sign in front"),
        (CLEAN.replace("-2.25", "2.25-"), "", "line 3: .* minus sign in front"),
        ("heat,load\n1,5\n2,off\n4,on\n", "", "line 3: 'load' holds 'off'"),
        (CLEAN.replace("980", "1e999"), "", "line 4: 'load' is infinite"),
        (CLEAN.replace("980", '"980'), "", "line 4: the quotation marks"),
        (SEMICOLONS.replace("1200", "1.200").replace("1010", "1.010"), "--sep ';'", "thousands"),
        (CLEAN, "--thousands .", "the same mark"),
        (CLEAN, "--time-format %Q", "is no format"),
        (CLEAN, "--group load", "line 3: 'load' is empty"),
    ],
)
def test_a_message_names_the_cause(content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, options)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (EXPECTED.reset_index().to_csv(), "'column1' is left out, as it only counts the rows"),
        (EXPECTED.assign(spare=None).to_csv(), "'spare' is left out, as it is empty"),
    ],
)
def test_what_is_left_out_is_named(content, message):
    with pytest.warns(UserWarning, match=message):
        assert_clean(read(content))


def test_repeated_times_suggest_subjects():
    content = "time,id,heat\n1,7,0.5\n1,9,0.1\n2,7,0.7\n2,9,0.2\n"
    with pytest.warns(UserWarning, match="the time repeats.*--group"):
        read(content)
    with warnings.catch_warnings(action="error"):
        assert list(read(content, "--group id")["id"]) == ["7", "9", "7", "9"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("01/02/2026", "13/02/2026", pd.Timestamp("2026-02-01")),
        ("01/02/2026", "01/13/2026", pd.Timestamp("2026-01-02")),
        ("2026-03-29T01:00+01:00", "2026-03-29T03:00+02:00", pd.Timestamp("2026-03-29T00:00Z")),
        ("00:00:01", "00:00:02", pd.Timedelta(seconds=1)),
        ("0.5", "1.5", 0.5),
    ],
)
def test_kinds_of_time(first, second, expected):
    assert read(f"time,heat\n{first},1\n{second},5\n").index[0] == expected


def test_true_and_false_are_booleans():
    table = read("heat,valve\n1,TRUE\n5,false\n2,\n")
    assert table["valve"].tolist() == [True, False, pd.NA]
    pd.testing.assert_frame_equal(read(table.to_parquet(), name="table.parquet"), table)


def test_other_files():
    assert_clean(read(CLEAN.replace(",", "\t"), name="table.tsv"))
    assert_clean(read(EXPECTED.to_parquet(), name="table.parquet"))
    assert_clean(read(CLEAN.replace("-2.25,", "-2.25,-999.0"), "--missing -999"))
    assert list(read("1.5\n2\n0\n")["column1"]) == [1.5, 2, 0]
    with pytest.raises(ValueError, match="cannot be read as Parquet"):
        read(CLEAN, name="table.parquet")
    with pytest.raises(ValueError, match="no rows"):
        read(EXPECTED[:0].to_parquet(), name="table.parquet")


@pytest.mark.parametrize(
    "content", ["a,b\n1,7\n{},\n4,2\n,\n", "a\n1\n{}\n4\n\n", 'a\n1\n"{}"\n4\n']
)
def test_empty_rows_without_times_may_be_missing_readings(content):
    with pytest.warns(UserWarning, match="1 empty rows, the first on line 3.*write NA"):
        assert list(read(content.format(""))["a"]) == [1, 4]
    with warnings.catch_warnings(action="error"):
        np.testing.assert_array_equal(read(content.format("NA"))["a"], [1, np.nan, 4])
