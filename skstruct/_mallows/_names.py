"""What a person reads of a fitted model: words, names and examples."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skstruct._core.ragged import split_flat
from skstruct._input.known import complete_names
from skstruct._mallows._corpus import Corpus, choose_documents
from skstruct._mallows._predictive import Model, freeze, weigh_content
from skstruct._mallows._text.headings import find_headings
from skstruct._mallows._text.words import word_names
from skstruct._mallows._training import Training

_WORDS_IN_A_NAME = 3  # where there is no text to take a heading from
_PASSAGES_READ = 100  # of each topic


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


def describe_topics(
    fitted: Mapping[str, Any], training: Training, summary: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the fitted attributes that put the topics in words."""
    is_function_word = np.zeros(fitted["_n_words_"], dtype=bool)
    if fitted["vectorizer"] is None and fitted["vectorizer_"] is not None:
        words = word_names(fitted["vectorizer_"], fitted["_n_words_"])
        is_function_word[:] = [word in ENGLISH_STOP_WORDS for word in words]
        if fitted["_is_prose_"]:
            is_function_word |= training.find_function_words(summary["shares"])
    found, given = {"_function_words_": is_function_word}, [*training.material.names, None]
    given = [given[name] for name in summary["names"]]
    names = name_topics({**fitted, **found}, given)
    if None in given:
        headings = find_headings(_gather_passages(fitted, training), training.material.names)
        names = complete_names(given, [heading or name for heading, name in zip(headings, names)])
    return found | {"names_": names}


def name_topics(fitted: Mapping[str, Any], given: Sequence[str | None]) -> np.ndarray:
    """Return the names that were given, and for the other topics their words or their numbers."""
    made_up, is_used, columns = [], _find_used(fitted), fitted["_columns_"]
    for topic, words in enumerate(top_words(fitted, _WORDS_IN_A_NAME, distinctive=True)):
        if columns and fitted["vectorizer_"] is None:
            words = [columns[column] for column in words]
        name = " ".join(word for word in words if isinstance(word, str) and not word.isdigit())
        made_up.append(name or f"{'topic' if is_used[topic] else 'unused'} {topic}")
    return complete_names(given, made_up)


def _gather_passages(fitted: Mapping[str, Any], training: Training) -> list[list[list[str]]]:
    """Return some passages of each topic: the first unit, and then the most typical first."""
    material, passages = training.material, [list[list[str]]() for _ in fitted["weights_"]]
    is_text = [isinstance(units, list) for units in material.documents]
    is_read = choose_documents(training.is_original & is_text, 2 * _PASSAGES_READ)
    units = material.units.select(is_read)
    ratings = rate_units(freeze(fitted), units.keep_all())
    for document, own in zip(np.flatnonzero(is_read), split_flat(ratings, units.offsets)):
        texts, labels = material.documents[document], fitted["labels_"][document]
        for topic in set(labels.tolist()):
            first, *rest = np.flatnonzero(labels == topic).tolist()
            rest.sort(key=(-own[:, topic]).__getitem__)
            passages[topic].append([texts[unit] for unit in (first, *rest)])
    return [own[:_PASSAGES_READ] for own in passages]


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
