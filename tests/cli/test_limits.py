"""What is past a limit is refused before it is parsed."""

import gzip
import struct

import pandas as pd
import pytest

from tests.cli.helpers import refusal, workbook, write, zipped
from tests.cli.test_documents import BLOCKS, HTML, pdf_file, word_file

ZEROS = "0\n" * 5_000
ROWS = pd.DataFrame({"a": [0] * 5_000})


@pytest.mark.parametrize(
    ("limit", "size", "command", "name", "content", "unit"),
    [
        ("text.MAX_BYTES", 9_999, "words", "a.txt", lambda: ZEROS, "bytes"),
        (
            "text.MAX_BYTES",
            9_999,
            "regimes",
            "a.csv.gz",
            lambda: gzip.compress(ZEROS.encode()),
            "bytes",
        ),
        ("cells.MAX_CELLS", 4_999, "regimes", "a.parquet", ROWS.to_parquet, "cells"),
        (
            "cells.MAX_WORKBOOK_BYTES",
            9_999,
            "regimes",
            "a.xlsx",
            lambda: workbook(a=[[1]]),
            "bytes unpacked",
        ),
        (
            "blocks.MAX_WORD_BYTES",
            999,
            "sections",
            "a.docx",
            lambda: word_file(BLOCKS * 9),
            "bytes unpacked",
        ),
        ("blocks.MAX_HTML_BYTES", 99, "sections", "a.html", lambda: HTML, "bytes"),
        ("blocks.MAX_PDF_BYTES", 99, "sections", "a.pdf", lambda: pdf_file([]), "bytes"),
        (
            "blocks.MAX_WORD_XML_BYTES",
            99,
            "sections",
            "a.docx",
            lambda: word_file(BLOCKS),
            "bytes of XML",
        ),
        (
            "blocks.MAX_PDF_UNPACKED_BYTES",
            99,
            "sections",
            "a.pdf",
            lambda: pdf_file(BLOCKS),
            "bytes unpacked",
        ),
        (
            "cells.MAX_SHEET_CELLS",
            53,
            "regimes",
            "a.xlsx",
            lambda: workbook(a=[[1] * 27] * 2),
            "cells",
        ),
        ("text.MAX_COLUMNS", 2, "regimes", "a.csv", lambda: "a,b,c\n1,2,3\n", "columns"),
        ("text.MAX_COLUMNS", 0, "regimes", "a.parquet", ROWS.to_parquet, "columns"),
        ("blocks.MAX_PDF_PAGES", 0, "sections", "a.pdf", lambda: pdf_file([]), "pages"),
    ],
)
def test_a_file(limit, size, command, name, content, unit, monkeypatch):
    monkeypatch.setattr(f"skstruct._input.files.{limit}", size)
    assert f"past the limit of {size:,} {unit}." in refusal(f"{command} {write(name, content())}")


def test_standard_input(monkeypatch):
    monkeypatch.setattr("skstruct._input.files.text.MAX_BYTES", 9_999)
    assert "standard input is past the limit" in refusal("regimes -", ZEROS)


def test_an_archive_that_understates_its_size():
    content = zipped({"xl/workbook.xml": ZEROS}).replace(
        *(struct.pack("<I", n) for n in (10_000, 10))
    )
    assert "is damaged" in refusal(f"regimes {write('a.xlsx', content)}")
