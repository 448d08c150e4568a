"""The density over a corpus, with the methods by which the estimator scores one."""

import numpy as np

from skstruct._ihmm.fitted.predictive import LOWEST_PROBABILITY
from skstruct._ihmm.fitted.readings.density import Density
from skstruct._ihmm.fitted.readings.filtering import Filtered, run_filter
from skstruct._ihmm.reading.corpus import Corpus


class ReadingsModel:
    """As `FrozenModel`. `ends` has the chance of the end after each state, and then before any."""

    has_ended = True

    def __init__(self, density: Density, steps: Corpus, ends: np.ndarray | None) -> None:
        self.density, self.steps, self.ends = density, steps, ends

    def _run(self, keeps_probabilities: bool) -> Filtered:
        readings, is_start = self.density.standardize(self.steps.values), self.steps.is_start
        return run_filter(
            self.density, readings, is_start, keeps_probabilities=keeps_probabilities
        )[0]

    def scores(self) -> np.ndarray:
        """Return each step's log density given the earlier ones."""
        found, is_start = self._run(self.ends is not None), self.steps.is_start
        scores = found.scores - self.density.log_units(self.steps.values)
        if self.ends is None:
            return scores
        after = found.probabilities @ self.ends[:-1]
        before = np.where(is_start[:-1], self.ends[-1], np.roll(after, 1))
        chances = (1 - before) * np.where(is_start[1:] & self.has_ended, after, 1.0)
        return scores + np.log(np.maximum(chances, LOWEST_PROBABILITY))

    def filtered(self) -> np.ndarray:
        """Return each step's state probabilities given the steps so far."""
        return self._run(True).probabilities

    def last_filtered(self) -> np.ndarray:
        """Return those at each sequence's last step. For an empty one they mean nothing."""
        return np.pad(self.filtered(), ((1, 0), (0, 0)))[self.steps.offsets[1:]]
