"""Symbols: a categorical distribution per state, under a symmetric Dirichlet prior."""

import math
from typing import Any

import numpy as np

from skstruct._core.random import slice_sample
from skstruct._core.stored import check_array, require
from skstruct._ihmm.chain.arrays import draw_log_gammas
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.latents import Latents
from skstruct._ihmm.emissions.symbols import Symbols
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._numba.jit import kernel
from skstruct._numba.lanes import LANES, load, total

_SMALL_COUNTS = 256
_LOWEST_LOG_PRIOR = math.log(1e-12)


class DirichletPrior(Latents):
    """The prior's parameter, which has an Exponential(1) prior unless the user fixes it."""

    dirichlet: float

    def __init__(self, family: Any, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        super().__init__(family, rng, saved)
        self.is_free = family.setup["prior"] is None
        self.dirichlet = family.setup["prior"] or 1.0
        if saved is not None:
            self.dirichlet = float(saved["prior"])
            require(0 < self.dirichlet < math.inf, "a chain's emission prior is not positive")

    def redraw_shared(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        # The density needs only how often each count occurs, which makes it cheap to evaluate.
        repeats, sizes = np.zeros(_SMALL_COUNTS, np.int32), np.zeros(len(counts), np.int32)
        large = np.empty(len(self.family.rows.values) // _SMALL_COUNTS, np.int32)
        large = large[: _tally(counts.T, repeats, large, sizes)]

        def log_density(log_prior: float) -> float:
            prior = math.exp(log_prior)
            marginal = _log_marginal(repeats, large, sizes, prior, self.family.n_symbols)
            return marginal + log_prior - prior  # an Exponential(1) prior, on the log scale

        if self.is_free:
            start = math.log(self.dirichlet)
            self.dirichlet = math.exp(
                slice_sample(rng, log_density, start, lower=_LOWEST_LOG_PRIOR)
            )
        return _log_marginal(repeats, large, sizes, self.dirichlet, self.family.n_symbols)

    def traced(self) -> dict[str, float]:
        return {"emission_prior": self.dirichlet} if self.is_free else {}

    def save(self) -> dict[str, Any]:
        return {"prior": self.dirichlet}


class Categorical(Symbols):
    """Counts have shape (n_states, n_symbols), with the states of a symbol adjacent in memory."""

    attribute_names = ("emissionprob_",)
    latents_type = DirichletPrior

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        self.n_symbols = setup["n_symbols"]

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        return {"n_symbols": int(steps.values.max()) + 1, "prior": options.prior}

    def count(self, labels: np.ndarray, width: int, latents: DirichletPrior) -> np.ndarray:
        return count_symbols(self.rows.values, labels, self.n_symbols, width)

    def draw(
        self, counts: np.ndarray, latents: DirichletPrior, rng: np.random.Generator
    ) -> np.ndarray:
        logs = draw_log_gammas(rng, counts.T + latents.dirichlet)
        logs -= logs.max(axis=0)
        return self._table(logs - np.log(np.exp(logs).sum(axis=0)), np.float32)

    def estimate(self, counts: np.ndarray, latents: DirichletPrior) -> np.ndarray:
        smoothed = counts.T + latents.dirichlet
        return self._table(np.log(smoothed / smoothed.sum(axis=0)), np.float64)

    def _table(self, logs: np.ndarray, dtype: type) -> np.ndarray:
        table: np.ndarray = np.zeros((self.n_symbols + 2, logs.shape[1]), dtype)
        table[: len(logs)] = logs
        return table

    def log_marginals(self, counts: np.ndarray, latents: DirichletPrior) -> np.ndarray:
        result = np.empty(len(counts))
        _log_marginals(np.ascontiguousarray(counts), latents.dirichlet, result)
        return result

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        # A state meets unseen symbols about as often as it met symbols that occur only once.
        codes = self.rows.values
        is_single = np.bincount(codes[codes >= 0]) == 1
        overall = (is_single.sum() + 0.5) / (len(codes) + 1)
        unseen = (counts[:, is_single].sum(axis=1) + overall) / (counts.sum(axis=1) + 1)
        unseen = np.minimum(unseen, TUNING.most_unseen_share)[:, None]
        seen = counts + traced.get("emission_prior", self.setup["prior"])
        seen *= (1 - unseen) / seen.sum(axis=1, keepdims=True)
        return {"emissionprob_": np.ascontiguousarray(np.hstack((seen, unseen)))}

    def adopt(self, attributes: dict[str, Any], width: int) -> np.ndarray:
        probabilities = attributes["emissionprob_"]
        table = np.zeros((self.n_symbols + 2, width))
        table[:-1, : len(probabilities)] = np.log(np.maximum(probabilities, 1e-300)).T
        return table

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        require(setup["n_symbols"] == n_columns, "the number of symbols is not the vocabulary's")
        shape = len(attributes["transmat_"]), n_columns + 1
        check_array("emissionprob_", attributes["emissionprob_"], "float", shape, lowest=0)


def count_symbols(codes: np.ndarray, labels: np.ndarray, n_symbols: int, width: int) -> np.ndarray:
    """Return how often each state has each symbol, with the states of a symbol adjacent."""
    counts = np.zeros((n_symbols, width), dtype=np.int32)
    _count(codes, labels, counts)
    return counts.T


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
