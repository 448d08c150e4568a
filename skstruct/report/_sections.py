"""What the topic model found."""

from typing import Any

import pandas as pd

from skstruct.report._findings import (
    N_EXAMPLES,
    N_UNUSUAL,
    N_WORDS,
    Findings,
    Link,
    Terms,
    first_segments,
    list_kinds,
    named_samples,
    tabulate,
)


def find_sections(model: Any, X: Any) -> Findings:
    """Describe the sections of documents."""
    names, documents = named_samples(X)
    segments = tabulate(model, documents)
    words = [list(map(str, own)) for own in model.top_words(N_WORDS, distinctive=True)]
    examples = {}
    if segments["text"].notna().all():
        for label, passages in enumerate(model.examples(documents, N_EXAMPLES)):
            texts = segments["text"][segments["label"] == label]
            examples[label] = [Link(passage, _holder(passage, texts)) for passage in passages]
    return Findings(
        "Sections",
        Terms("document", "section", "topic", "passage"),
        names,
        segments.fillna({"text": "(This document was given as numbers.)"}),
        list_kinds(segments, dict(enumerate(words)), examples),
        _deviating(model, documents, names, first_segments(segments)),
        "Documents that lack a section which most have, or that have one out of its usual place.",
    )


def _holder(passage: str, texts: pd.Series) -> int | None:
    """Return the first section that has a passage, whose lines the model may have joined."""
    letters = "".join(passage.split())
    return next((row for row, text in texts.items() if letters in "".join(text.split())), None)


def _deviating(model: Any, documents: Any, names: list[str], firsts: dict[int, int]) -> list[Link]:
    ranked = sorted(
        (-len(missing) - len(misplaced), log_probability, sample, missing, misplaced)
        for sample, (missing, misplaced, log_probability) in enumerate(model.deviations(documents))
        if missing or misplaced
    )
    links = []
    for *_, sample, missing, misplaced in ranked[:N_UNUSUAL]:
        remarks = [
            f"{fault} {'; '.join(f'{topic} ({model.names_[topic]})' for topic in topics)}."
            for fault, topics in (("Lacks", missing), ("Out of place:", misplaced))
            if topics
        ]
        links.append(Link(names[sample], firsts.get(sample), " ".join(remarks)))
    return links
