"""Writes what users store beside models: a stream in mid-course, and the command's `--save`."""

import pickle
import subprocess
import sys

from tests.stored import make

STREAMS = ["ihmm_columns", "ihmm_dynamics", "ihmm_lags", "ihmm_level", "ihmm_pattern", "ihmm_table"]
_INPUTS = {
    "regimes": (
        "readings.csv",
        "time,heat\n"
        + "".join(
            f"2026-01-{1 + row // 24:02} {row % 24:02}:00,{heat:.2f}\n"
            for row, heat in enumerate(make.rhythms([6, 16], 100).ravel())
        ),
    ),
    "sections": (
        "reports.jsonl",
        "".join(
            f'{{"text": ["Aims of trial {n}.", "We mixed salt and water.", "It turned blue."]}}\n'
            for n in range(12)
        ),
    ),
    "words": ("lines.txt", "thedogran\nadogbarked\nthecatran\nacatsat\nthedogsat\n" * 4),
    "morphemes": ("list.txt", "walks\nwalked\ntalks\ntalked\njumps\njumped\nwalk\ntalk\n"),
}


def _write_streams(folder):
    for name in STREAMS:
        path = folder / "streams" / f"{name}.pickle"
        if (folder / path.name).exists() and not path.exists():
            model, X = make.load(folder / name)
            stream, rest = model.stream(), X[len(X) // 2 :]
            stream.update(X[: len(X) // 2])
            stored = pickle.dumps(stream, protocol=5)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(pickle.dumps((stored, rest, tuple(stream.update(rest))), protocol=5))


def _write_saved_models(folder):
    for job, (name, text) in _INPUTS.items():
        place = folder / "saved" / job
        if not place.exists():
            place.mkdir(parents=True)
            (place / name).write_text(text)
            for arguments in ([job, name, "--save", "model.skops"], ["apply", "model.skops", name]):
                command = [sys.executable, "-m", "skstruct", *arguments]
                printed = subprocess.run(command, cwd=place, check=True, capture_output=True).stdout
            (place / "applied.out").write_bytes(printed)


def write_all(folder):
    _write_streams(folder)
    _write_saved_models(folder)
