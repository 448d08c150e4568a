"""What `fit` was given."""

from typing import Any, NamedTuple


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
