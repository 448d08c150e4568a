"""No run loses a file, and a table has the format that its name says."""

import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import click
import pandas as pd
import pytest

from skstruct._cli import jobs
from skstruct._cli.commands import skstruct
from skstruct._cli.job import Result
from tests.cli.helpers import handed, run, write

POSIX = pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes and devices")
WORDS = "words text.txt --grammar grammar.txt --n-iter 2"
TEXTS = ["=1+1", "{=A1}", "@a", "-1", "007", "http://a.example", "<r>a</r>", 'é,\t;\n"x"', "#N/A"]
TABLE = pd.DataFrame({"sample": TEXTS, "stop": 3, "=name": "x"})
TABLE["first_time"] = pd.Timestamp("2026-01-31 10:00+01:00")


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    for name in ("docs/a.txt", "docs/b.txt", "docs/c.md", "pages/a.html", "pages/b.html", "k/a.md"):
        write(name, f"The text of {name}.")
    write("a.csv", "heat\n1\n5\n")
    write("b.csv", "heat\n2\n7\n")
    write("text.txt", "thedog\nthecat\nadog\nacat")
    write("grammar.txt", "Sentence -> Word+\n@Word -> Char+\nChar -> .")


@pytest.fixture
def result_is(monkeypatch):
    def plant(table):
        for command in ("regimes", "sections"):
            monkeypatch.setitem(jobs.JOBS, command, lambda job: Result(None, None, table, ""))

    return plant


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("regimes a.csv -o a.csv", "is read by this command"),
        ("regimes a.csv -o docs/../a.csv", "is read by this command"),
        ("regimes a.csv --known b.csv -o b.csv", "is read by this command"),
        ("anomalies a.csv --normal b.csv -o b.csv", "is read by this command"),
        ("sections docs -o docs/a.txt", "is read by this command"),
        ("sections docs --save docs/a.txt", "is read by this command"),
        ("sections pages --report pages/a.html", "is read by this command"),
        ("sections docs --known k -o k/a.md", "is read by this command"),
        ("sections docs --embedder k --save k/a.md", "is read by this command"),
        ("sections --report docs/a.txt docs/b.txt", "Is a name missing after --report"),
        ("sections --report pages/a.html pages/b.html", "Is a name missing after --report"),
        ("sections --report pages/a.html pages/b.html docs", "Is a name missing after --report"),
        ("sections pages --save docs/a.txt", "Is a name missing after --save"),
        ("sections pages -o docs/c.md", "Is a name missing after -o"),
        ("regimes -o a.csv b.csv", "Is a name missing after -o"),
        ("words -o docs/a.txt docs/b.txt", "Is a name missing after -o"),
        ("regimes a.csv -o new.csv --report new.csv", "named twice"),
        ("regimes a.csv -o missing/out.csv", "missing or read-only"),
        ("regimes a.csv --save -", "Name a file"),
        ("regimes a.csv -o out.xls", "and not .xls"),
    ],
)
def test_what_would_lose_a_file_is_refused(line, message):
    before = contents()
    assert message in run(line, code=2).stderr
    assert contents() == before


@POSIX
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_another_name_for_an_input(link):
    link("a.csv", "other.csv")
    assert "is read by" in run("regimes a.csv -o other.csv", code=2).stderr


def test_a_second_run_replaces_its_own_files(result_is):
    for _ in range(2):
        run("words -o out.txt text.txt --n-iter 2 --grammar grammar.txt --save m")
    run(f"{WORDS} --report docs/r.html")
    assert len(handed("sections docs --report docs/r.html").X) == 3
    result_is(TABLE)
    for _ in range(2):
        run("regimes -o 0.csv a.csv")
        run("sections docs -o docs/result.csv")
    result_is(pd.DataFrame(columns=["sample", "start", "stop"]))
    for _ in range(2):
        run("regimes -o 0.csv a.csv")


@POSIX
def test_what_the_shell_opened(monkeypatch, result_is):
    result_is(TABLE[:1])
    with open("a.csv") as source, open("a.csv", "a") as end, open("b.csv", "a") as log:
        for stream, file, words in [
            ("stdin", source, ["-", "-o", "a.csv"]),
            ("stdout", end, ["a.csv"]),
        ]:
            with monkeypatch.context() as patch:
                patch.setattr(sys, stream, file)
                with pytest.raises(click.UsageError, match="read"):
                    skstruct.main(["regimes", *words], standalone_mode=False)
        run(f"regimes a.csv -o /dev/fd/{log.fileno()}")
    assert Path("b.csv").read_text().startswith("heat\n2\n7\nsample,")


