"""Independent chains: seeds, parallel runs, burn-in, traces, progress and Ctrl-C."""

import contextvars
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from joblib import Parallel, delayed


class Sampler(Protocol):
    """One chain of one model, built as `Sampler(corpus, settings, rng, saved=None)`."""

    def sweep(self, burn_in_progress: float | None) -> bool | None:
        """Update all latent variables once.

        `burn_in_progress` rises to 1 on the last sweep of the burn-in, during which search
        heuristics are allowed. It is None afterwards, when every move must be valid MCMC.
        Return True if the burn-in has done its work. A chain that may stop early then ends it.
        """

    def statistics(self) -> dict[str, float]:
        """Return "log_joint", then the model's size, then any other values to trace."""

    def record(self) -> None:
        """Add the present state to the posterior summary."""

    def draw(self) -> Any:
        """Return a copy of the present latent structure."""

    def summary(self) -> dict[str, Any]:
        """Return what the estimator needs of this chain."""

    def save(self) -> dict[str, Any]:
        """Return builtins and arrays from which the chain resumes, its summary included."""


# Takes (rng, saved), and must be picklable so that any joblib backend can run it.
SamplerFactory = Callable[[np.random.Generator, dict[str, Any] | None], Sampler]
Trace = dict[str, np.ndarray]


class Schedule(NamedTuple):
    """What each chain is to do."""

    n_iter: int
    n_burn_in: int
    keep_draws: bool
    keep_chain: bool
    verbose: bool
    # Given the log joints since the burn-in, it tells whether a lone chain may stop early.
    has_settled: Callable[[np.ndarray], bool] | None = None


class ChainResult(NamedTuple):
    """What one chain found."""

    trace: Trace
    n_burn_in: int
    summary: dict[str, Any]
    draws: list[Any]
    saved: dict[str, Any] | None


@dataclass
class _StopFlag:
    """Shared between threads. Worker processes get a copy, and joblib ends those itself."""

    is_set: bool = False


_stop_flag: contextvars.ContextVar[_StopFlag | None] = contextvars.ContextVar("stop", default=None)


def checkpoint() -> None:
    """End this chain if its fit has ended. Only the main thread hears Ctrl-C directly."""
    flag = _stop_flag.get()
    if flag is not None and flag.is_set:
        raise InterruptedError("The fit that this chain belongs to has ended.")


def new_chains(seeds: np.random.SeedSequence, n_chains: int) -> list[dict[str, Any]]:
    """Return the starting points of independent chains, in the form of saved ones."""
    return [{"rng": np.random.PCG64(seed).state, "sampler": None} for seed in seeds.spawn(n_chains)]


def run_chains(
    make_sampler: SamplerFactory,
    starts: Sequence[dict[str, Any]],
    schedule: Schedule,
    n_jobs: int | None,
) -> list[ChainResult]:
    """Run one chain from each start."""
    stop = _StopFlag()
    try:
        return Parallel(n_jobs=n_jobs, prefer="threads")(
            delayed(_run_chain)(make_sampler, start, schedule, number, stop)
            for number, start in enumerate(starts)
        )
    finally:
        stop.is_set = True


def stack_traces(traces: Sequence[Trace], sweeps: slice) -> Trace:
    """Join the chains' traces into (n_chains, n_sweeps) arrays."""
    return {name: np.stack([trace[name][sweeps] for trace in traces]) for name in traces[0]}


def likeliest_chain(trace: Trace) -> int:
    """Return the number of the chain whose mean log joint is highest."""
    return int(trace["log_joint"].mean(axis=1).argmax())


def _run_chain(
    make_sampler: SamplerFactory,
    start: dict[str, Any],
    schedule: Schedule,
    number: int,
    stop: _StopFlag,
) -> ChainResult:
    rng = np.random.Generator(np.random.PCG64())
    rng.bit_generator.state = start["rng"]
    token = _stop_flag.set(stop)
    bar = _progress_bar(number, schedule.n_iter) if schedule.verbose else None
    try:
        sampler = make_sampler(rng, start["sampler"])
        trace, n_burn_in, draws = _run_sweeps(sampler, schedule, bar)
        summary = sampler.summary()
        saved = None
        if schedule.keep_chain:
            saved = {"sampler": sampler.save(), "rng": rng.bit_generator.state}
        return ChainResult(trace, n_burn_in, summary, draws, saved)
    finally:
        _stop_flag.reset(token)
        if bar is not None:
            bar.close()


def _run_sweeps(sampler: Sampler, schedule: Schedule, bar: Any) -> tuple[Trace, int, list[Any]]:
    trace: Trace = {}
    n_burn_in, draws = schedule.n_burn_in, []
    for sweep in range(schedule.n_iter):
        checkpoint()
        if sweep < n_burn_in:
            if sampler.sweep((sweep + 1) / n_burn_in) and schedule.has_settled:
                n_burn_in = min(n_burn_in, sweep + 2)  # the sampler is always told of its last
        else:
            sampler.sweep(None)
            sampler.record()
            if schedule.keep_draws:
                draws.append(sampler.draw())
        statistics = sampler.statistics()
        trace = trace or {name: np.empty(schedule.n_iter) for name in statistics}
        for name, value in statistics.items():
            trace[name][sweep] = value
        if bar is not None:
            shown = list(statistics.items())[:2]
            bar.set_postfix({name: f"{value:,.0f}" for name, value in shown}, refresh=False)
            bar.update()
        log_joints = trace["log_joint"][n_burn_in : sweep + 1]
        if schedule.has_settled and schedule.has_settled(log_joints):
            return {name: values[: sweep + 1] for name, values in trace.items()}, n_burn_in, draws
    return trace, n_burn_in, draws


def _progress_bar(number: int, n_iter: int) -> Any:
    from tqdm.auto import tqdm  # in a notebook this import loads the widget libraries

    return tqdm(total=n_iter, desc=f"chain {number}", unit="sweep", position=number)
