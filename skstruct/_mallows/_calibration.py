"""The trials that tell how far a fitted model can be trusted: on known documents, or by a rerun."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._input.known import UNKNOWN
from skstruct._mallows._corpus import Corpus, Units
from skstruct._mallows._doubt import learn_from_agreement, learn_sharpness
from skstruct._mallows._guide import count_known, make_guide, weigh_vectors
from skstruct._mallows._predictive import Model, freeze, rate_topics
from skstruct._mallows._settings import TUNING
from skstruct._mallows._training import Training


def calibrate(training: Training, summary: Mapping[str, Any]) -> np.ndarray | None:
    """Return each topic's sharpness, or None if the posterior can be taken as it is."""
    settings, sizes = training.settings, np.diff(training.corpus.offsets)
    if not training.material.is_prose or settings.n_topics == 1:
        return None
    model, rng = freeze(training.estimate(summary)), np.random.default_rng(0)
    is_known = 2 * count_known(training.codes, training.corpus.offsets) > sizes
    documents = rng.permutation(np.flatnonzero(sizes))
    known, others = documents[is_known[documents]], documents[~is_known[documents]]
    if len(known) == 0:  # a topic that some of the documents do not show again is in doubt
        sample = _select(training, others[: np.clip(len(others) // 2, *TUNING.rerun_documents)])
        modelled = sample._replace(counts=sample.counts[:, training.material.columns])
        labels = training.run_pilot(modelled, settings, rng, settings.n_topics)
        scores = _rate_some(model, sample)
        return learn_from_agreement(scores, labels[: len(scores)])
    n_words = max(training.corpus.counts.sum() / sizes.sum(), TUNING.usual_words / 2)
    found = (TUNING.usual_words / n_words) ** TUNING.usual_sharpness_power
    known = known[: TUNING.trial_documents]
    if len(known) > 1:
        scores, accuracy = _try_known_documents(training, summary, known)
        if len(others):  # they are what is asked about, and their own words make the model surer
            scores = _rate_some(model, _select(training, others[: TUNING.trial_documents]))
        trust = len(known) / (len(known) + TUNING.usual_documents)
        found = learn_sharpness(scores, accuracy) ** trust * found ** (1 - trust)
    return np.full(settings.n_topics, found)


def _select(training: Training, documents: np.ndarray) -> Corpus:
    """Return some of the sampled documents, with all the words of the vocabulary."""
    corpus, counts = training.corpus, training.material.units.counts[training.rows]
    is_chosen = np.isin(np.arange(len(corpus.offsets) - 1), documents)
    return Units(counts, corpus.vectors, corpus.offsets).select(is_chosen).keep_all()


def _rate_some(model: Model, corpus: Corpus) -> np.ndarray:
    n_documents = int(np.searchsorted(corpus.offsets[:-1], TUNING.trial_units))
    return rate_topics(model, corpus.select(0, n_documents))


def _try_known_documents(
    training: Training, summary: Mapping[str, Any], documents: np.ndarray
) -> tuple[np.ndarray, float]:
    """Predict each from the others. Return the scores, and the accuracy to expect of new ones."""
    codes, offsets, trials = training.codes, training.corpus.offsets, []
    for document in documents:
        checkpoint()
        rows, rest = np.arange(*offsets[document : document + 2]), codes.copy()
        rest[rows], is_known = UNKNOWN, codes[rows] != UNKNOWN
        model = _estimate_without(training, summary, rows, rest)
        scores, truth = rate_topics(model, _select(training, document)), codes[rows][is_known]
        trials.append((scores[is_known], truth, np.isin(truth, rest)))
    scores, truth, is_seen = map(np.concatenate, zip(*trials))
    accuracy = np.mean(is_seen & (summary["names"][scores.argmax(axis=1)] == truth))
    # The others' topics have still learnt from the document, the more so the rarer its names are.
    return scores, float(accuracy * np.sqrt(is_seen.mean()))


def _estimate_without(
    training: Training, summary: Mapping[str, Any], rows: np.ndarray, codes: np.ndarray
) -> Model:
    """Return the model as it would be without some units, if no other unit changed its topic."""
    other, corpus, shares = copy.copy(training), training.corpus, summary["shares"].copy()
    other.guide = guide = make_guide(
        corpus, codes, training.keywords, shares.shape[1], True, training.material.lengths
    )
    shares[rows], weights = 0.0, 1 + guide.unit_counts[summary["names"]]
    changes = {"shares": shares, "weights": weights / weights.sum()}
    if summary["gaussians"]:
        changes["gaussians"] = weigh_vectors(guide, corpus.vectors).posterior(shares).mean()
    return freeze(other.estimate({**summary, **changes}))
