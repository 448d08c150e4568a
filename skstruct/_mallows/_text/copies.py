"""Finding the documents that are copies or versions of another.

Copies agree with each other far better than any two sections do, so each set of them would claim
whole topics for its own wording.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from skstruct._mallows._settings import TUNING

_PHRASE_BYTES = 16  # about three words
_PHRASE_CELLS = 3  # of a matrix
_SAMPLE = 2048  # phrases by which a longer document is compared: those with the lowest hashes
_SKETCH = 32  # phrases by which a document is looked up
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_originals(documents: Sequence[Any], must_stay: np.ndarray) -> np.ndarray:
    """Return for each document its own position, or that of the one that it repeats."""
    originals = np.arange(len(documents))
    kept: dict[int, tuple[np.ndarray, int]] = {}
    owners: dict[int, int] = {}
    for position in np.argsort(~must_stay, kind="stable").tolist():
        phrases, size = _phrases(documents[position])
        sketch = phrases[:_SKETCH].tolist()
        likely = Counter(owners[phrase] for phrase in sketch if phrase in owners)
        for other, _ in [] if must_stay[position] else likely.most_common(2):
            # Counting shared phrases once keeps apart documents that have only a few words.
            n_shared = len(np.intersect1d(phrases, kept[other][0], assume_unique=True))
            if n_shared > TUNING.copy_overlap * min(max(size, kept[other][1]), _SAMPLE):
                originals[position] = other
                break
        else:
            kept[position] = phrases, size
            owners |= {phrase: position for phrase in sketch if phrase not in owners}
    n_distinct = sum(size > 0 for _, size in kept.values())
    return originals if n_distinct >= TUNING.min_documents else np.arange(len(documents))


def _phrases(document: Any) -> tuple[np.ndarray, int]:
    """Return the sorted hashes of a sample of a document's phrases, and the number of all."""
    if isinstance(document, list):
        text = " ".join(" ".join(document).lower().split()).encode(errors="replace")
        codes = np.ndarray(max(len(text) - 7, 0), "<u8", text, strides=(1,))  # 8 bytes at each
        covered, length = 8, _PHRASE_BYTES
    else:
        cells = sparse.csr_array(document).sorted_indices()
        codes = cells.data.view(np.uint64) ^ cells.indices.astype(np.uint64) * _MIXER
        codes, covered, length = codes ^ (codes >> np.uint64(32)), 1, _PHRASE_CELLS
    hashes = codes * _MIXER
    while covered < length:  # each hash joins two that may overlap
        shift = min(covered, length - covered)
        mixed = (hashes ^ (hashes >> np.uint64(32))) * _MIXER
        hashes, covered = mixed[:-shift] + hashes[shift:], covered + shift
    size = len(hashes)
    if size > _SAMPLE:
        hashes = hashes[hashes < np.uint64(2**64 * _SAMPLE // size)]
    hashes.sort()
    return hashes[np.diff(hashes, prepend=np.uint64(0)) > 0], size
