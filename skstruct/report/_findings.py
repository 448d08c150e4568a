"""What a page shows, in the same form for every model."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

N_WORDS = 12


class Terms(NamedTuple):
    """What a job calls its samples, its segments, their kinds and the units of their length."""

    sample: str
    segment: str
    kind: str
    unit: str


class Signal(NamedTuple):
    """The steps of all samples end to end, each sample's in the order of their times.

    `rows` has each step's row as `to_frame` counts it, `places` its place on the axis, and `holes`
    the steps that follow a hole in time. `outline` is what the script must know of the rest.
    """

    values: list[np.ndarray]
    rows: np.ndarray
    places: np.ndarray
    holes: np.ndarray
    outline: dict[str, Any]


@dataclass
class Findings:
    """What the page's script draws.

    `form` is "passages", "symbols", "lines" or "signal". `segments` is the table of `to_frame`, in
    which a sample is a place in `keys`, a text is a list of passages, and a signal counts steps.
    `details` describes kinds by their names. Each of `unusual` has a sample, and perhaps a span.
    """

    heading: str
    form: str
    terms: Terms
    keys: list[Any]
    segments: pd.DataFrame
    details: dict[str, dict[str, Any]]
    unusual: list[dict[str, Any]]
    unusual_means: str
    signal: Signal | None = None


def keyed_samples(X: Any) -> tuple[list[Any], Any]:
    """Return what `to_frame` calls the samples, and the samples in a form that it numbers."""
    if isinstance(X, pd.Series | pd.DataFrame):
        return list(X.index), X.reset_index(drop=True)
    samples = X if hasattr(X, "__len__") else list(X)
    return list(range(len(samples))), samples


def tabulate(model: Any, X: Any) -> pd.DataFrame:
    """Return the model's table, which must have a row."""
    frame = model.to_frame(X)
    if frame.empty:
        raise ValueError("X is empty, so there is nothing to report.")
    return frame


def counted(number: int, noun: str) -> str:
    """Return "1 row" or "2,000 rows"."""
    head, of, rest = noun.partition(" of ")
    return f"{number:,} {head}{'' if number == 1 else 's'}{of}{rest}"
