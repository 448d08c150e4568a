"""Documents that come as matrices, and the forms of other libraries that only look like ours."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from skstruct._core.warn import warn
from skstruct._input.samples import is_data_frame
from skstruct._mallows._input import Document
from skstruct._mallows._text.words import count_stems
from skstruct.exceptions import InputWarning

_TOKEN = re.compile(r"\W*[\w'\u2019-]{0,30}\W*")
_SPEAKER = re.compile(r"[^\W\d][\w .'-]{0,30}[:\uff1a]")
_SEVERAL, _FIRST = 8, 300  # texts that can show that they belong together, and that are read
_MANY = 20  # fewer rows or tokens than this look like anything by chance


def _column_names(sample: Any) -> list[str] | None:
    is_matrix = is_data_frame(sample) and sample.shape[1] > 1
    return list(map(str, sample.columns)) if is_matrix else None


def first_columns(samples: Sequence[Any]) -> list[str] | None:
    """Return the columns of the first sample that is a DataFrame of counts or vectors."""
    return next(filter(None, map(_column_names, samples)), None)


def align_columns(samples: Sequence[Any], names: Sequence[str], is_strict: bool) -> list[Any]:
    """Put the columns of DataFrames in this order.

    Unless `is_strict`, one that has none of the names is left to be read by position.
    """
    aligned, wanted = list(samples), set(names)
    for position, sample in enumerate(samples):
        own = _column_names(sample)
        if own is None or own == list(names):
            continue
        places = {name: place for place, name in enumerate(own)}
        is_numbered = own == list(map(str, range(len(own))))
        if places.keys() == wanted and len(own) == len(names) == len(wanted):
            aligned[position] = np.asarray(sample)[:, [places[name] for name in names]]
        elif not is_numbered and (is_strict or not wanted.isdisjoint(own)):
            raise ValueError(
                f"The columns of sample {position} are not those of the training data: "
                f"{sorted(wanted.symmetric_difference(own))[:5]} are in only one of them, or a "
                "name repeats. Give every DataFrame the same columns, as with "
                "frame.reindex(columns=..., fill_value=0)."
            )
    return aligned


def are_vectors(documents: Sequence[Document]) -> bool:
    """Tell whether most of the matrices hold vectors, rather than counts."""
    matrices = [units for units in documents if not isinstance(units, list) and units.shape[0]]
    return 2 * sum(isinstance(units, np.ndarray) for units in matrices) > len(matrices)


def as_vectors(units: Any, size: int, position: int) -> np.ndarray:
    """Return a matrix as vectors of this size."""
    vectors = units.toarray() if sparse.issparse(units) else units
    if vectors.shape[1] != size:
        raise ValueError(
            f"Sample {position} has vectors of size {vectors.shape[1]}, but those of the training "
            f"data have size {size}."
        )
    is_finite = np.isfinite(vectors).all(axis=1)
    if not is_finite.all():
        raise ValueError(f"Unit {is_finite.argmin()} of sample {position} has NaN or infinity.")
    return vectors


def warn_of_other_forms(samples: Sequence[Any], documents: Sequence[Document]) -> None:
    """Warn if the documents are lists of tokens, gensim's (id, count) pairs, or parts of one."""
    if all(isinstance(units, list) for units in documents):
        units = (unit for document in documents for unit in document)
        is_listed = not any(isinstance(sample, str) for sample in samples)
        if is_listed and all(map(_is_token, units)) and len(set().union(*documents)) >= _MANY:
            warn(
                "Each document looks like a list of tokens, so every token is taken as a unit. "
                "Pass each as one string, or as a list of its paragraphs or sentences.",
                InputWarning,
            )
        elif _are_parts_of_one(samples, documents):
            warn(
                "These documents look like the turns, lines or paragraphs of a single one. If so, "
                "pass them in one more pair of brackets: fit([turns]).",
                InputWarning,
            )
        return
    matrices = [units for units in documents if not isinstance(units, list)]
    if all(map(_is_bag_of_words, matrices)) and max(units.shape[0] for units in matrices) > 2:
        warn(
            "Each document looks like gensim's (id, count) pairs, which are taken as the counts "
            "of two words. A bag of words has no order to segment: pass the texts, or for each "
            "document a matrix with a row per unit and a column per word.",
            InputWarning,
        )


def _are_parts_of_one(samples: Sequence[Any], documents: Sequence[Any]) -> bool:
    """Tell whether the texts are single paragraphs, and are remarks or go on from each other."""
    sizes = np.array([len(units) for units in documents if units])
    if len(sizes) < _SEVERAL or sizes.max() == 1 or not all(isinstance(s, str) for s in samples):
        return False
    texts = [text.strip() for text in samples[:_FIRST] if text.strip()]
    if np.mean(["\n\n" in text.replace("\r", "") for text in texts]) > 0.1:
        return False
    speakers = Counter(match[0] for match in map(_SPEAKER.match, texts) if match)
    is_dialogue = speakers.total() > 0.8 * len(texts) and 1 < len(speakers) < len(texts) / 2
    if is_dialogue or np.mean(sizes == 1) > 0.25:
        return True
    # Documents that are sorted by subject are as like their neighbours as those a little further.
    words = TfidfTransformer().fit_transform(count_stems([*texts, "0"]) > 0)[:-1]
    near, far = (np.ravel(words[lag:].multiply(words[:-lag]).sum(axis=1)) for lag in (1, 5))
    error = np.sqrt(near.var() / len(near) + far.var() / len(far))
    return bool(near.mean() - far.mean() > max(3 * error, far.mean() / 4))


def _is_token(unit: str) -> bool:
    return _TOKEN.fullmatch(unit) is not None and (unit.isascii() or unit.lower() != unit.upper())


def _is_bag_of_words(units: Any) -> bool:
    if not sparse.issparse(units) or units.shape[1] != 2:
        return False
    ids, counts = units.toarray().T
    return bool((np.diff(ids) > 0).all() and counts.all())
