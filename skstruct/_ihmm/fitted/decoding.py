"""The estimator's methods that give the states of new data, and its scores."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skstruct._core.base import StructureEstimator
from skstruct._core.ragged import label_shares, split_flat, to_ragged
from skstruct._core.warn import warn
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.emissions.steps import StepFamily
from skstruct._ihmm.fitted.ends import ending
from skstruct._ihmm.fitted.frame import (
    find_runs,
    means_of_spans,
    span_columns,
    span_rows,
    texts_of_spans,
)
from skstruct._ihmm.fitted.readings.density import Density
from skstruct._ihmm.fitted.readings.model import ReadingsModel
from skstruct._ihmm.fitted.unusual.readings import Norms, unknown_steps
from skstruct._ihmm.fitted.unusual.stretches import BLOCK
from skstruct._ihmm.fitted.unusual.symbols import SymbolNorms, unknown_symbols
from skstruct._ihmm.parts import Part, family_of, part_of
from skstruct._ihmm.reading.corpus import Corpus, make_corpus
from skstruct._ihmm.reading.doubts import warn_of_short_sequences
from skstruct._ihmm.reading.encoding import SequenceReader
from skstruct.exceptions import UnfamiliarDataWarning


class StateRun(NamedTuple):
    """The steps `start:stop` of a sequence, which are all in one state."""

    state: int
    start: int
    stop: int


class Decoding(SequenceReader, StructureEstimator):
    """The part of `InfiniteHMM` that runs the fitted model over sequences."""

    n_states_: int
    names_: np.ndarray
    # Of `Density`, and of `Norms` or `SymbolNorms`. Models of earlier formats have neither.
    _density_: dict[str, Any] | None
    # A density with no states but with their season, if they keep to a schedule.
    _timetable_: dict[str, Any] | None
    _norms_: dict[str, Any] | None
    # Whether the density, and not the emission, gives the scores, forecasts and samples.
    _uses_density_: bool

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of each state at each step, given the whole sequence.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            The sequences, or the series.

        Returns
        -------
        probabilities : ndarray of shape (n_samples,), or (n_steps, n_states) for a series
            For each sequence, an array of shape (n_steps, n_states).
        """
        return self._unflatten(*self._per_step(self._read_new(X), lambda m: m.smoothed()))

    def segment(self, X: Any) -> Any:
        """Return the runs of equal states in `predict(X)`.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            The sequences, or the series.

        Returns
        -------
        segments : ndarray of shape (n_samples,), or one list for a series
            For each sequence, a list of named tuples `(state, start, stop)`. In a series of
            several subjects, a run is those of the rows `start:stop` that belong to its subject.
        """
        table = self._read_new(X)
        labels, steps = self._nearest_states(table)
        starts, stops = find_runs(labels, steps.timeline)
        samples, *rows = span_rows(table, starts, stops).values()
        found = list(map(StateRun, labels[starts].tolist(), *(part.tolist() for part in rows)))
        if self._is_series_:
            return found
        edges = samples.searchsorted(np.arange(len(steps.timeline.row_offsets)))
        return to_ragged([found[first:stop] for first, stop in pairwise(edges)])

    def to_frame(self, X: Any) -> Any:
        """Return the runs of `segment(X)` as a table.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            The sequences, or the series.

        Returns
        -------
        runs : pandas.DataFrame
            A row per run, with the columns `sample` (the sequence's position, its label in a pandas
            index, or its group's key), `label`, `name`, `start`, `stop`, and `probability`, which
            is the mean over the run's steps of that of its state. Symbols add `text`, and a time
            index adds `first_time` and `last_time`. A stretch that is unlike all the training data
            has the label -1 and the name "unknown".
        """
        table = self._read_new(X)
        decoded, steps = self._per_step(table, lambda m: m.viterbi_with_probabilities())
        # The longer the training data that showed nothing like it, the surer an unknown stretch.
        n_steps = np.dot(*self._lengths_)
        decoded[self._unknown_steps(steps)] = -1, n_steps / (n_steps + BLOCK)
        starts, stops = find_runs(decoded[:, 0], steps.timeline)
        spans, labels = span_columns(table, starts, stops), decoded[starts, 0].astype(np.int64)
        columns = {
            "sample": spans["sample"],
            "label": labels,
            "name": np.append(self.names_, "unknown")[labels],
        }
        columns |= {"start": spans["start"], "stop": spans["stop"]}
        sureness = means_of_spans(decoded[:, 1], steps.timeline, starts, stops)
        columns["probability"] = np.minimum(sureness, 1.0)
        if self._family().reads == "symbols":
            columns["text"] = texts_of_spans(table, starts, stops)
        return pd.DataFrame(columns | spans)

    def _family(self) -> type[Family]:
        return family_of(self.emission_, self._emission_setup_)

    def _part(self) -> Part:
        return part_of(self._family())

    def _step_family(self, method: str) -> type[StepFamily]:
        family = self._family()
        if not issubclass(family, StepFamily):
            raise ValueError(
                f"{method} needs a distribution of the readings, which an earlier release did not "
                f"store for emission={self.emission_!r}. Fit the model again."
            )
        return family

    def _unflatten(self, flat: np.ndarray, steps: Corpus) -> np.ndarray:
        rows = flat[steps.timeline.steps]
        return rows if self._is_series_ else to_ragged(split_flat(rows, steps.timeline.row_offsets))

    def _attributes(self) -> dict[str, Any]:
        names = ("startprob_", "transmat_", *self._family().attribute_names)
        ends = ("endprob_", "_empty_prob_") if hasattr(self, "endprob_") else ()
        return {name: getattr(self, name) for name in names + ends}

    def _per_step(
        self, samples: Any, method: Callable[[Any], np.ndarray]
    ) -> tuple[np.ndarray, Corpus]:
        """Return a method's result for all steps end to end, and their corpus."""
        return self._decode_steps(self._encode(samples), method)

    def _filter_steps(
        self, steps: Corpus, method: Callable[[Any], np.ndarray]
    ) -> tuple[np.ndarray, Corpus]:
        """The same for a method that looks only back, which the density has too."""
        if (density := self._own_density()) is None:
            return self._decode_steps(steps, method)
        return method(ReadingsModel(density, steps, self._step_ends())), steps

    def _own_density(self) -> Density | None:
        return Density(**self._density_) if self._density_ and self._uses_density_ else None

    def _step_ends(self) -> np.ndarray | None:
        """Return the chance of the end after a step, and not a block, of each state."""
        if (ends := ending(self._attributes())) is not None:
            ends[:-1] /= self._emission_setup_.get("block", 1)
        return ends

    def _decode_steps(
        self, steps: Corpus, method: Callable[[Any], np.ndarray]
    ) -> tuple[np.ndarray, Corpus]:
        values, offsets = steps.values, steps.offsets
        family, setup, attributes = self._family(), self._emission_setup_, self._attributes()
        if steps.timeline is not None:
            warn_of_short_sequences(steps, family.n_earlier_steps(setup))

        def run(first: int, stop: int) -> np.ndarray:
            edges = offsets[first : stop + 1]
            batch = make_corpus(values[edges[0] : edges[-1]], edges - edges[0])
            return method(self._part().model.from_attributes(family(batch, setup), attributes))

        parts = self._map_batches(run, len(offsets) - 1)
        return parts[0] if len(parts) == 1 else np.concatenate(parts), steps

    def _predict(self, samples: Any) -> np.ndarray:
        return self._unflatten(*self._nearest_states(samples))

    def _nearest_states(self, samples: Any) -> tuple[np.ndarray, Corpus]:
        labels, steps = self._per_step(samples, lambda m: m.viterbi())
        if n_unknown := self._unknown_steps(steps).sum():
            warn(
                f"{n_unknown:,} of the {len(labels):,} steps are unlike all the training data, and "
                "get the nearest known state. Check the units and the order of the columns; "
                "to_frame(X) shows these steps as 'unknown'.",
                UnfamiliarDataWarning,
            )
        return labels, steps

    def _unknown_steps(self, steps: Corpus) -> np.ndarray:
        if self._norms_ is None or not len(steps.values):
            return np.zeros(len(steps.values), bool)
        if self._density_ is None:
            return unknown_symbols(SymbolNorms(**self._norms_), steps, len(self._symbols_))
        return unknown_steps(Density(**self._density_), Norms(**self._norms_), steps)

    def _score_samples(self, samples: Any) -> np.ndarray:
        scores, steps = self._filter_steps(self._encode(samples), lambda m: m.scores())
        if self._is_series_:
            return self._unflatten(scores, steps)
        lengths = np.diff(steps.timeline.row_offsets)
        sums = np.bincount(
            steps.timeline.samples.repeat(np.diff(steps.offsets)), scores, len(lengths)
        )
        return sums + np.where(lengths, 0.0, np.log(getattr(self, "_empty_prob_", 1.0)))

    def _features(self, samples: Any) -> np.ndarray:
        if self._is_series_:
            return self._unflatten(
                *self._filter_steps(self._encode(samples), lambda m: m.filtered())
            )
        return label_shares(list(self._predict(samples)), self.n_states_)
