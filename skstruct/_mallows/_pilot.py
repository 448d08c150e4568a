"""Short runs before the chains: they choose the number of topics, and where names start."""

from collections.abc import Callable

import numpy as np
from sklearn.metrics import adjusted_rand_score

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
    """Return the largest of some numbers of topics at which two short runs agree."""
    for n_topics in (20, 13, 9, 6):
        if adjusted_rand_score(pilot(n_topics), pilot(n_topics)) >= 0.9:
            return n_topics
    return 4
