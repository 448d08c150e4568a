"""What `fit` or `score` was given."""

from collections.abc import ValuesView
from typing import Any, NamedTuple

import numpy as np


class Given(NamedTuple):
    """The samples, and what the user says about each. None means that nothing was said."""

    samples: Any
    known: Any = None
    weights: Any = None

    def check_order(self) -> None:
        """Refuse pandas arguments that have the rows of X in another order."""
        for name, value in (("known", self.known), ("sample_weight", self.weights)):
            if not (hasattr(value, "iloc") and hasattr(self.samples, "iloc")):
                continue
            ours, theirs = self.samples.index, value.index
            if len(ours) == len(theirs) and not ours.equals(theirs) and set(ours) == set(theirs):
                raise ValueError(
                    f"{name} has the index of X in another order. Pass {name}.loc[X.index] to "
                    f"match them by index, or {name}.to_numpy() to match them by position."
                )


def read_score_weights(weights: Any, n_samples: int) -> np.ndarray | None:
    """Return the weights of a mean over samples, if there are any."""
    if weights is None:
        return None
    values = np.asarray(list(weights) if isinstance(weights, ValuesView) else weights, float)
    if values.shape != (n_samples,):
        raise ValueError(
            f"sample_weight must have one weight for each of the {n_samples:,} scores of "
            f"score_samples, but has shape {values.shape}."
        )
    if not (np.isfinite(values).all() and values.min() >= 0 and values.any()):
        raise ValueError("sample_weight must be finite, not negative, and not all zero.")
    return values
