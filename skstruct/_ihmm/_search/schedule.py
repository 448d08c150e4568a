"""The burn-in's search for the right set of states, which sweeps alone find only slowly.

A trial copies the chain, changes its states boldly, repairs the result with sweeps and merges,
and is kept if the evidence rose. None of this is MCMC, and none of it runs after the burn-in.
"""

from collections.abc import Callable

import numpy as np

from skstruct._ihmm._moves.choice import SWEEPS, quickest_sampler
from skstruct._ihmm._search.evidence import log_evidence, merge, merge_gains, merge_pairs
from skstruct._ihmm._search.starts import (
    cluster_steps,
    cluster_windows,
    first_labels,
    has_large_vocabulary,
    has_open_vocabulary,
    random_cycle,
    split_states,
)
from skstruct._ihmm._state import Chain

_MAX_STATES = 400
_PATIENCE = 20
# States from a random start look alike at first, and would all be merged.
_FIRST_TRIAL = 0.25
# A search that has stopped gets one more round here, if sweeps have added states meanwhile.
# Otherwise it would only risk a bold change that no time is left to repair.
_LAST_ROUND, _ROUND = 0.97, 7
_CLEAR_GAIN = 3.0
# Per sweep of the burn-in, the search may sweep this many steps; the limits are in sweeps.
_CREDIT_STEPS, _CREDIT_LIMITS = 50_000, (0.5, 12.0)
_PASS_COST = 3.0
_LONG_REPAIR, _SHORT_REPAIR = 24, 6
_MAX_MERGE_ROUNDS = 15
_BRIEF_RUN, _RARE_SHARE = 4.0, 0.1
_RESTARTS = (cluster_windows, first_labels, random_cycle, cluster_steps, random_cycle)


