"""The jobs on lines of text and lists of words."""

from typing import Any

import numpy as np
import pandas as pd

import skstruct
from skstruct._cli import examples
from skstruct._cli.job import Job, Result
from skstruct._input.files.lines import read_segmented, read_unspaced, read_word_list
from skstruct._input.files.options import Format
from skstruct._input.files.text import decode, name_of, read_file


def words(job: Job) -> Result:
    """Fit an adaptor grammar to running text."""
    grammar: Any = "auto"
    if path := job.given["grammar"]:
        text = decode(read_file(path), Format(job.form.encoding))
        try:
            grammar = skstruct.Grammar.from_string(text)
        except ValueError as error:
            raise ValueError(f"{name_of(path)}: {error}") from error
    model = skstruct.AdaptorGrammarSegmenter(grammar, **job.settings("unit"))
    return _fit(model, _read_text(job), None, job)


def morphemes(job: Job) -> Result:
    """Fit an adaptor grammar to a list of words."""
    model = skstruct.AdaptorGrammarSegmenter("morphemes", **job.settings())
    return _fit(model, *_read_list(job), job)


def apply(job: Job) -> Result:
    """Segment new lines."""
    lines = _read_list(job)[0] if job.model.grammar == "morphemes" else _read_text(job)
    return _segments_of(job.model, lines, job.model.predict([line for line in lines if line]))


def _read_text(job: Job) -> list[str]:
    return read_unspaced(job.sources[0], job.form) if job.sources else examples.unspaced_lines()


def _read_list(job: Job) -> tuple[list[str], list[int] | None]:
    if not job.sources:
        return examples.word_list(), None
    return read_word_list(job.sources[0], job.form, job.found)


def _fit(model: Any, lines: list[str], counts: list[int] | None, job: Job) -> Result:
    """Fit the lines that are not empty, and after them the known ones that they lack."""
    own = [line for line in lines if line]
    known = read_segmented(job.given["known"], job.form.encoding) if job.given["known"] else {}
    present = set(own)
    samples = own + [line for line in known if line not in present]
    job.remember([])
    model.fit(
        samples,
        sample_weight=counts and counts + [1] * (len(samples) - len(own)),
        known=[known.get(sample) for sample in samples] if known else None,
    )
    return _segments_of(model, lines, model.labels_[: len(own)])


def _segments_of(model: Any, lines: list[str], structures: np.ndarray) -> Result:
    segments = [segment for structure in structures for segment in structure]
    summary = (
        f"Lines: {len(structures):,}. Segments: {len(segments):,}, "
        f"of which {len(set(segments)):,} are distinct."
    )
    remaining, numbered = iter(structures), pd.Series(lines, range(1, len(lines) + 1), dtype=object)
    found: list[list[str]] = [next(remaining) if line else [] for line in lines]
    return Result(model, numbered[numbered != ""], found, summary, {"segments": list(structures)})
