"""The part of the estimator that serves one document, or documents that share no plan."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from skstruct._core.given import Given
from skstruct._core.ragged import offsets_of, split_flat, to_ragged
from skstruct._core.warn import warn
from skstruct._mallows._corpus import choose_documents
from skstruct._mallows._cutting.document import Cut, cut_document
from skstruct._mallows._cutting.evidence import Content
from skstruct._mallows._cutting.plan import share_plan
from skstruct._mallows._cutting.topics import Topics, largest_columns, sum_rows
from skstruct._mallows._encoder import learn_encoder
from skstruct._mallows._forms import warn_of_other_forms
from skstruct._mallows._generate import draw_lengths, spell_units, tally_lengths
from skstruct._mallows._input import Document
from skstruct._mallows._names import choose_examples
from skstruct._mallows._reading import Reading, check_size
from skstruct._mallows._text.headings import find_headings
from skstruct._mallows._text.outline import find_outline
from skstruct._mallows._text.words import word_names
from skstruct.exceptions import ParameterWarning

_DOCUMENTS_READ = 200  # to find a plan


class Found(NamedTuple):
    """The segments of one document."""

    cut: Cut
    topics: np.ndarray  # of each segment
    contents: sparse.csr_array  # of each unit, in the model's vocabulary

    @property
    def labels(self) -> np.ndarray:
        """The topic of each unit."""
        return self.topics[self.cut.labels]

    def probabilities(self, n_topics: int) -> sparse.csr_array:
        """Return that of each topic at each unit."""
        cells = np.ones(len(self.topics)), self.topics, np.arange(len(self.topics) + 1)
        return self.cut.shares @ sparse.csr_array(cells, shape=(len(self.topics), n_topics))


class Planless(Reading):
    """Cuts each document on its own. Each training segment is a topic, which labels its like."""

    keywords: Any
    dispersion: Any
    digression: Any
    has_plan_: bool
    n_components_: int
    names_: np.ndarray
    labels_: np.ndarray
    _topics_: Topics

    @property
    def _derived(self) -> tuple[str, ...]:  # type: ignore[override]
        rebuilt = "_topics_", "components_", "weights_", "digression_", "dispersion_"
        return () if getattr(self, "has_plan_", True) else rebuilt

    def _can_resume(self) -> bool:
        return getattr(self, "has_plan_", True) and super()._can_resume()

    def _fit(self, given: Given, resume: bool) -> None:
        is_told = self._is_told_of_plan(given)
        self._outline_ = self._outline_ if resume and not is_told else []
        self.has_plan_ = resume or is_told or self._find_plan(given.samples)
        if self.has_plan_:
            super()._fit(given, resume)
        else:
            self._fit_without_plan(given.samples)

    def _is_told_of_plan(self, given: Given) -> bool:
        is_free = [self.n_components, np.asarray(self.dispersion).tolist()] == ["auto"] * 2
        knows = given.known is not None and not (
            isinstance(given.known, list) and all(known is None for known in given.known)
        )
        return knows or not is_free or bool(self.keywords) or self.digression not in ("auto", 0)

    def _find_plan(self, samples: list[Any]) -> bool:
        if len(samples) < 2:
            return False
        is_read = choose_documents(np.ones(len(samples), dtype=bool), _DOCUMENTS_READ)
        samples = [sample if is_chosen else [] for sample, is_chosen in zip(samples, is_read)]
        self._start_reading(samples)
        self._outline_ = find_outline(documents := self._split(samples))
        if self._outline_:
            return True
        encoder, units = learn_encoder(documents, self.vectorizer, self._embedder(), None)
        vectors = units.vectors / np.linalg.norm(encoder.projection, axis=0)  # no longer whitened
        return share_plan(units.counts, vectors, units.offsets)

    def _fit_without_plan(self, samples: list[Any]) -> None:
        self._start_reading(samples)
        documents = self._split(samples)
        warn_of_other_forms(samples, documents)
        units = self._learn_units(documents, np.arange(len(documents)), None)
        numbers: dict[Any, int] = {}
        rows: list[sparse.csr_array] = []
        headings: list[str] = []
        labels, log_joint = [], 0.0
        for document, (content, words) in zip(documents, self._read_contents(documents)):
            cut, topics, n_seen = cut_document(content), [], Counter[bytes]()
            segments = sum_rows(words, cut.edges).sorted_indices()
            for n, heading in enumerate(head_segments(document, cut.edges)):
                row = segments[[n]]
                n_seen[key := row.indices.tobytes() + row.data.tobytes()] += 1
                topics.append(numbers.setdefault((key, n_seen[key]), len(numbers)))
                if len(numbers) > len(rows):  # else another document has the very same segment
                    rows.append(row)
                    headings.append(heading or f"topic {len(headings)}")
            labels.append(np.array(topics, dtype=np.int64)[cut.labels])
            log_joint += cut.log_probability
        contents = sparse.vstack(rows, format="csr")
        self._contents_ = [contents.data, contents.indices, contents.indptr]
        self.labels_, self.n_components_ = to_ragged(labels), len(rows)
        self.names_ = _number_repeats(headings)
        self._document_lengths_ = tally_lengths(np.diff(units.offsets))
        self._unit_lengths_ = tally_lengths(units.counts.sum(axis=1))
        # One pass sums over the cuts, in place of chains.
        self.trace_ = {"log_joint": np.full((1, 1), log_joint)}
        self.burn_in_trace_, self.n_iter_ = {"log_joint": np.zeros((1, 0))}, 1
        self._labels_by_chain_, self._saved_ = [], None
        self._rebuild()
        if self.keep_draws:
            warn("These documents share no plan, so no chain ran to keep draws.", ParameterWarning)

    def _rebuild(self) -> None:
        if not self.has_plan_:
            shape = self.n_components_, self._n_words_ or len(self._projection_)
            self._topics_ = Topics(sparse.csr_array(tuple(self._contents_), shape=shape))
            self.components_ = normalize(self._topics_.contents, "l1")[:, : self._n_words_]
            n_units = np.bincount(np.concatenate(self.labels_), minlength=self.n_components_)
            self.weights_, self.digression_ = n_units / n_units.sum(), 0.0
            self.dispersion_ = np.zeros(self.n_components_ - 1)

    def _read_contents(self, documents: list[Document]) -> Iterator[tuple[Content, Any]]:
        """Yield what each document is cut by, and what its units are compared with topics by."""
        counts, vectors, offsets = self._encoder().read(documents, self._embedder())
        for document, (start, stop) in zip(documents, pairwise(offsets.tolist())):
            texts = document if isinstance(document, list) else None
            content = Content(counts[start:stop], vectors[start:stop], texts)
            known = content.counts if self._n_words_ else np.nan_to_num(content.vectors)
            is_default = self.vectorizer is None
            yield content.with_stems() if is_default else content, sparse.csr_array(known)

    def _cut(self, documents: list[Document]) -> Iterator[Found]:
        for content, words in self._read_contents(documents):
            cut = cut_document(content)
            yield Found(cut, self._topics_.match(sum_rows(words, cut.edges)), words)

    def _proba_without_plan(self, samples: list[Any]) -> np.ndarray:
        tables = [own.probabilities(self.n_components_) for own in self._cut(self._split(samples))]
        check_size(
            sparse.csr_array((sum(table.shape[0] for table in tables), 1)), self.n_components_
        )
        return to_ragged([table.toarray() for table in tables])

    def _cut_alone(self, samples: list[Any]) -> Iterator[Cut]:
        return (cut_document(content) for content, _ in self._read_contents(self._split(samples)))

    def _order_without_plan(self, samples: list[Any]) -> np.ndarray:
        contents = self._read_contents(self._split(samples))
        nearest = (self._topics_.compare(words).toarray().argmax(axis=1) for _, words in contents)
        return to_ragged([np.argsort(topics, kind="stable") for topics in nearest])

    def _words_without_plan(self, n: int) -> list[list[Any]]:
        best = largest_columns(self._topics_.weigh(self._topics_.contents)[:, : self._n_words_], n)
        words = word_names(self.vectorizer_, self._n_words_)[best.indices]
        return [own.tolist() for own in split_flat(words, best.indptr)]

    def _examples_without_plan(self, samples: list[Any], texts: Any, n: int) -> list[list[str]]:
        found = list(self._cut(self._split(samples)))
        labels = np.concatenate([own.labels for own in found])
        likeness = self._topics_.compare(sparse.vstack([own.contents for own in found], "csr"))
        ratings = likeness[np.arange(len(labels)), labels] if len(labels) else np.zeros(0)
        table = np.broadcast_to(ratings[:, None], likeness.shape)
        return choose_examples(list(chain.from_iterable(texts)), labels, table, n)

    def _sample_without_plan(
        self, n_units: np.ndarray, rng: np.random.Generator
    ) -> tuple[Any, np.ndarray]:
        """Draw runs of topics as long as the training segments are on average, and their units."""
        n_trained = np.bincount(np.concatenate(self.labels_), minlength=self.n_components_)
        starts = rng.random(n_units.sum()) < 1 / n_trained.mean()
        starts[offsets_of(n_units)[:-1][n_units > 0]] = True
        topics = rng.integers(self.n_components_, size=starts.sum())[starts.cumsum() - 1]
        rows = self._topics_.contents[topics]
        if not self._n_words_:
            return rows.toarray() / np.maximum(n_trained[topics, None], 1), topics
        sizes = draw_lengths(self._unit_lengths_, len(topics), rng) * (np.diff(rows.indptr) > 0)
        ends = np.r_[0, rows.data.cumsum()]
        places = rng.uniform(
            ends[rows.indptr[:-1]].repeat(sizes), ends[rows.indptr[1:]].repeat(sizes)
        )
        words = rows.indices[np.searchsorted(ends, places, "right") - 1]
        return spell_units(words, offsets_of(sizes), self.vectorizer_, self._n_words_), topics


def head_segments(document: Document, edges: np.ndarray) -> list[str]:
    """Return a heading for each segment of a document, or "" for one that has no text."""
    if not isinstance(document, list):
        return [""] * (len(edges) - 1)
    return find_headings([[document[start:stop]] for start, stop in pairwise(edges.tolist())])


def _number_repeats(names: list[str]) -> np.ndarray:
    n_seen, distinct = Counter[str](), []
    for name in names:
        n_seen[name] += 1
        distinct.append(name if n_seen[name] == 1 else f"{name} ({n_seen[name]})")
    return np.array(distinct, dtype=object)
