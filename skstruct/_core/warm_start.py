"""Recognising that a second fit continues the same model on the same data."""

import hashlib
import inspect
import re
from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np

# These say how long to sample and what to return, not what the posterior is.
_FREE_TO_CHANGE = frozenset(
    "burn_in keep_draws max_words n_iter n_jobs output random_state sparse_output verbose "
    "warm_start".split()
)


def describe_model(parameters: Mapping[str, Any]) -> dict[str, str]:
    """Return, as text that survives pickling, the parameters that chains depend on."""
    return {
        name: _describe(value) for name, value in parameters.items() if name not in _FREE_TO_CHANGE
    }


def _describe(value: Any) -> str:
    if isinstance(value, Real):
        return repr(float(value))
    if isinstance(value, np.ndarray | list | tuple):
        return repr([_describe(item) for item in value])
    if isinstance(value, Mapping | Set):
        return repr(sorted(map(_describe, value.items() if isinstance(value, Mapping) else value)))
    if hasattr(value, "get_params") and not isinstance(value, type):
        return type(value).__name__ + _describe(_chosen_parameters(value))
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    return re.sub(r"\s+", " ", re.sub(r" at 0x\w+", "", str(value)))


def _chosen_parameters(estimator: Any) -> dict[str, Any]:
    """Leave out the defaults, to which a later scikit-learn may add."""
    signature = inspect.signature(type(estimator)).parameters
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in signature or _describe(value) != _describe(signature[name].default)
    }


def check_same_model(saved: Mapping[str, str], parameters: Mapping[str, Any]) -> None:
    """Refuse to continue chains under other parameters."""
    present = describe_model(parameters)
    changed = [name for name in saved if saved[name] != present[name]]
    if changed:
        raise ValueError(
            f"warm_start continues the same chains, but {', '.join(changed)} changed since the "
            "last fit. Set warm_start=False to start again."
        )


def digest_data(arrays: list[np.ndarray]) -> str:
    """Hash the values of the arrays, whatever their dtypes."""
    digest = hashlib.sha256()
    for array in arrays:
        values = np.asarray(array, dtype="<f8").ravel()
        digest.update(np.where(np.isnan(values), np.inf, values + 0.0).astype("<f8").tobytes())
        digest.update(b"|")
    return digest.hexdigest()
