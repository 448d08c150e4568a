"""The contract that every estimator keeps. A model fills in the abstract methods."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skstruct._core.chains import (
    ChainResult,
    SamplerFactory,
    Schedule,
    likeliest_chain,
    new_chains,
    run_chains,
    stack_traces,
)
from skstruct._core.given import Given, read_score_weights
from skstruct._core.parameters import (
    AUTO,
    BOOLEAN,
    NONE,
    RANDOM_STATE,
    Rule,
    check_value,
    check_values,
    integer,
    make_generator,
    options,
    real,
    seed_sequence,
)
from skstruct._core.ragged import to_ragged
from skstruct._core.stored import pack_dicts, reported_as_damage, require, unpack_dicts
from skstruct._core.warm_start import check_same_model, describe_model, digest_data
from skstruct._core.warn import warn
from skstruct._input.samples import as_samples
from skstruct.exceptions import ParameterWarning

FORMAT_VERSION = 3
MAX_DRAW_BYTES = 8 * 2**30

_COMMON_RULES = {
    "n_iter": [AUTO, integer(1, 100_000_000)],
    "burn_in": [integer(0), real(0, 1)],
    "n_chains": [integer(1, 10_000)],
    "n_jobs": [NONE, Rule("an int other than 0", lambda n: isinstance(n, Integral) and n != 0)],
    "random_state": RANDOM_STATE,
    "output": [options("structure", "features")],
    "keep_draws": [BOOLEAN],
    "warm_start": [BOOLEAN],
    "verbose": [integer(0), BOOLEAN],
}


class Plan(NamedTuple):
    """What a model tells the base of one fit."""

    corpus: Any
    # Numeric arrays that tell this corpus from any other, for `warm_start`.
    identity: Callable[[], list[np.ndarray]]
    usual_n_iter: int
    draw_bytes: int
    # Returns `functools.partial(Sampler, corpus, settings)`. It may be slow, so checks come first.
    sampler_factory: Callable[[], SamplerFactory]
    has_settled: Callable[[np.ndarray], bool] | None = None
    # Given the likeliest chain's summary, it may return a better model's chains to run instead.
    revise: Callable[[dict[str, Any]], SamplerFactory | None] | None = None


class _FeatureTransformer(TransformerMixin):
    """scikit-learn wraps this `transform` for `set_output`, which ragged results must escape."""

    def transform(self, X: Any) -> Any:
        return self._features(self._read(X, reset=False))


class StructureEstimator(_FeatureTransformer, BaseEstimator, ABC, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Base of the estimators: it runs the chains, and a subclass supplies the mathematics.

    Data flows one way: X -> `_read` -> samples -> `_plan` -> a corpus of flat arrays -> chains
    -> `_summarize` -> fitted attributes. The name of each of those ends in an underscore.
    """

    _rules: ClassVar[dict[str, list[Rule]]] = {}
    # Attributes that `_rebuild` sets. They are left out of a stored model.
    _derived: ClassVar[tuple[str, ...]] = ()

    def _read(self, X: Any, *, reset: bool) -> Any:
        """Return the samples of X. `reset` is true when X is new training data."""
        return as_samples(X)

    @abstractmethod
    def _plan(self, given: Given, *, resume: bool) -> Plan:
        """Check and encode the training data. Unless `resume`, learn how to read more of it."""

    @abstractmethod
    def _summarize(self, corpus: Any, summaries: list[dict[str, Any]]) -> None:
        """Set `labels_` and the fitted parameters from the chains' summaries."""

    @abstractmethod
    def _chain_labels(self, corpus: Any, summary: dict[str, Any]) -> np.ndarray:
        """Return the structure that one chain found, in the form of `labels_`."""

    @abstractmethod
    def _decode_draws(
        self, corpus: Any, chain: ChainResult, earlier: Any, start: dict[str, Any]
    ) -> list[np.ndarray]:
        """Return all of a chain's draws in the form of `labels_`, numbered as in its summary.

        `earlier` are those of the fits before, or None; the last of these saved `start`.
        """

    @abstractmethod
    def _restore(self, version: int) -> None:
        """Bring a loaded state to the present format, and refuse what could mislead a kernel."""

    def _rebuild(self) -> None:
        """Set the `_derived` attributes from the stored ones, after fitting or loading."""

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

    def _fit_or_keep(self, given: Given) -> Self:
        """Fit a copy, and take its state only once all has gone well."""
        check_values(self.get_params(deep=False), _COMMON_RULES | self._rules)
        given.check_order()
        resume = self._can_resume()
        draft = object.__new__(type(self))
        draft.__dict__ = {k: v for k, v in vars(self).items() if resume or not _is_fitted_name(k)}
        draft._fit(given._replace(samples=draft._read(given.samples, reset=not resume)), resume)
        self.__dict__ = draft.__dict__
        return self

    def _can_resume(self) -> bool:
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return False
        if self._saved_ is None:
            warn(
                "The last fit had warm_start=False and kept no chains, so this one starts again.",
                ParameterWarning,
            )
            return False
        check_same_model(self._saved_["model"], self.get_params(deep=False))
        return True

    def _fit(self, given: Given, resume: bool) -> None:
        plan = self._plan(given, resume=resume)
        corpus, digest = plan.corpus, digest_data(plan.identity()) if self.warm_start else None
        if resume and digest != self._saved_["data"]:
            raise ValueError(
                "warm_start continues the chains on the same data, but X differs from that of the "
                "last fit. Set warm_start=False to fit other data."
            )
        schedule = self._schedule(plan, resume)
        if resume:
            starts = self._saved_["chains"]
        else:
            starts = new_chains(seed_sequence(self.random_state), self.n_chains)
        factory: SamplerFactory | None = plan.sampler_factory()
        while factory:
            results = run_chains(factory, starts, schedule, self.n_jobs)
            self._store_traces(results, resume)
            summaries = [result.summary for result in results]
            factory = plan.revise and plan.revise(summaries[likeliest_chain(self.trace_)])

        self._summarize(corpus, summaries)
        self._rebuild()
        self._labels_by_chain_ = (
            [self._chain_labels(corpus, summary) for summary in summaries]
            if len(summaries) > 1
            else []
        )
        if self.keep_draws:
            self._store_draws(corpus, starts, results)
        elif hasattr(self, "draws_"):
            del self.draws_
        self._saved_: Any = None
        if self.warm_start:
            self._saved_ = {
                "model": describe_model(self.get_params(deep=False)),
                "data": digest,
                "chains": [result.saved for result in results],
            }

    def _schedule(self, plan: Plan, resume: bool) -> Schedule:
        n_iter = int(plan.usual_n_iter if self.n_iter == "auto" else self.n_iter)
        is_count = isinstance(self.burn_in, Integral)
        n_burn_in = 0 if resume else int(self.burn_in if is_count else self.burn_in * n_iter)
        if n_burn_in >= n_iter:
            raise ValueError(
                f"burn_in={self.burn_in} leaves none of the n_iter={n_iter} sweeps: it must be an "
                "int below n_iter, or a fraction in [0, 1)."
            )
        if self.keep_draws:
            n_draws = int(self.n_chains) * (n_iter - n_burn_in)
            n_draws += sum(map(len, getattr(self, "draws_", ())))
            needed = n_draws * int(plan.draw_bytes)
            if needed > MAX_DRAW_BYTES:
                raise ValueError(
                    f"keep_draws=True would take about {needed / 2**30:,.0f} GiB for {n_draws:,} "
                    f"draws, and the limit is {MAX_DRAW_BYTES / 2**30:.0f} GiB. Raise burn_in, "
                    "lower n_iter or n_chains, or set keep_draws=False."
                )
        return Schedule(
            n_iter,
            n_burn_in,
            self.keep_draws,
            self.warm_start,
            bool(self.verbose),
            plan.has_settled,
        )

    def _store_traces(self, results: list[ChainResult], resume: bool) -> None:
        traces, n_burn_in = [result.trace for result in results], results[0].n_burn_in
        kept = stack_traces(traces, slice(n_burn_in, None))
        if resume:
            kept = {name: np.hstack((self.trace_[name], kept[name])) for name in self.trace_}
        else:
            self.burn_in_trace_ = stack_traces(traces, slice(n_burn_in))
        self.trace_: dict[str, np.ndarray] = kept
        self.n_iter_: int = (self.n_iter_ if resume else 0) + len(traces[0]["log_joint"])

    def _store_draws(
        self, corpus: Any, starts: list[dict[str, Any]], results: list[ChainResult]
    ) -> None:
        earlier = getattr(self, "draws_", [None] * len(results))
        self.draws_: list[np.ndarray] = [
            to_ragged(self._decode_draws(corpus, result, draws, start["sampler"]))
            for result, draws, start in zip(results, earlier, starts)
        ]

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
        check_value("output", self.output, (_COMMON_RULES | self._rules)["output"])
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

        It compares models of the same observations. It cannot tune a parameter that changes
        them, such as an analyzer or an earlier step of a Pipeline.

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

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in self._derived}
        return pack_dicts(state) | {"_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = unpack_dicts(state)
        version = state.pop("_format_version")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format version {version}, and this "
                f"release of skstruct reads up to version {FORMAT_VERSION}. Upgrade skstruct."
            )
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        self.__dict__.update(defaults | state)
        if not self.__sklearn_is_fitted__():
            return
        with reported_as_damage(type(self).__name__):
            self._restore(version)
            self._check_chains()
            self._rebuild()

    def _check_chains(self) -> None:
        """Check what a warm start reads, and note the parameters that are newer than its chains."""
        if self._saved_ is None:
            return
        chains = self._saved_["chains"]
        require(len(chains) == len(self.trace_["log_joint"]), "a saved chain is missing")
        require(len({draws.shape for draws in self.trace_.values()}) == 1, "trace_ is ragged")
        for chain in chains:
            np.random.PCG64().state = chain["rng"]
        model = describe_model(self.get_params(deep=False)) | self._saved_["model"]
        self._saved_ = self._saved_ | {"model": model}


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("__")


def check_model(model: Any, attribute: str, meaning: str) -> None:
    """Refuse an argument that is not a fitted estimator with this attribute."""
    check_is_fitted(model)
    if not hasattr(model, attribute):
        message = f"This {type(model).__name__} has no {meaning}."
        if not isinstance(model, StructureEstimator):
            message += " Pass the estimator itself, such as pipeline[-1] or search.best_estimator_."
        raise TypeError(message)
