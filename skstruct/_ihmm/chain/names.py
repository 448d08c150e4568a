"""From the names that a user gives to steps, to their codes; and back, to a name per state."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skstruct._ihmm.reading.corpus import Corpus
from skstruct._input.known import UNKNOWN, Known, complete_names, read_known, read_known_rows


def read_known_steps(known: Any, steps: Corpus, is_series: bool) -> Known | None:
    """Return what `known` says of the steps, if anything."""
    timeline = steps.timeline
    if is_series:
        found = read_known_rows(known, len(timeline.steps))
    else:
        found = read_known(known, np.diff(timeline.row_offsets), "step")
    return found and found._replace(codes=timeline.arrange(found.codes, UNKNOWN))


def usual_names(given: Sequence[str | None], made_up: Sequence[str] = ()) -> np.ndarray:
    """Return `names_`. A state with neither a given nor a made-up name is called by its number."""
    return complete_names(given, made_up or [f"state{state}" for state in range(len(given))])
