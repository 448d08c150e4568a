"""Recordings whose regimes people have marked, and the measures of a segmentation."""

import csv
import json
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import io

from skstruct import datasets

CORPORA = ("tssb", "utsa", "tcpd", "skab", "occupancy", "bees", "mocap86", "mocap6")
MARGIN = 5
# Each one's separator, label, and other columns that are no readings.
_TABLES = {
    "skab": (";", "anomaly", ["datetime", "changepoint"]),
    "occupancy": (",", "Occupancy", ["date"]),
}


class Recording(NamedTuple):
    """Readings, each annotator's change points and, if they are named, each step's activity."""

    name: str
    readings: np.ndarray
    changes: list[list[int]]
    activities: np.ndarray | None = None


def load(corpus: str) -> list[Recording]:
    """Read one of `CORPORA` from the folder that SKSTRUCT_DATA names."""
    folder = Path(os.environ["SKSTRUCT_DATA"], corpus)
    own = {
        "mocap86": _load_mocap,
        "tcpd": _load_tcpd,
        "bees": _load_bees,
        "mocap6": _load_exercises,
    }
    return (own | dict.fromkeys(_TABLES, _load_tables)).get(corpus, _load_described)(folder)


def _load_tables(folder: Path) -> list[Recording]:
    separator, label, others = _TABLES[folder.name]
    recordings = []
    for path in sorted(folder.iterdir()):
        table = pd.read_csv(path, sep=separator)
        marks, readings = table[label].to_numpy(int), table.drop(columns=[label, *others])
        recordings.append(Recording(path.stem, readings.to_numpy(), [changes_of(marks)], marks))
    return recordings


def _load_bees(folder: Path) -> list[Recording]:
    files = {path.stem: io.loadmat(path) for path in sorted(folder.glob("*.mat"))}
    return [Recording(name, m["Y"], [np.flatnonzero(m["L"])]) for name, m in files.items()]


def _load_described(folder: Path) -> list[Recording]:
    lines = [line.split(",") for line in (folder / "desc.txt").read_text().split()]
    return [
        Recording(name, np.loadtxt(path, ndmin=2), [list(map(int, changes))])
        for name, _window, *changes in lines
        if (path := folder / f"{name}.txt").exists()
    ]


def _load_mocap(folder: Path) -> list[Recording]:
    rows = list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))
    recordings = []
    for name in sorted({row["file"] for row in rows}):
        readings = np.loadtxt(folder / name)
        stops, names = np.array([(r["stop"], r["activity"]) for r in rows if r["file"] == name]).T
        changes = stops[:-1].astype(int)
        activities = names[np.searchsorted(changes, np.arange(len(readings)), side="right")]
        recordings.append(Recording(name, readings, [changes.tolist()], activities.astype(int)))
    return recordings


def _load_exercises(folder: Path) -> list[Recording]:
    """Return the six recordings as one, and their first and last three."""
    exercises, recordings = datasets.fetch_mocap6(data_home=folder.parent), []
    for name, some in (("all", slice(6)), ("first", slice(3)), ("last", slice(3, 6))):
        marks = np.unique(np.concatenate(exercises.target[some]), return_inverse=True)[1]
        recordings.append(
            Recording(name, np.vstack(exercises.data[some]), [changes_of(marks)], marks)
        )
    return recordings


def _load_tcpd(folder: Path) -> list[Recording]:
    annotations = json.loads((folder / "annotations.json").read_text())
    return [
        Recording(name, np.array(raw, dtype=float)[:, None], list(changes.values()))
        for name, changes in annotations.items()
        if (path := folder / f"{name}.json").exists()
        for raw in [json.loads(path.read_text())["series"][0]["raw"]]
    ]


def join(recordings: list[Recording]) -> Recording:
    """Standardise each recording, and join them end to end."""
    parts = [(r.readings - r.readings.mean(axis=0)) / r.readings.std(axis=0) for r in recordings]
    starts = np.cumsum([0, *map(len, parts)])
    changes = [int(start + c) for r, start in zip(recordings, starts) for c in [0, *r.changes[0]]]
    return Recording("joined", np.vstack(parts), [changes[1:]])


def changes_of(labels: np.ndarray) -> np.ndarray:
    """Return the steps whose label differs from the one before."""
    return np.flatnonzero(np.diff(labels)) + 1


def covering(recording: Recording, found: np.ndarray) -> float:
    """Sum each marked segment's share of the steps times its best Jaccard overlap with a run."""
    n_steps = len(recording.readings)
    runs = np.unique([0, *found, n_steps])
    scores = []
    for changes in recording.changes:
        marks = np.unique([0, *changes, n_steps])[:, None]
        shared = np.minimum(marks[1:], runs[1:]) - np.maximum(marks[:-1], runs[:-1])
        spanned = np.maximum(marks[1:], runs[1:]) - np.minimum(marks[:-1], runs[:-1])
        scores.append(np.diff(marks[:, 0]) @ (shared / spanned).max(axis=1) / n_steps)
    return float(np.mean(scores))


def change_f1(recording: Recording, found: np.ndarray) -> float:
    """Return van den Burg and Williams' F1, in which step 0 counts as a change."""
    proposed = {0, *map(int, found)}
    marked = [{0, *changes} for changes in recording.changes]
    precision = _n_matched(set().union(*marked), proposed) / len(proposed)
    recall = np.mean([_n_matched(changes, proposed) / len(changes) for changes in marked])
    return float(2 * precision * recall / (precision + recall))


def _n_matched(marked: set[int], proposed: set[int]) -> int:
    free = set(proposed)
    for change in sorted(marked):
        if near := [step for step in sorted(free) if abs(step - change) <= MARGIN]:
            free.remove(min(near, key=lambda step: abs(step - change)))
    return len(proposed) - len(free)
