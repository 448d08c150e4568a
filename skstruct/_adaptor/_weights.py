"""Read how often each sample, or each entry of a lexicon, occurs."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

# Counting all copies. Beyond it, the log probabilities of counts lose too many digits.
MAX_COUNTED_SYMBOLS = 10**13


def read_weights(weights: Any, n_samples: int) -> np.ndarray:
    """Return how often each sample occurs."""
    if isinstance(weights, Mapping):
        raise TypeError("sample_weight must be a list of counts: pass list(counts.values()).")
    weights = np.asarray(weights) if hasattr(weights, "__array__") else weights
    values = np.asarray(list(weights) if np.iterable(weights) else [weights] * n_samples, object)
    if values.shape != (n_samples,):
        raise ValueError(
            f"sample_weight must have one count for each of the {n_samples:,} samples, but has "
            f"shape {values.shape}."
        )
    counts = [read_count(value, f"sample_weight[{n}]") for n, value in enumerate(values)]
    if not any(counts):
        raise ValueError("sample_weight is zero for every sample.")
    return np.array(counts, np.int64)


def read_count(value: Any, name: str) -> int:
    """Return a weight as an int, or say why it is no count."""
    if not isinstance(value, Real | np.bool_) or not 0 <= float(value) <= MAX_COUNTED_SYMBOLS:
        shown = value.item() if isinstance(value, np.generic) else value
        raise ValueError(
            f"{name} is {shown!r:.60}, but a weight is a count: not negative, and at most "
            f"{MAX_COUNTED_SYMBOLS:.0e}."
        )
    if abs(float(value) - round(float(value))) > 1e-6:
        raise ValueError(
            f"{name} is {value}, but a weight says how often something occurs. Round the weights "
            "to whole numbers, for example with numpy.ceil."
        )
    return round(float(value))
