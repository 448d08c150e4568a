"""The part of the estimator that gives the sections of documents as texts and tables."""

import functools
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from skstruct._core.parameters import check_value
from skstruct._core.ragged import label_shares, runs, to_ragged
from skstruct._mallows._corpus import Corpus
from skstruct._mallows._cutting.document import cut_to_size
from skstruct._mallows._input import SEPARATOR, Document, Segment, find_source
from skstruct._mallows._planless import Planless, head_segments
from skstruct._mallows._predictive import Model, decode, freeze, posteriors
from skstruct._mallows._reading import check_size
from skstruct._mallows._text.layout import remove_layout
from skstruct._mallows._text.outline import name_units
from skstruct._mallows._text.words import count_words


class Sections(NamedTuple):
    """Those of one document."""

    edges: np.ndarray  # where they start, followed by the number of units
    topics: list[int]
    # These are only for tables.
    names: Any = None
    probabilities: Any = None  # of each unit's own topic


class Segments(Planless):
    """Applies the fitted model to documents."""

    max_words: int | None
    output: str

    def segment(self, X: Any) -> np.ndarray:
        """Return the sections of each document, as `predict` finds them.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents.

        Returns
        -------
        segments : ndarray of shape (n_samples,)
            For each document, a list of named tuples `(topic, start, stop, text, char_start,
            char_stop)`. The units are `start:stop`, and `text` is
            `document[char_start:char_stop]`, where a list of units stands for those units joined
            by blank lines. A matrix has no text or offsets, and a text has no offsets if a
            callable `split` rewrites it: they are then None. Under `max_words`, the parts of one
            unit each have that unit in `start:stop`.
        """
        found = self._segment(self._read_new(X), self.max_words, for_table=False)
        return to_ragged([segments for segments, _ in found])

    def to_frame(self, X: Any) -> Any:
        """Return a table with a row for each section that `segment` finds.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents.

        Returns
        -------
        frame : pandas.DataFrame
            The columns are "sample" (the document's position or, for pandas input, its index),
            "label", "name", "start" and "stop" (in units), "probability" (the mean of
            `predict_proba` for that label over the section) and "text". With no plan, a new
            document's segments are named by their own words.
        """
        samples, rows = self._read_new(X), []
        keys = X.index if isinstance(X, pd.Series | pd.DataFrame) else range(len(samples))
        found = self._segment(samples, self.max_words, for_table=True)
        for key, (segments, sections) in zip(keys, found):
            for topic, start, stop, text, _, _ in segments:
                name = sections.names[np.searchsorted(sections.edges, start, "right") - 1]
                probability = sections.probabilities[start:stop].mean()
                rows.append((key, topic, name, start, stop, probability, text))
        return pd.DataFrame(rows, columns="sample label name start stop probability text".split())

    def _infer(self, function: Callable[[Model, Corpus], np.ndarray], corpus: Corpus) -> np.ndarray:
        """Apply a function to the documents, in parallel."""
        infer = functools.partial(_infer_batch, function, freeze(vars(self)), corpus)
        return np.concatenate(self._map_batches(infer, len(corpus.offsets) - 1))

    def _headed(self, documents: list[Document]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yield each document that has headings of the outline, their units, and those topics."""
        topics = {name: topic for topic, name in enumerate(self.names_)}
        for position, units in enumerate(documents if self._outline_ else ()):
            found = np.array([topics.get(name, -1) for name in name_units(units, self._outline_)])
            if (found >= 0).any():
                yield position, np.flatnonzero(found >= 0), found[found >= 0]

    def _label(self, documents: list[Document], corpus: Corpus) -> np.ndarray:
        labels = corpus.spread(self._infer(decode, corpus), self.weights_.argmax())
        for position, units, topics in self._headed(documents):
            labels[position][units] = topics
        return labels

    def _probabilities(self, documents: list[Document], corpus: Corpus) -> np.ndarray:
        tables = corpus.spread(self._infer(posteriors, corpus), self.weights_)
        for position, units, topics in self._headed(documents):
            tables[position][units] = np.eye(self.n_components_)[topics]
        return tables

    def _find_sections(self, documents: list[Document], for_table: bool) -> Iterator[Sections]:
        corpus = self._corpus(documents)
        tables = self._probabilities(documents, corpus) if for_table else [None] * len(documents)
        for labels, table in zip(self._label(documents, corpus), tables):
            edges = np.array([0, *(stop for _, _, stop in runs(labels))])
            sections = Sections(edges, labels[edges[:-1]].tolist())
            if table is not None:
                own = table[np.arange(len(labels)), labels]
                sections = Sections(edges, sections.topics, self.names_[sections.topics], own)
            yield sections

    def _cut_sections(self, documents: list[Document], for_table: bool) -> Iterator[Sections]:
        for document, found in zip(documents, self._cut(documents)):
            sections = Sections(found.cut.edges, found.topics.tolist())
            if for_table and sections.topics:
                names = [
                    name if name.startswith(f"{own} (") else own or name
                    for own, name in zip(
                        head_segments(document, sections.edges), self.names_[sections.topics]
                    )
                ]
                table, labels = found.probabilities(self.n_components_), found.labels
                sections = Sections(*sections[:2], names, table[np.arange(len(labels)), labels])
            yield sections

    def _segment(
        self, samples: list[Any], limit: int | None, *, for_table: bool
    ) -> Iterator[tuple[list[Segment], Sections]]:
        """Yield each document's segments, of at most `limit` words, and its whole sections."""
        check_value("max_words", limit, self._rules["max_words"])
        written = self._split_as_written(samples)
        find = self._find_sections if self.has_plan_ else self._cut_sections
        found = find(self._without_layout(written), for_table)
        for sample, units, sections in zip(samples, written, found):
            is_text = isinstance(units, list)
            segments = self._text_segments if is_text else self._matrix_segments
            yield segments(sample, units, sections, limit), sections

    def _text_segments(
        self, sample: Any, texts: Any, sections: Sections, limit: int | None
    ) -> list[Segment]:
        source, edges = find_source(sample, texts, self._reader()), sections.edges
        spans, units = source.spans, np.arange(len(texts))
        if limit is not None and texts:
            spans, units = source.split_long_units(limit)
            starts = [*(start for start, _ in spans), spans[-1][1]]
            sizes = np.array([count_words(source.text[a:b]) for a, b in pairwise(starts)])
            pieces = remove_layout([source.text[start:stop] for start, stop in spans])
            edges = self._fit_edges(pieces, sizes, np.searchsorted(units, edges), limit)
        owners = np.searchsorted(sections.edges, units[edges[:-1]], "right") - 1
        return [
            source.segment(
                sections.topics[owner],
                int(units[a]),
                int(units[b - 1]) + 1,
                spans[a][0],
                spans[b - 1][1],
            )
            for owner, (a, b) in zip(owners, pairwise(edges))
        ]

    def _matrix_segments(
        self, sample: Any, matrix: Any, sections: Sections, limit: int | None
    ) -> list[Segment]:
        edges = sections.edges
        if limit is not None and self._n_words_ and sparse.issparse(matrix):
            edges = self._fit_edges(matrix, matrix.sum(axis=1), edges, limit)
        owners = np.searchsorted(sections.edges, edges[:-1], "right") - 1
        return [
            Segment(sections.topics[owner], start, stop, None, None, None)
            for owner, (start, stop) in zip(owners, pairwise(edges.tolist()))
        ]

    def _fit_edges(
        self, document: Document, sizes: np.ndarray, edges: np.ndarray, limit: int
    ) -> np.ndarray:
        if len(sizes) < 2 or np.add.reduceat(sizes, edges[:-1]).max() <= limit:
            return edges
        ((content, _),) = self._read_contents([document])
        return cut_to_size(content, sizes, edges, limit)

    def _predict(self, samples: list[Any]) -> np.ndarray:
        documents = self._split(samples)
        if self.has_plan_:
            return self._label(documents, self._corpus(documents))
        return to_ragged([found.labels for found in self._cut(documents)])

    def _features(self, samples: list[Any]) -> np.ndarray:
        check_size(sparse.csr_array((len(samples), 1)), len(self.weights_))
        if self.output != "columns":
            return label_shares(list(self._predict(samples)), len(self.weights_))
        table = np.full((len(samples), len(self.weights_)), "", dtype=object)
        for row, (segments, _) in zip(table, self._segment(samples, None, for_table=False)):
            for topic, _, _, text, _, _ in segments:
                if text is None:
                    raise ValueError('output="columns" holds text, but X has matrices.')
                row[topic] += SEPARATOR + text if row[topic] else text
        return table

    def _feature_names(self) -> list[str]:
        if self.output == "columns":
            return list(self.names_)
        return [f"topic{topic}" for topic in range(len(self.weights_))]


def _infer_batch(
    function: Callable[[Model, Corpus], np.ndarray],
    model: Model,
    corpus: Corpus,
    first: int,
    stop: int,
) -> np.ndarray:
    return function(model, corpus.select(first, stop))
