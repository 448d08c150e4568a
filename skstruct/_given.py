"""What `fit` was given."""

from typing import Any, NamedTuple


class Given(NamedTuple):
    """The samples, and what the user says about each. None means that nothing was said."""

    samples: Any
    known: Any = None
    weights: Any = None
