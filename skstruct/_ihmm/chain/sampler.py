"""One chain of the infinite HMM, in the form that `_core.chains` runs."""

import copy
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from skstruct._core.stored import reported_as_damage
from skstruct._core.warm_start import digest_data
from skstruct._ihmm._storage import check_resumable
from skstruct._ihmm.chain.lasting import without_short_runs
from skstruct._ihmm.chain.moves.beam import sweep_beam
from skstruct._ihmm.chain.moves.blocked import sweep_blocked
from skstruct._ihmm.chain.moves.gibbs import sweep_gibbs
from skstruct._ihmm.chain.search.evidence import log_evidence
from skstruct._ihmm.chain.search.pilot import labels_from, sample_of, suits_pilot
from skstruct._ihmm.chain.search.schedule import Search
from skstruct._ihmm.chain.search.starts import (
    first_labels,
    has_large_vocabulary,
    is_long,
    usual_init_states,
    weighted_size,
)
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.chain.state import Chain, Hyperprior
from skstruct._ihmm.chain.summary import Summary
from skstruct._ihmm.emissions.family import Family
from skstruct._numba.lanes import padded
from skstruct.diagnostics import effective_sample_size

CONCENTRATIONS = ("alpha", "stickiness", "gamma")


class Settings(NamedTuple):
    """The estimator's parameters, in the form that a chain reads."""

    sampler: str
    hyperprior: Hyperprior
    init_states: int | None
    is_series: bool
    is_one_of_several: bool
    n_threads: int


def has_settled(log_joints: np.ndarray) -> bool:
    """Tell whether the draws are worth enough independent ones. A drift leaves them worth few."""
    enough = TUNING.enough_draws
    if not enough <= len(log_joints) < 10 * enough:
        return len(log_joints) > enough
    return effective_sample_size(log_joints) >= enough


