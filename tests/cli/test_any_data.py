"""With no option, any data give a result that loses nothing, or a message that names the cause."""

import io
import shlex
import traceback
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from skstruct._cli import commands
from tests.cli.helpers import write

pytestmark = pytest.mark.compiled

FEW = settings(max_examples=settings().max_examples * 2 // 5)
PACKAGE = Path(commands.__file__).parents[1]
READINGS = st.sampled_from(
    [
        st.floats(-3, 3).map(lambda number: round(number, 2)),
        st.sampled_from([0, 1]),
        st.integers(0, 2000),
        st.sampled_from([20.5, 20.5, 25, -999, None, 1e30]),
        st.sampled_from(["open", "shut", None]),
        st.just(7),
    ]
)
PAUSES = st.sampled_from([1, 1, 1, 1, 0, 2, -3, 500])
WORDS = st.sampled_from(
    ["tea", "the", "Oven", "é", "中文", "1", ".", "=", "👍🏽", "'", "\n", "\n\n"]
)


def result_of(line):
    """Return what the command prints, or None if it refuses in its own words."""
    result = CliRunner().invoke(commands.skstruct, shlex.split(line), standalone_mode=False)
    if not isinstance(result.exception, click.ClickException):
        assert result.exception is None, "".join(traceback.format_exception(result.exception))
        assert not any(word in result.stderr for word in ("encountered in", "empty slice"))
        return result.stdout
    last = traceback.extract_tb(result.exception.__cause__.__traceback__)[-1]
    assert Path(last.filename).is_relative_to(PACKAGE), result.exception
    assert last.line.startswith("raise "), result.exception
    return None


def table_of(line):
    printed = result_of(line)
    return printed and pd.read_csv(io.StringIO(printed), keep_default_na=False, na_values=[""])


@st.composite
def recordings(draw):
    n_rows = draw(st.sampled_from([1, 2, 5, 30, 60]))

    def column(cells):
        return draw(st.lists(cells, min_size=n_rows, max_size=n_rows))

    table = pd.DataFrame(
        {name: column(draw(READINGS)) for name in draw(st.sampled_from(["x", "xy"]))}
    )
    if draw(st.booleans()):
        table.insert(0, "time", pd.to_datetime(np.cumsum(column(PAUSES)), unit="h"))
    return table.to_csv(index=False, na_rep="NA"), n_rows


@FEW
@given(recordings())
def test_anomalies_lie_in_the_rows_with_the_most_surprising_first(recording):
    content, n_rows = recording
    if (events := table_of(f"anomalies {write('a.csv', content)} --rate 0.05")) is not None:
        assert ((events["start"] >= 0) & (events["start"] < events["stop"])).all()
        assert (events["stop"] <= n_rows).all()
        assert events["surprise"].is_monotonic_decreasing


@FEW
@given(recordings())
def test_a_forecast_has_each_step_and_ordered_quantiles(recording):
    if (ahead := table_of(f"forecast {write('a.csv', recording[0])} --steps 3")) is not None:
        assert len(ahead) == 3
        assert ahead.notna().all(axis=None)
        low, high = (ahead.filter(like=name).to_numpy() for name in ("_q0.05", "_q0.95"))
        assert (low <= high).all()


@FEW
@given(
    recordings(),
    st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 30), st.integers(1, 9)), max_size=2),
)
def test_every_row_is_in_a_run_and_in_the_report(recording, spans):
    content, n_rows = recording
    rows = "".join(f"{name},{start},{start + size}\n" for name, start, size in spans)
    write("known.csv", f"name,start,stop\n{rows}")
    known = "--known known.csv" if spans else ""
    runs = table_of(f"regimes {write('a.csv', content)} {known} --report a.html")
    if runs is not None:
        covered = {row for _, run in runs.iterrows() for row in range(run["start"], run["stop"])}
        assert covered == set(range(n_rows))
        assert runs["probability"].between(0, 1).all()


@FEW
@given(st.lists(st.lists(WORDS, max_size=25).map(" ".join), min_size=1, max_size=4))
def test_the_sections_spell_the_documents(texts):
    write("a.json", pd.DataFrame({"text": [f"So {text}" for text in texts]}).to_json())
    assert result_of("sections a.json -o b.parquet") == ""
    sections = pd.read_parquet("b.parquet")
    found = sections.groupby("sample")["text"].agg(lambda own: "".join("".join(own).split()))
    assert list(found) == ["".join(f"So {text}".split()) for text in texts]


@pytest.mark.parametrize("command", ["words", "morphemes --no-counts"])
@FEW
@given(lines=st.lists(WORDS, min_size=1, max_size=25))
def test_the_segments_spell_the_lines(command, lines):
    text = "a" + "".join(lines)
    printed = result_of(f"{command} {write('a.txt', text)} --n-iter 4")
    assert printed.replace(" ", "") == text.removesuffix("\n") + "\n"
