"""The part of the estimator that gives the sections of documents as texts and tables."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from skstruct._core.ragged import label_shares, to_ragged
from skstruct._mallows._corpus import Corpus
from skstruct._mallows._input import make_segments
from skstruct._mallows._predictive import (
    Model,
    decode,
    freeze,
    posteriors,
)
from skstruct._mallows._reading import Reading


class Segments(Reading):
    """Applies the fitted model to documents."""

    names_: np.ndarray

    def segment(self, X: Any) -> np.ndarray:
        """Return the sections of each document, as `predict` finds them.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents.

        Returns
        -------
        segments : ndarray of shape (n_samples,)
            For each document, a list of named tuples `(topic, start, stop, text, char_start,
            char_stop)`. The units are `start:stop`, and `text` is
            `document[char_start:char_stop]`, where a list of units stands for those units joined
            by blank lines. A matrix has no text or offsets, and a text has no offsets if a
            callable `split` rewrites it: they are then None.
        """
        samples = self._read_new(X)
        return self._segment(samples, self._encode(samples))

    def to_frame(self, X: Any) -> Any:
        """Return a table with a row for each section that `segment` finds.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The documents.

        Returns
        -------
        frame : pandas.DataFrame
            The columns are "sample" (the document's position or, for pandas input, its index),
            "label", "name", "start" and "stop" (in units), "probability" (the mean of
            `predict_proba` for that label over the section) and "text".
        """
        import pandas as pd

        samples = self._read_new(X)
        corpus = self._encode(samples)
        probabilities = corpus.spread(self._infer(posteriors, corpus), self.weights_)
        keys = X.index if isinstance(X, pd.Series | pd.DataFrame) else range(len(samples))
        rows = [
            (key, topic, self.names_[topic], start, stop, shares[start:stop, topic].mean(), text)
            for key, shares, segments in zip(keys, probabilities, self._segment(samples, corpus))
            for topic, start, stop, text, _, _ in segments
        ]
        return pd.DataFrame(rows, columns="sample label name start stop probability text".split())

    def _infer(self, function: Callable[[Model, Corpus], np.ndarray], corpus: Corpus) -> np.ndarray:
        """Apply a function to the documents, in parallel."""
        infer = functools.partial(_infer_batch, function, freeze(vars(self)), corpus)
        return np.concatenate(self._map_batches(infer, len(corpus.offsets) - 1))

    def _label(self, corpus: Corpus) -> np.ndarray:
        return corpus.spread(self._infer(decode, corpus), self.weights_.argmax())

    def _segment(self, samples: list[Any], corpus: Corpus) -> np.ndarray:
        documents = self._split_as_written(samples)
        return to_ragged(
            [
                make_segments(sample, units, self._reader(), labels)
                for sample, units, labels in zip(samples, documents, self._label(corpus))
            ]
        )

    def _predict(self, samples: list[Any]) -> np.ndarray:
        return self._label(self._encode(samples))

    def _features(self, samples: list[Any]) -> np.ndarray:
        return label_shares(list(self._predict(samples)), len(self.weights_))

    def _feature_names(self) -> list[str]:
        return [f"topic{topic}" for topic in range(len(self.weights_))]


def _infer_batch(
    function: Callable[[Model, Corpus], np.ndarray],
    model: Model,
    corpus: Corpus,
    first: int,
    stop: int,
) -> np.ndarray:
    return function(model, corpus.select(first, stop))
