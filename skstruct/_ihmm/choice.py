"""From the training steps to `emission_` and its setup. Here "auto" is resolved."""

from typing import Any

from skstruct._ihmm.classes.sampler import are_words
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.registry import STEP_FAMILIES
from skstruct._ihmm.parts import family_of
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._ihmm.regimes.auto import Choice, choose_for_readings


def choose_emission(
    steps: Corpus, options: EmissionOptions, is_auto: bool
) -> tuple[Any, dict[str, Any], str | None]:
    """Return the emission, what its family learnt of the steps, and why "auto" chose it.

    `options.emission` is the estimator's or, for a table of unlike columns, a dict of emissions.
    """
    emission, reason, setup = options.emission, None, None
    if is_auto:
        choose = _choose_for_symbols if options.symbols else choose_for_readings
        name, reason, setup = choose(steps, options)
        if not isinstance(emission, dict):
            emission = name
        elif name not in STEP_FAMILIES:
            emission = name
        elif "flag" not in emission.values():
            name = name if name in ("student", "autoregressive") else "gaussian"
            emission = {key: name if one == "gaussian" else one for key, one in emission.items()}
    setup = setup or family_of(emission, {}).learn(steps, options._replace(emission=emission))
    setup["min_duration"] = options.min_duration or 1
    if isinstance(emission, dict) and "flag" in emission.values():
        return "gaussian", setup, reason
    return setup.get("emission", emission), setup, reason


def _choose_for_symbols(steps: Corpus, options: EmissionOptions) -> Choice:
    # "word" has only one sampler, and would read `emission_prior` in other units.
    if options.sampler in ("auto", "gibbs") and options.prior is None and are_words(steps):
        return Choice("word", "Many symbols are rare, as words are, so a state is a word class.")
    return Choice("categorical", "The steps are symbols, so a state is a mix of them.")
