"""Short runs before the chains: they choose the number of topics, and where names start."""

from collections.abc import Callable

import numpy as np

from skstruct._chains import SamplerFactory, Schedule, new_chains, run_chains
from skstruct._mallows._corpus import Corpus
from skstruct._mallows._settings import TUNING
from skstruct._parameters import seed_sequence


def run_pilot(factory: SamplerFactory, rng: np.random.Generator) -> np.ndarray:
    """Return the topic of each unit after a burn-in of the default length."""
    n_burn_in = TUNING.n_iter // 2
    schedule = Schedule(n_burn_in + 1, n_burn_in, keep_draws=False, keep_chain=False, verbose=False)
    (result,) = run_chains(factory, new_chains(seed_sequence(rng), 1), schedule, n_jobs=1)
    return result.summary["labels"]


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
