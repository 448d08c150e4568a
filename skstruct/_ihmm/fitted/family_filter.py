"""A stream's filter under the emission's own density."""

import math
from typing import Any, NamedTuple

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._core.stored import require
from skstruct._ihmm.chain.arrays import BLOCK_BYTES
from skstruct._ihmm.fitted.ends import ending, going_on
from skstruct._ihmm.fitted.predictive import LOWEST_PROBABILITY
from skstruct._ihmm.reading.corpus import make_corpus
from skstruct._ihmm.regimes.family import Regimes
from skstruct._numba.jit import kernel
from skstruct._numba.lanes import padded

# The fields of an `Update`.
Results = tuple[np.ndarray, np.ndarray, np.ndarray]


class _Reach(NamedTuple):
    """The steps of one row, and how many more it reads before and after them."""

    block: int = 1
    before: int = 0
    after: int = 0


class _Track(NamedTuple):
    """How far one sequence has come.

    `beliefs` has a row for each of the two filters: the probabilities of the states, of a new
    state, and of the start. `recent` holds the steps that are still needed, of which the first
    `n_answered` have their results. `n_rows` counts the family's rows that have.
    """

    beliefs: np.ndarray
    recent: np.ndarray | None = None
    n_answered: int = 0
    n_rows: int = 0


