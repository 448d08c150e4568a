"""The data that the page's script draws, made small enough."""

import base64
import json
import math
import zlib
from typing import Any

import numpy as np

from skstruct.report._findings import Findings, Signal
from skstruct.report._trust import DOUBTFUL, SURE

MAX_BYTES = 13_000_000
# More than these would not fit, or would take long to open.
MAX_CHARACTERS, MAX_READINGS = 32_000_000, 6_000_000
# A channel's usual range is cut into at least so many levels: the first, or in a large signal the
# second.
_FINE, _COARSE, _MANY_READINGS = 1e6, 300, 500_000
_SHORTEST_TEXT = 40
_MAX_TRIES = 8


def pack(findings: Findings) -> tuple[str, str]:
    """Return the data, and what a reader must know of their detail.

    The data are a line of JSON and then the bytes of its arrays, gzipped and in base 64.
    """
    data, detail = _outline(findings), 1.0
    for _ in range(_MAX_TRIES):
        arrays = bytearray()
        if findings.signal:
            content, loss = _readings(findings.signal, findings.terms.unit, detail, arrays)
        else:
            content, loss = _texts(findings.segments["text"].tolist(), detail)
        text = json.dumps(data | content, ensure_ascii=False, separators=(",", ":"), default=int)
        whole = text.encode(errors="replace") + b"\n" + arrays
        # Readings hardly repeat, so a search for earlier copies would only cost time.
        strategy = zlib.Z_RLE if findings.signal else zlib.Z_DEFAULT_STRATEGY
        gzip = zlib.compressobj(5, wbits=31, strategy=strategy)
        packed = base64.b64encode(gzip.compress(whole) + gzip.flush())
        if len(packed) <= MAX_BYTES:
            break
        detail *= 0.9 * MAX_BYTES / len(packed)
    return packed.decode(), loss


def _outline(findings: Findings) -> dict[str, Any]:
    segments, keys = findings.segments, findings.keys
    # Documents that share no plan give one label many names.
    kinds = segments.groupby(["label", "name"])
    is_counted = keys == list(range(len(keys)))
    return {
        "form": findings.form,
        "terms": findings.terms._asdict(),
        "sure": SURE,
        "doubtful": DOUBTFUL,
        "kinds": [
            {"label": label, "name": str(name)} | findings.details.get(name, {})
            for label, name in kinds.size().index
        ],
        "keys": list(map(str, keys)),
        "names": [str(key + 1) for key in keys] if is_counted else list(map(_name, keys)),
        "counts": np.bincount(segments["sample"], minlength=len(keys)).tolist(),
        "kindOf": kinds.ngroup().tolist(),
        "starts": segments["start"].tolist(),
        "stops": segments["stop"].tolist(),
        "percents": (100 * segments["probability"]).round().fillna(-1).astype(int).tolist(),
        "unusual": findings.unusual,
    }


def _name(key: Any) -> str:
    return ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)


def _texts(texts: list[list[str]], detail: float) -> tuple[dict[str, Any], str]:
    """Cut the longest passages to one length, so that short ones stay whole."""
    sizes = np.sort([len(passage) for passages in texts for passage in passages])
    allowed = detail * min(sizes.sum(), MAX_CHARACTERS)
    if allowed >= sizes.sum():
        return {"texts": texts}, ""
    lengths = (allowed - (sizes.cumsum() - sizes)) / np.arange(len(sizes), 0, -1)
    length = max(int(lengths.max()), _SHORTEST_TEXT)
    cut = [[p[:length] + "\N{HORIZONTAL ELLIPSIS}" * (len(p) > length) for p in t] for t in texts]
    return {"texts": cut}, (
        f"To keep this page small, {(sizes > length).sum():,} of its {len(sizes):,} passages end "
        f"after {length:,} characters, and the rest of them cannot be searched."
    )


def _readings(
    signal: Signal, unit: str, detail: float, arrays: bytearray
) -> tuple[dict[str, Any], str]:
    """Keep every reading, or else the lowest and the highest of every few, so that spikes stay."""
    total = len(signal.rows) * len(signal.values)
    allowed = detail * min(total, MAX_READINGS)
    stride = 1 if allowed >= total else 2 * math.ceil(total / allowed)
    n_levels = _COARSE if total > _MANY_READINGS else _FINE
    # The last channel is the surprise, of which the size alone matters.
    levels = [n_levels] * (len(signal.values) - 1) + [n_levels / 10]
    content = signal.outline | {
        "stride": stride,
        "holes": signal.holes.tolist(),
        "rows": _store(np.diff(signal.rows, prepend=0), 1, arrays),
        "places": _store_places(signal.places, signal.outline["interval"], arrays),
        "values": [_store_readings(v, stride, n, arrays) for v, n in zip(signal.values, levels)],
    }
    losses = [f"rounded to a {_COARSE}th of their usual range or finer"] * (n_levels == _COARSE)
    losses += [f"cut to the lowest and the highest of every {stride:,} {unit}s"] * (stride > 1)
    loss = f"To keep this page small, readings are {', and '.join(losses)}." if losses else ""
    return {"signal": content}, loss


def _store_places(places: np.ndarray, interval: float, arrays: bytearray) -> dict[str, Any]:
    step = min(1.0, 10.0 ** math.floor(math.log10(interval / 1000)))
    counts = np.round((places - places[0]) / step)
    return _store(np.diff(counts, prepend=0), 1, arrays) | {"first": places[0], "unit": step}


def _store_readings(
    values: np.ndarray, stride: int, n_levels: float, arrays: bytearray
) -> dict[str, Any]:
    if stride > 1:
        starts = np.arange(0, len(values), stride)
        extremes = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        values = np.column_stack(extremes).ravel()
    present = values[np.isfinite(values)]
    low, middle, high = np.quantile(present, [0.01, 0.5, 0.99]) if len(present) else (0, 0, 0)
    step = _round_step(((high - low) or np.ptp(np.append(present, middle)) or 1) / n_levels)
    reach = 2**46 * step  # what the script's floats hold exactly
    return _store(values.clip(middle - reach, middle + reach), step, arrays)


def _round_step(limit: float) -> float:
    power = 10.0 ** math.floor(math.log10(limit))
    return power * (5 if 5 * power <= limit else 2 if 2 * power <= limit else 1)


def _store(values: np.ndarray, step: float, arrays: bytearray) -> dict[str, Any]:
    """Append values as `(low + level) * step`, where a level of 0 is a gap.

    All lowest bytes come first, then all next bytes, and so on, which compresses best.
    """
    counts = np.round(values / step)
    low = float(np.nan_to_num(np.fmin.reduce(counts))) - 1
    levels = np.nan_to_num(counts - low).astype("<u8")
    width, offset = -(-int(levels.max()).bit_length() // 8), len(arrays)
    arrays += levels.view(np.uint8).reshape(-1, 8).T[:width].tobytes()
    return {"offset": offset, "length": len(levels), "width": width, "low": low, "step": step}
