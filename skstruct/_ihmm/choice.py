"""From the training steps to `emission_` and its setup. Here "auto" is resolved."""

from typing import Any

from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.parts import family_of
from skstruct._ihmm.reading.corpus import Corpus


def choose_emission(steps: Corpus, options: EmissionOptions) -> tuple[Any, dict[str, Any]]:
    """Return the emission, and what its family learnt of the steps.

    `options.emission` is the estimator's or, for a table of unlike columns, a dict of emissions.
    """
    emission = options.emission
    if emission == "auto":
        emission = "categorical" if options.symbols else "gaussian"
    setup = family_of(emission, {}).learn(steps, options._replace(emission=emission))
    setup["min_duration"] = options.min_duration or 1
    if isinstance(emission, dict) and "flag" in emission.values():
        return "gaussian", setup
    return setup.get("emission", emission), setup