@POSIX
@pytest.mark.compiled
def test_standard_output_by_name_is_appended_to():
    write("log.txt", "earlier\n")
    line = f"{{ {sys.executable} -m skstruct {WORDS} -o /dev/stdout; echo later; }} >> log.txt"
    subprocess.run(line, shell=True, check=True)
    lines = Path("log.txt").read_text().replace(" ", "").split()
    assert lines == ["earlier", "thedog", "thecat", "adog", "acat", "later"]


@pytest.mark.parametrize("step", ["write_bytes", "replace"])
@pytest.mark.parametrize(
    ("failure", "code", "message"),
    [
        (KeyboardInterrupt(), 130, "Interrupted"),
        (MemoryError(), 1, "too little memory"),
        (OSError(28, "No space left", "model.skops"), 1, "model.skops: No space left"),
    ],
)
def test_a_failure_leaves_the_files_as_they_were(step, failure, code, message, monkeypatch):
    write("out.txt", "earlier")
    before, usual = contents(), getattr(Path, step)

    def fail_at_the_last_file(path, argument):
        if path.suffix == ".skops":
            raise failure
        return usual(path, argument)

    monkeypatch.setattr(Path, step, fail_at_the_last_file)
    line = f"{WORDS} -o out.txt --report new.html --save model.skops"
    assert message in run(line, code=code).stderr
    assert contents() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_stream_that_fails_keeps_the_model():
    write("model.skops", "earlier")
    assert "No space" in run(f"{WORDS} -o /dev/full --save model.skops", code=1).stderr
    assert Path("model.skops").read_text() == "earlier"


@POSIX
def test_a_file_keeps_its_mode_and_a_device_stays_one():
    write("out.txt", "earlier").chmod(0o600)
    run(f"{WORDS} -o out.txt --save /dev/null")
    assert Path("out.txt").read_text().replace(" ", "").split()[0] == "thedog"
    assert Path("out.txt").stat().st_mode & 0o777 == 0o600
    assert Path("/dev/null").is_char_device()


def test_a_reader_that_has_gone_is_no_failure_of_the_files(monkeypatch):
    source, end = os.pipe()
    os.close(source)
    with open(end, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        with pytest.raises(SystemExit, match="141"):
            skstruct.main([*WORDS.split(), "--save", "model.skops"], standalone_mode=False)
    assert zipfile.is_zipfile("model.skops")


def test_unbuffered_output_is_whole(monkeypatch, result_is):
    class Narrow(io.BytesIO):
        def write(self, content):
            return super().write(content[:2])

    result_is(pd.DataFrame({"stop": [12345]}))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Narrow()))
    skstruct.main(["regimes", "a.csv"], standalone_mode=False)
    assert sys.stdout.buffer.getvalue() == b"stop\n12345\n"


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.parquet", pd.read_parquet),
        ("out.json", lambda path: pd.DataFrame(json.loads(Path(path).read_bytes()))),
        (
            "out.jsonl",
            lambda path: pd.DataFrame(map(json.loads, Path(path).read_bytes().splitlines())),
        ),
        ("out.XLSX", lambda path: pd.read_excel(path, engine="calamine", keep_default_na=False)),
    ],
)
def test_the_suffix_chooses_the_format(name, read, result_is):
    result_is(TABLE)
    run(f"regimes a.csv -o {name}")
    table = read(name)
    assert table[["sample", "stop", "=name"]].equals(TABLE[["sample", "stop", "=name"]])
    assert pd.Timestamp(table["first_time"][0]).isoformat() == "2026-01-31T10:00:00+01:00"


@pytest.mark.parametrize(("name", "sep"), [("out.csv", ","), ("out.tsv", "\t"), ("out", ",")])
def test_no_cell_is_a_formula(name, sep, result_is):
    result_is(TABLE)
    run(f"regimes a.csv -o {name}")
    table = pd.read_csv(name, sep=sep, keep_default_na=False)
    assert list(table["sample"]) == ["'=1+1", "{=A1}", "'@a", "'-1", *TEXTS[4:]]
    assert "'=name" in table


def test_a_workbook_loses_no_text_and_runs_none(result_is):
    result_is(TABLE.assign(text="abc" * 20_000))
    assert "goes on in the next" in run("regimes a.csv -o out.xlsx").stderr
    table = pd.read_excel("out.xlsx", engine="calamine")
    assert set(table["text"] + table["text (2)"]) == {"abc" * 20_000}
    sheet = zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


def test_lines_in_a_table():
    write("text.txt", "=a\n@b")
    run(f"{WORDS} -o out.csv")
    assert [line[:2] for line in Path("out.csv").read_text().splitlines()] == ["'=", "'@"]
