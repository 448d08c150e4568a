"""Numbers that stand for a missing reading, such as -999."""

from typing import Any

import numpy as np

from skstruct._core.warn import warn
from skstruct.exceptions import InputWarning

_NINES = [
    float(f"{'9' * n}.{part}") for n in range(3, 11) for part in ("0", "9", "99", "999", "25")
]
_USUAL = np.array(
    [-99, -99.9, -99.99, -777, -7777, -888, -8888, -1e9, -1e10, -1e20, -1e30]
    + [sign * code for code in _NINES for sign in (-1, 1) if sign * code != 999]
    + [-(2**15), 1 - 2**15, 2**15 - 1, 2**16 - 1, -(2**31), 2**31 - 1, 2**32 - 1]
)
# Some have passed through single precision, which would make round numbers of the long ones.
_USUAL = np.setdiff1d(np.append(_USUAL, _USUAL.astype(np.float32)), 10.0 ** np.arange(11))
# Readings with this many distinct values are noisy, so one that recurs exactly is suspect.
_MANY = 20


def learn_codes(readings: np.ndarray) -> dict[str, Any]:
    """Return a channel's "codes", and the "limits" beyond which any usual code is one too."""
    values, repeats = np.unique(readings[np.isfinite(readings)], return_counts=True)
    if not len(values):
        return {"codes": [], "limits": [-np.inf, np.inf]}
    is_rest = ~np.isin(values, _USUAL)
    rest = values[is_rest] if is_rest.any() else values
    is_noisy, codes = len(rest) > _MANY, []
    # Any other value must recur, and lie much further out.
    for end, others in ((0, rest[1:]), (-1, rest[:-1])):
        value = rest[end]
        if len(others) > 1 and value != 0 and repeats[values.searchsorted(value)] > 1:
            gap = abs(value - others[end]) / np.ptp(others)
            is_lone_negative = value < 0 < others[0] and value % 1 == 0
            if (
                (gap > 1000 and (is_noisy or abs(value) >= 1e6))
                or (gap > 1 and is_noisy and is_lone_negative)
                or (gap > (1 if is_noisy else 10) and f"{value:.7g}" in ("99", "99.9", "999"))
            ):
                codes.append(float(value))
    rest = rest[~np.isin(rest, codes)]
    spread = np.ptp(rest) if len(rest) > 1 else np.inf  # a switch may have any two values
    low = 0.0 if rest[0] >= 0 else rest[0] - np.ptp(rest)
    limits = [float(low), float(rest[-1] + (1 if is_noisy else 10) * spread)]
    return {"codes": codes + _usual_codes(values, limits), "limits": limits}


def _usual_codes(readings: np.ndarray, limits: list[float]) -> list[float]:
    outside = readings[(readings < limits[0]) | (readings > limits[1])]
    return np.intersect1d(outside, _USUAL).tolist() if len(outside) else []


def blank_codes(
    readings: np.ndarray, name: Any, learnt: dict[str, Any], notes: list[str] | None
) -> np.ndarray:
    """Return the readings with NaN for codes. Warn of those that are new; in a fit, all are."""
    codes = {*learnt["codes"], *_usual_codes(readings, learnt["limits"])}
    for code in sorted(codes):
        is_code = readings == code
        if notes is not None or code not in learnt["codes"]:
            note = (
                f"Channel {name!r} reads {code:.10g} in {is_code.sum():,} of its rows, far from "
                "its other readings. That was read as missing."
            )
            warn(note, InputWarning)
            (notes if notes is not None else []).append(note)
        readings = np.where(is_code, np.nan, readings)
    return readings
