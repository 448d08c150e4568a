"""From the `emission` parameter and the kinds of a table's columns to a family."""

from collections.abc import Mapping
from typing import Any

from scipy import sparse

from skstruct._core.parameters import Rule, instance, options
from skstruct._ihmm.emissions.columns import Columns
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.emissions.flagged import FlaggedGaussian
from skstruct._ihmm.emissions.registry import FAMILIES, STEP_FAMILIES, single_family
from skstruct._input.samples import is_data_frame
from skstruct._input.tables import check_width, column_kind, column_names, position_of
from skstruct.emissions import Emission

_OBJECT = instance(Emission, "a skstruct.emissions.Emission")
_OF_A_COLUMN = options("auto", *STEP_FAMILIES)
EMISSION_RULES = [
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


def family_of(emission: Any, setup: dict[str, Any]) -> type[Family]:
    """Return the family of a fitted model."""
    if isinstance(emission, dict):
        return Columns
    return FlaggedGaussian if "parts" in setup else single_family(emission)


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
    return are_frames and (_OBJECT.accepts(emission) or _OF_A_COLUMN.accepts(emission))
