"""The data of `--example`, which need no file and no network."""

import re
from collections import Counter

import numpy as np
import pandas as pd

import skstruct.datasets

_N_LINES = 2_000
_N_LABELLED = 5


def documents() -> pd.Series:
    """Return the help texts of scikit-learn's classes, but for those of `labelled_documents`."""
    texts = _help_texts()
    return texts.loc[~texts["is_labelled"], "paragraphs"]


def labelled_documents() -> tuple[list[list[str]], list[list[str]]]:
    """Return a few more of those texts, and the heading of each paragraph."""
    texts = _help_texts().query("is_labelled")
    return list(texts["paragraphs"]), list(texts["headings"])


def _help_texts() -> pd.DataFrame:
    corpus = skstruct.datasets.load_docstrings()
    headings = [[str(corpus.target_names[n]) for n in own] for own in corpus.target]
    texts = pd.DataFrame({"paragraphs": list(corpus.data), "headings": headings}, corpus.names)
    texts = texts[texts.index.str.fullmatch(r"sklearn\.\w+\.[A-Z]\w*")]
    chosen = np.linspace(0, len(texts) - 1, _N_LABELLED).astype(int)
    return texts.assign(is_labelled=np.isin(np.arange(len(texts)), chosen))


def describe_sections(frame: pd.DataFrame) -> str:
    """Say what the documents are, and show the sections of one."""
    name = frame["sample"].value_counts(sort=False).idxmax()
    rows = frame[frame["sample"] == name]
    lines = [
        f"  {row.name:<11} {row.start:5} {row.stop:5} {row.probability:12.2f}  {row.text[:40]}..."
        for row in rows.itertuples()
    ]
    return "\n".join(
        [
            "\nThese are the help texts of scikit-learn's classes, without their headings.",
            f"The names come from {_N_LABELLED} others that kept theirs. In {name}:",
            "  name        start  stop  probability  text",
            *(line.replace("\n", " ") for line in lines),
        ]
    )


def unspaced_lines() -> list[str]:
    """Return the help texts' plain sentences, in lower case and without their spaces."""
    sentences = re.findall(r"\b[A-Z][a-z]*(?: [a-z]+){3,14}(?=\.\s)", _prose())
    return [line.lower().replace(" ", "") for line in dict.fromkeys(sentences)][:_N_LINES]


def word_list() -> list[str]:
    """Return the help texts' commonest words, in alphabetical order."""
    counts = Counter(re.findall(r"(?<= )[a-z]{3,}(?=[ ,])", _prose()))
    return sorted(word for word, _ in counts.most_common(_N_LINES))


def recording() -> pd.DataFrame:
    """Return a pump that idles, runs and strains, and whose heat and flow each fail once."""
    rng = np.random.default_rng(0)
    modes = np.repeat([0, 1, 2, 1, 0, 2, 1], [90, 130, 70, 110, 80, 92, 100])
    levels = np.array([[21.0, 2.0], [48.0, 30.0], [63.0, 22.0]])
    readings = levels[modes] + rng.normal(size=(len(modes), 2)) * [1.0, 0.6]
    readings[160:162, 0] += 12
    readings[620, 1] -= 9
    hours = pd.date_range("2026-03-02", periods=len(modes), freq="h", name="time")
    return pd.DataFrame(readings.round(1), hours, ["heat", "flow"])


def _prose() -> str:
    texts = skstruct.datasets.load_docstrings().data
    return " ".join(" ".join(unit.split()) for units in texts for unit in units)
