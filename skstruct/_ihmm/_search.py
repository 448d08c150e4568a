"""The burn-in's search for the right set of states, which sweeps alone find only slowly.

A trial copies the chain, changes its states boldly, repairs the result with sweeps and merges,
and is kept if the evidence rose. None of this is MCMC, and none of it runs after the burn-in.
"""

import itertools
from collections.abc import Callable

import numpy as np

from skstruct._ihmm._chain import Chain
from skstruct._ihmm._merge import log_evidence, merge, merge_gains, merge_pairs
from skstruct._ihmm._start import (
    cluster_steps,
    cluster_windows,
    first_labels,
    has_large_vocabulary,
    split_states,
)

Sweep = Callable[[Chain], None]

_MAX_STATES = 400
_PATIENCE = 16
_CLEAR_GAIN = 3.0
# Per sweep of the burn-in, the search may sweep this many steps; the limits are in sweeps.
_CREDIT_STEPS, _CREDIT_LIMITS = 50_000, (0.5, 12.0)
_MERGE_COST = 3.0
_LONG_REPAIR, _SHORT_REPAIR = 30, 10
_BRIEF_RUN, _RARE_SHARE = 4.0, 0.1


class Search:
    """Runs trials as its credit allows, until many in a row have found nothing."""

    def __init__(self, sweep: Sweep, n_start_states: int, n_steps: int) -> None:
        self.sweep, self.n_start_states = sweep, n_start_states
        self.income = float(np.clip(_CREDIT_STEPS / n_steps, *_CREDIT_LIMITS))
        self.credit = 0.0
        self.n_failures = self.n_restarts = self.n_forced = 0
        self.trials = itertools.cycle(
            [
                (self._settle, 2),
                (self._restart, _LONG_REPAIR),
                (self._vary_emission, _SHORT_REPAIR),
                (self._split, _LONG_REPAIR),
                (self._force_merge, _SHORT_REPAIR),
                (self._split, _LONG_REPAIR),
                (self._force_merge, _SHORT_REPAIR),
            ]
        )
        self.next_trial = next(self.trials)

    def advance(self, chain: Chain, is_last: bool) -> Chain:
        """Take one sweep's credit, and return the best chain found."""
        self.credit += self.income
        if chain.n_states > _MAX_STATES:
            return chain
        while self.n_failures < _PATIENCE and self.credit >= self.next_trial[1] + _MERGE_COST:
            (propose, n_sweeps), self.next_trial = self.next_trial, next(self.trials)
            trial = propose(chain.copy())
            if trial is not None:
                self._repair(trial, n_sweeps, chain.width)
                chain = self._better(chain, trial)
        if is_last and self.n_failures >= _PATIENCE:
            self._repair(chain, 0, chain.width)
        return chain

    def _repair(self, chain: Chain, n_sweeps: int, usual_width: int) -> None:
        for number in itertools.count(1):
            self.sweep(chain)
            self.credit -= max(1.0, chain.width / usual_width)
            if number >= n_sweeps and (number - n_sweeps) % 2 == 0:
                self.credit -= _MERGE_COST
                is_spent = number > n_sweeps + _LONG_REPAIR or chain.n_states > _MAX_STATES
                if is_spent or not merge_pairs(chain, merge_gains(chain)):
                    return

    def _better(self, chain: Chain, trial: Chain) -> Chain:
        self.credit -= _MERGE_COST
        gain = log_evidence(trial) - log_evidence(chain)
        self.n_failures += 1
        if gain > _CLEAR_GAIN * chain.n_states**0.5:
            self.n_failures = self.n_forced = 0
        return trial if gain > 0 else chain

    def _settle(self, chain: Chain) -> Chain:
        return chain

    def _restart(self, chain: Chain) -> Chain | None:
        n_states = min(max(self.n_start_states, chain.n_states * 3 // 2), _MAX_STATES // 2)
        starts = [cluster_windows, first_labels, cluster_steps]
        if has_large_vocabulary(chain.emission, n_states):
            if self.n_restarts or 2 * chain.n_states > self.n_start_states:
                return None
            starts = [first_labels]
        labels = starts[self.n_restarts % len(starts)](chain.emission, n_states, chain.rng)
        self.n_restarts += 1
        return Chain(chain.emission, chain.hyperprior, labels, chain.rng)

    def _split(self, chain: Chain) -> Chain:
        sizes = chain.transitions.sum(axis=0)
        n_splits = min(chain.n_states, max(4, chain.n_states // 3))
        states = chain.rng.choice(len(sizes), n_splits, replace=False, p=sizes / sizes.sum())
        chain.relabel(split_states(chain.emission, chain.labels, states, chain.rng))
        return chain

    def _force_merge(self, chain: Chain) -> Chain | None:
        """Merge a pair that loses by it, in case the other states then make up for the loss."""
        if self.n_forced >= chain.n_states * (chain.n_states - 1) // 2:
            return None
        gains = merge_gains(chain)
        self.credit -= _MERGE_COST
        a, b = divmod(np.argsort(-gains, axis=None)[self.n_forced], len(gains))
        self.n_forced += 1
        targets = np.arange(len(gains))
        targets[a] = b
        merge(chain, targets)
        return chain

    def _vary_emission(self, chain: Chain) -> Chain | None:
        """Try the emission's other form, in place of the rare and brief states."""
        variant = chain.emission.variant()
        if variant is None:
            return None
        sizes = chain.transitions.sum(axis=0)
        n_runs = sizes - chain.transitions.diagonal()
        is_brief = (sizes < _BRIEF_RUN * n_runs) & (sizes < _RARE_SHARE * sizes.sum())
        is_kept = ~is_brief[chain.labels]
        last_kept = np.maximum.accumulate(
            np.where(is_kept, np.arange(len(is_kept)), is_kept.argmax())
        )
        chain.emission = variant
        chain.relabel(chain.labels[last_kept])
        # The steps that changed hands must be flagged before they widen their new states.
        variant.impute(chain.labels, variant.draw(chain.counts, chain.rng), chain.rng)
        chain.recount()
        return chain
