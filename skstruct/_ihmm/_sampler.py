"""One chain of the infinite HMM, in the form that `_chains` runs."""

from typing import Any, NamedTuple

import numpy as np

from skstruct._ihmm._autoregressive import Autoregressive
from skstruct._ihmm._categorical import Categorical
from skstruct._ihmm._chain import Chain, Hyperprior
from skstruct._ihmm._emission import Corpus, Emission
from skstruct._ihmm._gaussian import Gaussian
from skstruct._ihmm._poisson import Poisson
from skstruct._ihmm._posterior import Posterior
from skstruct._ihmm._search import Search
from skstruct._ihmm._start import first_labels
from skstruct._ihmm._sweeps import SWEEPS, quickest_sampler

EMISSIONS: dict[str, type[Emission]] = {
    "categorical": Categorical,
    "gaussian": Gaussian,
    "autoregressive": Autoregressive,
    "poisson": Poisson,
}
CONCENTRATIONS = ("alpha", "stickiness", "gamma")
_CLUSTERING_BUDGET = 7e9


class Settings(NamedTuple):
    """The estimator's parameters, in the form that a chain reads."""

    emission: str
    emission_setup: dict[str, Any]
    sampler: str
    hyperprior: Hyperprior
    init_states: int
    is_series: bool


def usual_init_states(corpus: Corpus) -> int:
    """Return how many states to start from, unless told."""
    if corpus.values.ndim == 2:
        return 20
    return int(np.clip(len(corpus.values) ** 0.5 / 4, 28, 124))


def usual_n_iter(corpus: Corpus) -> int:
    """Return how many sweeps to run, unless told."""
    n_steps = len(corpus.values)
    if corpus.values.ndim == 2:
        return int(np.clip(4e7 / n_steps, 200, 600))
    return int(np.clip(min(n_steps / 10, 2e8 / n_steps), 200 if n_steps > 10_000 else 1000, 2000))


class Sampler:
    """Sweeps with the chosen sampler and, during burn-in, searches for the set of states."""

    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        rng: np.random.Generator,
        saved: dict[str, Any] | None = None,
    ) -> None:
        self.settings = settings
        emission = EMISSIONS[settings.emission](corpus, settings.emission_setup)
        if saved is None:
            emission.begin(rng, None)
            labels = first_labels(emission, settings.init_states, rng, _CLUSTERING_BUDGET)
            self.chain = Chain(emission, settings.hyperprior, labels, rng)
        else:
            emission.begin(rng, saved["emission"])
            self.chain = Chain.resume(emission, settings.hyperprior, saved["chain"], rng)
        self.posterior = Posterior(len(corpus.values), saved and saved["posterior"])
        self.search = Search(self.chain, usual_init_states(corpus))
        self.method: str = saved["sampler"] if saved else self._choose_method()
        self.log_constant = float(np.sum(emission.log_constants()))

    def sweep(self, burn_in_progress: float | None) -> None:
        if burn_in_progress is None:
            self.chain.may_grow = True
        else:
            self.chain = self.search.advance(self.chain, burn_in_progress)
            self.chain.fit_window()
            self.method = self._choose_method()
        SWEEPS[self.method](self.chain)
        self.chain.walk_concentrations()

    def _choose_method(self) -> str:
        sampler = self.settings.sampler
        return quickest_sampler(self.chain) if sampler == "auto" else sampler

    def statistics(self) -> dict[str, float]:
        chain = self.chain
        values = zip(CONCENTRATIONS, chain.concentrations.tolist(), chain.hyperprior.is_free)
        return {
            "log_joint": chain.log_states() + chain.log_emissions + self.log_constant,
            "n_states": chain.n_states,
            **{name: value for name, value, is_free in values if is_free},
            **chain.emission.traced(),
        }

    def record(self) -> None:
        self.posterior.add(self.chain)

    def draw(self) -> np.ndarray:
        return self.chain.labels.astype(np.int16)

    def summary(self) -> dict[str, Any]:
        frozen = self.posterior.freeze(self.chain.emission, self.settings.is_series)
        return frozen | {"sampler": self.method}

    def save(self) -> dict[str, Any]:
        return {
            "sampler": self.method,
            "chain": self.chain.save(),
            "emission": self.chain.emission.save(),
            "posterior": self.posterior.save(),
        }
