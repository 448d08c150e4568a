"""The families, by the names that `emission` takes."""

from skstruct._ihmm._emissions.autoregressive import Autoregressive
from skstruct._ihmm._emissions.categorical import Categorical
from skstruct._ihmm._emissions.family import Family
from skstruct._ihmm._emissions.gaussian import Gaussian
from skstruct._ihmm._emissions.poisson import Poisson

FAMILIES: dict[str, type[Family]] = {
    "categorical": Categorical,
    "gaussian": Gaussian,
    "autoregressive": Autoregressive,
    "poisson": Poisson,
}


def usual_emission(are_measurements: bool) -> str:
    """Return what "auto" stands for."""
    return "gaussian" if are_measurements else "categorical"
