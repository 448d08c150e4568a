"""The burn-in's search for the right set of states, which sweeps alone find only slowly.

A trial copies the chain, changes its states boldly, repairs the result with sweeps and merges,
and is kept if the evidence rose. None of this is MCMC, and none of it runs after the burn-in.
"""

import itertools
import math
from collections.abc import Callable

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._core.threads import run_pieces
from skstruct._ihmm.chain.search.evidence import log_evidence, merge_gains, merge_pairs
from skstruct._ihmm.chain.search.starts import is_long, weighted_size
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.emissions.family import Family

# Weighing all merges takes time in the cube of the number of states.
MAX_SEARCHED_STATES = 400

# It changes a copy of the chain and returns that, or declines.
Proposal = Callable[[Chain], Chain | None]


class Search:
    """Runs the trials in turn, as its budget allows. That is counted in sweeps."""

    def __init__(
        self, family: Family, sweep: Callable[[Chain], None], restart: Proposal, is_hasty: bool
    ) -> None:
        """A hasty search has a good start. Its trials are short, and do not wait for the budget."""
        size, self.sweep, self.is_hasty = weighted_size(family), sweep, is_hasty
        self.allowance, self.n_sweeps, self.n_spent = TUNING.search_sweeps.passes(size), 0, 0.0
        brief = TUNING.settling_sweeps
        long = int(TUNING.repair_sweeps.passes(math.inf if is_hasty else size))
        trials: list[tuple[Proposal, int]] = [(merge, brief), (vary_emission, brief), (split, long)]
        if not is_long(family):  # where a pilot has restarted, or it would cost too much
            trials.append((restart, long))
        self.trials, self.patience = (
            itertools.cycle(trials),
            len(trials) if is_hasty else TUNING.patience,
        )
        self.next_trial, self.record, self.n_failures = next(self.trials), -math.inf, 0

    @property
    def is_at_rest(self) -> bool:
        return self.n_failures >= self.patience

    def advance(self, chain: Chain, progress: float) -> Chain:
        """Add one sweep's share to the budget, and return the best chain found."""
        self.n_sweeps += 1
        chain.latents.simplify()
        if progress == 1 and self.n_spent:  # sweeps and splits may have left needless states
            return self._prune(chain)
        is_due = progress > TUNING.first_trial
        budget = self.allowance * self.n_sweeps
        if self.is_hasty:
            is_due, budget = self.n_sweeps > TUNING.settling_sweeps, budget / progress
        while is_due and not self.is_at_rest and self.n_spent + self.next_trial[1] <= budget:
            self.n_failures += 1
            chain, self.next_trial = self._try(chain, *self.next_trial), next(self.trials)
        return chain

    def _prune(self, chain: Chain) -> Chain:
        """Merge, whatever the budget, for as long as that gains. A search at rest forces none."""
        propose = merge_if_it_gains if self.is_at_rest else merge
        smaller = self._try(chain, propose, TUNING.settling_sweeps)
        return self._prune(smaller) if smaller.n_states < chain.n_states else smaller

    def _try(self, chain: Chain, propose: Proposal, n_sweeps: int) -> Chain:
        """Return the better of the chain and a trial."""
        self.n_spent += TUNING.settling_sweeps
        if chain.n_states > MAX_SEARCHED_STATES or (trial := propose(chain.copy())) is None:
            return chain
        self._repair(trial, n_sweeps, chain.width)
        trial.latents.simplify()
        for one in (trial, chain):  # this draws numbers, so it cannot be left to the threads
            one.compact()
        evidence, standing = run_pieces(log_evidence, (trial, chain), chain.latents.n_threads)
        # One that beats only a poor draw is no success. Nor, in haste, is one that adds no state,
        # since the evidence then still rises with the hyperparameters.
        is_new = trial.n_states > chain.n_states or not self.is_hasty
        if is_new and evidence > max(standing, self.record):
            self.n_failures = 0
        self.record = max(self.record, evidence, standing)
        return trial if evidence > standing else chain

    def _repair(self, trial: Chain, n_sweeps: int, usual_width: int) -> None:
        """Sweep, and merge what gains by it, until nothing does."""
        for _ in range(trial.width):  # sweeps might add states as fast as merges remove them
            for _ in range(n_sweeps):
                self.sweep(trial)
            self.n_spent += (n_sweeps + TUNING.settling_sweeps) * max(1, trial.width / usual_width)
            if trial.n_states > MAX_SEARCHED_STATES or merge_if_it_gains(trial) is None:
                break
            n_sweeps = TUNING.settling_sweeps


def merge(chain: Chain) -> Chain | None:
    """Merge the pairs that gain by it or else the best one, in case sweeps make up for its loss."""
    gains = merge_gains(chain)
    if not np.isfinite(best := gains.max()):
        return None
    merge_pairs(chain, gains if best > 0 else 1.0 * (gains == best))
    return chain


def merge_if_it_gains(chain: Chain) -> Chain | None:
    """Merge the pairs that gain by it."""
    return chain if merge_pairs(chain, merge_gains(chain)) else None


def split(chain: Chain) -> Chain:
    """Cut about half of the states in two: by their rows, stretches of those, or neighbours."""
    rng, labels, n_slots = chain.rng, chain.labels.copy(), chain.n_slots
    points, sizes = chain.family.points(rng), chain.transitions.sum(axis=0)
    states = rng.choice(len(sizes), (chain.n_states + 1) // 2, replace=False, p=sizes / sizes.sum())
    for new, state in enumerate(states, n_slots):
        checkpoint()
        rows = np.flatnonzero(chain.labels == state)
        values = points[rows] @ rng.standard_normal(points.shape[1])
        kind = rng.choice(("value", "stretch", "neighbour"))
        if kind == "stretch":
            starts = np.arange(0, len(rows), size := math.isqrt(len(rows)))
            values = np.add.reduceat(values - values.mean(), starts).repeat(size)[: len(rows)]
        elif kind == "neighbour":
            neighbours = chain.labels.take(rows + rng.choice([-1, 1]), mode="wrap")
            values = rng.standard_normal(n_slots)[neighbours]
        labels[rows[values > values.mean()]] = new
    chain.relabel(labels)
    return chain


def vary_emission(chain: Chain) -> Chain | None:
    """Try the emission's other form."""
    if (variant := chain.latents.variant()) is None:
        return None
    chain.latents = variant
    chain.recount()
    return chain
