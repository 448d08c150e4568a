"""Whatever a file holds, it is read or refused in words, and no file changes."""

import click
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.cli.helpers import handed, write

CELLS = st.sampled_from(
    [
        "",
        " ",
        "a",
        "Time",
        "date",
        "name",
        "start",
        "stop",
        "Total",
        "#",
        "# x",
        '"',
        '"a\nb"',
        "NA",
    ]
    + ["0", "1", "7", "-2.5", "1,5", "1.200", "1 200", "(3)", "4 kW", "1e999", "9" * 25, "²", "٣"]
    + ["true", "46053.5", "20260131", "2026-01-31", "0001-01-01", "31/01/26", "1/2/2026", "2026Q1"]
    + [
        "10:00",
        "999:99",
        "1:00 PM",
        "2026-01-31 10:00",
        "2026-01-31 10:00+99:00",
        "9999-12-31 24:00",
    ]
    + ["2026-01-31T10:00Z", "31 Feb 2026 1:00 CET", "[", "{}", '{"text": 1}', "\ufeff", "\x0c", "é"]
)


@st.composite
def tables(draw):
    """Draw columns of a few spellings each, so that some are read as numbers or times."""
    columns = draw(st.lists(st.lists(CELLS, min_size=1, max_size=3), min_size=1, max_size=4))
    row = st.tuples(*map(st.sampled_from, columns)) | st.lists(CELLS, max_size=4)
    rows = draw(st.lists(row, max_size=8))
    sep = draw(st.sampled_from(",;\t "))
    return draw(st.sampled_from(["", "name,start,stop\n"])) + "\n".join(map(sep.join, rows))


@pytest.mark.parametrize(
    "line",
    [
        "regimes a.csv",
        "regimes a.csv --group name --no-header",
        "regimes clean.csv --known a.csv",
        "sections a.csv",
        "sections a.jsonl",
        "sections a.html --known a.html",
        "morphemes a.csv",
    ],
)
@settings(suppress_health_check=list(HealthCheck), deadline=None)
@given(content=tables())
def test_a_result_or_a_message(line, content):
    paths = [write(name, content) for name in ("a.csv", "a.jsonl", "a.html")]
    write("clean.csv", "heat\n1\n5\n2\n")
    try:
        outcome = f"{line} gave {len(handed(line).X)}"
    except click.ClickException as error:
        outcome = error.message
    # A library's own error would name no file.
    assert any(name in outcome for name in ("a.csv", "a.jsonl", "a.html", "--group"))
    assert all(path.read_bytes() == content.encode() for path in paths)
