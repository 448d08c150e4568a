"""The form in which every data set is returned."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skstruct._core.ragged import to_ragged


def pack(
    data: list[Any], target: Sequence[Any] | None, description: str, return_X_y: bool, **extra: Any
) -> Any:
    """Return a Bunch, or only its data and target."""
    ragged = None if target is None else to_ragged(target)
    if return_X_y:
        return data, ragged
    return Bunch(data=data, target=ragged, DESCR=description, **extra)


def pack_labelled(
    data: list[Any], labels: list[list[str]], description: str, return_X_y: bool, **extra: Any
) -> Any:
    """Pack samples that have a named label per item; the target indexes `target_names`."""
    names = sorted({label for sample in labels for label in sample})
    number = {name: index for index, name in enumerate(names)}
    target = [np.array([number[label] for label in sample], dtype=np.int64) for sample in labels]
    return pack(data, target, description, return_X_y, target_names=names, **extra)
