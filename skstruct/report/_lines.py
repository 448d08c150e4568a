"""What an adaptor grammar found."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from skstruct.report._findings import Findings, Terms, keyed_samples, tabulate


def find_segments(model: Any, X: Any, given: Sequence[Sequence[str]] | None) -> Findings:
    """Describe the words or morphemes of lines."""
    keys, lines = keyed_samples(X)
    segments = tabulate(model, lines)
    if given is not None:
        if len(given) != len(keys):
            raise ValueError(f"segments has {len(given)} samples, but X has {len(keys)}.")
        segments = _relabelled(given, segments)
    lengths = segments["text"].map(len).groupby(segments["sample"]).sum() + 1  # 1 for its end
    costs = (-model.score_samples(lines)[lengths.index] / lengths).sort_values(ascending=False)
    hardest = costs[: -(-len(costs) // 100)]
    return Findings(
        "Morphemes" if "Stem" in model.names_ else "Words",
        "lines",
        Terms("line", "segment", "kind of segment", "character"),
        keys,
        segments.fillna({"name": "other"}).assign(text=[[text] for text in segments["text"]]),
        {},
        [{"sample": sample} for sample in hardest.index],
        "The one line in a hundred that the model finds hardest to predict, for its length.",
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
    before = pd.Series(starts).groupby(segments["sample"]).transform("first")
    probability = found["probability"].where(is_same)
    return found.assign(
        **segments, start=starts - before, stop=stops - before, probability=probability
    )


def _places(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    edges = np.cumsum([0, *map(len, texts)])
    return edges[:-1], edges[1:]
