"""Whether another run would give the same result, in plain words."""

import contextlib
from typing import Any, NamedTuple

import numpy as np

from skstruct import diagnostics
from skstruct.report._findings import Findings

# In percent. A segment under the second is listed as doubtful.
SURE, DOUBTFUL = 90, 70


class Trust(NamedTuple):
    """The answer, and the percentages behind it. `agreement` is None after a single run."""

    answer: str
    is_clean: bool
    expected: int
    agreement: int | None
    unknown: float


def judge(model: Any, findings: Findings) -> Trust:
    """Go by the segments' probabilities or, if that is worse, by how far several runs agreed."""
    segments, agreement = findings.segments, None
    sizes = segments["stop"] - segments["start"]
    is_unknown = (segments["label"] < 0) & (findings.form != "lines")
    # A segment that was drawn, and that the model does not predict, is as likely as not.
    expected = round(100 * np.average(segments["probability"].fillna(0.5), weights=sizes))
    with contextlib.suppress(ValueError):  # there was one run
        agreement = round(100 * diagnostics.chain_agreement(model))
    worst = expected if agreement is None else min(expected, agreement)
    if worst >= SURE:
        answer = "Another run should give the same result"
    elif worst >= DOUBTFUL:
        answer = "Another run should give much the same result, but differ in places"
    else:
        answer = "Another run may well give another result"
    unknown = 100 * sizes[is_unknown].sum() / sizes.sum()
    return Trust(answer, worst >= SURE, expected, agreement, unknown)
