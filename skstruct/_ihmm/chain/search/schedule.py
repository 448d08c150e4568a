"""The burn-in's search for the right set of states, which sweeps alone find only slowly.

A trial copies the chain, changes its states boldly, repairs the result with sweeps and merges,
and is kept if the evidence rose. None of this is MCMC, and none of it runs after the burn-in.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Protocol

from skstruct._ihmm.chain.search.evidence import log_evidence, merge_gains, merge_pairs
from skstruct._ihmm.chain.search.starts import weighted_size
from skstruct._ihmm.chain.search.trials import (
    merge,
    merge_if_it_gains,
    split,
    vary_emission,
)
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.emissions.search_options import SearchOptions

# Weighing all merges takes time in the cube of the number of states.
MAX_SEARCHED_STATES = 400

Proposal = Callable[[Chain, SearchOptions], Chain | None]
_MERGES = merge, merge_if_it_gains


class Moves(Protocol):
    """What the search borrows from its chain's sampler."""

    def restart(self, chain: Chain, options: SearchOptions) -> Chain | None: ...

    def sweep_quickly(self, chain: Chain) -> None: ...

    def most_useful_states(self, options: SearchOptions) -> float: ...


class Search:
    """Runs the trials in turn, as its budget allows. That is counted in sweeps."""

    def __init__(self, chain: Chain, moves: Moves, first: Proposal | None = None) -> None:
        self.options, self.moves = chain.family.search_type(chain.family), moves
        self.most_states = moves.most_useful_states(self.options)
        self.allowance = TUNING.search_sweeps.passes(size := weighted_size(chain.family))
        self.sweeps_left, self.has_begun = 0.0, False
        self.record, self.n_failures = -math.inf, 0
        brief, long = TUNING.settling_sweeps, int(TUNING.repair_sweeps.passes(size))
        self.trials: Iterator[tuple[Proposal, int]] = itertools.cycle(
            [(merge, brief), (vary_emission, brief), (split, long), (moves.restart, long)]
        )
        self.next_trial = (first, brief) if first else next(self.trials)

    def advance(self, chain: Chain, progress: float) -> Chain:
        """Add one sweep's share to the budget, and return the best chain found."""
        self.sweeps_left += self.allowance
        self.options.simplify(chain.latents)
        chain.may_grow = chain.n_states <= self.most_states
        if progress == 1 and self.has_begun:  # sweeps and splits may have left needless states
            return self._prune(chain)
        while (
            progress > TUNING.first_trial
            and self.sweeps_left >= self.next_trial[1]
            and self.n_failures < TUNING.patience
        ):
            self.n_failures += 1
            chain, self.has_begun = self._try(chain, *self.next_trial), True
            self.next_trial = next(self.trials)
        return chain

    def _prune(self, chain: Chain) -> Chain:
        """Merge, whatever the budget, for as long as that gains. A search at rest forces none."""
        propose = merge if self.n_failures < TUNING.patience else merge_if_it_gains
        smaller = self._try(chain, propose, TUNING.settling_sweeps)
        return self._prune(smaller) if smaller.n_states < chain.n_states else smaller

    def _try(self, chain: Chain, propose: Proposal, n_sweeps: int) -> Chain:
        """Return the better of the chain and a trial."""
        is_crowded = chain.n_states > self.most_states
        if chain.n_states > MAX_SEARCHED_STATES or (is_crowded and propose not in _MERGES):
            self.sweeps_left -= n_sweeps
            return chain
        self.sweeps_left -= TUNING.settling_sweeps
        if (trial := propose(chain.copy(), self.options)) is None:
            return chain
        self._repair(trial, n_sweeps, chain.width)
        if is_crowded and trial.n_states > self.most_states:
            return chain
        self.options.simplify(trial.latents)
        evidence, standing = log_evidence(trial), log_evidence(chain)
        if evidence > max(standing, self.record):  # one that beats only a poor draw is no success
            self.n_failures = 0
        self.record = max(self.record, evidence, standing)
        return trial if evidence > standing else chain

    def _repair(self, trial: Chain, n_sweeps: int, usual_width: int) -> None:
        """Sweep, and merge what gains by it, until nothing does."""
        for _ in range(trial.width):  # sweeps might add states as fast as merges remove them
            for _ in range(n_sweeps):
                self.moves.sweep_quickly(trial)
            self.sweeps_left -= (n_sweeps + TUNING.settling_sweeps) * max(
                1, trial.width / usual_width
            )
            if trial.n_states > MAX_SEARCHED_STATES or not merge_pairs(trial, merge_gains(trial)):
                break
            n_sweeps = TUNING.settling_sweeps
