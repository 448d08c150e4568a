"""A corrected copy of the result is what --known reads."""

import io

import pandas as pd
import pytest

from tests.cli.helpers import handed, refusal, run, workbook, write

ROWS = "sample,label,name,start,stop\n007,0,'=Aim,0,2\n007,1,,2,3\n'-b,,Café,1,3\n"
SAVED = "\ufeff" + ROWS.replace("007", "7").replace(",", ";").replace("\n", "\r\n")
UNITS = ["One.", "Two.", "Three."]
EXPECTED = [["=Aim", "=Aim", None], [None, "Café", "Café"], None]


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    documents = pd.DataFrame({"id": ["007", "-b", "c"], "text": "\n\n".join(UNITS)})
    documents.to_json("documents.jsonl", orient="records", lines=True)
    write("fleet.csv", "id,heat\n" + "".join(f"{'ab'[n % 2]},{n**2}.5\n" for n in range(6)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("k.csv", ROWS),
        ("k.txt", ROWS),
        ("k.csv", SAVED),
        ("k.jsonl", pd.read_csv(io.StringIO(ROWS)).to_json(orient="records", lines=True)),
        (
            "k.xlsx",
            workbook(
                a=[["Sample", "name", "start", "stop"], [7, "'=Aim", 0, 2], ["-b", "Café", 1, 3]]
            ),
        ),
    ],
    ids=["csv", "txt", "saved", "jsonl", "xlsx"],
)
def test_sections(name, content):
    known = handed(
        f"sections documents.jsonl --split paragraph --known {write(name, content)}"
    ).known
    assert [names if names is None else list(names) for names in known] == EXPECTED


def test_regimes_of_interleaved_subjects():
    write("k.csv", "sample,name,start,stop\na,on,0,3\nb,Off,1,6\na,off,4,5\n")
    known = handed("regimes fleet.csv --group id --known k.csv").known
    assert list(known) == ["on", "Off", "on", "Off", "Off", "Off"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "json"])
def test_the_result_is_read_as_it_was_written(suffix):
    write("step.csv", "heat\n" + "".join(f"{20 * (n >= 30) + n % 3 / 7}\n" for n in range(60)))
    write("k.csv", "name,start,stop\ncold,0,10\nhot,50,60\n")
    run(f"regimes step.csv --emission level --n-iter 4 --known k.csv -o out.{suffix}")
    assert (
        list(handed(f"regimes step.csv --known out.{suffix}").known) == ["cold"] * 30 + ["hot"] * 30
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("d,0,x,0,1", "line 5: the data have no sample 'd'"),
        ("c,0,x,1,4", "line 5: 1 to 4 does not fit 'c'"),
        ("c,0,x,2,2", "line 5: 2 to 2 does not fit"),
        ("c,0,x,-1,2", "line 5: start and stop are whole numbers"),
        ("007,0,x,1,3", "line 5: 1 to 3 overlaps an earlier row, named '=Aim'"),
    ],
)
def test_a_row_that_does_not_fit_is_named(row, message):
    write("k.csv", ROWS + row)
    assert message in refusal("sections documents.jsonl --split paragraph --known k.csv")


def test_another_encoding_matters_only_in_a_name():
    write("k.csv", "name;start;stop;text\non;0;2;café\n".encode("cp1252"))
    assert list(handed("regimes fleet.csv --known k.csv").known[:3]) == ["on", "on", None]
    write("k.csv", "name;start;stop\ncafé;0;2\n".encode("cp1252"))
    assert "line 2: this is not UTF-8" in refusal("regimes fleet.csv --known k.csv")


def test_a_table_that_names_nothing():
    write("k.csv", "name,start,stop\nunknown,0,1\n")
    assert "No row of k.csv has a name" in refusal("regimes fleet.csv --known k.csv")
    write("two.csv", "sample,name,start,stop\na,x,0,1\nb,y,1,2\n")
    assert "no sample 'a'" in refusal("regimes fleet.csv --known two.csv")
    assert "no column 'sample'" in refusal("regimes fleet.csv --group id --known k.csv")
