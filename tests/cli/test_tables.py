"""A table as people save it gives the clean one, at once or by the option that a message names."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest

from tests.cli.helpers import handed, refusal, workbook, write

CLEAN = """\
time,heat,load
2026-01-13 11:00,1.5,1200
2026-01-13 12:00,-2.25,
2026-01-13 13:00,3,980
2026-01-13 14:00,0.5,1010
"""
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")
GERMAN = SEMICOLONS.replace(".", ",")
EXPECTED = pd.DataFrame(
    {"heat": [1.5, -2.25, 3, 0.5], "load": [1200, np.nan, 980, 1010]},
    pd.date_range("2026-01-13 11:00", periods=4, freq="h", name="time"),
)
ROWS = [
    HEADER.split(","),
    *EXPECTED.astype(object).where(EXPECTED.notna(), "").itertuples(name=None),
]


def read(content, options="", name="table.csv"):
    return handed(f"regimes {write(name, content)} {options}").X


def assert_clean(table, names=("heat", "load")):
    np.testing.assert_array_equal(table, EXPECTED)
    assert list(table.index) == list(EXPECTED.index)
    assert tuple(table) == names


def respelt(spelling):
    return EXPECTED.to_csv(date_format=spelling)


def times_of(*cells, name="time", options=""):
    rows = "".join(f'"{cell}",{number**2}.5\n' for number, cell in enumerate(cells))
    return list(map(str, read(f"{name},heat\n{rows}", options).index))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        HEADER + "\n" + BODY.replace("\n", ",\n"),
        CLEAN.replace("-2.25,", "-2.25"),
        re.sub("[^,\n]+", r'"\g<0>"', CLEAN),
        re.sub("[^,\n]+", r' "\g<0>"', CLEAN),
        SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        EXPECTED.to_csv(sep=" ", na_rep="NA").replace(" 1.5", "    1.5"),
        "sep=;\n" + SEMICOLONS,
        "sep=~\n" + CLEAN.replace(",", "~"),
        "Boiler 3\n\n" + CLEAN,
        "Boiler 3,,\n,,\n" + CLEAN,
        "Boiler 3, hall 2, north\n" + GERMAN,
        "Site,Berlin\nRate,10\nExported,2026-02-01\n" + CLEAN,
        "Site,Berlin,\nRate,10,\nExported,2026-02-01,\n" + CLEAN,
        "# made by a logger, version 2\n# " + CLEAN,
        "Details,Values,\n" + CLEAN,
        "TOA5,station,CR1000\n" + HEADER + "\nTS,degC,kW\n,Avg,Avg\n" + BODY,
        HEADER + "\n,°C,kW\n" + BODY,
        HEADER + "\n,-,-\n" + BODY,
        HEADER + "\nUTC,Celsius,kilowatt\n" + BODY,
        CLEAN.replace(
            "2026-01-13 13", f"# restarted, once, twice, thrice\n{HEADER}\n2026-01-13 13"
        ),
        CLEAN + "Total,2.75,3190\n",
        CLEAN + ",2.75,3190\n",
        CLEAN + "\nEnd of export\n",
        f"```csv\n{CLEAN}```\n",
        GERMAN,
        GERMAN.replace("1200", "1.200").replace("1010", "1.010"),
        GERMAN.replace("1200", "1\xa0200,0"),
        re.sub(r"(-?\d)\.(\d+)", r'"\1,\2"', CLEAN),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("1200", "1 200"),
        CLEAN.replace("1200", "1'200"),
        CLEAN.replace("1200", "1.2E+03").replace("980", "９８０"),
        CLEAN.replace("-2.25,", "\N{MINUS SIGN}2.25,#N/A"),
        CLEAN.replace("-2.25,", "(2.25),#DIV/0!"),
        CLEAN.replace("-2.25,", "2.25-,-"),
        re.sub(r",(\d{3,4})\n", r",\1 kW\n", CLEAN),
        re.sub(r",(\d{3,4})\n", r",$\1\n", CLEAN),
        CLEAN.replace(" ", ",").replace("time", "day,at"),
        CLEAN.replace(" ", ",").replace("time", "Date,Time").replace(":00", ".00.00"),
        re.sub(r"2026-01-13 (..):00", lambda m: f"46035,{int(m[1]) / 24}", CLEAN).replace(
            "time", "date,time"
        ),
        respelt("%d.%m.%Y %H:%M - %d.%m.%Y %H:59"),
        respelt("%Y-%m-%d %H:%M Europe/Berlin"),
        *map(respelt, ["%Y/%m/%d %H:%M", "%Y-%m-%dT%H:%M:%S", "%Y%m%dT%H%M%S", "%d %b %Y %H:%M"]),
        *map(respelt, ["%b %d, %Y %I:%M %p", "%d/%m/%Y %H:%M", "%m/%d/%y %H:%M", "%c"]),
        *map(respelt, ["Di., %d. Jänner %Y %H:%M Uhr", "mardi %d janv. %Y à %H:%M"]),
        *map(respelt, ["%d de enero de %Y, %H:%M", "%d-gen-%y %H:%M", "%d stycznia %Y %H:%M"]),
        *map(respelt, ["%d января %Y г. %H:%M", "%Y年%m月%d日 %H:%M", "%H:%M %d/%m/%Y"]),
        *map(respelt, ["%A, %B %dth, %Y at %I %p", "%d.%m.%Y %H.%M", "%Y-%m-%d_%H-%M-%S"]),
        *map(respelt, ["%d/%m/%Y %Hh%M", "%Y%m%d%H", "%d%b%Y:%H:%M:%S", "%Y-%m-%d %H"]),
        EXPECTED.assign(year=2026, month=1, day=13, hour=range(11, 15)).to_csv(index=False),
        *map(respelt, ["%Y%m%d_%H%M%S", "%Y-%m-%d %H:%M:%S:000"]),
        respelt("%d/%m/%Y %I:%M %p").replace("AM", "a. m.").replace("PM", "p. m."),
        *(
            respelt(f"%Y%m%d,{clock}").replace('"', "").replace("time", "Date,Time")
            for clock in ("%H", "%H%M", "%H%M%S", "%H:%M-%H:59")
        ),
        respelt("%d/%m/%Y %H:%M")
        .replace("/2026 12", "/26 12")
        .replace("13/01/2026 14", "2026-01-13 14"),
        CLEAN + "\0\0",
        *map(respelt, ["%d.%m.%y %H:%M", "%d-%b-%y %H:%M", "%d/%b/%Y:%H:%M:%S,000"]),
    ],
)
def test_forms_that_need_no_option(content):
    assert_clean(read(content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("table.TSV", CLEAN.replace(",", "\t")),
        ("export.xls", CLEAN.replace(",", "\t")),
        ("table.csv.gz", gzip.compress(CLEAN.encode())),
        ("table.parquet", EXPECTED.to_parquet()),
        ("table.json", EXPECTED.reset_index().to_json(orient="records", date_format="iso")),
        ("table.json", EXPECTED.reset_index().to_json(date_format="iso")),
        ("table.json", EXPECTED.to_json(orient="table")),
        ("table.xlsx", workbook(data=ROWS)),
        ("table.xlsx", workbook(notes=[["Boiler 3"]], data=[[], *(["", *row] for row in ROWS)])),
        (
            "table.xlsx",
            workbook(data=[["Boiler"], ROWS[0], ["", "°C", "kW"], *ROWS[1:], ["Sum", 1]]),
        ),
        ("table.xlsx", workbook(data=[line.split(";") for line in GERMAN.splitlines()])),
        (
            "table.xlsx",
            workbook(
                data=[
                    ["Date", "Time", "heat", "load"],
                    *([time.date(), time.time(), *row] for time, *row in ROWS[1:]),
                ]
            ),
        ),
    ],
    ids=lambda value: value[:10] if isinstance(value, str) else "",
)
def test_other_formats(name, content):
    assert_clean(read(content, name=name))


def test_settings_that_outnumber_the_rows():
    settings = "".join(f"setting{n},{n}\n" for n in range(300))
    assert read(settings + CLEAN + BODY * 25).equals(read(CLEAN + BODY * 25))


def test_minutes_after_a_point_beside_a_date():
    table = read("date;time;x\n13.01.2026;9.30;1\n13.01.2026;10.00;5\n")
    assert list(table.index.strftime("%H:%M")) == ["09:30", "10:00"]


def test_any_format_on_standard_input():
    for content in (GERMAN, EXPECTED.to_parquet(), workbook(data=ROWS)):
        assert_clean(handed("regimes -", content).X)


def test_a_sheet_by_name():
    book = workbook(small=ROWS, large=[["a"], *[[1]] * 30])
    assert list(read(book, name="a.xlsx")) == ["a"]
    assert_clean(read(book, "--sheet small", name="a.xlsx"))
    assert "only small, large" in refusal("regimes a.xlsx --sheet other")


def test_numbers_in_a_workbook_are_no_thousands():
    table = read(workbook(data=[["a", "b"], [1.234, "1,5"], [2.345, "2,25"]]), name="a.xlsx")
    assert table.to_dict("list") == {"a": [1.234, 2.345], "b": [1.5, 2.25]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('"a","b"\n"1",0.5,7\n"2",0.1,9\n', {"row": [1, 2], "a": [0.5, 0.1], "b": [7, 9]}),
        ("1.5\n2\n0\n", {"column1": [1.5, 2, 0]}),
        ("Boiler\n1.5,7,1\n", {"column1": [1.5], "column2": [7], "column3": [1]}),
        ("0,1\n0.5,7\n0.1,9\n", {"0": [0.5, 0.1], "1": [7, 9]}),
        ("id,2019,2020,2021\na,5,1,2\n", {"id": ["a"], "2019": [5], "2020": [1], "2021": [2]}),
        ("# a b\n0.5   7\n 0.1 9\n", {"a": [0.5, 0.1], "b": [7, 9]}),
        ("heat\n1,5\n2\n-0,25\n3,5\n", {"heat": [1.5, 2, -0.25, 3.5]}),
        ("Boiler 3\nheat\n1\n4\n", {"heat": [1, 4]}),
        ("x,y\nm,m\n1,5\n4,2\nMittel,7\n", {"x": [1, 4], "y": [5, 2]}),
        ("a,a\n1,2\n4,3\n", {"a": [1, 4], "a.1": [2, 3]}),
        ("a,b\n1.500,2\n2.250,3\n", {"a": [1.5, 2.25], "b": [2, 3]}),
        ('"heat\n(C)",note\n1,"a;b\nc"\n4,d;e\n', {"heat (C)": [1, 4], "note": ["a;b\nc", "d;e"]}),
        ("lot\n1\n2\n3\n1a\n2b\n3c\n", {"lot": ["1", "2", "3", "1a", "2b", "3c"]}),
        ("kind,x\nset 12,1\nmarket 10,4\n", {"kind": ["set 12", "market 10"], "x": [1, 4]}),
        (
            "ip,lot,x\n1.0.0.1,12A,1\n1.0.0.2,12A,4\n",
            {"ip": ["1.0.0.1", "1.0.0.2"], "lot": ["12A"] * 2, "x": [1, 4]},
        ),
        ("door\nis open\nis shut\n", {"door": ["is open", "is shut"]}),
        ("on,code\nTRUE,1a\nfalse,2f\n", {"on": [True, False], "code": ["1a", "2f"]}),
    ],
)
def test_tables_without_times(content, expected):
    assert read(content).to_dict("list") == expected


def test_types_are_those_of_pandas():
    content = "a,b,c,d,e\n1,1.0,1,true,x\n2,2.0,,False,\n"
    assert [kind.kind for kind in read(content).dtypes] == list("iffbO")
    assert read("heat,valve\n1,TRUE\n5,false\n2,\n")["valve"].tolist() == [True, False, pd.NA]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["01/02/2026", "13/02/2026"], ["2026-02-01 00:00:00", "2026-02-13 00:00:00"]),
        (["01/02/2026", "01/13/2026"], ["2026-01-02 00:00:00", "2026-01-13 00:00:00"]),
        (["01.02.2026", "02.02.2026 6:30"], ["2026-02-01 00:00:00", "2026-02-02 06:30:00"]),
        (["31 May 2026", "1 Jun 2026"], ["2026-05-31 00:00:00", "2026-06-01 00:00:00"]),
        (["1 mars 2026", "1 juil. 2026"], ["2026-03-01 00:00:00", "2026-07-01 00:00:00"]),
        (["Okt 2026", "Dez 2026"], ["2026-10-01 00:00:00", "2026-12-01 00:00:00"]),
        (["Q4 2025", "Q1 2026"], ["2025-10-01 00:00:00", "2026-01-01 00:00:00"]),
        (["Jan 31 23:00", "Feb  1 01:00"], ["1900-01-31 23:00:00", "1900-02-01 01:00:00"]),
        (["Jan-26", "Feb-26"], ["2026-01-01 00:00:00", "2026-02-01 00:00:00"]),
        (["2025Q4", "2026Q1"], ["2025-10-01 00:00:00", "2026-01-01 00:00:00"]),
        (["2026-01-31 23:00", "2026-01-31 24:00"], ["2026-01-31 23:00:00", "2026-02-01 00:00:00"]),
        (["46053.5", "46053.54166667"], ["2026-01-31 12:00:00", "2026-01-31 13:00:00"]),
        (["23:30", "00:15", "9:00"], ["0 days 23:30:00", "1 days 00:15:00", "1 days 09:00:00"]),
        (["12:15 AM", "1 PM"], ["0 days 00:15:00", "0 days 13:00:00"]),
        (["00:59.5", "01:00.0"], ["0 days 00:00:59.500000", "0 days 00:01:00"]),
        (["23:00:00", "25:00:00"], ["0 days 23:00:00", "1 days 01:00:00"]),
        (["2026-01-31T01:00+05:30"] * 2, ["2026-01-31 01:00:00+05:30"] * 2),
        (
            ["2026-06-01 01:00 (CEST)", "2026-06-01 01:00 +0200 CEST"],
            ["2026-06-01 01:00:00+02:00"] * 2,
        ),
        (["2026-01-31 01:00 IST"] * 2, ["2026-01-31 01:00:00"] * 2),
        (
            ["2026-10-25 02:30 CEST", "2026-10-25 02:30 CET"],
            ["2026-10-25 02:30:00+02:00", "2026-10-25 02:30:00+01:00"],
        ),
        (
            ["2026-03-08T01:00-05:00", "2026-03-08T03:00-04:00"],
            ["2026-03-08 01:00:00-05:00", "2026-03-08 03:00:00-04:00"],
        ),
        (
            ["2026-01-08T01:00Z", "2026-01-08T09:00+07:00"],
            ["2026-01-08 01:00:00+00:00", "2026-01-08 02:00:00+00:00"],
        ),
    ],
)
def test_kinds_of_time(cells, expected):
    assert times_of(*cells) == expected


def test_numbers_are_dates_only_under_such_a_name():
    expected = ["2026-01-31 00:00:00", "2026-02-01 00:00:00"]
    assert times_of(46053, 46054, name="Date") == expected
    assert times_of(46053, 46054, name="secs", options="--time secs") == ["46053", "46054"]
    assert times_of(46053, 46054, options="--column heat") == ["46053", "46054"]
    assert times_of(31012026, 10022026, options="--time-format %d%m%Y")[0] == expected[0]
    options = "--time-format '%d/%m/%Y %H:%M %z'"
    assert times_of("01/02/2026 10:00 +0100", options=options) == ["2026-02-01 10:00:00+01:00"]


def test_of_several_dates_the_estimator_or_the_user_chooses():
    content = "id,born,seen,x\n7,2001-01-01,2026-01-01,1\n7,2001-01-01,2026-01-02,5\n"
    assert read(content, "--group id").index.name == "seen"
    table = read(content, "--time born")
    assert (table.index.name, list(table)) == ("born", ["id", "x"])


def test_doubt_about_another_date_than_the_time_stops_nothing():
    table = read(EXPECTED.assign(built="01/02/2020").to_csv())
    assert_clean(table[["heat", "load"]])


def test_a_rare_date_is_not_the_time():
    table = read("heat,repaired\n1,\n5,2026-01-01\n2,\n4,\n")
    assert list(table["heat"].items()) == [(0, 1), (1, 5), (2, 2), (3, 4)]


AMBIGUOUS = respelt("%d/%m/%Y %H:%M").replace("13/", "02/")


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (CLEAN.encode("utf-16"), "--encoding utf-16"),
        (CLEAN.encode("utf-16-le"), "--encoding utf-16"),
        (("°C\n" + CLEAN).encode("cp1252"), "--encoding cp1252"),
        (CLEAN.replace("-2.25,", "-2.25,<5"), "--missing '<5'"),
        (CLEAN.replace("2026-01-13 13", "soon,1,2\n2026-01-13 13"), "--drop-lines 4"),
        (CLEAN.replace("2026-01-13 13", "1,2,3,4\n2026-01-13 13"), "--drop-lines 4"),
        (CLEAN.replace("2026-01-13 13", '1,2,"3\n2026-01-13 13'), "--drop-lines 4"),
    ],
)
def test_a_message_names_the_option_that_cures_it(content, advice):
    assert advice in refusal(f"regimes {write('table.csv', content)}")
    assert_clean(read(content, advice))


def test_true_ambiguity_stops_the_command():
    write("table.csv", AMBIGUOUS)
    cures = re.findall("--time-format '.*?'", refusal("regimes table.csv"))
    assert {read(AMBIGUOUS, cure).index[0].month for cure in cures} == {1, 2}
    write("table.csv", content := "a;b\n1.234;1\n2.345;5\n")
    cures = re.findall(r"--\w+ \.", refusal("regimes table.csv"))
    assert [read(content, cure)["a"][0] for cure in cures] == [1234, 1.234]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (GERMAN, "--sep ';' --decimal ,"),
        (CLEAN.replace("1200", "1_200"), "--thousands _"),
        (CLEAN.replace("-2.25,", "-2.25,-999.0"), "--missing -999"),
        (CLEAN.replace("-2.25,", "-2.25,ERR"), "--missing ERR"),
        ("a,b,c\n" + CLEAN + "2026-01-13 15:00,1,1\n", "--drop-lines 1,7 --header"),
        (respelt("%d/%m/%Y %H:%M"), "--time-format '%d/%m/%Y %H:%M'"),
        (EXPECTED[::-1].to_csv(), "--order time"),
        (CLEAN.replace(" ", ",").replace("time", "day,at"), "--time day --time at"),
        (
            respelt("%d%m%Y,%H%M").replace('"', "").replace("time", "day,at"),
            "--time day --time at --time-format '%d%m%Y %H%M'",
        ),
        (
            respelt("%d/%m/%Y,%H:%M").replace('"', "").replace("time", "day,at"),
            "--time-format '%d/%m/%Y %H:%M'",
        ),
        (EXPECTED.assign(cpu_time=["<1", 2, 7, 3]).to_csv(), "--column heat --column load"),
        (EXPECTED.assign(note="ok").to_csv(), "--column heat --column load"),
        (EXPECTED.assign(Note="1 or 2", more=1).to_csv(), "--ignore note --ignore more"),
    ],
)
def test_options_override(content, options):
    assert_clean(read(content, options))


def test_no_header():
    assert_clean(read(BODY), ("column2", "column3"))
    assert read("0,1\n5,2\n", "--no-header").shape == (2, 2)
    assert list(read("10,20\n5,2\n", "--header")) == ["10", "20"]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "", "", "no rows"),
        ("a.csv", "time,heat\n", "", "no rows"),
        ("a.csv", "time\n2026-01-01\n2026-01-02\n", "", "no column of readings"),
        ("a.csv", CLEAN.replace("980", "980 kW"), "", "line 4: '980 kW' in 'load' is no number"),
        ("a.csv", CLEAN, "--thousands . --decimal .", "the same mark"),
        ("a.csv", CLEAN, "--time-format %Q", "is no format"),
        ("a.csv", CLEAN, "--group load", "line 3: 'load' is empty"),
        ("a.csv", CLEAN, "--ignore when", "Its columns are 'time', 'heat'"),
        ("a.csv.gz", CLEAN, "", "cannot be unpacked"),
        ("a.parquet", CLEAN, "", "cannot be read as Parquet"),
        ("a.parquet", EXPECTED[:0].to_parquet(), "", "no rows"),
        ("a.xlsx", workbook(data=ROWS)[:-200], "", "cannot be read as a workbook"),
        ("a.xlsx", workbook(data=[]), "", "no rows"),
        ("a.json", "[1, 2]", "", "item 1: a row is a record"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_message_names_the_cause(name, content, options, message):
    assert message in refusal(f"regimes {write(name, content)} {options}")


@pytest.mark.parametrize("mark", ["ERR", "inf", "1e999"])
def test_a_failed_reading_is_missing_and_is_named(mark):
    found = handed("regimes -", CLEAN.replace("-2.25,", f"-2.25,{mark}"))
    assert_clean(found.X)
    assert re.search("line 3: '(ERR|inf)' in 'load' is read as missing", found.stderr)


@pytest.mark.parametrize(
    "content", ["a,b\n1,7\n{},\n4,2\n,\n", "a\n1\n{}\n4\n\n", 'a\n1\n"{}"\n4\n']
)
def test_empty_rows_without_times_may_be_missing_readings(content):
    found = handed("regimes -", content.format(""))
    assert list(found.X["a"]) == [1, 4]
    assert re.search("line 3 is empty.*write NA", found.stderr)
    found = handed("regimes -", content.format("NA"))
    np.testing.assert_array_equal(found.X["a"], [1, np.nan, 4])
    assert not found.stderr
