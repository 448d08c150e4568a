"""Chains and decoding for regimes, whose search has found the states beforehand."""

from typing import Any

import numpy as np

from skstruct._ihmm.chain.sampler import Sampler
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.fitted.predictive import FrozenModel
from skstruct._ihmm.regimes.family import Regimes
from skstruct._ihmm.regimes.settings import REGIMES


class RegimeSampler(Sampler):
    """`learn` has searched already, since the rows' scale depends on what it found."""

    @classmethod
    def usual_n_iter(cls, family: Family) -> int:
        return int(np.clip(REGIMES.swept_rows // len(family.rows.values), 4, REGIMES.n_sweeps))

    @staticmethod
    def label_steps(family: Any, labels: np.ndarray, parameters: Any = None) -> np.ndarray:
        steps = family.label_steps(labels, parameters)
        return steps if family.known is None else family.known.restore_steps(steps, labels)

    def first_labels(self, family: Family, n_states: int, rng: np.random.Generator) -> np.ndarray:
        setup = family.setup
        return setup["found_states"].repeat(setup["found_lengths"]).astype(np.int32)

    def advance_search(self, progress: float) -> Chain:
        return self.chain


class LastingModel(FrozenModel):
    """A regime is carried across missing readings, but the less surely the further."""

    def viterbi_with_probabilities(self) -> np.ndarray:
        decoded = super().viterbi_with_probabilities()
        steps = self.family.steps
        is_seen = ~np.isnan(steps.values).all(axis=1)
        if not is_seen.all():
            places = np.arange(len(is_seen))
            before = places - np.maximum.accumulate(np.where(is_seen, places, -np.inf))
            after = np.minimum.accumulate(np.where(is_seen, places, np.inf)[::-1])[::-1] - places
            decoded[:, 1] *= np.exp(
                -self.family.setup.get("hazard", 0.0) * np.fmin(before, after).clip(max=1e18)
            )
        return decoded


class DynamicsModel(LastingModel):
    """It allows for the chance that the weakest kind is only a part of another."""

    def smoothed(self) -> np.ndarray:
        kinds = self.parameters[: self.n_states]
        doubts = self.family.setup["doubts"][np.ix_(kinds, kinds)]
        doubts /= np.maximum(np.count_nonzero(doubts, axis=1), 1)[:, None]
        return super().smoothed() @ (doubts + np.diag(1 - doubts.sum(axis=1)))


class RegimeModel(LastingModel):
    """It gives each step its block's results."""

    family: Regimes

    def scores(self) -> np.ndarray:
        sizes = self.family.blocks.sizes
        return (super().scores() / sizes).repeat(sizes)

    def filtered(self) -> np.ndarray:
        return super().filtered().repeat(self.family.blocks.sizes, axis=0)

    def smoothed(self) -> np.ndarray:
        return super().smoothed().repeat(self.family.blocks.sizes, axis=0)

    def viterbi(self) -> np.ndarray:
        return self.family.label_steps(self.lasting_path(), self.parameters)