class Search:
    """Runs trials as its credit allows, until many in a row have found nothing."""

    def __init__(self, chain: Chain, n_start_states: int) -> None:
        self.n_start_states = n_start_states
        self.options = chain.family.search_type(chain.family)
        self.has_words = has_open_vocabulary(self.options, n_start_states)
        self.has_usual_start = chain.n_states > n_start_states * 3 // 4
        self.income = float(np.clip(_CREDIT_STEPS / len(chain.labels), *_CREDIT_LIMITS))
        self.credit = 0.0
        self.n_trials = self.n_failures = self.n_restarts = self.n_forced = 0
        self.usual_width = 0
        self.has_last_round = True
        self.n_vetted_states = 0

    def advance(self, chain: Chain, progress: float) -> Chain:
        """Take one sweep's credit, and return the best chain found."""
        self.credit += self.income
        self.usual_width = chain.width
        chain.may_grow = not self._is_crowded(chain)
        self.options.simplify(chain.latents)
        has_grown = chain.may_grow and chain.n_states > self.n_vetted_states
        if progress > _LAST_ROUND and self.has_last_round and has_grown:
            self.has_last_round = False
            self.n_failures, self.n_forced = min(self.n_failures, _PATIENCE - _ROUND), 0
        while (
            progress > _FIRST_TRIAL
            and self.n_failures < _PATIENCE
            and chain.n_states <= _MAX_STATES
        ):
            propose, n_sweeps = self._next_trial()
            if self.credit < n_sweeps + _PASS_COST:
                break
            self.n_trials += 1
            trial = propose(chain.copy())
            if trial is not None:
                chain = self._better(chain, trial, n_sweeps)
                self.n_vetted_states = chain.n_states
        return chain

    def _is_crowded(self, chain: Chain) -> bool:
        """Tell whether these are words in many states, to which the model adds ever smaller ones.

        They blur the classes, so the burn-in adds none. Nor does it trust a few merges: one
        symmetric prior fits words too badly for the evidence to settle close calls.
        """
        has_many = 2 * chain.n_states > self.n_start_states
        return has_many and self.has_words

    def _next_trial(self) -> tuple[Callable[[Chain], Chain | None], int]:
        """Return a proposal and the sweeps that repair it. Faint structure needs many."""
        long = int(_LONG_REPAIR * (1 + self.n_failures / 6))
        trials = [
            (self._settle, 1),
            (self._restart, long),
            (self._vary_emission, _SHORT_REPAIR),
            (self._split, long),
            (self._force_merge, _SHORT_REPAIR),
            (self._restart, long),
            (self._split, long),
        ]
        return trials[self.n_trials % len(trials)]

    def _repair(self, chain: Chain, n_sweeps: int) -> float:
        """Sweep, merge what gains by it, and return the log evidence."""
        for _ in range(_MAX_MERGE_ROUNDS):
            for _ in range(n_sweeps):
                SWEEPS[quickest_sampler(chain)](chain)
                self.credit -= max(1.0, chain.width / self.usual_width)
            self.credit -= _PASS_COST
            if chain.n_states > _MAX_STATES or not merge_pairs(chain, merge_gains(chain)):
                break
            n_sweeps = 2
        return log_evidence(chain)

    def _better(self, chain: Chain, trial: Chain, n_sweeps: int) -> Chain:
        standing, evidence = log_evidence(chain), self._repair(trial, n_sweeps)
        self.credit -= _PASS_COST
        # A state that mixes several others gains from no single merge, until sweeps follow it.
        while chain.n_states < trial.n_states <= _MAX_STATES and self.credit > 0:
            smaller = self._merge_pair(trial.copy(), 0)
            smaller_evidence = self._repair(smaller, _SHORT_REPAIR)
            if smaller_evidence < evidence or smaller.n_states >= trial.n_states:
                break
            trial, evidence = smaller, smaller_evidence
        self.n_failures += 1
        if self._is_crowded(chain) and 4 * trial.n_states > 3 * chain.n_states:
            self.n_failures += _PATIENCE // 4
            return chain
        if evidence - standing > _CLEAR_GAIN * chain.n_states**0.5:
            self.n_failures = self.n_forced = 0
        return trial if evidence > standing else chain

    def _settle(self, chain: Chain) -> Chain:
        return chain

    def _restart(self, chain: Chain) -> Chain | None:
        n_states = min(max(self.n_start_states, chain.n_states * 3 // 2), _MAX_STATES // 2)
        start = _RESTARTS[self.n_restarts % len(_RESTARTS)]
        if has_large_vocabulary(self.options, n_states):
            if self._is_crowded(chain):
                return None
            start = cluster_windows if self.has_usual_start or self.n_restarts else first_labels
        self.n_restarts += 1
        return Chain(
            chain.latents, chain.hyperprior, start(self.options, n_states, chain.rng), chain.rng
        )

    def _split(self, chain: Chain) -> Chain | None:
        if self._is_crowded(chain):
            return None
        sizes = chain.transitions.sum(axis=0)
        n_splits = min(chain.n_states, max(4, chain.n_states // 3))
        states = chain.rng.choice(len(sizes), n_splits, replace=False, p=sizes / sizes.sum())
        chain.relabel(split_states(self.options, chain.labels, states, chain.rng))
        return chain

    def _force_merge(self, chain: Chain) -> Chain | None:
        """Merge a pair that loses by it, in case the other states then make up for the loss."""
        if self.n_forced >= chain.n_states * (chain.n_states - 1) // 2:
            return None
        self.n_forced += 1
        return self._merge_pair(chain, self.n_forced - 1)

    def _merge_pair(self, chain: Chain, rank: int) -> Chain:
        gains = merge_gains(chain)
        self.credit -= _PASS_COST
        a, b = divmod(np.argsort(-gains, axis=None)[rank], len(gains))
        targets = np.arange(len(gains))
        targets[a] = b
        merge(chain, targets)
        return chain

    def _vary_emission(self, chain: Chain) -> Chain | None:
        """Try the emission's other form, in place of the rare and brief states."""
        variant = self.options.variant(chain.latents)
        if variant is None:
            return None
        sizes = chain.transitions.sum(axis=0)
        n_runs = sizes - chain.transitions.diagonal()
        is_brief = (sizes < _BRIEF_RUN * n_runs) & (sizes < _RARE_SHARE * sizes.sum())
        is_kept = ~is_brief[chain.labels]
        last_kept = np.maximum.accumulate(
            np.where(is_kept, np.arange(len(is_kept)), is_kept.argmax())
        )
        chain.latents = variant
        chain.relabel(chain.labels[last_kept])
        # The steps that changed hands must be flagged before they widen their new states.
        variant.redraw_rows(chain.labels, chain.draw_parameters(), chain.rng)
        chain.recount()
        return chain
