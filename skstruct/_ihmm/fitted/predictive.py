"""Scoring and decoding under a frozen model, in float64."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._ihmm.chain.arrays import BLOCK_BYTES, pad_states
from skstruct._ihmm.chain.constraint import Naming
from skstruct._ihmm.chain.messages import exponentiate, propagate
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.fitted.durations import LastingPath, has_short_runs
from skstruct._ihmm.fitted.ends import ending, going_on
from skstruct._numba.jit import kernel, subkernel
from skstruct._numba.lanes import (
    LANES,
    fill,
    if_at_least,
    largest,
    load,
    maximum,
    padded,
    store,
    total,
)

LOWEST_PROBABILITY = 1e-60
_CLOSED = -1e300


class FrozenModel:
    """A finite HMM and the corpus of its family. Memory does not grow with states x steps.

    `rows` are the transition probabilities, followed by those of the first state. A step here is
    a row of the family.
    """

    # In training, the states' names, to which the known rows keep.
    naming: Naming | None = None
    # The probabilities that `ends.ending` gives, and whether the sequences stop where they do.
    ends: np.ndarray | None = None
    has_ended = True

    def __init__(self, family: Family, rows: np.ndarray, parameters: Any) -> None:
        self.family, self.parameters = family, parameters
        self.steps, self.is_start = family.steps, family.rows.is_start
        self.n_steps, self.n_states = len(self.is_start) - 1, rows.shape[1]
        self.width = padded(self.n_states)
        self.matrix = np.full((self.width + 1, self.width), LOWEST_PROBABILITY)
        self.matrix[[*range(self.n_states), -1], : self.n_states] = np.maximum(
            rows, LOWEST_PROBABILITY
        )
        self.log_mask = pad_states(np.zeros(self.n_states), self.width, _CLOSED)
        self.block_steps = max(1, min(BLOCK_BYTES // (8 * self.width), self.n_steps))

    @classmethod
    def from_attributes(
        cls, family: Family, attributes: dict[str, Any], has_ended: bool = True
    ) -> "FrozenModel":
        rows = going_on(attributes)
        model = cls(family, rows, family.adopt(attributes, padded(rows.shape[1])))
        model.ends, model.has_ended = ending(attributes), has_ended
        return model

    def _fill(self, buffer: np.ndarray, start: int) -> np.ndarray:
        """Return the buffer's first row, for the message that enters, and log likelihoods."""
        checkpoint()
        block = buffer[: 1 + min(self.block_steps, self.n_steps - start)]
        self.family.log_likelihoods(self.parameters, start, block[1:])
        if self.naming is not None:
            self.naming.close_other_names(start, block[1:])
        if self.ends is not None and self.has_ended:
            last_rows = np.flatnonzero(self.is_start[start + 1 : start + len(block)]) + 1
            block[last_rows, : self.n_states] += np.log(self.ends[:-1] + LOWEST_PROBABILITY)
        return block

    def likelihood_blocks(
        self, first: int = 0, stop: int | None = None
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yield each range's first step, its block of relative likelihoods, and their log peaks.

        The first row of a block is what the caller left in the last row of the one before.
        """
        buffer = np.zeros((1 + self.block_steps, self.width))
        for start in range(first, stop or self.n_steps, self.block_steps):
            block = self._fill(buffer, start)
            peaks = np.empty(len(block) - 1)
            exponentiate(block[1:], self.log_mask, peaks)
            yield start, block, peaks
            buffer[0] = block[-1]

    def filter(self, probabilities: np.ndarray | None = None) -> np.ndarray:
        """Return each step's log density given the earlier ones, less the emission's constants.

        `probabilities` receives each step's state probabilities given the steps so far.
        """
        scores = np.empty(self.n_steps)
        for start, block, peaks in self.likelihood_blocks():
            steps = slice(start, start + len(peaks))
            _filter(block, self.is_start[steps], self.matrix, self.n_states, scores[steps])
            if probabilities is not None:
                probabilities[steps] = block[1:, : self.n_states] / scores[steps, None]
            scores[steps] = np.log(scores[steps]) + peaks
        return scores

    def scores(self) -> np.ndarray:
        """Return each step's log density given the earlier ones."""
        return self.filter() + self.family.log_constants(self.parameters)

    def filtered(self) -> np.ndarray:
        """Return each step's state probabilities given the steps so far."""
        probabilities, self.has_ended = np.empty((self.n_steps, self.n_states)), False
        self.filter(probabilities)
        return probabilities

    def last_filtered(self) -> np.ndarray:
        """Return the state probabilities at each sequence's last row, or zeros if it has none."""
        offsets = self.family.rows.offsets
        last_rows, result = offsets[1:] - 1, np.zeros((len(offsets) - 1, self.n_states))
        for start, block, sums in self.likelihood_blocks():
            _filter(
                block, self.is_start[start : start + len(sums)], self.matrix, self.n_states, sums
            )
            here = slice(*last_rows.searchsorted((start, start + len(sums))))
            rows = last_rows[here] - start
            result[here] = block[rows + 1, : self.n_states] / sums[rows, None]
        return result * (np.diff(offsets) > 0)[:, None]

    def smoothed(self) -> np.ndarray:
        """Return each step's state probabilities given its whole sequence."""
        probabilities = np.empty((self.n_steps, self.n_states))
        self.filter(probabilities)
        reverse = np.ascontiguousarray(self.matrix[:-1].T)
        for stop in range(self.n_steps, 0, -self.block_steps):
            steps = slice(max(stop - self.block_steps - 1, 0), stop)
            scratch = np.zeros((2, self.width))
            _smooth(probabilities[steps], self.is_start[steps], self.matrix, reverse, scratch)
        return probabilities

    def viterbi(self) -> np.ndarray:
        """Return the most probable state of each step."""
        return self.lasting_path()

    def viterbi_with_probabilities(self) -> np.ndarray:
        """Return a row for each step: its state in `viterbi`, and that state's probability."""
        labels = self.viterbi()
        return np.column_stack((labels, self.smoothed()[np.arange(len(labels)), labels]))

    def lasting_path(self) -> np.ndarray:
        """Return the most probable state of each row, in runs as long as the family asks."""
        path, shortest = self.best_path(), self.family.shortest_run
        if shortest == 1 or not has_short_runs(path, self.is_start, shortest):
            return path
        log_matrix = np.log(self.matrix[[*range(self.n_states), -1], : self.n_states])
        lasting = LastingPath(np.ascontiguousarray(log_matrix), self.is_start, shortest)
        buffer = np.zeros((1 + self.block_steps, self.width))
        for start in range(0, self.n_steps, self.block_steps):
            lasting.add(start, self._fill(buffer, start)[1:, : self.n_states])
        return lasting.path

    def best_path(self) -> np.ndarray:
        """Return the most probable state of each row.

        Only the message that enters each block is kept. A block is traced back at once from its
        best last state, and computed again in the rare case that the path ends elsewhere.
        """
        log_matrix = np.log(self.matrix)
        log_reverse = np.ascontiguousarray(log_matrix[:-1].T)
        ranks = -np.arange(self.width, dtype=np.float64)
        path = np.empty(self.n_steps, dtype=np.int64)
        buffer = np.zeros((1 + self.block_steps, self.width))

        def decode(start: int, last_state: int) -> int:
            block = self._fill(buffer, start)
            steps = slice(start, start + len(block) - 1)
            _maximize(block, self.is_start[steps], log_matrix, self.log_mask, self.n_states)
            arrays = block, self.is_start[steps], log_reverse, ranks, path[steps]
            return _trace_back(*arrays, last_state)

        blocks = []
        for start in range(0, self.n_steps, self.block_steps):
            blocks.append((start, buffer[0].copy(), decode(start, -1)))
            buffer[0] = buffer[-1]
        last_state = -1
        for start, entering, state_before in reversed(blocks):
            if last_state >= 0 and last_state != path[start + self.block_steps - 1]:
                buffer[0] = entering
                state_before = decode(start, last_state)
            last_state = -1 if self.is_start[start] else state_before
        return path


@kernel
def _filter(
    block: np.ndarray, is_start: np.ndarray, matrix: np.ndarray, n_states: int, sums: np.ndarray
) -> None:
    """Replace likelihoods by messages, each of which sums to its step's relative density."""
    width = block.shape[1]
    lanes = fill(block, 0)
    for lane in range(0, width, LANES):
        lanes += load(block, (0, lane))
    mass = total(lanes)
    for step in range(len(sums)):
        lanes = fill(block, 0)
        for lane in range(0, width, LANES):
            if is_start[step]:
                message = load(matrix, (width, lane))
            else:
                message = propagate(block, step, matrix, n_states, lane) * (1 / mass)
            message *= load(block, (step + 1, lane))
            store(block, (step + 1, lane), message)
            lanes += message
        mass = sums[step] = total(lanes)


@kernel
def _smooth(
    probabilities: np.ndarray,
    is_start: np.ndarray,
    matrix: np.ndarray,
    reverse: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Turn filtered probabilities into smoothed ones; the last row is smoothed already."""
    n_states, width = probabilities.shape[1], scratch.shape[1]
    for step in range(len(probabilities) - 2, -1, -1):
        if is_start[step + 1]:
            continue
        for state in range(n_states):
            scratch[0, state] = probabilities[step, state]
        for lane in range(0, width, LANES):
            store(scratch, (1, lane), propagate(scratch, 0, matrix, n_states, lane))
        for state in range(n_states):
            scratch[1, state] = probabilities[step + 1, state] / scratch[1, state]
        for state in range(n_states, width):
            scratch[1, state] = 0.0
        sums = fill(scratch, 0)
        for lane in range(0, width, LANES):
            lanes = load(scratch, (0, lane)) * propagate(scratch, 1, reverse, n_states, lane)
            store(scratch, (0, lane), lanes)
            sums += lanes
        mass = total(sums)
        for state in range(n_states):
            probabilities[step, state] = scratch[0, state] / mass


@kernel
def _maximize(
    block: np.ndarray,
    is_start: np.ndarray,
    log_matrix: np.ndarray,
    log_mask: np.ndarray,
    n_states: int,
) -> None:
    """Replace log likelihoods by the log density of the best path to each state."""
    width = block.shape[1]
    for step in range(np.uint64(len(is_start))):
        row = np.uint64(step) + np.uint64(1)
        best = fill(block, _CLOSED)
        for lane in range(0, width, LANES):
            best = maximum(best, load(block, (row, lane)) + load(log_mask, lane))
        peak = largest(best)  # without it, one wild reading would swamp all later differences
        for lane in range(0, width, LANES):
            if is_start[step]:
                best = load(log_matrix, (width, lane))
            else:
                best = odd = fill(block, _CLOSED)
                for pair in range(np.uint64((n_states + 1) >> 1)):
                    source = np.uint64(pair) * np.uint64(2)
                    best = maximum(load(log_matrix, (source, lane)) + block[step, source], best)
                    source += np.uint64(1)
                    odd = maximum(load(log_matrix, (source, lane)) + block[step, source], odd)
                best = maximum(best, odd)
            store(
                block, (row, lane), best + (load(block, (row, lane)) + load(log_mask, lane) - peak)
            )


@subkernel(inline=True)
def _best_state(
    block: np.ndarray, row: int, log_reverse: np.ndarray, after: int, ranks: np.ndarray
) -> int:
    """Return the best state to come before `after`, or to end on if that is negative."""
    best = best_ranks = fill(block, -np.inf)
    for lane in range(0, len(ranks), LANES):
        values = load(block, (row, lane))
        if after >= 0:
            values += load(log_reverse, (after, lane))
        best_ranks = if_at_least(best, values, best_ranks, load(ranks, lane))
        best = maximum(values, best)
    rank = largest(if_at_least(best, largest(best), best_ranks, -np.inf))
    return int(-rank) if rank > -np.inf else 0


@kernel
def _trace_back(
    block: np.ndarray,
    is_start: np.ndarray,
    log_reverse: np.ndarray,
    ranks: np.ndarray,
    path: np.ndarray,
    last_state: int,
) -> int:
    """Fill in the path that ends in `last_state`, or the best one. Return the state before it."""
    state = after = -1
    for row in range(len(path), -1, -1):
        is_given = row == len(path) and last_state >= 0
        state = last_state if is_given else _best_state(block, row, log_reverse, after, ranks)
        if row > 0:
            path[row - 1] = state
            after = -1 if is_start[row - 1] else state
    return state
