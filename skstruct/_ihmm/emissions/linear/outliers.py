"""With some probability, a step comes from a wide Cauchy distribution whatever its state."""

import copy
import math
from functools import partial
from typing import Any, Self

import numpy as np

from skstruct._core.stored import check_array, require
from skstruct._ihmm.chain.arrays import along_path
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.linear.gaps import Imputed
from skstruct._numba.jit import kernel
from skstruct._numba.lanes import LANES, exp, fill, load, log, maximum, store


class Outliers(Imputed):
    """The rate of outliers, and which steps they are: those are not counted."""

    def __init__(self, family: Any, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        super().__init__(family, rng, saved)
        self.is_observed = family.gaps.is_observed
        self.is_free = family.setup["outlier_rate"] is None
        self.rate = family.setup["outlier_rate"] or 0.0
        if saved is not None:
            self.rate = float(saved["outlier_rate"])
            require(0 <= self.rate < 1, "a chain's outlier rate is not a probability")
            check_array("a chain's outliers", saved["is_outlier"], "bool", self.is_observed.shape)
            self.is_counted = self.is_observed & ~saved["is_outlier"]

    def redraw_rows(self, labels: np.ndarray, parameters: Any, rng: np.random.Generator) -> None:
        if self.rate:
            log_odds = self.family.log_backgrounds + math.log(self.rate / (1 - self.rate))
            states = partial(self.family.log_likelihoods, parameters._replace(outlier_rate=0.0))
            log_odds -= along_path(states, labels, len(parameters.peaks), n_threads=self.n_threads)
            self.is_counted = self.is_observed & (log_odds < rng.logistic(size=len(labels)))
        super().redraw_rows(labels, parameters, rng)

    def redraw_shared(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        log_density = super().redraw_shared(counts, rng)
        if not self.rate:
            return log_density
        backgrounds = self.family.log_backgrounds[self.is_observed & ~self.is_counted]
        n_outliers, n_others = len(backgrounds), counts[:, 0, 0].sum()
        if self.is_free:
            posterior = np.add(TUNING.outlier_prior, (n_outliers, n_others))
            self.rate = max(float(rng.beta(*posterior)), 1e-300)
        log_density += backgrounds.sum() + n_outliers * math.log(self.rate)
        return log_density + n_others * math.log1p(-self.rate)

    def variant(self) -> Self | None:
        """Unless the user has fixed the rate, the search decides whether it is exactly zero."""
        other = copy.copy(self)
        other.rate = 0.0 if self.rate else TUNING.outlier_prior[0] / sum(TUNING.outlier_prior)
        other.is_counted = self.is_observed
        return other if self.is_free else None

    def simplify(self) -> None:
        if self.rate and self.is_free and np.array_equal(self.is_counted, self.is_observed):
            self.rate = 0.0

    def traced(self) -> dict[str, float]:
        return {"outlier_rate": self.rate} if self.is_free else {}

    def save(self) -> dict[str, Any]:
        is_outlier = self.is_observed & ~self.is_counted
        return super().save() | {"outlier_rate": self.rate, "is_outlier": is_outlier}


@kernel
def mix_in(log_backgrounds: np.ndarray, log_share: float, out: np.ndarray) -> None:
    """Replace each log density by that of a share of it plus its row's background."""
    for step in range(len(out)):
        background = fill(out, log_backgrounds[step])
        for lane in range(0, out.shape[1], LANES):
            own = load(out, (step, lane)) + log_share
            peak = maximum(own, background)
            store(out, (step, lane), peak + log(exp(own - peak) + exp(background - peak)))
