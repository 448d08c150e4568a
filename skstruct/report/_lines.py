"""What an adaptor grammar found."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from skstruct import Grammar
from skstruct.report._findings import (
    N_EXAMPLES,
    N_UNUSUAL,
    Findings,
    Link,
    Terms,
    first_segments,
    list_kinds,
    named_samples,
    tabulate,
)

_N_COMMONEST = 40


def find_segments(model: Any, X: Any, given: Sequence[Sequence[str]] | None) -> Findings:
    """Describe the words or morphemes of lines."""
    names, lines = named_samples(X)
    segments = tabulate(model, lines)
    if given is not None:
        if len(given) != len(names):
            raise ValueError(f"segments has {len(given)} samples, but X has {len(names)}.")
        segments = _relabelled(given, segments)
    segments = segments.fillna({"name": "other"})
    spelt: list[list[str]] = [[] for _ in names]
    for sample, text in zip(segments["sample"].tolist(), segments["text"].tolist()):
        spelt[sample].append(text)

    def link(row: int, remark: str = "") -> Link:
        return Link(" ".join(spelt[segments["sample"][row]]), row, remark)

    words, examples = {}, {}
    for label, texts in segments.groupby("label")["text"]:
        commonest = Counter(texts).most_common(_N_COMMONEST)
        words[label] = [f"{text} \N{MULTIPLICATION SIGN}{count:,}" for text, count in commonest]
        rows = {(texts == text).idxmax() for text, _ in commonest[:N_EXAMPLES]}
        examples[label] = list(map(link, segments["sample"][sorted(rows)].drop_duplicates().index))

    scores, firsts = model.score_samples(lines), first_segments(segments)
    costs = {s: -scores[s] / (sum(map(len, spelt[s])) + 1) for s in firsts}  # 1 for its end
    unusual = [
        link(firsts[sample], f"Line {names[sample]}: {costs[sample]:.1f} nats a character.")
        for sample in sorted(costs, key=lambda sample: -costs[sample])[:N_UNUSUAL]
    ]
    titles = {Grammar.morphemes().units: "Morphemes", Grammar.text().units: "Words"}
    return Findings(
        titles.get(model.grammar_.units, "Segments"),
        Terms("line", "segment", "kind of segment", "character"),
        names,
        segments,
        list_kinds(segments, words, examples),
        unusual,
        "The lines that the model finds hardest to predict, for their length.",
        is_spelt_out=True,
    )


def _relabelled(given: Sequence[Sequence[str]], predicted: pd.DataFrame) -> pd.DataFrame:
    """Return a table of the given segments, each labelled as the predicted one at its middle.

    Only those that were predicted have a probability.
    """
    rows = [(sample, text) for sample, texts in enumerate(given) for text in texts]
    segments = pd.DataFrame(rows, columns=["sample", "text"])
    # Places count the letters of all samples, since the spaces between segments are in none.
    (starts, stops), (firsts, ends) = map(_places, (segments["text"], predicted["text"]))
    if not rows or stops[-1] != ends[-1]:
        raise ValueError("segments must spell the samples of X.")
    rivals = ends.searchsorted((starts + stops) / 2)
    is_same = (firsts[rivals] == starts) & (ends[rivals] == stops)
    found = predicted.iloc[rivals].reset_index(drop=True)
    return found.assign(
        **segments, start=starts, stop=stops, probability=found["probability"].where(is_same)
    )


def _places(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    edges = np.cumsum([0, *map(len, texts)])
    return edges[:-1], edges[1:]
