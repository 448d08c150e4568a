"""How long the command takes to read a table of a million rows, beside pandas."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks._measure import isolated, seconds, show_bytes, show_ratio, show_time
from benchmarks._report import print_table
from skstruct._input.files.options import Findings, Format
from skstruct._input.files.recordings import read_recording

N_ROWS = 1_000_000

# How each file is written. pandas is told as much, and the command is told nothing.
_FILES: dict[str, dict[str, Any]] = {
    "commas, ISO times": {},
    "the same, with 1% of readings missing": {"na_rep": "NA"},
    "semicolons, decimal commas, `31.01.2026 10:00`": {
        "sep": ";",
        "decimal": ",",
        "date_format": "%d.%m.%Y %H:%M",
    },
}


def rows() -> Iterator[list[str]]:
    """Time both readers on each file, each in a process of its own."""
    readings = np.random.default_rng(0).normal(size=(N_ROWS, 4)).round(3)
    times = pd.date_range("2024-01-01", periods=N_ROWS, freq="min", name="time")
    table = pd.DataFrame(readings, times, list("abcd"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, options in _FILES.items():
            (table.mask(table > 2.33) if "na_rep" in options else table).to_csv(path, **options)
            told = {key: value for key, value in options.items() if key != "na_rep"}
            (ours, our_peak), (peer, peer_peak) = isolated(_ours, path), isolated(_peer, path, told)
            times_taken = show_time(ours), show_time(peer), show_ratio(ours / peer)
            yield [name, *times_taken, show_bytes(our_peak), show_bytes(peer_peak)]


def _ours(path: Path) -> float:
    return seconds(lambda: read_recording(path, Format(), Findings()), 3)


def _peer(path: Path, options: dict[str, Any]) -> float:
    return seconds(lambda: pd.read_csv(path, parse_dates=["time"], **options), 3)


if __name__ == "__main__":
    header = ["file", "skstruct", "pandas", "ratio", "skstruct's peak", "pandas' peak"]
    print_table("Reading a million rows", header, rows())
