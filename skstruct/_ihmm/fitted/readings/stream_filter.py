"""A stream's filter under the density of the readings."""

import math
from typing import Any, NamedTuple

import numpy as np

from skstruct._core.stored import check_array
from skstruct._ihmm.emissions.linear.family import log_wide
from skstruct._ihmm.fitted.family_filter import Results
from skstruct._ihmm.fitted.readings.filtering import Memory, run_filter
from skstruct._numba.jit import kernel


class _Track(NamedTuple):
    """The fields of `Memory`, and the probability that the last step was in no known state."""

    beliefs: np.ndarray
    ages: np.ndarray
    counters: np.ndarray
    recent: np.ndarray
    novelty: float = 0.0


class ReadingsFilter:
    """As `FamilyFilter`. Each row has its results at once."""

    delay = 0

    def __init__(self, model: Any) -> None:
        self._density, self._ends = model._own_density(), model._step_ends()
        # A new state comes once in as many steps as the model has seen, and lasts as others do.
        self._entry = 1 / (np.dot(*model._lengths_) + 1.0)
        self._stay = float(np.clip(self._density.moves.diagonal().mean(), 0.5, 1 - self._entry / 2))

    def start(self) -> _Track:
        """Return the track before any step."""
        return _Track(*Memory.empty(self._density))

    def restore(self, *fields: Any) -> _Track:
        """Return a stored track."""
        track, empty = _Track(*fields), self.start()
        check_array("its beliefs", track.beliefs, "float", empty.beliefs.shape, 0, 1)
        check_array("its states' ages", track.ages, "int", empty.ages.shape, 0)
        check_array("its counters", track.counters, "int", empty.counters.shape, 0)
        check_array("its states", track.counters[1::2], "int", (2,), 0, len(empty.ages) - 1)
        check_array("its latest steps", track.recent, "float", empty.recent.shape)
        return track

    def end(self, track: _Track) -> tuple[list[Results], float | None]:
        """Return no results, since none wait, and the chance of the end if the model has one."""
        return [], None if self._ends is None else track.beliefs @ self._ends

    def advance(self, track: _Track, new: np.ndarray) -> tuple[_Track, Results]:
        """Return the track after these steps, and their results."""
        density, memory = self._density, Memory(*track[:4])
        readings, is_start = density.standardize(new), np.zeros(len(new), bool)
        found, memory = run_filter(density, readings, is_start, memory, keeps_probabilities=True)
        sizes = np.diff(density.label_offsets)
        wide = np.where(sizes, -np.log(np.maximum(sizes, 1)), log_wide(readings))
        novelty = wide.sum(axis=1, where=~np.isnan(readings)) - found.scores
        last = _weigh_novelty(novelty, float(track.novelty), self._entry, self._stay)
        surprise = density.log_units(new) - found.scores
        if self._ends is not None:
            ends = np.append(track.beliefs @ self._ends, found.probabilities @ self._ends[:-1])
            surprise -= np.log1p(-np.minimum(ends[:-1], 1 - 1e-16))
        return _Track(*memory, last), (found.probabilities, surprise, novelty)


@kernel
def _weigh_novelty(logs: np.ndarray, novelty: float, entry: float, stay: float) -> float:
    """Replace the log odds that each step gives a new state by that state's probability."""
    for step in range(len(logs)):
        prior = novelty * stay + (1 - novelty) * entry
        logs[step] = novelty = prior / (prior + (1 - prior) * math.exp(min(-logs[step], 700.0)))
    return novelty
