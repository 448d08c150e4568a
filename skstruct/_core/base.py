"""The contract that every estimator keeps. A model fills in the abstract methods."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skstruct._core.fitting import COMMON_RULES, ChainEstimator
from skstruct._core.given import Given, read_score_weights
from skstruct._core.parameters import (
    NONE,
    check_value,
    integer,
    make_generator,
)


class _FeatureTransformer(TransformerMixin):
    """scikit-learn wraps this `transform` for `set_output`, which ragged results must escape."""

    def transform(self, X: Any) -> Any:
        return self._features(self._read(X, reset=False))


class StructureEstimator(_FeatureTransformer, ChainEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Base of the estimators: the public methods, for which a subclass supplies the mathematics."""

    @abstractmethod
    def _predict(self, samples: Any) -> np.ndarray:
        """Return the structure of each sample."""

    @abstractmethod
    def _score_samples(self, samples: Any) -> np.ndarray:
        """Return the log predictive probability of each sample."""

    @abstractmethod
    def _features(self, samples: Any) -> Any:
        """Return a matrix with a row per sample."""

    @abstractmethod
    def _feature_names(self) -> Sequence[str]:
        """Return the names of the columns of `_features`."""

    @abstractmethod
    def _sample(
        self, n_samples: int, length: int | None, rng: np.random.Generator
    ) -> tuple[Any, np.ndarray]:
        """Return new samples and their structure."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Sample the posterior of the structure of X.

        If it fails or is interrupted, the estimator stays as it was before the call.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.
        y : ignored
            Accepted so that the estimator works in a Pipeline.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit_or_keep(Given(X))

    def fit_predict(self, X: Any, y: Any = None, **fit_params: Any) -> np.ndarray:
        """Fit, and return `labels_`: the posterior's summary of the structure of X.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.
        y : ignored
            Accepted so that the estimator works in a Pipeline.
        **fit_params : dict
            Passed on to `fit`.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            The structure of each sample.
        """
        return self.fit(X, **fit_params).labels_

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Return `fit(X).transform(X)`.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.
        y : ignored
            Accepted so that the estimator works in a Pipeline.
        **fit_params : dict
            Passed on to `fit`.

        Returns
        -------
        transformed : ndarray of shape (n_samples,) or matrix of shape (n_samples, n_features)
            As from `transform`.
        """
        if isinstance(X, Iterator):  # it, or its samples, could be read only once
            X = list(X)
        if isinstance(X, list | tuple):
            X = [list(sample) if isinstance(sample, Iterator) else sample for sample in X]
        return self.fit(X, **fit_params).transform(X)

    def predict(self, X: Any) -> np.ndarray:
        """Return the structure of each sample under the fitted model.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.

        Returns
        -------
        structures : ndarray of shape (n_samples,)
            One element per sample. It is deterministic, and depends on no other sample. For an
            `InfiniteHMM` with `layout="series"`, X is one sample and each row gets a state.
        """
        return self._predict(self._read_new(X))

    def transform(self, X: Any) -> Any:
        """Return the structure of each sample, or its features, as `output` says.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.

        Returns
        -------
        transformed : ndarray of shape (n_samples,) or matrix of shape (n_samples, n_features)
            `predict(X)` for `output="structure"`. A matrix, which follows `set_output`, for
            `output="features"`.
        """
        check_is_fitted(self)
        check_value("output", self.output, (COMMON_RULES | self._rules)["output"])
        if self.output == "structure":
            return self.predict(X)
        features = super().transform(X)
        if hasattr(X, "iloc") and hasattr(features, "iloc"):
            features.index = X.index  # scikit-learn 1.7 drops the index of a Series
        return features

    def score_samples(self, X: Any) -> np.ndarray:
        """Return each sample's log predictive probability, with its structure summed out.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            In nats; finite and deterministic. Where the sum is intractable it is approximated, as
            the model's page in the manual says. A series gets a score for each row.
        """
        return self._score_samples(self._read_new(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the mean of `score_samples`; higher is better.

        It cannot tune an earlier step of a Pipeline, which changes what is scored.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame of shape (n_samples,)
            The samples.
        y : ignored
            Accepted so that the estimator works in a Pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each of those scores in the mean.

        Returns
        -------
        score : float
            In nats per sample.
        """
        Given(X, weights=sample_weight).check_order()
        scores = self.score_samples(X)
        return float(np.average(scores, weights=read_score_weights(sample_weight, len(scores))))

    def sample(
        self, n_samples: int = 1, *, length: int | None = None, random_state: Any = None
    ) -> tuple[Any, np.ndarray]:
        """Generate samples from the fitted model.

        Parameters
        ----------
        n_samples : int, default=1
            How many.
        length : int, default=None
            The length of each. By default it is generated by the model or, if the model has no
            lengths, drawn from those of the training samples.
        random_state : int, RandomState or Generator, default=None
            The source of randomness.

        Returns
        -------
        X : ndarray of shape (n_samples,)
            The samples, in a form that `predict` takes.
        structures : ndarray of shape (n_samples,)
            The structure that generated each.
        """
        check_is_fitted(self)
        check_value("n_samples", n_samples, [integer(1)])
        check_value("length", length, [NONE, integer(0)])
        length = None if length is None else int(length)
        return self._sample(int(n_samples), length, make_generator(random_state))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns that `output="features"` gives.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only compared with `feature_names_in_`, if the model has them.

        Returns
        -------
        names : ndarray of str objects
            One name per column.
        """
        check_is_fitted(self)
        if input_features is not None:
            if not np.array_equal(
                input_features, getattr(self, "feature_names_in_", input_features)
            ):
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(input_features) != getattr(self, "n_features_in_", len(input_features)):
                raise ValueError(
                    f"input_features should have length equal to the {self.n_features_in_} "
                    f"features seen in fit; got {len(input_features)}."
                )
        return np.asarray(self._feature_names(), dtype=object)

    def _read_new(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._read(X, reset=False)

    def _map_batches(self, function: Callable[[int, int], Any], n_samples: int) -> list[Any]:
        """Call `function(first, stop)` on ranges of samples, one range per worker, in order.

        Encode first, so that errors and warnings reach the caller with the right positions.
        """
        n_batches = max(1, min(effective_n_jobs(self.n_jobs), n_samples))
        if n_batches == 1:
            return [function(0, n_samples)]
        edges = [n_samples * batch // n_batches for batch in range(n_batches + 1)]
        # Always threads: the batches share one corpus, and a closure cannot be pickled.
        return Parallel(n_jobs=self.n_jobs, require="sharedmem")(
            delayed(function)(first, stop) for first, stop in pairwise(edges)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def check_model(model: Any, attribute: str, meaning: str) -> None:
    """Refuse an argument that is not a fitted estimator with this attribute."""
    check_is_fitted(model)
    if not hasattr(model, attribute):
        message = f"This {type(model).__name__} has no {meaning}."
        if not isinstance(model, StructureEstimator):
            message += " Pass the estimator itself, such as pipeline[-1] or search.best_estimator_."
        raise TypeError(message)
