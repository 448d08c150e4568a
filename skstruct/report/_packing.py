"""The data that the page's script draws, made small enough."""

import base64
import gzip
import json
import math
from typing import Any

import numpy as np

from skstruct.report._findings import Findings, shortened

MAX_BYTES = 9_000_000
# More than these would not fit, or would take long to open.
MAX_CHARACTERS, MAX_READINGS, MAX_TIMED_RUNS = 24_000_000, 4_000_000, 50_000
_LEVELS = 4000
_SHORTEST_TEXT = 40
_MAX_TRIES = 8


def pack(findings: Findings) -> tuple[str, str]:
    """Return the data as gzipped JSON in base 64, and what a reader must know of their detail."""
    data, detail = _outline(findings), 1.0
    describe = _readings if findings.signals else _texts
    for _ in range(_MAX_TRIES):
        content, loss = describe(findings, detail)
        text = json.dumps(data | content, ensure_ascii=False, separators=(",", ":"))
        packed = base64.b64encode(gzip.compress(text.encode(errors="replace"), 5, mtime=0))
        if len(packed) <= MAX_BYTES:
            break
        detail *= 0.9 * MAX_BYTES / len(packed)
    return packed.decode(), loss


def _outline(findings: Findings) -> dict[str, Any]:
    segments = findings.segments
    is_timed = "when" in segments and len(segments) <= MAX_TIMED_RUNS
    return {
        "terms": findings.terms._asdict(),
        "isSpeltOut": findings.is_spelt_out,
        "kinds": {kind.label: kind.name for kind in findings.kinds},
        "names": findings.sample_names,
        "counts": np.bincount(segments["sample"], minlength=len(findings.sample_names)).tolist(),
        "labels": segments["label"].tolist(),
        "sizes": (segments["stop"] - segments["start"]).tolist(),
        "percents": (100 * segments["probability"]).round().fillna(-1).astype(int).tolist(),
        "whens": segments["when"].tolist() if is_timed else None,
    }


def _texts(findings: Findings, detail: float) -> tuple[dict[str, Any], str]:
    """Cut the longest texts to one length, so that short ones stay whole."""
    texts = findings.segments["text"].tolist()
    sizes = np.sort(list(map(len, texts)))
    allowed = detail * min(sizes.sum(), MAX_CHARACTERS)
    if allowed >= sizes.sum():
        return {"texts": texts}, ""
    lengths = (allowed - (sizes.cumsum() - sizes)) / np.arange(len(sizes), 0, -1)
    length = max(int(lengths.max()), _SHORTEST_TEXT)
    loss = f"To keep this page small, texts end after {length:,} characters."
    return {"texts": [shortened(text, length) for text in texts]}, loss


def _readings(findings: Findings, detail: float) -> tuple[dict[str, Any], str]:
    """Keep every reading, or else the lowest and the highest of every few, so that spikes stay."""
    total = sum(signal.values.size for signal in findings.signals)
    allowed = detail * min(total, MAX_READINGS)
    stride = 1 if allowed >= total else math.ceil(2 * total / allowed)
    signals = [
        {"times": times, "channels": [_levels(column, stride) for column in values.T]}
        for values, times in findings.signals
    ]
    loss = (
        "To keep this page small, the signal is drawn from the lowest and the highest reading of "
        f"every {stride:,} {findings.terms.unit}s."
    )
    content = {"channels": findings.channels, "stride": stride, "signals": signals}
    return content, loss if stride > 1 else ""


def _levels(values: np.ndarray, stride: int) -> dict[str, Any]:
    """Return readings as `low + step * level`, where a level of -1 is a gap."""
    if stride > 1:
        starts = np.arange(0, len(values), stride)
        extremes = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        values = np.column_stack(extremes).ravel()
    present = values[~np.isnan(values)]
    if not len(present):
        return {"low": 0, "step": 1, "levels": [-1] * len(values)}
    # By the bulk of the readings, so that one wild reading does not flatten the rest.
    low, spread = present.min(), np.ptp(np.quantile(present, [0.01, 0.99])) or np.ptp(present)
    step = spread / _LEVELS or 1.0
    levels = np.nan_to_num(np.round((values - low) / step), nan=-1).clip(max=2**53)
    return {"low": low, "step": step, "levels": levels.astype(np.int64).tolist()}