class Sampler:
    """Sweeps with the chosen sampler and, during burn-in, searches for the set of states.

    This is the HMM proper. Regimes and word classes override how it starts, moves and searches.
    """

    sweeps: ClassVar[dict[str, Callable[[Chain], None]]] = {
        "gibbs": sweep_gibbs,
        "beam": sweep_beam,
        "blocked": sweep_blocked,
    }

    def __init__(
        self,
        family: Family,
        settings: Settings,
        rng: np.random.Generator,
        saved: dict[str, Any] | None = None,
    ) -> None:
        self.settings = settings
        if saved is None:
            self.chain = self._start(family, rng)
        else:
            with reported_as_damage("InfiniteHMM"):
                latents = family.latents_type(family, rng, saved["emission"])
                check_resumable(saved, latents)
            latents.n_threads = settings.n_threads
            self.chain = Chain.resume(latents, settings.hyperprior, saved["chain"], rng)
        self.known = None if family.known is None else digest_data([family.known.rows])
        is_corrected = saved is not None and saved["known"] != self.known
        if is_corrected:  # the earlier draws are from another posterior
            self.chain.obey_known()
        earlier = None if saved is None or is_corrected else saved["posterior"]
        self.recorded = Summary(len(family.rows.values), earlier)
        self.numbers: np.ndarray | None = None
        self.search = Search(family, self.sweep_quickly, self.restart, is_long(family))
        self.method: str = saved["sampler"] if saved else self._choose_method()
        self.log_constant = float(np.sum(family.log_constants()))

    @classmethod
    def usual_n_iter(cls, family: Family) -> int:
        """Return how many sweeps it may take to find the states, and to draw as long afterwards."""
        size = weighted_size(family)
        if family.n_symbols:
            needed = TUNING.sweeps_per_state * usual_init_states(family)
            n_sweeps = min(TUNING.symbol_sweeps.passes(size), needed)
        else:
            n_sweeps = TUNING.reading_sweeps.passes(size)
        if suits_pilot(family):
            n_sweeps = min(n_sweeps, TUNING.piloted_sweeps.passes(len(family.rows.values)))
        return int(n_sweeps)

    @staticmethod
    def label_steps(family: Any, labels: np.ndarray, parameters: Any = None) -> np.ndarray:
        """Turn a state per training row into one per step. A single draw has no parameters."""
        return labels

    def _start(self, family: Family, rng: np.random.Generator) -> Chain:
        """Return a new chain. On long data, it has the states of a burn-in on a sample."""
        latents, hyperprior = family.latents_type(family, rng, None), self.settings.hyperprior
        latents.n_threads = self.settings.n_threads
        if not suits_pilot(family):
            n_states = self.settings.init_states or usual_init_states(family)
            return Chain(latents, hyperprior, self.first_labels(family, n_states, rng), rng)
        sample, rows = sample_of(family)
        pilot = type(self)(sample, self.settings._replace(sampler="auto"), rng)
        if not sample.n_symbols:  # symbols start at random
            pilot.search = Search(sample, pilot.sweep_quickly, pilot.restart, is_hasty=True)
        n_sweeps = self.usual_n_iter(sample) // 2
        for done in range(1, n_sweeps):
            if pilot.sweep(done / n_sweeps):
                break
        pilot.sweep(1.0)
        hyperprior = hyperprior._replace(initial=pilot.chain.concentrations)
        return Chain(latents, hyperprior, labels_from(pilot.chain, rows, family), rng)

    def first_labels(self, family: Family, n_states: int, rng: np.random.Generator) -> np.ndarray:
        """Return an int32 state for each row to start from."""
        return first_labels(family, n_states, rng)

    def restart(self, chain: Chain) -> Chain | None:
        """Start afresh, as a trial of the search.

        A clustering of a large vocabulary costs many sweeps, so it is a last resort.
        """
        family = chain.family
        if has_large_vocabulary(family) and chain.n_states > 1:
            return None
        n_states = max(usual_init_states(family), chain.n_states)
        chain.concentrations = chain.hyperprior.initial.copy()
        chain.relabel(self.first_labels(family, n_states, chain.rng))
        return chain

    def quickest_sampler(self, chain: Chain) -> str:
        """Return the sampler that mixes best per second.

        A blocked sweep mixes far better, but its cost grows with the square of the number of
        states, and it draws a probability for every state and symbol. Gibbs sums those out.
        """
        if chain.latents.dirichlet is None:
            return "blocked"
        has_few_states = chain.n_states <= TUNING.most_blocked_states
        has_few_symbols = chain.counts.shape[1] <= TUNING.most_blocked_symbols
        return "blocked" if has_few_states and has_few_symbols else "gibbs"

    def sweep_quickly(self, chain: Chain) -> None:
        """Update a trial's states and all that depends on them, once."""
        self.sweeps[self.quickest_sampler(chain)](chain)

    def advance_search(self, progress: float) -> Chain:
        """Return the best chain after this share of the burn-in."""
        return self.search.advance(self.chain, progress)

    def sweep(self, burn_in_progress: float | None) -> bool:
        if burn_in_progress is not None:
            self.chain = self.advance_search(burn_in_progress)
            self.chain.fit_window()
            self.method = self._choose_method()
        self.sweeps[self.method](self.chain)
        return self.search.is_at_rest

    def _choose_method(self) -> str:
        sampler = self.settings.sampler
        return self.quickest_sampler(self.chain) if sampler == "auto" else sampler

    def statistics(self) -> dict[str, float]:
        chain = self.chain
        values = zip(CONCENTRATIONS, chain.concentrations.tolist(), chain.hyperprior.is_free)
        return {
            "log_joint": chain.log_states() + chain.log_emissions + self.log_constant,
            "n_states": chain.n_states,
            **{name: value for name, value, is_free in values if is_free},
            **chain.latents.traced(),
        }

    def record(self) -> None:
        self.recorded.add(self.chain)

    def draw(self) -> np.ndarray:
        return self.chain.labels.astype(np.int16)

    def summary(self) -> dict[str, Any]:
        summary = self.recorded.freeze(
            self.chain.family, self.settings.is_series, self.chain.naming()
        )
        summary = without_short_runs(summary, self.chain, self.settings.is_series)
        family, attributes = self.chain.family, summary["attributes"]
        parameters = family.adopt(attributes, padded(len(attributes["transmat_"])))
        summary["labels"] = self.label_steps(family, summary["row_labels"], parameters)
        self.numbers = summary["numbers"]
        if self.settings.is_one_of_several:
            spare = self.chain.copy()  # weighing it draws numbers, which a warm start must not miss
            spare.rng = copy.deepcopy(spare.rng)
            summary["log_evidence"] = log_evidence(spare)
        return summary | {"sampler": self.method}

    def save(self) -> dict[str, Any]:
        return {
            "sampler": self.method,
            "chain": self.chain.save(),
            "emission": self.chain.latents.save(),
            "posterior": self.recorded.save(),
            "numbers": self.numbers,
            "known": self.known,
        }
