"""Short runs before the chains: they choose the number of topics, and where the chains start."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skstruct._core.chains import SamplerFactory, Schedule, checkpoint, new_chains, run_chains
from skstruct._core.parameters import seed_sequence
from skstruct._mallows._corpus import Corpus, Units, choose_documents, make_corpus
from skstruct._mallows._sampler import Sampler
from skstruct._mallows._settings import TUNING
from skstruct._mallows._state import UNNAMED


def run_pilot(factory: SamplerFactory, rng: np.random.Generator) -> np.ndarray:
    """Return the topic of each unit after a burn-in of the default length."""
    n_burn_in = TUNING.n_iter // 2
    schedule = Schedule(n_burn_in + 1, n_burn_in, keep_draws=False, keep_chain=False, verbose=False)
    (result,) = run_chains(factory, new_chains(seed_sequence(rng), 1), schedule, n_jobs=1)
    return result.summary["labels"]


def has_settled(n_units: int, log_joints: np.ndarray) -> bool:
    """Tell whether the last draws have stopped rising."""
    last = log_joints[-TUNING.settled_draws :]
    least_gain = TUNING.settled_gain * n_units * len(last)
    return len(last) == TUNING.settled_draws and last[-1] < last[0] + least_gain


def take_sample(corpus: Corpus) -> Corpus | None:
    """Return some of the documents, or None if they are too few for that to save time."""
    has_units = np.diff(corpus.offsets) > 0
    if has_units.sum() < 2 * TUNING.sample_documents:
        return None
    is_chosen = choose_documents(has_units, TUNING.sample_documents)
    return Units(corpus.counts, corpus.vectors, corpus.offsets).select(is_chosen).keep_all()


def start_from_sample(
    make_pilot: Callable[..., Sampler],
    make_sampler: Callable[..., Sampler],
    rng: np.random.Generator,
    saved: dict[str, Any] | None,
) -> Sampler:
    """Return a chain that has searched on a sample, and then on all documents until it settled."""
    sampler, n_sweeps = make_sampler(rng, saved), TUNING.n_iter // 2
    if saved is not None:
        return sampler
    pilot = make_pilot(rng)
    for sweep in range(n_sweeps):
        checkpoint()
        pilot.sweep((sweep + 1) / n_sweeps)
    sampler.take_over(pilot)
    log_joint, least_gain = -np.inf, TUNING.settled_gain * sampler.sizes.sum()
    for _ in range(n_sweeps):
        sampler.sweep(1.0)
        before, log_joint = log_joint, sampler.statistics()["log_joint"]
        if log_joint < before + least_gain:
            break
    sampler.is_searching = False
    return sampler


def find_sections(pilot: Callable[[int], np.ndarray], corpus: Corpus) -> np.ndarray:
    """Keep the topics that most documents have, of a short run with topics to spare.

    Spare topics serve a few documents each, while a real section keeps its topic. In short
    documents they do crowd out the real ones, so there are never fewer than a document has.
    """
    for n_topics in TUNING.pilot_topics:
        labels = pilot(n_topics)
        shares = _share_of_documents(labels, n_topics, corpus)
        n_sections = max(int((shares > 1 / 2).sum()), round(shares.sum()))
        if n_sections < n_topics - 1:
            break
    ranks = np.argsort(np.argsort(-shares, kind="stable"))
    return drop_topics(labels, ranks >= n_sections, corpus)


def find_spare_topics(labels: np.ndarray, names: np.ndarray, corpus: Corpus) -> np.ndarray:
    """Tell which unnamed topics few documents have, or a minority has a few units of."""
    shares = _share_of_documents(labels, len(names), corpus)
    is_small = (np.bincount(labels, minlength=len(names)) < TUNING.few_units) & (shares < 1 / 2)
    is_spare = (is_small | (shares < TUNING.few_documents)) & (names == UNNAMED)
    is_spare[shares.argmax()] = False
    return is_spare


def drop_topics(labels: np.ndarray, is_dropped: np.ndarray, corpus: Corpus) -> np.ndarray:
    """Give the units of some topics to their neighbours, and number the others afresh."""
    is_kept = ~is_dropped[labels]
    rest = make_corpus(Units(corpus.counts, corpus.vectors, corpus.offsets), is_kept)
    return np.concatenate(rest.spread((np.cumsum(~is_dropped) - 1)[labels[is_kept]], 0))


def _share_of_documents(labels: np.ndarray, n_topics: int, corpus: Corpus) -> np.ndarray:
    sizes = np.diff(np.unique(corpus.offsets))
    is_present = np.zeros((len(sizes), n_topics), dtype=bool)
    is_present[np.arange(len(sizes)).repeat(sizes), labels] = True
    return is_present.mean(axis=0)
