"""The data of `--example`, which need no file and no network."""

import re
from collections import Counter

import numpy as np
import pandas as pd

import skstruct.datasets

_N_LINES = 2_000


def documents() -> pd.Series:
    """Return the help texts of the installed scikit-learn and SciPy."""
    corpus = skstruct.datasets.load_docstrings()
    return pd.Series(list(corpus.data), corpus.names)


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
    return " ".join(" ".join(unit.split()) for units in documents() for unit in units)
