"""From the `emission` parameter and the kinds of a table's columns to an emission for each."""

from collections.abc import Mapping
from typing import Any

from scipy import sparse

from skstruct._ihmm.emissions.registry import STEP_FAMILIES
from skstruct._input.samples import is_data_frame
from skstruct._input.tables import check_width, column_kind, column_names, position_of
from skstruct.emissions import Emission


def plan_columns(samples: list[Any], emission: Any) -> dict[Any, Any] | None:
    """Return each column's emission, or None if one family reads all columns together.

    Booleans beside nothing but numbers get "flag".
    """
    chosen = emission if isinstance(emission, Mapping) else None
    if any(map(sparse.issparse, samples)):  # they are refused later
        return None
    filled = [(number, sample) for number, sample in enumerate(samples) if len(sample)]
    if not filled or not (chosen is not None or _may_have_labels(filled, emission)):
        return None
    names = column_names(filled[0][1])
    tables = [check_width(sample, number, len(names)) for number, sample in filled]
    kinds = [column_kind(list(pieces)) for pieces in zip(*tables)]
    if chosen is None and "label" not in kinds and emission != "categorical":
        if emission != "auto" or "flag" not in kinds:
            return None
        plan = ["flag" if kind == "flag" else "gaussian" for kind in kinds]
    else:
        usual = "gaussian" if chosen is not None or emission == "auto" else emission
        plan = [usual if kind == "number" else "categorical" for kind in kinds]
    for name, one in (chosen or {}).items():
        position = position_of(name, names, "emission")
        plan[position] = plan[position] if one == "auto" else one
    return dict(zip(names if len(set(names)) == len(names) else range(len(names)), plan))


def _may_have_labels(filled: list[tuple[int, Any]], emission: Any) -> bool:
    are_frames = all(is_data_frame(sample) and sample.shape[1] > 1 for _, sample in filled)
    return are_frames and (isinstance(emission, Emission) or emission in ("auto", *STEP_FAMILIES))
