"""From the names that a user gives to steps, to a constraint; and back, to a name per state."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skstruct._ihmm.chain.constraint import Constraint
from skstruct._ihmm.emissions.family import Family
from skstruct._input.known import UNKNOWN, complete_names, read_known, read_known_rows


def read_constraint(
    known: Any, family: Family, row_of_steps: np.ndarray, is_series: bool
) -> Constraint | None:
    """Return what `known` says of the family's rows, if anything."""
    timeline = family.steps.timeline
    if is_series:
        found = read_known_rows(known, len(timeline.steps))
    else:
        found = read_known(known, np.diff(timeline.row_offsets), "step")
    if found is None:
        return None
    found = found._replace(codes=timeline.arrange(found.codes, UNKNOWN))
    return Constraint(found, row_of_steps, len(family.rows.values))


def usual_names(given: Sequence[str | None], words: Sequence[Sequence[Any]] = ()) -> np.ndarray:
    """Return `names_`. A state with no given name is called after its words, or its number."""
    made_up = [" ".join(map(str, own)) for own in words]
    return complete_names(given, made_up or [f"state{state}" for state in range(len(given))])
