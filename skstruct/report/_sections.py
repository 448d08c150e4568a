"""What the topic model found."""

import copy
import re
from typing import Any

import pandas as pd

from skstruct._input.samples import as_samples
from skstruct.report._findings import N_WORDS, Findings, Terms, keyed_samples, tabulate

_N_EXAMPLES, _N_CANDIDATES, _EXAMPLE_LENGTH = 2, 20, 240


def find_sections(model: Any, X: Any) -> Findings:
    """Describe the sections of documents."""
    keys, documents = keyed_samples(X)
    segments = tabulate(model, documents)
    details = {
        name: {"words": list(map(str, words))}
        for name, words in zip(model.names_, model.top_words(N_WORDS, distinctive=True))
    }
    if model.has_plan_ and segments["text"].notna().all():
        for name, typical in zip(model.names_, model.examples(documents, _N_CANDIDATES)):
            details[name]["examples"] = _unlike(typical)
    texts = segments["text"].fillna("(This document was given as numbers.)")
    sizes = segments["stop"] - segments["start"]
    passages = pd.Series(list(map(_passages, texts, sizes)), segments.index, object)
    if (is_whole := (passages.map(len) != sizes) & segments["text"].notna()).any():
        passages[is_whole] = _cut_as_the_model_does(model, documents, segments[is_whole])
    segments["text"] = passages
    ranked = sorted(
        (-len(missing) - len(misplaced), log_probability, sample, missing, misplaced)
        for sample, (missing, misplaced, log_probability) in enumerate(model.deviations(documents))
        if missing or misplaced
    )
    unusual = [
        {
            "sample": sample,
            "lacks": model.names_[missing].tolist(),
            "misplaced": model.names_[misplaced].tolist(),
        }
        for *_, sample, missing, misplaced in ranked
    ]
    return Findings(
        "Sections",
        "passages",
        Terms("document", "section", "kind of section", "passage"),
        keys,
        segments,
        details,
        unusual,
        "Documents that lack a section, or have one out of its place, against the custom of the "
        "documents on which the model was fitted.",
    )


def _passages(text: str, n_units: int) -> list[str]:
    """Return a section's paragraphs or lines if those are its units, or else the whole of it."""
    splits = (re.split(gap, text) for gap in (r"\n\s*\n", r"\n\s*"))
    return next((pieces for pieces in splits if len(pieces) == n_units), [text])


def _cut_as_the_model_does(model: Any, documents: Any, sections: pd.DataFrame) -> pd.Series:
    """Return the units of sections, such as sentences. The shortest parts lie each in one unit."""
    chosen = pd.Series(as_samples(documents), dtype=object)[sections["sample"].unique()]
    parts = copy.copy(model).set_params(max_words=1).to_frame(chosen)
    units = parts.groupby(["sample", "start"])["text"].agg(" ".join).to_dict()
    found = []
    for sample, start, stop, text in sections[["sample", "start", "stop", "text"]].to_numpy():
        own = [units.get((sample, unit), "") for unit in range(start, stop)]
        is_all = len("".join("".join(own).split())) == len("".join(text.split()))
        found.append(own if is_all else [text])
    return pd.Series(found, sections.index, object)


def _unlike(passages: list[str]) -> list[str]:
    """Return the starts of the first few passages that share under half of their words."""
    chosen: dict[str, set[str]] = {}
    for passage in passages:
        start = passage[:_EXAMPLE_LENGTH]
        words = set(start.lower().split())
        if all(2 * len(words & other) < min(len(words), len(other)) for other in chosen.values()):
            chosen[start + "\N{HORIZONTAL ELLIPSIS}" * (start != passage)] = words
    return list(chosen)[:_N_EXAMPLES]
