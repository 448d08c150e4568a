"""The state of one chain, and the moves that all three samplers share."""

import copy
import math
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._ihmm.chain.arrays import BLOCK_BYTES, aligned, draw_dirichlets, pad_states
from skstruct._ihmm.chain.constraint import Naming
from skstruct._ihmm.chain.hyperparameters import resample_top_level
from skstruct._ihmm.chain.messages import CLOSED, exponentiate
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.chain.transitions import (
    ALPHA,
    GAMMA,
    STICKINESS,
    break_sticks,
    count_transitions,
    log_transition_density,
)
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.emissions.latents import Latents
from skstruct._numba.lanes import padded

MAX_STATES = 4096


class Hyperprior(NamedTuple):
    """Which of alpha, stickiness and gamma are resampled, their first values, and their priors."""

    is_free: np.ndarray
    initial: np.ndarray
    shapes_and_rates: np.ndarray


class Chain:
    """A state per step, with its counts, top-level weights and concentrations.

    Each state keeps one slot of the arrays for as long as it lives. The slots number `width`, a
    whole number of vectors. Between sweeps, the states in use are those with a weight.
    """

    family: Family
    rest: float

    def __init__(
        self,
        latents: Latents,
        hyperprior: Hyperprior,
        labels: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.family, self.latents = latents.family, latents
        self.hyperprior, self.rng = hyperprior, rng
        self.is_start = latents.family.rows.is_start
        self.concentrations = hyperprior.initial.copy()
        self.relabel(labels)

    @classmethod
    def resume(
        cls,
        latents: Latents,
        hyperprior: Hyperprior,
        saved: dict[str, Any],
        rng: np.random.Generator,
    ) -> Self:
        """Return the chain that `save` described."""
        chain = cls.__new__(cls)
        chain.family, chain.latents = latents.family, latents
        chain.hyperprior, chain.rng = hyperprior, rng
        chain.is_start = latents.family.rows.is_start
        chain.labels = saved["labels"].astype(np.int32)
        chain.concentrations = np.array(saved["concentrations"])
        chain.weights = pad_states(saved["weights"], padded(len(saved["weights"])))
        chain.rest, chain.window = saved["rest"], saved["window"]
        chain.recount()
        return chain

    def save(self) -> dict[str, Any]:
        """Return the latent variables."""
        return {
            "labels": self.labels.astype(np.int16),
            "concentrations": self.concentrations.tolist(),
            "weights": self.weights[: self.n_slots].copy(),
            "rest": float(self.rest),
            "window": self.window,
        }

    def relabel(self, labels: np.ndarray, weights: np.ndarray | None = None) -> None:
        """Jump to other states, in the lowest slots, with these weights or equal ones."""
        if weights is None and self.family.known is not None:
            labels = self.family.known.separate(labels)
        is_used = np.bincount(labels) > 0
        self.labels = (is_used.cumsum(dtype=np.int32) - 1)[labels]
        if weights is None:
            weights = np.full(is_used.sum(), 1 / is_used.sum())
        self.weights = pad_states(weights, padded(len(weights)))
        self.fit_window()
        self.recount()
        self.resample_top_level()

    def obey_known(self) -> None:
        """Move the rows that contradict what is known. The states keep their slots."""
        if self.family.known is not None:
            self.labels = self.family.known.separate(self.labels)
            sizes = np.bincount(self.labels)
            check_state_count(len(sizes))
            self.weights = pad_states(sizes / sizes.sum(), padded(len(sizes)))
            self.recount()
            self.resample_top_level()

    def compact(self) -> None:
        """Move the states to the lowest slots."""
        if self.n_slots > self.n_states:
            self.relabel(self.labels, self.weights[self.weights > 0])

    def copy(self) -> Self:
        """Return a chain in the same state, which shares only the random generator."""
        other = copy.copy(self)
        other.latents = copy.copy(self.latents)
        for name in ("labels", "weights", "concentrations", "transitions", "counts"):
            setattr(other, name, getattr(self, name).copy(order="K"))
        return other

    @property
    def width(self) -> int:
        return len(self.weights)

    @property
    def n_states(self) -> int:
        return int(np.count_nonzero(self.weights))

    @property
    def n_slots(self) -> int:
        """The slots up to the last one with a weight."""
        return int(self.weights.nonzero()[0][-1]) + 1

    def recount(self) -> None:
        n_threads = self.latents.n_threads
        self.transitions = count_transitions(self.labels, self.is_start, self.width, n_threads)
        self.counts = self.family.count(self.labels, self.width, self.latents)

    def add_states(self, weights: np.ndarray) -> None:
        """Give new states the lowest free slots, and fit the width to the slots in use."""
        room = np.concatenate((self.weights, np.zeros(len(weights))))
        room[(room == 0).nonzero()[0][: len(weights)]] = weights
        width = padded(int(room.nonzero()[0][-1]) + 1)
        check_state_count(width)
        if width != self.width:
            inner = pad_states(pad_states(self.transitions[:-1], width).T, width).T
            rows = np.vstack((inner, pad_states(self.transitions[-1], width)))
            self.transitions = np.ascontiguousarray(rows)
            self.counts = pad_states(self.counts, width)
        self.weights = pad_states(room, width)

    def fit_window(self) -> None:
        self.window = self.n_states + TUNING.spare_states

    def open_window(self) -> np.ndarray:
        """Instantiate the first `window` sticks, and return a mask of their slots.

        A sweep moves steps among these states, and leaves steps in any other state alone. Since
        the choice does not look at the steps, the truncation costs no exactness.
        """
        waiting, fresh = np.empty(self.width), np.empty(self.window)
        gamma, uniforms = self.concentrations[GAMMA], self.rng.random((self.window, 2))
        n_fresh, self.rest = break_sticks(self.weights, self.rest, gamma, uniforms, waiting, fresh)
        self.add_states(fresh[:n_fresh])
        is_open = self.weights > 0
        is_open[waiting.nonzero()] = False
        return is_open

    def draw_rows(self) -> np.ndarray:
        """Draw the transition rows; the last column is for all states without a slot."""
        rows = np.zeros((self.width + 1, self.width + 1))
        rows[:, :-1], rows[:, -1] = self.expected_rows(), self.concentrations[ALPHA] * self.rest
        slots = np.concatenate((self.weights, [1.0])).nonzero()[0]
        cells = slots[:, None] * len(rows) + slots
        drawn = draw_dirichlets(self.rng, rows.take(cells))
        rows.fill(0.0)
        rows.put(cells, drawn)
        return rows

    def draw_parameters(self) -> Any:
        """Draw the emissions' parameters."""
        return self.family.draw(self.counts, self.latents, self.rng)

    def expected_rows(self) -> np.ndarray:
        """Return the transition counts plus the prior's pseudo-counts."""
        rows = self.transitions + self.concentrations[ALPHA] * self.weights
        rows.ravel()[: self.width**2 : self.width + 1] += self.concentrations[STICKINESS] * (
            self.weights > 0
        )
        return rows

    def spans(self, size: int) -> Iterator[tuple[int, int]]:
        """Cut the steps into ranges of at most `size`, at other places each sweep."""
        n_steps = len(self.labels)
        first = 0 if n_steps <= size else -int(self.rng.integers(size))
        for start in range(first, n_steps, size):
            checkpoint()
            yield max(start, 0), min(start + size, n_steps)

    @property
    def block_steps(self) -> int:
        return min(BLOCK_BYTES // (4 * self.width), len(self.labels))

    def likelihoods(
        self, parameters: Any, is_open: np.ndarray, start: int, stop: int, naming: Naming | None
    ) -> np.ndarray:
        """Return a range's likelihoods, which are zero in closed states."""
        block = aligned((stop - start, self.width), np.float32)
        self.family.log_likelihoods(parameters, start, block)
        if naming is not None:
            naming.close_other_names(start, block)
        log_mask = np.where(is_open, np.float32(0), np.float32(CLOSED))
        exponentiate(block, log_mask, np.empty(len(block), np.float32))
        return block

    def likelihood_blocks(
        self, parameters: Any, is_open: np.ndarray, naming: Naming | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each range's first step and its likelihoods.

        With a `naming`, the caller must draw the states of each range jointly.
        """
        for start, stop in self.spans(self.block_steps):
            if naming is not None:
                before = self.labels[start:stop].copy()
            yield start, self.likelihoods(parameters, is_open, start, stop, naming)
            if naming is not None and not naming.accepts(start, before, self.labels, self.rng):
                self.labels[start:stop] = before

    def naming(self) -> Naming | None:
        """Return the states' names, if any row's is known."""
        known = self.family.known
        return None if known is None else known.naming(self.labels, self.width)

    def draw_naming(self) -> Naming | None:
        """Return the states' names, with a random one for each state that has no known row."""
        known = self.family.known
        return None if known is None else known.naming(self.labels, self.width, self.rng)

    def finish_sweep(self, parameters: Any) -> None:
        """Draw everything else, after states were drawn under these emission parameters."""
        self.latents.redraw_rows(self.labels, parameters, self.rng)
        self.recount()
        self.resample_top_level()

    def resample_top_level(self) -> None:
        """Draw the hyperparameters and the weights, and free the slots of unused states."""
        is_free, _, priors = self.hyperprior
        state = self.transitions, self.weights, self.concentrations
        self.rest = resample_top_level(*state, is_free, priors, self.rng)
        self.log_emissions = self.latents.redraw_shared(self.counts, self.rng)
        if self.n_states >= self.window:
            self.fit_window()

    def log_states(self) -> float:
        """Return the log density of the states and of their log weights."""
        gamma = self.concentrations[GAMMA]
        log_weights = self.n_states * math.log(gamma) + gamma * math.log(self.rest)
        return log_weights + log_transition_density(
            self.transitions, self.weights, self.concentrations
        )


def check_state_count(n_states: int) -> None:
    """Refuse a model whose transition matrices would exhaust memory."""
    if n_states > MAX_STATES:
        raise ValueError(
            f"The sampler needs more than {MAX_STATES:,} states, which is the limit. Lower gamma, "
            "or the mean of gamma_prior."
        )
