"""The maximum-marginal segmentation of draws, each a bit per symbol that ends a segment."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skstruct._numba.jit import kernel
from skstruct._ragged import batches

# A chain keeps every draw until they take this much memory, and then thins them evenly.
MAX_HISTORY_BYTES = 2**26
MAX_HISTORY_DRAWS = 2**12
# The most frequent segmentation of a long sentence says little if it is rare.
_LONG_SENTENCE = 20
_RARE_SHARE = 0.2
# Symbols times draws that are unpacked at once.
_BLOCK = 2**22


class DrawHistory:
    """Evenly spaced draws of one chain."""

    def __init__(self, n_symbols: int, saved: dict[str, Any] | None) -> None:
        self._capacity = min(MAX_HISTORY_DRAWS, max(16, 8 * MAX_HISTORY_BYTES // (n_symbols + 1)))
        self.draws: list[np.ndarray] = list(saved["draws"]) if saved else []
        self._n_offered: int = saved["n_offered"] if saved else 0
        self._spacing: int = saved["spacing"] if saved else 1

    def offer(self, draw: Callable[[], np.ndarray]) -> None:
        """Take a draw if one is due."""
        if self._n_offered % self._spacing == 0:
            self.draws.append(draw())
            if len(self.draws) > self._capacity:
                self.draws = self.draws[::2]
                self._spacing *= 2
        self._n_offered += 1

    def save(self) -> dict[str, Any]:
        """Return what the history resumes from."""
        return {
            "draws": np.stack(self.draws),
            "n_offered": self._n_offered,
            "spacing": self._spacing,
        }


def find_consensus(draws: list[np.ndarray], offsets: np.ndarray) -> np.ndarray:
    """Tell for each symbol whether a segment of the consensus ends with it."""
    packed = np.stack(draws)
    is_end = np.zeros(offsets[-1], bool)
    for first, stop in batches(offsets, _BLOCK // len(draws)):
        low, high = offsets[first], offsets[stop]
        bits = np.unpackbits(packed[:, low // 8 : (high + 7) // 8], axis=1)
        bits = np.ascontiguousarray(bits[:, low % 8 : low % 8 + high - low])
        starts = offsets[first : stop + 1] - low
        best, frequencies = _find_modes(bits, starts)
        lengths = np.diff(starts)
        chosen = bits[np.repeat(best, lengths), np.arange(high - low)]
        is_rare = (lengths > _LONG_SENTENCE) & (frequencies < _RARE_SHARE * len(draws))
        is_tiled = is_rare | (frequencies == 1)
        _tile(
            bits,
            starts[:-1][is_tiled],
            starts[1:][is_tiled],
            np.zeros(len(draws), np.int64),
            np.zeros((3, high - low + 1), np.int64),
            chosen,
        )
        is_end[low:high] = chosen
    return is_end


def _find_modes(bits: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return for each sentence a draw that has its most frequent segmentation, and how many do."""
    salts = np.random.default_rng(0).integers(2**64, size=bits.shape[1], dtype=np.uint64)
    hashes = np.add.reduceat(bits * salts, starts[:-1], axis=1).T
    ordered = np.sort(hashes, axis=1)
    places = np.arange(len(bits))
    is_new = np.ones(ordered.shape, bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    run_lengths = places + 1 - np.maximum.accumulate(is_new * places, axis=1)
    modes = np.take_along_axis(ordered, run_lengths.argmax(axis=1)[:, None], axis=1)
    return (hashes == modes).argmax(axis=1), run_lengths.max(axis=1)


@kernel
def _tile(
    bits: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    last_ends: np.ndarray,
    work: np.ndarray,
    is_end: np.ndarray,
) -> None:
    """Choose the segments that put most symbols in the right segment, summed over the draws."""
    counts, scores, previous = work[0], work[1], work[2]
    for sentence in range(len(starts)):
        first, stop = starts[sentence], stops[sentence]
        scores[first] = 0
        for draw in range(len(bits)):
            last_ends[draw] = first
        for end in range(first + 1, stop + 1):
            scores[end] = -1
            for draw in range(len(bits)):
                if bits[draw, end - 1]:
                    start = last_ends[draw]
                    counts[start] += 1
                    score = scores[start] + counts[start] * (end - start)
                    if score > scores[end]:
                        scores[end], previous[end] = score, start
            for draw in range(len(bits)):
                if bits[draw, end - 1]:
                    counts[last_ends[draw]], last_ends[draw] = 0, end
            is_end[end - 1] = 0
        while stop > first:
            is_end[stop - 1] = 1
            stop = previous[stop]
