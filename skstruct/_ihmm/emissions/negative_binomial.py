"""Counts that are overdispersed or mostly zero: a zero-inflated negative binomial.

Each state and channel has its own share of extra zeros, its own mean and its own shape r, for a
variance of `mean + mean**2 / r`. The prior of r is uniform on a fine geometric grid. Given which
zeros are extra, the family is then conjugate: all three can be summed out exactly.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaln, softmax

from skstruct._core.stored import check_array
from skstruct._ihmm.chain.arrays import draw_log_gammas, pad_states
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.latents import Latents
from skstruct._ihmm.emissions.poisson import Poisson, log_prior_predictive
from skstruct._ihmm.emissions.steps import StepFamily
from skstruct._ihmm.reading.corpus import Corpus

# Four shapes to each doubling, from 1/32 to where the distribution is as good as a Poisson.
_SHAPES = 2.0 ** np.arange(-5, 30, 0.25)
_EXTRA, _SIZE, _SUM, _WAYS = 0, 1, 2, slice(3, None)
_N_JUMPS = 8
_TINY = 1e-300


class Parameters(NamedTuple):
    """Each has shape (n_states, n_channels). The odds are the mean divided by the shape."""

    shapes: np.ndarray
    log_odds: np.ndarray
    zero_rates: np.ndarray


class ExtraZeros(Latents):
    """Which of the zeros are extra ones."""

    def __init__(self, family: Any, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        super().__init__(family, rng, saved)
        n_zeros = len(family.zeros[0])
        self.is_extra = np.zeros(n_zeros, bool) if saved is None else saved["is_extra"]
        check_array("a chain's extra zeros", self.is_extra, "bool", (n_zeros,))

    def redraw_rows(self, labels: np.ndarray, parameters: Any, rng: np.random.Generator) -> None:
        steps, channels = self.family.zeros
        extra, ordinary = _log_zeros(parameters)
        self.is_extra = rng.logistic(size=len(steps)) < (extra - ordinary)[labels[steps], channels]
        if len(steps):
            self._jump(labels, rng)

    def _jump(self, labels: np.ndarray, rng: np.random.Generator) -> None:
        """Choose each state's number of extra zeros between the present one and uniform ones.

        The parameters are summed out. Given them, the number moves too slowly for a state of
        zeros ever to join a state of counts.
        """
        counts = self.family.count(labels, labels.max() + 1, self)
        steps, channels = self.family.zeros
        cells, shape = labels[steps] * counts.shape[1] + channels, counts.shape[:2]
        n_zeros = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        numbers = rng.integers(n_zeros + 1, size=(_N_JUMPS, *shape))
        numbers[0] = counts[..., _EXTRA]
        trials = np.repeat(counts[None], _N_JUMPS, axis=0)
        trials[..., _SIZE] += counts[..., _EXTRA] - numbers
        trials[..., _EXTRA] = numbers
        logs = self.family.channel_marginals(trials) - betaln(1 + numbers, 1 + n_zeros - numbers)
        chosen = (logs + rng.gumbel(size=logs.shape)).argmax(axis=0).ravel()
        for cell in np.flatnonzero(chosen):
            places = np.flatnonzero(cells == cell)
            self.is_extra[places] = rng.permutation(len(places)) < numbers[chosen[cell]].flat[cell]

    def save(self) -> dict[str, Any]:
        return {"is_extra": self.is_extra}


class NegativeBinomial(StepFamily):
    """Counts have shape (n_states, n_channels, 3 + n_shapes).

    They are the number of extra zeros, the number and the sum of the other readings, and for each
    shape the sum of those readings' log binomial coefficients.
    """

    reads = "counts"
    attribute_names = ("means_", "dispersions_", "zero_rates_")
    latents_type = ExtraZeros

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        # Each channel's distinct readings, with NaN last, and which one each step has.
        self.channels = [np.unique(column, return_inverse=True) for column in steps.values.T]
        if not is_training:
            return
        self.zeros, self.shapes = np.nonzero(steps.values == 0), setup["shapes"]
        self._statistics = [_statistics(distinct, self.shapes) for distinct, _ in self.channels]
        # The odds have a beta prime prior, which tends to the Poisson family's as the shape grows.
        events, rates = setup["prior"][:, :, None]
        self._prior = events, 1 + rates * self.shapes

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        shapes = _SHAPES[_SHAPES <= 64 * np.nanmax(steps.values, initial=1.0)]
        return Poisson.learn(steps, options) | {"shapes": shapes}

    def points(self, rng: np.random.Generator) -> np.ndarray:
        """Where the spread grows with the mean, logarithms even it out."""
        (shapes, rates), values = self.setup["prior"], self.rows.values
        return np.log1p(np.where(np.isnan(values), shapes / rates, values)).astype(np.float32)

    def count(self, labels: np.ndarray, width: int, latents: ExtraZeros) -> np.ndarray:
        counts = np.empty((width, len(self.channels), 3 + len(self.shapes)))
        for channel, ((_, codes), table) in enumerate(zip(self.channels, self._statistics)):
            tally = np.bincount(codes * width + labels, minlength=len(table) * width)
            counts[:, channel] = tally.reshape(-1, width).T @ table
        steps, channels = (index[latents.is_extra] for index in self.zeros)
        cells = labels[steps] * len(self.channels) + channels
        n_extra = np.bincount(cells, minlength=width * len(self.channels)).reshape(width, -1)
        counts[..., _EXTRA] = n_extra
        counts[..., _SIZE] -= n_extra
        return counts

    def _posterior(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return for each shape its log marginal, and the two parameters of the odds."""
        above = self._prior[0] + counts[..., _SUM, None]
        below = self._prior[1] + counts[..., _SIZE, None] * self.shapes
        return counts[..., _WAYS] + betaln(above, below) - betaln(*self._prior), above, below

    def draw(self, counts: np.ndarray, latents: Any, rng: np.random.Generator) -> Parameters:
        logs, above, below = self._posterior(counts)
        chosen = (logs + rng.gumbel(size=logs.shape)).argmax(axis=2)
        log_odds = draw_log_gammas(rng, above[..., 0]) - draw_log_gammas(rng, _at(below, chosen))
        zero_rates = rng.beta(1 + counts[..., _EXTRA], 1 + counts[..., _SIZE])
        return Parameters(self.shapes[chosen], log_odds, zero_rates)

    def estimate(self, counts: np.ndarray, latents: Any) -> Parameters:
        logs, above, _ = self._posterior(counts)
        chosen = (softmax(logs, axis=2).cumsum(axis=2) > 0.5).argmax(axis=2)
        sizes = self.setup["prior"][1] + counts[..., _SIZE]
        log_odds = np.log(above[..., 0] / (sizes * self.shapes[chosen]))
        zero_rates = (1 + counts[..., _EXTRA]) / (2 + counts[..., _EXTRA] + counts[..., _SIZE])
        return Parameters(self.shapes[chosen], log_odds, zero_rates)

    def log_likelihoods(self, parameters: Parameters, start: int, out: np.ndarray) -> None:
        out[:] = 0.0
        log_zeros = np.logaddexp(*_log_zeros(parameters))
        for channel, (distinct, codes) in enumerate(self.channels):
            codes = codes[start : start + len(out)]
            if len(distinct) > len(codes):
                distinct, codes = distinct[codes], np.arange(len(codes))
            shapes, log_odds, zero_rates = (values[:, channel] for values in parameters)
            readings = np.nan_to_num(distinct)[:, None]
            table = _log_ways(readings, shapes) + _log(1 - zero_rates)
            table -= readings * np.logaddexp(0, -log_odds) + shapes * np.logaddexp(0, log_odds)
            table[distinct == 0], table[np.isnan(distinct)] = log_zeros[:, channel], 0.0
            out += np.maximum(table, -1e30).astype(out.dtype)[codes]

    def log_marginals(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        return self.channel_marginals(counts).sum(axis=1)

    def channel_marginals(self, counts: np.ndarray) -> np.ndarray:
        """Return the log marginal of each channel's counts."""
        logs = np.logaddexp.reduce(self._posterior(counts)[0], axis=-1) - np.log(len(self.shapes))
        return logs + betaln(1 + counts[..., _EXTRA], 1 + counts[..., _SIZE])

    def log_fit(self, labels: np.ndarray, counts: np.ndarray, latents: Any) -> float:
        shapes, log_odds, zero_rates = self.estimate(counts, latents)
        logs = _at(counts[..., _WAYS], self.shapes.searchsorted(shapes))
        logs += counts[..., _EXTRA] * _log(zero_rates)
        logs += counts[..., _SIZE] * (_log(1 - zero_rates) - shapes * np.logaddexp(0, log_odds))
        return float((logs - counts[..., _SUM] * np.logaddexp(0, -log_odds)).sum())

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        shapes, log_odds, zero_rates = self.estimate(counts, None)
        means = (1 - zero_rates) * shapes * np.exp(log_odds)
        return {"means_": means, "dispersions_": 1 / shapes, "zero_rates_": zero_rates}

    def adopt(self, attributes: dict[str, Any], width: int) -> Parameters:
        return Parameters(*(pad_states(values, width, 0.5) for values in _parameters(attributes)))

    def log_novel(self, parameters: Any) -> np.ndarray:
        return log_prior_predictive(self.steps.values, self.setup["prior"])

    @staticmethod
    def generate(
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        shapes, log_odds, zero_rates = (values[states] for values in _parameters(attributes))
        counts = rng.poisson(rng.gamma(shapes, np.exp(log_odds)))
        return counts * (rng.random(counts.shape) >= zero_rates)

    @classmethod
    def check_stored(
        cls, setup: dict[str, Any], attributes: dict[str, Any], n_columns: int
    ) -> None:
        super().check_stored(setup, attributes, n_columns)
        check_array("the prior", setup["prior"], "float", (2, n_columns), lowest=0)
        check_array("the prior's shapes", setup["shapes"], "float", (None,), _SHAPES[0])
        check_array("zero_rates_", attributes["zero_rates_"], "float", (None, None), 0, 1)


def _parameters(attributes: dict[str, Any]) -> Parameters:
    shapes = 1 / np.maximum(attributes["dispersions_"], 1 / _SHAPES[-1])
    log_means = _log(attributes["means_"]) - _log(1 - attributes["zero_rates_"])
    return Parameters(shapes, log_means - np.log(shapes), attributes["zero_rates_"])


def _statistics(distinct: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Return what each distinct reading adds to the counts, if it is no extra zero."""
    readings = np.nan_to_num(distinct)[:, None]
    ways = _log_ways(readings, shapes) * (readings > 0)
    return np.hstack((0 * readings, ~np.isnan(distinct)[:, None], readings, ways))


def _log_ways(readings: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Return the log of `readings + shapes - 1` choose `readings`."""
    return -betaln(shapes, readings + 1) - np.log(readings + shapes)


def _log_zeros(parameters: Parameters) -> tuple[np.ndarray, np.ndarray]:
    """Return the log probabilities of an extra zero and of an ordinary one."""
    shapes, log_odds, zero_rates = parameters
    return _log(zero_rates), _log(1 - zero_rates) - shapes * np.logaddexp(0, log_odds)


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(values, _TINY))


def _at(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return np.take_along_axis(values, chosen[..., None], axis=2)[..., 0]
