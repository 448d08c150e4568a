"""From training data to a fitted state, by way of the chains, and how that state is stored."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator

from skstruct._core.chains import (
    ChainResult,
    SamplerFactory,
    Schedule,
    likeliest_chain,
    new_chains,
    run_chains,
    stack_traces,
)
from skstruct._core.given import Given
from skstruct._core.parameters import (
    AUTO,
    BOOLEAN,
    NONE,
    RANDOM_STATE,
    Rule,
    check_values,
    integer,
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

COMMON_RULES = {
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


class ChainEstimator(BaseEstimator, ABC):
    """Runs the chains that a subclass plans.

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

    def _fit_or_keep(self, given: Given) -> Self:
        """Fit a copy, and take its state only once all has gone well."""
        check_values(self.get_params(deep=False), COMMON_RULES | self._rules)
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

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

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
