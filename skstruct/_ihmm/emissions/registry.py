"""The families of the HMM proper, by the names that `emission` takes."""

from typing import Any

from skstruct._ihmm.emissions.autoregressive import Autoregressive
from skstruct._ihmm.emissions.categorical import Categorical
from skstruct._ihmm.emissions.custom import Custom
from skstruct._ihmm.emissions.gaussian import Gaussian
from skstruct._ihmm.emissions.negative_binomial import NegativeBinomial
from skstruct._ihmm.emissions.poisson import Poisson
from skstruct._ihmm.emissions.steps import StepFamily
from skstruct._ihmm.emissions.student import Student

# These describe single steps, so they can share out the columns of a table.
STEP_FAMILIES: dict[str, type[StepFamily]] = {
    "categorical": Categorical,
    "gaussian": Gaussian,
    "autoregressive": Autoregressive,
    "poisson": Poisson,
    "student": Student,
    "negative_binomial": NegativeBinomial,
}


def step_family(emission: Any) -> type[StepFamily]:
    """Return the family of a name, or of a user's own emission."""
    return STEP_FAMILIES[emission] if isinstance(emission, str) else Custom
