"""From the `emission` parameter and the kinds of a table's columns to an emission for each."""

from collections.abc import Mapping
from typing import Any

from skstruct._ihmm.emissions.registry import STEP_FAMILIES
from skstruct._input.cells import holds_labels, kind_of
from skstruct._input.tables import Table
from skstruct.emissions import Emission


def plan_columns(table: Table, emission: Any) -> dict[Any, Any] | None:
    """Return each column's emission, or None if one family reads all columns together.

    Booleans beside only numbers get "flag".
    """
    is_dict, names = isinstance(emission, Mapping), table.names
    takes_columns = isinstance(emission, Emission) or emission in ("auto", *STEP_FAMILIES)
    if not (is_dict or (takes_columns and len(names) > 1)):
        return None
    are_labels = list(map(holds_labels, table.columns))
    are_flags = [kind_of(column) == "flag" for column in table.columns]
    if not (is_dict or any(are_labels) or emission == "categorical"):
        if emission != "auto" or not any(are_flags):
            return None
        plan = ["flag" if is_flag else "gaussian" for is_flag in are_flags]
    else:
        usual = "gaussian" if is_dict or emission == "auto" else emission
        plan = ["categorical" if any(kinds) else usual for kinds in zip(are_labels, are_flags)]
    for channel, position in enumerate(table.positions):
        if (one := table.chosen.get(position, "auto")) != "auto":
            plan[channel] = one
    return dict(zip(names if len(set(names)) == len(names) else range(len(names)), plan))
