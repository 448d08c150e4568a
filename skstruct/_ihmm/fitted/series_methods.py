"""The estimator's methods that watch a series, forecast it and fill its gaps."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skstruct._core.parameters import (
    NONE,
    Rule,
    check_value,
    integer,
    list_of,
    make_generator,
    real,
)
from skstruct._core.ragged import split_flat, to_ragged
from skstruct._ihmm._stream import Stream
from skstruct._ihmm.fitted.containers import (
    as_matrix_like,
    filled_like,
    forecasts_like,
    histories,
)
from skstruct._ihmm.fitted.decoding import Decoding
from skstruct._ihmm.fitted.forecast import (
    MAX_STEPS_AHEAD,
    check_size,
    forecast_columns,
    forecast_steps,
)
from skstruct._ihmm.fitted.predictive import LOWEST_PROBABILITY, FrozenModel
from skstruct._ihmm.fitted.readings.density import Density
from skstruct._ihmm.fitted.readings.filling import fill_gaps
from skstruct._ihmm.fitted.readings.futures import forecast_readings
from skstruct._ihmm.fitted.readings.model import ReadingsModel
from skstruct._ihmm.fitted.readings.seasons import keeps_season

_SHARE = real(0, 1, ends="()")
_EMPTY = Rule("()", lambda value: isinstance(value, list | tuple) and not value)


class SeriesMethods(Decoding):
    """The part of `InfiniteHMM` that looks ahead."""

    def surprise(self, X: Any) -> np.ndarray:
        """Return minus the log probability of each step, given the earlier ones.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            The sequences, or the series.

        Returns
        -------
        surprise : ndarray of shape (n_samples,), or (n_steps,) for a series
            For each sequence, an array in nats; higher is more unusual. With `end_state=True` it
            has one more entry, for the end. A series has one for each subject, after its rows.
        """
        flat, steps = self._filter_steps(self._encode(self._read_new(X)), surprise_of)
        if not hasattr(self, "endprob_"):
            return self._unflatten(flat, steps)
        ends = steps.offsets[1:] + np.arange(len(steps.offsets) - 1)
        rows = self._unflatten(np.delete(flat, ends), steps)
        if self._is_series_:
            return np.append(rows, flat[ends])
        return to_ragged(list(map(np.append, rows, flat[ends])))

    def stream(self) -> Stream:
        """Return a filter that takes rows as they come.

        Returns
        -------
        stream : Stream
            Its `update(rows)` gives the rows' state probabilities, their surprise, and the
            probability that they come from no known state. It can be pickled.
        """
        check_is_fitted(self)
        model = object.__new__(type(self))
        bulk = {
            "labels_": np.empty(0, int),
            "_labels_by_chain_": [],
            "_saved_": None,
            "_norms_": None,
        }
        state = {name: value for name, value in vars(self).items() if name != "draws_"}
        model.__dict__ = copy.deepcopy(state | bulk | {"trace_": {}, "burn_in_trace_": {}})
        return Stream(model)

    def forecast(
        self, X: Any, n_steps: int, quantiles: Any = (0.05, 0.95), random_state: Any = None
    ) -> Any:
        """Return what the model expects of the steps after X.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            The sequences, or the series, so far.
        n_steps : int
            How many steps ahead, up to 100,000.
        quantiles : list of float, default=(0.05, 0.95)
            Each in (0, 1). They come from simulated futures.
        random_state : int, RandomState or Generator, default=None
            The source of randomness.

        Returns
        -------
        forecast : ndarray or DataFrame, or one for each sequence
            A row per step ahead. A channel has its mean and then its quantiles; symbols have their
            probabilities, as in `emissionprob_`. A pandas index is continued if it is regular. The
            subjects of a series come one after the other.
        """
        check_is_fitted(self)
        check_value("n_steps", n_steps, [integer(1, MAX_STEPS_AHEAD)])
        check_value("quantiles", quantiles, [list_of(_SHARE), _SHARE, _EMPTY, NONE])
        quantiles = np.ravel(() if quantiles is None else quantiles).astype(float)
        seed, samples = make_generator(random_state).integers(2**63), self._read_new(X)
        steps = self._encode(samples)
        if self._own_density() is not None:
            look_ahead: Callable[..., np.ndarray] = self._forecast_readings
        else:
            model = self._step_family("forecast"), self._emission_setup_, self._attributes()
            look_ahead = partial(forecast_steps, *model)
        columns = forecast_columns(samples.names, _labels(self), quantiles)
        check_size(int(n_steps), len(columns))
        # Each has the same seed, so that it depends on no other sequence.
        forecasts = [
            look_ahead(values, int(n_steps), quantiles, np.random.default_rng(seed))
            for values in histories(steps)
        ]
        forecasts = forecasts_like(samples, forecasts, columns)
        return forecasts[0] if self._is_series_ else to_ragged(forecasts)

    def impute(self, X: Any) -> Any:
        """Return a copy of X in which each gap holds its posterior mean, given the whole sequence.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            The sequences, or the series.

        Returns
        -------
        filled : as X, or one for each sequence
            A missing symbol, label or boolean becomes the most probable one. A DataFrame keeps
            its columns and its index.
        """
        check_is_fitted(self)
        samples, attributes = self._read_new(X), self._attributes()
        if self._own_density() is not None:
            steps = self._encode(samples)
            sequences = split_flat(*steps[:2])
            filled = np.concatenate([fill_gaps(self._density_for(one), one) for one in sequences])
        else:
            if not hasattr(self._family(), "fill"):
                self._step_family("impute")
            filled, steps = self._per_step(
                samples, lambda m: m.family.fill(attributes, m.smoothed())
            )
        results = filled_like(samples, steps, filled, _labels(self))
        return results[0] if self._is_series_ else as_matrix_like(X, results)

    def _forecast_readings(self, values: np.ndarray, *arguments: Any) -> np.ndarray:
        return forecast_readings(self._density_for(values), values, *arguments)

    def _density_for(self, values: np.ndarray) -> Density:
        """Return any timetable that the sequence keeps to, or else the density with states."""
        if self._timetable_ and keeps_season(timetable := Density(**self._timetable_), values):
            return timetable
        assert self._density_ is not None
        return Density(**self._density_)


def surprise_of(model: FrozenModel | ReadingsModel) -> np.ndarray:
    """Return each step's, and after each sequence that of its end, if the model has ends."""
    model.has_ended = False
    surprise = 0.0 - model.scores()
    if model.ends is None:
        return surprise
    offsets = model.steps.offsets
    chances = np.where(np.diff(offsets), model.last_filtered() @ model.ends[:-1], model.ends[-1])
    return np.insert(surprise, offsets[1:], -np.log(np.maximum(chances, LOWEST_PROBABILITY)))


def _labels(model: Any) -> dict[int, list[Any]]:
    return {0: model._symbols_} if model._symbols_ else model._labels_of_columns_
