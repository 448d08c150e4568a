"""Chains and decoding for regimes, whose rows are blocks of steps."""

from typing import Any

import numpy as np

from skstruct._ihmm.chain.sampler import Sampler
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.emissions.search_options import SearchOptions
from skstruct._ihmm.fitted.predictive import FrozenModel
from skstruct._ihmm.regimes.family import Regimes
from skstruct._ihmm.regimes.settings import REGIMES


class RegimeSampler(Sampler):
    """`learn` has searched already, since the rows' scale depends on what it found."""

    @classmethod
    def usual_n_iter(cls, family: Family) -> int:
        return REGIMES.n_sweeps

    @staticmethod
    def label_steps(family: Any, labels: np.ndarray, parameters: Any = None) -> np.ndarray:
        steps = family.label_steps(labels, parameters)
        return steps if family.known is None else family.known.restore_steps(steps, labels)

    def first_labels(
        self, options: SearchOptions, n_states: int, rng: np.random.Generator
    ) -> np.ndarray:
        setup = options.family.setup
        return setup["found_states"].repeat(setup["found_lengths"]).astype(np.int32)

    def advance_search(self, progress: float) -> Chain:
        return self.chain


class RegimeModel(FrozenModel):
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
