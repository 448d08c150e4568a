"""The estimator's way to learn what is normal, and to list what is not."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skstruct._core.parameters import check_value, real
from skstruct._core.stored import require
from skstruct._ihmm._parameters import emission_options
from skstruct._ihmm.emissions.registry import STEP_FAMILIES
from skstruct._ihmm.fitted.decoding import Decoding
from skstruct._ihmm.fitted.frame import span_columns
from skstruct._ihmm.fitted.readings.density import Density, check_density
from skstruct._ihmm.fitted.readings.learning import learn_density
from skstruct._ihmm.fitted.readings.moments import describe_states
from skstruct._ihmm.fitted.series_methods import surprise_of
from skstruct._ihmm.fitted.unusual.events import join_steps
from skstruct._ihmm.fitted.unusual.readings import Norms, check_norms, learn_norms, unusual_steps
from skstruct._ihmm.fitted.unusual.symbols import (
    SymbolNorms,
    check_symbol_norms,
    learn_symbol_norms,
    unusual_symbols,
)
from skstruct._ihmm.reading.corpus import Corpus, first_steps
from skstruct._ihmm.regimes.checks import follow_schedule

# Thresholds are learnt from no more steps than this, nor than make this many likelihoods.
_MOST_STEPS, _MOST_CELLS = 100_000, 1_000_000


class AnomalyMethods(Decoding):
    """The part of `InfiniteHMM` that finds unusual events."""

    def anomalies(self, X: Any, rate: float = 0.001) -> pd.DataFrame:
        """Return the unusual events of X, the most surprising first.

        An event is a step that the earlier ones do not explain, or a stretch that stays too high,
        too low, too noisy or too still. A change between known states is none.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            The sequences, or the series. It may be the training data.
        rate : float, default=0.001
            The share of normal steps that may be flagged, in (0, 1).

        Returns
        -------
        events : pandas.DataFrame
            A row per event, with `sample`, `start`, `stop` and any times as in `to_frame`, the
            highest `surprise` of its steps, and the `channel` that is most responsible.
        """
        check_is_fitted(self)
        check_value("rate", rate, [real(0, 1, ends="()")])
        if self._norms_ is None:
            raise ValueError(
                "anomalies needs thresholds, which an earlier release did not store. Fit the "
                "model again."
            )
        table = self._read_new(X)
        steps = self._encode(table)
        if self._density_ is None:
            surprise = self._surprise_and_ends(steps)
            norms, blame = SymbolNorms(**self._norms_), np.ones((len(surprise), 1))
            is_sure = is_unusual = unusual_symbols(
                norms, steps, surprise, len(self._symbols_), rate
            )
        else:
            density, normal = Density(**self._density_), Norms(**self._norms_)
            is_unusual, is_sure, blame, scores = unusual_steps(density, normal, steps, rate)
            surprise = density.log_units(steps.values) - scores
            if not self._uses_density_ or normal.are_rare.any() or hasattr(self, "endprob_"):
                surprise = self._surprise_and_ends(steps)
        has_row = steps.timeline.rows >= 0
        # An event ends with its last sure step, since what follows may be its echo.
        events = [
            slice(start, start + sure[-1] + 1)
            for start, stop in zip(*join_steps(is_unusual & has_row, steps))
            if len(sure := np.flatnonzero(is_sure[start:stop] & has_row[start:stop]))
        ]
        starts, stops = np.array([(one.start, one.stop) for one in events], int).reshape(-1, 2).T
        frame = pd.DataFrame(span_columns(table, starts, stops))
        frame["surprise"] = np.array([np.nanmax(surprise[one]) for one in events], float)
        channels = [(is_unusual[one] @ blame[one]).argmax() for one in events]
        frame["channel"] = pd.Series([table.names[channel] for channel in channels], dtype=object)
        return frame.sort_values("surprise", ascending=False, kind="stable", ignore_index=True)

    def _surprise_and_ends(self, steps: Corpus) -> np.ndarray:
        """Return for each step its surprise, and that of an end after it or else NaN."""
        flat = self._filter_steps(steps, surprise_of)[0]
        result = np.full((len(steps.values), 2), np.nan)
        if len(flat) > len(result):
            ends, is_filled = (
                steps.offsets[1:] + np.arange(len(steps.offsets) - 1),
                np.diff(steps.offsets) > 0,
            )
            result[steps.offsets[1:][is_filled] - 1, 1] = flat[ends[is_filled]]
            flat = np.delete(flat, ends)
        result[:, 0] = flat
        return result

    def _learn_normal(self, steps: Corpus, labels: np.ndarray) -> None:
        """Learn the density and the thresholds, given each training step's state."""
        sizes = self._label_sizes()
        if not hasattr(self, "_uses_density_"):  # a warm start goes on as it began
            is_chosen = isinstance(self.emission, str) and self.emission not in STEP_FAMILIES
            self._uses_density_ = is_chosen and not (self._symbols_ or all(sizes))
        most = min(max(_MOST_CELLS // (self.n_states_ * len(sizes)), 2000), _MOST_STEPS)
        first, self._density_, self._timetable_ = first_steps(steps, most), None, None
        if self._symbols_:
            surprise = self._surprise_and_ends(first)
            surprise[first.values < 0, 0] = np.nan
            self._norms_ = learn_symbol_norms(steps, surprise, len(self._symbols_))._asdict()
            return
        resolution = emission_options(self).resolution
        density = learn_density(steps, labels, self.n_states_, sizes, resolution)
        self._density_, self._norms_ = (
            density._asdict(),
            learn_norms(density, first, labels)._asdict(),
        )
        if self._uses_density_:
            self.__dict__.update(describe_states(density, steps, labels, self._attributes()))
            if not any(sizes) and follow_schedule(labels, steps.offsets):
                self._timetable_ = learn_density(steps, 0 * labels, 1, sizes, resolution)._asdict()

    def _check_normal(self) -> None:
        """Refuse a stored density or thresholds that do not suit the model."""
        if self._density_ is not None:
            check_density(self._density_, len(self.names_), self._label_sizes())
        if self._timetable_ is not None:
            check_density(self._timetable_, 1, self._label_sizes())
        require(self._density_ is not None or not self._uses_density_, "its density is missing")
        if self._norms_ is not None and self._density_ is not None:
            check_norms(self._norms_, len(self.names_), self._n_channels_)
        elif self._norms_ is not None:
            check_symbol_norms(self._norms_)

    def _label_sizes(self) -> list[int]:
        labels = self._labels_of_columns_
        return [len(labels[n]) + 1 if n in labels else 0 for n in range(self._n_channels_)]
