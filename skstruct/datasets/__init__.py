"""Real corpora with gold structure, and synthetic ones with planted structure.

Each function returns a `Bunch` with `data`, `target` and `DESCR`. `data` is ready for an
estimator's `fit`, and `target` has the form of its `predict`.
"""

from skstruct.datasets._corpora import (
    fetch_alice,
    fetch_brent,
    fetch_mocap6,
    fetch_ud_chinese,
    fetch_ud_english,
    fetch_wikicities,
    fetch_wikielements,
)
from skstruct.datasets._docstrings import load_docstrings
from skstruct.datasets._synthetic import make_documents, make_sequences, make_utterances

__all__ = [
    "fetch_alice",
    "fetch_brent",
    "fetch_mocap6",
    "fetch_ud_chinese",
    "fetch_ud_english",
    "fetch_wikicities",
    "fetch_wikielements",
    "load_docstrings",
    "make_documents",
    "make_sequences",
    "make_utterances",
]
