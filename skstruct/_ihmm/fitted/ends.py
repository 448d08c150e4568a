"""Where sequences end: each state's probability that its step is the last."""

from typing import Any

import numpy as np

from skstruct._ihmm.emissions.family import Family


def learn_ends(family: Family, labels: np.ndarray, n_states: int) -> dict[str, Any]:
    """Return the attributes, given a state per step. The overall rate is worth one row."""
    offsets = family.steps.offsets
    is_empty = np.diff(offsets) == 0
    n_ends = np.bincount(labels[offsets[1:][~is_empty] - 1], minlength=n_states)
    n_rows = np.bincount(labels, minlength=n_states) / family.setup.get("block", 1)
    overall = len(is_empty) / (len(is_empty) + n_rows.sum())
    return {
        "endprob_": np.minimum((n_ends + overall) / (n_rows + 1), 1.0),
        "_empty_prob_": float((is_empty.sum() + overall) / (len(is_empty) + 1)),
    }


def ending(attributes: dict[str, Any]) -> np.ndarray | None:
    """Return the probability of the end after each state, and then before any, if it has one."""
    if "endprob_" not in attributes:
        return None
    return np.append(attributes["endprob_"], attributes["_empty_prob_"])


def going_on(attributes: dict[str, Any]) -> np.ndarray:
    """Return the transitions, and then the first state's row. What they lack of 1 is the end."""
    rows, ends = np.vstack((attributes["transmat_"], attributes["startprob_"])), ending(attributes)
    return rows if ends is None else rows * (1 - ends[:, None])
