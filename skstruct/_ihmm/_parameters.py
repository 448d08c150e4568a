"""The rules of InfiniteHMM's parameters, and the forms in which its parts read them."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from skstruct._core.parameters import (
    AUTO,
    BOOLEAN,
    CALLABLE,
    NONE,
    Rule,
    instance,
    integer,
    list_of,
    options,
    real,
)
from skstruct._core.threads import threads_per_chain
from skstruct._ihmm.chain.sampler import (
    CONCENTRATIONS,
    Settings,
)
from skstruct._ihmm.chain.settings import SAMPLERS
from skstruct._ihmm.chain.state import MAX_STATES, Hyperprior
from skstruct._ihmm.chain.transitions import HIGHEST_CONCENTRATION, LOWEST_CONCENTRATION
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.registry import STEP_FAMILIES
from skstruct._ihmm.parts import FAMILIES
from skstruct._ihmm.reading.steps import (
    ANALYZERS,
    MAX_CHANNELS,
)
from skstruct.emissions import Emission

_POSITIVE = real(LOWEST_CONCENTRATION, HIGHEST_CONCENTRATION, ends="[]")
_COLUMN = instance(str | Integral, "a column's name or number")
_GAMMA_PRIOR = Rule(
    f"a pair (shape, rate), each {_POSITIVE.description}",
    lambda pair: (
        (isinstance(pair, tuple | list) or getattr(pair, "ndim", 0) == 1)
        and len(pair) == 2
        and all(map(_POSITIVE.accepts, pair))
    ),
)
_OBJECT = instance(Emission, "a skstruct.emissions.Emission")
_OF_A_COLUMN = options("auto", *STEP_FAMILIES)
_EMISSION_RULES = [
    options("auto", *FAMILIES),
    _OBJECT,
    Rule(
        f"a dict that gives columns an Emission or one of {_OF_A_COLUMN.description}",
        lambda chosen: (
            isinstance(chosen, Mapping)
            and all(_OBJECT.accepts(one) or _OF_A_COLUMN.accepts(one) for one in chosen.values())
        ),
    ),
]
RULES: dict[str, list[Rule]] = {
    "layout": [options("sequences", "series")],
    "analyzer": [options(*ANALYZERS), CALLABLE],
    "emission": _EMISSION_RULES,
    "covariance_type": [options("full", "diag")],
    "sampler": [options("auto", *SAMPLERS)],
    "alpha": [AUTO, _POSITIVE],
    "gamma": [AUTO, _POSITIVE],
    "alpha_prior": [_GAMMA_PRIOR],
    "gamma_prior": [_GAMMA_PRIOR],
    "stickiness": [AUTO, real(0, HIGHEST_CONCENTRATION, ends="[]")],
    "emission_prior": [AUTO, _POSITIVE],
    "outlier_rate": [AUTO, real(0, 1)],
    "init_states": [AUTO, integer(1, MAX_STATES // 2)],
    "window": [AUTO, integer(1)],
    "min_duration": [NONE, integer(1)],
    "lags": [AUTO, integer(1, MAX_CHANNELS), list_of(integer(1))],
    "resolution": [AUTO, real(0), list_of(real(0))],
    "group_by": [NONE, _COLUMN, list_of(_COLUMN)],
    "end_state": [BOOLEAN],
}


def emission_options(model: Any) -> EmissionOptions:
    """Return what the emissions read."""
    lags: Any = model.lags
    lags = range(1, int(lags) + 1) if isinstance(lags, Integral) else lags
    resolution: Any = model.resolution
    return EmissionOptions(
        prior=_fixed(model.emission_prior),
        sampler=model.sampler,
        diagonal=model.covariance_type == "diag",
        outlier_rate=_fixed(model.outlier_rate),
        window=None if isinstance(model.window, str) else int(model.window),
        min_duration=None if model.min_duration is None else int(model.min_duration),
        lags=None if isinstance(lags, str) else tuple(sorted(set(map(int, lags)))),
        resolution=None if isinstance(resolution, str) else np.asarray(resolution, float),
    )


def chain_settings(model: Any) -> Settings:
    """Return what a chain reads."""
    fixed = [_fixed(getattr(model, name)) for name in CONCENTRATIONS]
    hyperprior = Hyperprior(
        np.array([value is None for value in fixed]),
        np.array([1.0 if value is None else value for value in fixed]),
        np.array([*model.alpha_prior, *model.gamma_prior], dtype=np.float64),
    )
    n_states = None if isinstance(model.init_states, str) else int(model.init_states)
    n_threads = threads_per_chain(model.n_jobs, model.n_chains)
    return Settings(
        model.sampler, hyperprior, n_states, model._is_series_, model.n_chains > 1, n_threads
    )


def _fixed(value: Any) -> float | None:
    return None if isinstance(value, str) else float(value)
