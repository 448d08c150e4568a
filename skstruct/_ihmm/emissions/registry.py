"""The families, by the names that `emission` takes."""

from typing import Any

from skstruct._ihmm.classes.family import Word
from skstruct._ihmm.emissions.autoregressive import Autoregressive
from skstruct._ihmm.emissions.categorical import Categorical
from skstruct._ihmm.emissions.custom import Custom
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.emissions.gaussian import Gaussian
from skstruct._ihmm.emissions.negative_binomial import NegativeBinomial
from skstruct._ihmm.emissions.poisson import Poisson
from skstruct._ihmm.emissions.student import Student
from skstruct._ihmm.regimes.lines import Level, Trend
from skstruct._ihmm.regimes.pattern import Pattern

# These describe single steps, so they can share out the columns of a table.
STEP_FAMILIES: dict[str, type[Family]] = {
    "categorical": Categorical,
    "gaussian": Gaussian,
    "autoregressive": Autoregressive,
    "poisson": Poisson,
    "student": Student,
    "negative_binomial": NegativeBinomial,
}
FAMILIES: dict[str, type[Family]] = {
    **STEP_FAMILIES,
    "pattern": Pattern,
    "level": Level,
    "trend": Trend,
    "word": Word,
}


def single_family(emission: Any) -> type[Family]:
    """Return the family of a name, or of a user's own emission."""
    return FAMILIES[emission] if isinstance(emission, str) else Custom


def usual_emission(are_measurements: bool) -> str:
    """Return what "auto" stands for."""
    return "gaussian" if are_measurements else "categorical"
