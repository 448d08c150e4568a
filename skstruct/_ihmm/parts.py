"""The estimator's three parts, which share the chain: the HMM proper, regimes and word classes."""

from typing import Any, NamedTuple

from skstruct._ihmm.chain.sampler import Sampler
from skstruct._ihmm.classes.family import Word
from skstruct._ihmm.classes.sampler import SymbolSampler, WordSampler
from skstruct._ihmm.emissions.columns import Columns
from skstruct._ihmm.emissions.custom import Custom
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.emissions.flagged import FlaggedGaussian
from skstruct._ihmm.emissions.registry import STEP_FAMILIES
from skstruct._ihmm.fitted.predictive import FrozenModel
from skstruct._ihmm.regimes.dynamics.family import Dynamics
from skstruct._ihmm.regimes.family import Regimes
from skstruct._ihmm.regimes.lines import Level, Trend
from skstruct._ihmm.regimes.pattern import Pattern
from skstruct._ihmm.regimes.sampler import DynamicsModel, RegimeModel, RegimeSampler

FAMILIES: dict[str, type[Family]] = {
    **STEP_FAMILIES,
    "dynamics": Dynamics,
    "pattern": Pattern,
    "level": Level,
    "trend": Trend,
    "word": Word,
}


class Part(NamedTuple):
    """What runs a family's chains, and what decodes new data afterwards."""

    sampler: type[Sampler]
    model: type[FrozenModel] = FrozenModel


def part_of(family: type[Family]) -> Part:
    """Return the part to which a family belongs."""
    if issubclass(family, Regimes):
        return Part(RegimeSampler, RegimeModel)
    if issubclass(family, Dynamics):
        return Part(RegimeSampler, DynamicsModel)
    if issubclass(family, Word):
        return Part(WordSampler)
    return Part(SymbolSampler if family.reads == "symbols" else Sampler)


def family_of(emission: Any, setup: dict[str, Any]) -> type[Family]:
    """Return the family of `emission_`."""
    if isinstance(emission, dict):
        return Columns
    if "parts" in setup:
        return FlaggedGaussian
    return FAMILIES[emission] if isinstance(emission, str) else Custom
