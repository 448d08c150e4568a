"""What a page shows, in the same form for every model."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

N_EXAMPLES, N_UNUSUAL, N_WORDS = 3, 10, 12


class Link(NamedTuple):
    """A text that leads to a row of `Findings.segments` and, in a signal, to one step."""

    text: str
    segment: int | None
    remark: str = ""
    step: int | None = None


class Kind(NamedTuple):
    """A topic, a state or a nonterminal."""

    label: int
    name: str
    share: float
    n_segments: int
    words: list[str]
    examples: list[Link]


class Signal(NamedTuple):
    """A sample's readings, with a column for each channel, and some of its times."""

    values: np.ndarray
    times: list[str]


class Terms(NamedTuple):
    """What a job calls its samples, its segments, their kinds and the units of their length."""

    sample: str
    segment: str
    kind: str
    unit: str


@dataclass
class Findings:
    """`segments` is the table of `to_frame`, in which a sample is a place in `sample_names`."""

    heading: str
    terms: Terms
    sample_names: list[str]
    segments: pd.DataFrame
    kinds: list[Kind]
    unusual: list[Link]
    unusual_means: str
    is_spelt_out: bool = False
    channels: list[str] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)


def named_samples(X: Any) -> tuple[list[str], Any]:
    """Return the samples' names, and the samples in a form that `to_frame` numbers."""
    if isinstance(X, pd.Series | pd.DataFrame):
        return list(map(str, X.index)), X.reset_index(drop=True)
    samples = X if hasattr(X, "__len__") else list(X)
    return list(map(str, range(len(samples)))), samples


def tabulate(model: Any, X: Any) -> pd.DataFrame:
    """Return the model's table, which must have a row."""
    frame = model.to_frame(X)
    if frame.empty:
        raise ValueError("X is empty, so there is nothing to report.")
    return frame


def list_kinds(
    segments: pd.DataFrame, words: dict[int, list[str]], examples: dict[int, list[Link]]
) -> list[Kind]:
    """Return the kinds that occur, by label."""
    sizes = segments["stop"] - segments["start"]
    total = sizes.sum()
    return [
        Kind(
            label,
            str(own["name"].iloc[0]),
            sizes[own.index].sum() / total,
            len(own),
            words.get(label, []),
            examples.get(label, []),
        )
        for label, own in segments.groupby("label")
    ]


def first_segments(segments: pd.DataFrame) -> dict[int, int]:
    """Return the row of each sample's first segment."""
    samples = segments["sample"].drop_duplicates()
    return dict(zip(samples, samples.index))


def counted(number: int, noun: str) -> str:
    """Return "1 row" or "2,000 rows"."""
    head, of, rest = noun.partition(" of ")
    return f"{number:,} {head}{'' if number == 1 else 's'}{of}{rest}"


def shortened(text: str, length: int) -> str:
    """Return the start of a text, with a mark if there is more."""
    return text if len(text) <= length else f"{text[:length].rstrip()}\N{HORIZONTAL ELLIPSIS}"
