"""What a person reads of a fitted model: words, names, examples and deviations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from skstruct._input.known import complete_names
from skstruct._mallows._corpus import Corpus
from skstruct._mallows._orders.inversions import count_inversions, log_normalizer
from skstruct._mallows._predictive import Model, weigh_content
from skstruct._mallows._settings import TUNING
from skstruct._mallows._start import longest_runs
from skstruct._mallows._text.words import word_names

_WORDS_IN_A_NAME = 3


class Deviations(NamedTuple):
    """How one document departs from the usual plan."""

    missing: list[int]
    misplaced: list[int]
    log_probability: float


def top_words(fitted: Mapping[str, Any], n: int, distinctive: bool) -> list[list[Any]]:
    """Return each topic's best words by the fitted attributes, or none if it is unused."""
    # The share of the corpus's words that every topic holds says nothing of any.
    counts = fitted["components_"] * fitted["_topic_tokens_"][:, None] - fitted["_background_"]
    counts = np.maximum(counts, np.finfo(np.float64).eps)
    scores = shares = counts / counts.sum(axis=1, keepdims=True)
    if distinctive:  # each word's term in the divergence of the topic from the corpus
        scores = shares * np.log(shares / (counts.sum(axis=0) / counts.sum()))
    ranking = np.lexsort((-scores, np.broadcast_to(fitted["_function_words_"], scores.shape)))
    words = word_names(fitted["vectorizer_"], counts.shape[1])[ranking[:, :n]].tolist()
    return [own if is_used else [] for own, is_used in zip(words, _find_used(fitted))]


def _find_used(fitted: Mapping[str, Any]) -> np.ndarray:
    return np.bincount(np.concatenate(fitted["labels_"]), minlength=len(fitted["weights_"])) > 0


def name_topics(fitted: Mapping[str, Any], given: Sequence[str | None]) -> np.ndarray:
    """Return the names that were given, and for the other topics their words or their numbers."""
    made_up, is_used, columns = [], _find_used(fitted), fitted["_columns_"]
    for topic, words in enumerate(top_words(fitted, _WORDS_IN_A_NAME, distinctive=True)):
        if columns and fitted["vectorizer_"] is None:
            words = [columns[column] for column in words]
        name = " ".join(word for word in words if isinstance(word, str) and not word.isdigit())
        made_up.append(name or f"{'topic' if is_used[topic] else 'unused'} {topic}")
    return complete_names(given, made_up)


def rate_units(model: Model, corpus: Corpus) -> np.ndarray:
    """Return how typical each unit is of each topic: its log odds, per word.

    A unit of the usual size is added to each, so that one telling word alone does not win.
    """
    evidence, sizes = weigh_content(model, corpus), corpus.counts.sum(axis=1)
    evidence -= np.mean(evidence, axis=1, keepdims=True)
    return evidence / (1 + sizes + sizes.sum() / max(len(sizes), 1))[:, None]


def choose_examples(
    texts: Sequence[str], labels: np.ndarray, ratings: np.ndarray, n: int
) -> list[list[str]]:
    """Return for each column of `ratings` the distinct texts with that label that rate best."""
    examples = []
    for topic, column in enumerate(ratings.T):
        own = np.flatnonzero(labels == topic)
        ranked = (texts[unit] for unit in own[np.argsort(-column[own], kind="stable")])
        examples.append(list(dict.fromkeys(ranked))[:n])
    return examples


def _plan(labels: np.ndarray) -> np.ndarray:
    """Return a document's topics in order. One that returns stands where it lasts longest."""
    return np.array([topic for topic, _, _ in longest_runs(labels)], dtype=np.int64)


class Customs:
    """The sections that the training documents usually have, and the orders that they keep."""

    def __init__(self, structures: Iterable[np.ndarray], dispersion: np.ndarray) -> None:
        self.dispersion = np.append(dispersion, 0.0)
        plans = [_plan(labels) for labels in structures if len(labels)]
        leads = np.zeros((len(self.dispersion),) * 2)  # with itself, if it is present
        for plan in plans:
            leads[np.ix_(plan, plan)] += np.tri(len(plan)).T
        self.is_usual = leads.diagonal() > TUNING.usual_share * len(plans)
        self.usually_leads = leads > TUNING.usual_share * (leads + leads.T)

    def compare(self, labels: np.ndarray) -> Deviations:
        """Return the deviations of a document with these topics."""
        plan = _plan(labels)
        missing = np.setdiff1d(np.flatnonzero(self.is_usual), plan)
        return Deviations(missing.tolist(), self._misplaced(plan), self._log_probability(plan))

    def _misplaced(self, plan: np.ndarray) -> list[int]:
        """Blame the topics in the most wrong pairs. Of two that swap, either may have moved."""
        wrong = np.tril(self.usually_leads[np.ix_(plan, plan)])
        wrong, is_blamed = wrong | wrong.T, np.zeros(len(plan), dtype=bool)
        while (n_wrong := (wrong & ~is_blamed).sum(axis=1) * ~is_blamed).any():
            is_blamed |= n_wrong == n_wrong.max()
        return sorted(plan[is_blamed].tolist())

    def _log_probability(self, plan: np.ndarray) -> float:
        """Return that of the order under the Mallows distribution over the topics present."""
        if len(plan) < 2:
            return 0.0
        inversions = count_inversions(plan.argsort().argsort()[None])[0]
        dispersion = self.dispersion[np.sort(plan)[:-1]]
        penalty = dispersion[inversions > 0] @ inversions[inversions > 0]
        return float(-penalty - log_normalizer(dispersion, np.arange(len(plan), 1, -1)).sum())
