"""Symbols: a categorical distribution per state, under a symmetric Dirichlet prior."""

import math
from typing import Any

import numpy as np

from skstruct._ihmm._emission import Corpus, Emission, EmissionOptions, draw_log_gammas
from skstruct._numba.jit import kernel
from skstruct._numba.lanes import LANES, load, total
from skstruct._random import slice_sample

_POINT_DIMENSIONS = 4
_SMALL_COUNTS = 256
_MAX_UNSEEN_SHARE = 0.5
_LOWEST_LOG_PRIOR = math.log(1e-12)


class Categorical(Emission):
    """Counts have shape (n_states, n_symbols), with the states of a symbol adjacent in memory.

    Parameters are log probabilities: a row per symbol, one for unseen symbols, and one of zeros,
    which the code -1 of a missing symbol selects.
    """

    attribute_names = ("emissionprob_",)

    def __init__(self, corpus: Corpus, setup: dict[str, Any]) -> None:
        super().__init__(corpus, setup)
        self.n_symbols: int = setup["n_symbols"]
        self.prior: float = setup["prior"] or min(0.3, 30.0 / self.n_symbols)

    @classmethod
    def learn(cls, corpus: Corpus, options: EmissionOptions) -> dict[str, Any]:
        return {"n_symbols": int(corpus.values.max()) + 1, "prior": options.prior}

    def count(self, labels: np.ndarray, width: int) -> np.ndarray:
        counts = np.zeros((self.n_symbols, width), dtype=np.int32)
        _count(self.corpus.values, labels, counts)
        return counts.T

    def draw(self, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        logs = draw_log_gammas(rng, counts.T + self.prior)
        logs -= logs.max(axis=0)
        return self._table(logs - np.log(np.exp(logs).sum(axis=0)), np.float32)

    def estimate(self, counts: np.ndarray) -> np.ndarray:
        smoothed = counts.T + self.prior
        return self._table(np.log(smoothed / smoothed.sum(axis=0)), np.float64)

    def _table(self, logs: np.ndarray, dtype: type) -> np.ndarray:
        table: np.ndarray = np.zeros((self.n_symbols + 2, logs.shape[1]), dtype)
        table[: len(logs)] = logs
        return table

    def log_likelihoods(self, parameters: np.ndarray, start: int, out: np.ndarray) -> None:
        parameters.take(self.corpus.values[start : start + len(out)], axis=0, out=out, mode="wrap")

    def log_marginals(self, counts: np.ndarray) -> np.ndarray:
        result = np.empty(len(counts))
        _log_marginals(np.ascontiguousarray(counts), self.prior, result)
        return result

    def log_fit(self, counts: np.ndarray) -> float:
        return float((counts.T * self.estimate(counts)[: self.n_symbols]).sum())

    def refresh(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        # The density needs only how often each count occurs, which makes it cheap to evaluate.
        repeats, sizes = np.zeros(_SMALL_COUNTS, np.int32), np.zeros(len(counts), np.int32)
        large = np.empty(len(self.corpus.values) // _SMALL_COUNTS, np.int32)
        large = large[: _tally(counts.T, repeats, large, sizes)]

        def log_density(log_prior: float) -> float:
            prior = math.exp(log_prior)
            marginal = _log_marginal(repeats, large, sizes, prior, self.n_symbols)
            return marginal + log_prior - prior  # an Exponential(1) prior, on the log scale

        if self.setup["prior"] is None:
            start = math.log(self.prior)
            self.prior = math.exp(slice_sample(rng, log_density, start, lower=_LOWEST_LOG_PRIOR))
        return _log_marginal(repeats, large, sizes, self.prior, self.n_symbols)

    def points(self, rng: np.random.Generator) -> np.ndarray:
        places = rng.standard_normal((self.n_symbols + 1, _POINT_DIMENSIONS), dtype=np.float32)
        places[-1] = 0.0
        return places[self.corpus.values]

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        # A state meets unseen symbols about as often as it met symbols that occur only once.
        codes = self.corpus.values
        is_single = np.bincount(codes[codes >= 0]) == 1
        overall = (is_single.sum() + 0.5) / (len(codes) + 1)
        unseen = (counts[:, is_single].sum(axis=1) + overall) / (counts.sum(axis=1) + 1)
        unseen = np.minimum(unseen, _MAX_UNSEEN_SHARE)[:, None]
        seen = counts + traced.get("emission_prior", self.prior)
        seen *= (1 - unseen) / seen.sum(axis=1, keepdims=True)
        return {"emissionprob_": np.ascontiguousarray(np.hstack((seen, unseen)))}

    def adopt(self, attributes: dict[str, Any], width: int) -> np.ndarray:
        probabilities = attributes["emissionprob_"]
        table = np.zeros((self.n_symbols + 2, width))
        table[:-1, : len(probabilities)] = np.log(np.maximum(probabilities, 1e-300)).T
        return table

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        codes = np.empty(len(states), dtype=np.int32)
        for state in np.unique(states):
            seen, steps = attributes["emissionprob_"][state, :-1], states == state
            codes[steps] = rng.choice(len(seen), steps.sum(), p=seen / seen.sum())
        return codes

    def begin(self, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        if saved is not None:
            self.prior = saved["prior"]

    def traced(self) -> dict[str, float]:
        return {"emission_prior": self.prior} if self.setup["prior"] is None else {}

    def save(self) -> dict[str, Any]:
        return {"prior": self.prior}


@kernel
def _count(codes: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> None:
    for step in range(len(codes)):
        if codes[step] >= 0:
            counts[codes[step], labels[step]] += 1


@kernel
def _log_marginals(counts: np.ndarray, prior: float, out: np.ndarray) -> None:
    mass, log_empty = counts.shape[1] * prior, math.lgamma(prior)
    for state in range(len(counts)):
        size, result = 0, 0.0
        for symbol in range(counts.shape[1]):
            if counts[state, symbol]:
                size += counts[state, symbol]
                result += math.lgamma(counts[state, symbol] + prior) - log_empty
        out[state] = result + math.lgamma(mass) - math.lgamma(mass + size)


@kernel
def _tally(counts: np.ndarray, repeats: np.ndarray, large: np.ndarray, sizes: np.ndarray) -> int:
    """Count the cells that hold each small count, list the larger ones, and sum each state.

    Return the length of the list.
    """
    n_large = 0
    for symbol in range(len(counts)):
        for column in range(0, counts.shape[1], LANES):
            if total(load(counts, (symbol, column))) == 0:
                continue
            for state in range(column, column + LANES):
                count = counts[symbol, state]
                sizes[state] += count
                if count >= len(repeats):
                    large[n_large] = count
                    n_large += 1
                elif count > 0:
                    repeats[count] += 1
    return n_large


@kernel
def _log_marginal(
    repeats: np.ndarray, large: np.ndarray, sizes: np.ndarray, prior: float, n_symbols: int
) -> float:
    result, log_empty, mass = 0.0, math.lgamma(prior), n_symbols * prior
    for count in range(1, len(repeats)):
        if repeats[count]:
            result += repeats[count] * (math.lgamma(count + prior) - log_empty)
    for cell in range(len(large)):
        result += math.lgamma(large[cell] + prior) - log_empty
    for state in range(len(sizes)):
        if sizes[state]:
            result += math.lgamma(mass) - math.lgamma(mass + sizes[state])
    return result