class FamilyFilter:
    """Moves the track of one sequence over new steps."""

    def __init__(self, model: Any) -> None:
        self._model, self._parameters = model, None
        self._reach = _reach_of(model._family(), model._emission_setup_)
        self.delay = self._reach.block - 1 + self._reach.after
        attributes, n_rows = model._attributes(), np.dot(*model._lengths_)
        self._matrices = _transitions(attributes, self._reach.block / (n_rows + self._reach.block))
        self._ends = ending(attributes)

    def start(self) -> _Track:
        """Return the track before any step."""
        beliefs = np.zeros(self._matrices.shape[:2])
        beliefs[:, -1] = 1.0
        return _Track(beliefs)

    def restore(self, *fields: Any) -> _Track:
        """Return a stored track."""
        require(fields[0].shape == self._matrices.shape[:2], "its states are not its model's")
        return _Track(*fields)

    def end(self, track: _Track) -> tuple[list[Results], float | None]:
        """Return the results that were waiting, and the chance of the end if the model has one."""
        waiting = []
        if track.recent is not None:
            track, results = self.advance(track, track.recent[:0], True)
            waiting.append(results)
        return waiting, None if self._ends is None else np.delete(track.beliefs[0], -2) @ self._ends

    def advance(
        self, track: _Track, new: np.ndarray, is_last: bool = False
    ) -> tuple[_Track, Results]:
        """Return the track after these steps, and the results that they settle."""
        block, before, after = self._reach
        values = new if track.recent is None else np.concatenate((track.recent, new))
        first = track.n_answered // block
        stop = -(-len(values) // block) if is_last else (len(values) - after) // block
        if stop <= first:
            return track._replace(recent=values.copy()), (
                np.empty((0, self._model.n_states_)),
                np.empty(0),
                np.empty(0),
            )
        family = self._model._family()(
            make_corpus(values, np.array([0, len(values)])), self._model._emission_setup_
        )
        if isinstance(family, Regimes):
            family.times += (track.n_rows - first) * family.has_slopes
        beliefs = track.beliefs.copy()
        probabilities, scores, novelty = self._filter(family, first, stop, beliefs)
        n_answered = min(stop * block, len(values))
        if block > 1:
            sizes = np.diff(np.minimum(block * np.arange(first, stop + 1), n_answered))
            probabilities, novelty = probabilities.repeat(sizes, axis=0), novelty.repeat(sizes)
            scores = (scores / sizes).repeat(sizes)
        needed = max(n_answered - -(-before // block) * block, 0)
        has_lags = family.n_earlier_steps(family.setup) > 0
        recent = _recall_latest(values, needed) if has_lags else values[needed:].copy()
        n_answered -= len(values) - len(recent)
        track = _Track(beliefs, recent, n_answered, track.n_rows + stop - first)
        return track, (probabilities, 0.0 - scores, novelty)

    def _filter(self, family: Any, first: int, stop: int, beliefs: np.ndarray) -> Results:
        """Move the beliefs over these rows. Return log densities in place of the surprise."""
        n_states = self._model.n_states_
        width = padded(n_states)
        if self._parameters is None:
            self._parameters = family.adopt(self._model._attributes(), width)
        n_rows = len(family.rows.values)
        constants = np.zeros(n_rows) + family.log_constants(self._parameters)
        novel = family.log_novel(self._parameters) - constants
        result = np.empty((stop - first, n_states)), np.empty(stop - first), np.empty(stop - first)
        size = BLOCK_BYTES // (8 * width)
        for start in range(first, stop, size):
            checkpoint()
            logs = np.empty((min(size, stop - start), width))
            family.log_likelihoods(self._parameters, start, logs)
            parts = (part[start - first : start - first + len(logs)] for part in result)
            _forward(logs, novel[start : start + len(logs)], self._matrices, beliefs, *parts)
        return result[0], result[1] + constants[first:stop], result[2]


def _reach_of(family: Any, setup: dict[str, Any]) -> _Reach:
    if issubclass(family, Regimes):
        return _Reach(setup["block"], family.reach(setup), family.reach(setup))
    return _Reach(before=max(family.n_earlier_steps(setup), 1))  # a word is read after the last


def _recall_latest(values: np.ndarray, first: int) -> np.ndarray:
    """Return the steps from `first` on, after one with each channel's latest earlier reading."""
    if first == 0:
        return values.copy()
    latest = first - 1 - np.isnan(values[first - 1 :: -1]).argmin(axis=0)
    return np.vstack((values[latest, np.arange(values.shape[1])], values[first:]))


def _transitions(attributes: dict[str, Any], entry: float) -> np.ndarray:
    """Return the transitions of the fitted model, and of one that also has a new state.

    Each has a row for the new state and one for the start. The new state is entered at the given
    rate, lasts as the known ones do but at least every other time, and is left as at a start.
    """
    rows = np.maximum(going_on(attributes), LOWEST_PROBABILITY)
    n_states = rows.shape[1]
    matrices = np.zeros((2, n_states + 2, n_states + 2))
    matrices[:, [*range(n_states), -1], :n_states] = rows
    matrices[1] *= 1 - entry
    matrices[1, :, n_states] = entry
    stay = np.clip(rows.diagonal().mean(), 0.5, 1 - entry / 2)
    matrices[1, n_states, : n_states + 1] = *((1 - stay) * rows[-1]), stay
    return matrices


@kernel
def _forward(
    logs: np.ndarray,
    log_novel: np.ndarray,
    matrices: np.ndarray,
    beliefs: np.ndarray,
    probabilities: np.ndarray,
    scores: np.ndarray,
    novelty: np.ndarray,
) -> None:
    """Run both filters. The first gives probabilities and scores, and the second novelty."""
    n_states = probabilities.shape[1]
    message = np.empty(n_states + 2)
    for row in range(len(logs)):
        peak = logs[row, 0]
        for state in range(n_states):
            peak = max(peak, logs[row, state])
        for which in range(2):
            if which == 1:
                peak = max(peak, log_novel[row])
            for state in range(n_states + 2):
                message[state] = 0.0
            for source in range(n_states + 2):
                for state in range(n_states + 1):
                    message[state] += beliefs[which, source] * matrices[which, source, state]
            mass = 0.0
            for state in range(n_states + which):
                own = logs[row, state] if state < n_states else log_novel[row]
                message[state] *= math.exp(own - peak)
                mass += message[state]
            for state in range(n_states + 2):
                beliefs[which, state] = message[state] / mass
            if which == 0:
                scores[row] = math.log(mass) + peak
        for state in range(n_states):
            probabilities[row, state] = beliefs[0, state]
        novelty[row] = beliefs[1, n_states]
