"""The score for a grid search, which asks how much the states tell, and not only how they predict.

Finer states nearly always predict a little better, so the log density alone takes the finest.
"""

import inspect
from numbers import Real
from typing import Any

import numpy as np

from skstruct._core.given import Given, read_score_weights
from skstruct._core.warn import warn
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.fitted.decoding import Decoding
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._ihmm.regimes.dynamics.family import search_of
from skstruct._ihmm.regimes.dynamics.labelling import Labels
from skstruct._input.tables import Table
from skstruct.exceptions import ParameterWarning


class ScoreMethods(Decoding):
    """The part of `InfiniteHMM` that model selection calls."""

    # The mean steps in a training run. It is 0 for symbols, and for models of earlier formats.
    _run_length_: float

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return how well the model predicts X and parts it into states; higher is better.

        For symbols, this is the mean of `score_samples`. For numbers, each step adds what its
        state in `predict` saves in describing X, against one regime, times the mean length of a
        run. So it compares emissions and windows, and favours few runs that tell much.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            The sequences, or the series.
        y : ignored
            Accepted so that the estimator works in a Pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each sequence, or of each row of a series, in the mean.

        Returns
        -------
        score : float
            In nats per sequence, or per row of a series.
        """
        Given(X, weights=sample_weight).check_order()
        table = self._read_new(X)
        scores = self._score_samples(table)
        weights = read_score_weights(sample_weight, len(scores))
        self._warn_if_unlike(table)
        if self._run_length_ and self.n_states_ > 1:
            states, steps = self._per_step(table, lambda m: m.viterbi())
            numbers = np.delete(steps.values, list(self._labels_of_columns_), axis=1)
            gains = _gains(steps._replace(values=numbers), states)
            n_changes = int(np.count_nonzero(np.diff(states)[~steps.is_start[1:-1]]))
            run_length = min(self._run_length_, len(states) / max(n_changes, 1))
            gains = self._unflatten(run_length * gains, steps)
            scores = scores + (gains if self._is_series_ else [own.sum() for own in gains])
        return float(np.average(scores, weights=weights))

    def _warn_if_unlike(self, table: Table) -> None:
        """Warn if a search varies a parameter that changes what is observed."""
        varied, symbols = _varied_parameters(), self._symbols_
        if "analyzer" in varied and any(isinstance(one, str) for one in table.source.given):
            cause = "The analyzer decides which symbols are scored"
        elif "emission" in varied and symbols and all(isinstance(one, Real) for one in symbols):
            cause = f"emission={self.emission_!r} scores the numbers as unrelated symbols"
        else:
            return
        warn(
            f"{cause}, so its score does not compare with those of other observations. Choose it "
            "with labels and a scorer from skstruct.metrics, or by a later step of a Pipeline.",
            ParameterWarning,
        )


def _gains(steps: Corpus, states: np.ndarray) -> np.ndarray:
    """Return the nats that each step's state saves. Regressions fitted to the steps judge that."""
    if not len(states) or np.ptp(states) == 0 or np.isnan(steps.values).all():
        return np.zeros(len(states))
    search = search_of(steps, EmissionOptions())
    return search.step_gains(search.fit(Labels(search.track, states)))


def _varied_parameters() -> list[str]:
    """Return the parameters that the calling search of scikit-learn has set, if there is one."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_name != "_fit_and_score":
        frame = frame.f_back
    parameters = frame.f_locals.get("parameters") if frame else None
    return [name.rpartition("__")[2] for name in parameters or ()]
