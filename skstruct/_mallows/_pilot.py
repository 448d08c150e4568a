"""Short runs before the chains: they choose the number of topics, and where the chains start."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skstruct._core.chains import SamplerFactory, Schedule, checkpoint, new_chains, run_chains
from skstruct._core.parameters import seed_sequence
from skstruct._mallows._corpus import Corpus, Units, make_corpus
from skstruct._mallows._sampler import Sampler
from skstruct._mallows._settings import TUNING


def run_pilot(factory: SamplerFactory, rng: np.random.Generator) -> np.ndarray:
    """Return the topic of each unit after a burn-in of the default length."""
    n_burn_in = TUNING.n_iter // 2
    schedule = Schedule(n_burn_in + 1, n_burn_in, keep_draws=False, keep_chain=False, verbose=False)
    (result,) = run_chains(factory, new_chains(seed_sequence(rng), 1), schedule, n_jobs=1)
    return result.summary["labels"]


def take_sample(corpus: Corpus) -> Corpus | None:
    """Return some of the documents, or None if they are too few for that to save time."""
    has_units = np.diff(corpus.offsets) > 0
    if has_units.sum() < 2 * TUNING.sample_documents:
        return None
    # Every n-th document could be of one kind.
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(has_units))
    is_chosen = np.isin(np.arange(len(has_units)), chosen[: TUNING.sample_documents])
    units = Units(corpus.counts, corpus.vectors, corpus.offsets).select(is_chosen)
    return make_corpus(units, np.ones(units.offsets[-1], dtype=bool))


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


def choose_n_topics(pilot: Callable[[int], np.ndarray], corpus: Corpus) -> int:
    """Count the topics that most documents have, in a short run with topics to spare.

    Spare topics serve a few documents each, while a real section keeps its topic. In short
    documents they do crowd out the real ones, so there are never fewer than a document has.
    """
    sizes = np.diff(np.unique(corpus.offsets))
    documents = np.arange(len(sizes)).repeat(sizes)
    for n_topics in TUNING.pilot_topics:
        is_present = np.zeros((len(sizes), n_topics), dtype=bool)
        is_present[documents, pilot(n_topics)] = True
        shares = is_present.mean(axis=0)
        n_sections = max(int((shares > 1 / 2).sum()), round(shares.sum()))
        if n_sections < n_topics - 1:
            break
    return n_sections
