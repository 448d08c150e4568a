"""The job on documents."""

import warnings
from typing import Any

import pandas as pd

import skstruct
from skstruct._cli import examples
from skstruct._cli.job import Job, Result, shares
from skstruct._input.files.corrections import holds_corrections, read_corrections
from skstruct._input.files.documents import read_documents
from skstruct._input.files.headings import read_labelled
from skstruct._input.files.options import Format


def sections(job: Job) -> Result:
    """Fit the topic model. Documents with headings are fitted too, but are not in the result."""
    documents, source = _read(job), job.given["known"]
    samples = list(documents)
    known: list[Any] | None = None
    if source and holds_corrections(source):
        named = read_corrections(source, _count_units(documents, job), "units")
        known = [named.get(name) for name in documents.index]
    elif source or job.given["example"]:
        form = Format(job.form.encoding, field=job.form.field)
        labelled, names = read_labelled(source, form) if source else examples.labelled_documents()
        samples, known = samples + labelled, [*[None] * len(documents), *names]
    job.remember([])
    model = skstruct.MallowsTopicSegmenter(**job.settings("n_components", "split", "embedder"))
    return _sections_of(model.fit(samples, known=known), documents, job)


def apply(job: Job) -> Result:
    """Cut new documents."""
    return _sections_of(job.model, _read(job), job)


def _read(job: Job) -> pd.Series:
    if job.given["example"]:
        return examples.documents()
    found = read_documents(job.sources, job.form, job.found, job.given.get("known"))
    return pd.Series({document.name: document.content for document in found}, dtype=object)


def _count_units(documents: pd.Series, job: Job) -> dict[Any, int]:
    """Ask the plainest model, which cuts texts into the same units as any other."""
    model = skstruct.MallowsTopicSegmenter(1, split=job.given["split"], n_iter=1, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        return dict(zip(documents.index, map(len, model.fit_predict(list(documents)))))


def _sections_of(model: Any, documents: pd.Series, job: Job) -> Result:
    if job.given["max_words"]:
        model.set_params(max_words=job.given["max_words"])
    frame = model.to_frame(documents)
    kinds = shares(frame, frame["stop"] - frame["start"])
    summary = f"Sections: {len(frame):,}. Documents: {len(documents):,}. {kinds}"
    if job.given["example"] and job.model is None and not job.given["known"]:
        summary += "\n" + examples.describe_sections(frame)
    if job.given["wide"]:
        output = model.output
        texts = model.set_params(output="columns").transform(list(documents))
        frame = pd.DataFrame(texts, columns=model.get_feature_names_out())
        frame = frame.rename(columns={"sample": "sample_"})
        frame.insert(0, "sample", documents.index)
        model.set_params(output=output)
    return Result(model, documents, frame, summary)
