"""Each command's work: read, call the library, and hand over what it found."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import pandas as pd

import skstruct
import skstruct.datasets
import skstruct.report
from skstruct._cli import models, writing
from skstruct._cli.messages import tell
from skstruct._cli.reading.documents import read_documents
from skstruct._cli.reading.headings import read_labelled
from skstruct._cli.reading.lines import read_segmented, read_unspaced, read_word_list
from skstruct._cli.reading.tables import read_recording
from skstruct._cli.reading.text import Format, name_of, read_text

Options = dict[str, Any]

_MAX_NAMES_TOLD = 12


class Result(NamedTuple):
    """A model, its input, and what it found: a table, or the segments of each line."""

    model: Any
    X: Any
    found: pd.DataFrame | list[list[str]]
    summary: str


def run(job: Callable[[Options], Result], given: Options, warnings: list[str]) -> None:
    """Do a job, and only then write its files."""
    sources = given["sources"] if "sources" in given else [given["source"]]
    output, report, save = given["output"], given["report"], given.get("save")
    output = None if output == Path("-") else output
    inputs = [*sources, *filter(None, map(given.get, ("known", "grammar", "model")))]
    writing.check_targets([path for path in (output, report, save) if path], inputs)

    model, X, found, summary = job(given)
    is_table = isinstance(found, pd.DataFrame)
    files = {output: writing.as_csv(found) if is_table else writing.as_lines(found, output)}
    if report:
        files[report] = skstruct.report.render(
            model,
            X,
            title=_title(sources),
            notes=warnings,
            segments=None if is_table else [segments for segments in found if segments],
        ).encode()
    if save:
        files[save] = models.dumps(model.set_params(verbose=0))
    writing.write_all(files)
    if not given["quiet"]:
        tell(summary)


def sections(given: Options) -> Result:
    """Fit the topic model. Known documents are fitted too, but are not in the result."""
    known = given["known"]
    if given["example"]:
        corpus = skstruct.datasets.load_docstrings()
        documents = pd.Series(list(corpus.data), corpus.names)
    else:
        documents = read_documents(given["sources"], _format(given), without=known)
    labelled, names = read_labelled(known, _format(given)) if known else ([], [])
    if len(documents) + len(labelled) < 2:
        raise ValueError(
            "There is one document, but sections are learnt from what many have in common. Give a "
            "folder with a file for each, or JSON lines in a file whose name ends with .jsonl."
        )
    model = skstruct.MallowsTopicSegmenter(**_settings(given, "n_components", "split", "embedder"))
    model.fit([*documents, *labelled], known=[None] * len(documents) + names if known else None)
    return _sections_of(model, documents)


def regimes(given: Options) -> Result:
    """Fit the hidden Markov model to one table."""
    takes_labels = given["emission"] in ("auto", "categorical")
    table = read_recording(
        given["source"], _format(given), given["group"], given["columns"], takes_labels
    )
    if given["group"] and table[given["group"]].is_unique:
        raise ValueError(
            f"{given['group']!r} differs in every row, but --group takes a column that names each "
            "row's subject, such as its machine. For one recording, leave --group out."
        )
    settings = _settings(given, "emission", "window", "min_duration")
    model = skstruct.InfiniteHMM(layout="series", group_by=given["group"], **settings)
    return _regimes_of(model.fit(table), table)


def words(given: Options) -> Result:
    """Fit an adaptor grammar to running text."""
    grammar: Any = "text"
    if path := given["grammar"]:
        text = read_text(path, given["encoding"])
        try:
            grammar = skstruct.Grammar.from_string(text)
        except ValueError as error:
            raise ValueError(f"{name_of(path)}: {error}") from error
    model = skstruct.AdaptorGrammarSegmenter(grammar, **_settings(given, "unit"))
    return _fit_lines(model, read_unspaced(given["source"], _format(given)), None, given)


def morphemes(given: Options) -> Result:
    """Fit an adaptor grammar to a list of words."""
    model = skstruct.AdaptorGrammarSegmenter("morphemes", **_settings(given))
    return _fit_lines(model, *read_word_list(given["source"], _format(given)), given)


def apply(given: Options) -> Result:
    """Use a stored model, on data that are read as its own were."""
    model, form = models.load(given["model"]), _format(given)
    if isinstance(model, skstruct.MallowsTopicSegmenter):
        return _sections_of(model, read_documents(given["sources"], form))
    source, *others = given["sources"]
    if others or source.is_dir():
        raise click.UsageError(f"The model in {given['model']} reads one file at a time.")
    if isinstance(model, skstruct.InfiniteHMM):
        columns = [
            name for name in getattr(model, "feature_names_in_", ()) if name != model.group_by
        ]
        takes_labels = hasattr(model, "vocabulary_")
        table = read_recording(source, form, model.group_by, columns, takes_labels)
        return _regimes_of(model, table)
    is_list = model.grammar == "morphemes"
    lines = read_word_list(source, form)[0] if is_list else read_unspaced(source, form)
    return _segments_of(model, lines, model.predict([line for line in lines if line]))


def _title(sources: list[Path]) -> str:
    """Name the data with no folder above them, since a report is passed on."""
    names = [
        name_of(Path(source.resolve().name) if source.exists() else source) for source in sources
    ]
    return f"{len(names):,} files" if len(names) > 3 else ", ".join(names) or "the example"


def _format(given: Options) -> Format:
    names = [field.name for field in dataclasses.fields(Format)]
    return Format(**{name: given[name] for name in names if given.get(name) is not None})


def _settings(given: Options, *names: str) -> Options:
    chosen = {name: given[name] for name in ("random_state", "n_iter", "n_chains", *names)}
    return chosen | {"verbose": int(not given["quiet"])}


def _fit_lines(model: Any, lines: list[str], counts: list[int] | None, given: Options) -> Result:
    """Fit the lines that are not empty, and after them the known ones that they lack."""
    own = [line for line in lines if line]
    known = read_segmented(given["known"], given["encoding"]) if given["known"] else {}
    present = set(own)
    samples = own + [line for line in known if line not in present]
    model.fit(
        samples,
        sample_weight=counts and counts + [1] * (len(samples) - len(own)),
        known=[known.get(sample) for sample in samples] if known else None,
    )
    return _segments_of(model, lines, model.labels_[: len(own)])


def _sections_of(model: Any, documents: pd.Series) -> Result:
    frame = model.to_frame(documents)
    summary = f"Sections: {len(frame):,}. Documents: {len(documents):,}. {_shares(frame)}"
    return Result(model, documents, frame, summary)


def _regimes_of(model: Any, table: pd.DataFrame) -> Result:
    frame = model.to_frame(table)
    channels = ", ".join(name for name in table if name != model.group_by)
    summary = (
        f"Rows: {len(table):,}. Readings: {channels}. Time: {table.index.name or 'none'}.\n"
        f"Runs: {len(frame):,}. {_shares(frame, np.bincount(model.predict(table)))}"
    )
    return Result(model, table, frame, summary)


def _shares(frame: pd.DataFrame, sizes: np.ndarray | None = None) -> str:
    if sizes is None:
        sizes = np.bincount(frame["label"], frame["stop"] - frame["start"])
    names = sorted(dict(zip(frame["label"], frame["name"])).items())
    lines = [f"{label:4} {sizes[label] / sizes.sum():4.0%}  {name}" for label, name in names]
    more = ["     ..."] if len(lines) > _MAX_NAMES_TOLD else []
    return "\n".join([f"Kinds: {len(lines)}.", *lines[:_MAX_NAMES_TOLD], *more])


def _segments_of(model: Any, lines: list[str], structures: np.ndarray) -> Result:
    segments = [segment for structure in structures for segment in structure]
    summary = (
        f"Lines: {len(structures):,}. Segments: {len(segments):,}, "
        f"of which {len(set(segments)):,} are distinct."
    )
    remaining, numbered = iter(structures), pd.Series(lines, range(1, len(lines) + 1), dtype=object)
    found: list[list[str]] = [next(remaining) if line else [] for line in lines]
    return Result(model, numbered[numbered != ""], found, summary)
