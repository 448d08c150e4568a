"""After a fit with a named step emission: do its states only make up for the wrong one?"""

from typing import Any

import numpy as np

from skstruct._core.warn import warn
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.fitted.predictive import FrozenModel
from skstruct._ihmm.fitted.readings.learning import learn_density
from skstruct._ihmm.fitted.readings.model import ReadingsModel
from skstruct._ihmm.reading.corpus import some_steps
from skstruct._ihmm.regimes.switching import PILOT_STEPS, without_order
from skstruct.exceptions import MisfitWarning

_FEWEST_STEPS, _CLEAR_NATS = 100, 10.0


def warn_of_misfit(family: Family, attributes: dict[str, Any], n_labels: list[int]) -> None:
    """Warn if one autoregression beats the states, or if they only share out the noise."""
    steps, n_states = some_steps(family.steps, PILOT_STEPS), len(attributes["transmat_"])
    if n_states == 1 or len(steps.values) < _FEWEST_STEPS or family.known is not None:
        return
    model = FrozenModel.from_attributes(type(family)(steps, family.setup), attributes)
    model.ends = None
    plain_fit, are_apart = without_order(model, model.smoothed().mean(axis=0))
    steady = learn_density(steps, np.zeros(len(steps.values), np.int64), 1, n_labels)
    # Akaike's charge: each state has a mean and a variance per channel, and its transitions.
    fit = model.scores().sum() - 2 * n_states * len(n_labels)
    if ReadingsModel(steady, steps, None).scores().sum() > fit + _CLEAR_NATS:
        fault = "One state with a trend, a rhythm or heavy tails explains the readings better"
    elif model.filter().sum() < plain_fit + n_states**2 + _CLEAR_NATS and not are_apart:
        fault = "The states overlap and follow no order, so they only share out the noise"
    else:
        return
    warn(
        f"{fault}. Set emission='auto', which chooses the model. If the emission is right, the "
        f"{n_states} states may come from too low an n_iter or too high a min_duration.",
        MisfitWarning,
    )
