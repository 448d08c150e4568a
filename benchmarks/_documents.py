"""Documents whose sections people have named, and the vectors of their units."""

import functools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Memory

from skstruct import datasets
from skstruct._mallows._text.embedding import embed, spell

N_TOPICS = {
    "wikicities": 20,
    "wikielements": 10,
    "docstrings": 10,
    "csabstruct": 5,
    "judgments": 7,
    "peps": 8,
}
MODEL = "Xenova/all-MiniLM-L6-v2"


@functools.cache
def load(name: str) -> tuple[Any, Any]:
    """Return each document's units and their headings, from the folder that SKSTRUCT_DATA names."""
    if name == "docstrings":
        return datasets.load_docstrings(return_X_y=True)
    if name.startswith("wiki"):
        return getattr(datasets, f"fetch_{name}")(return_X_y=True)
    folder = Path(os.environ["SKSTRUCT_DATA"], name)
    if name == "csabstruct":
        rows = list(map(json.loads, _lines(folder / "train.jsonl")[:600]))
        return [row["sentences"] for row in rows], [row["labels"] for row in rows]
    if name == "peps":
        rows = [json.loads(line) for path in folder.glob("*.jsonl") for line in _lines(path)]
        return [row["text"] for row in rows], [row["labels"] for row in rows]
    files = [[line.rsplit("\t", 1) for line in _lines(p)] for p in sorted(folder.glob("*.txt"))]
    return [[text for text, _ in f] for f in files], [[role for _, role in f] for f in files]


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").split("\n") if line]


@Memory(os.environ.get("SKSTRUCT_VECTORS"), verbose=0).cache  # a folder keeps them between runs
def _embed(model: str, texts: list[str]) -> dict[str, np.ndarray]:
    return embed(model, texts, verbose=True)


@functools.cache
def embedder(name: str) -> Callable[[list[str]], np.ndarray]:
    """Return a function that looks up the vectors of a corpus's units, which are computed once."""
    texts = [spell(unit) for units in load(name)[0] for unit in units]
    vectors = _embed(MODEL, texts)
    return lambda units: np.array([vectors[spell(unit)] for unit in units])
