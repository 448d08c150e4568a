"""From units to sentence vectors, through whatever the user gave as `embedder`."""

import functools
import hashlib
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from skstruct._input.symbols import normalize_text
from skstruct._mallows._likelihood.vectors import check_vector_size
from skstruct._mallows._text.pretrained import PretrainedModel

CACHE_BYTES = 2**28  # for each of the last two embedders
_ENTRY_BYTES = 300  # what Python keeps beside a vector's numbers
_BATCH = 32
_QUIET_SECONDS = 3  # a bar for less would only be noise


def spell(unit: str) -> str:
    """Return the text that is embedded, which is the same however the lines were wrapped."""
    return " ".join(normalize_text(unit).split())


class _Cache:
    """One embedder, and the vectors that it gave last. They are kept by their texts' digests."""

    def __init__(self, embedder: Any, truncates: bool) -> None:
        self.embedder, self.truncates = embedder, truncates
        self.vectors: OrderedDict[bytes, np.ndarray] = OrderedDict()

    @functools.cached_property
    def encode(self) -> Callable[[list[str]], Any]:
        if isinstance(self.embedder, str | Path):  # a str has an `encode` of its own
            return PretrainedModel(self.embedder, self.truncates).encode
        return getattr(self.embedder, "encode", self.embedder)

    def get(self, text: str) -> np.ndarray | None:
        if (key := _digest(text)) in self.vectors:
            self.vectors.move_to_end(key)
        return self.vectors.get(key)

    def put(self, text: str, vector: np.ndarray) -> None:
        self.vectors[_digest(text)] = vector.copy()
        while len(self.vectors) * (vector.nbytes + _ENTRY_BYTES) > CACHE_BYTES:
            self.vectors.popitem(last=False)


_caches: dict[Hashable, _Cache] = {}
_lock = threading.RLock()


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def _find_cache(embedder: Any, truncates: bool) -> _Cache:
    """Tell embedders apart by name, by a folder's files, or by identity."""
    key: Hashable = id(embedder)  # its cache keeps it alive, so no other object gets this
    if isinstance(embedder, str | os.PathLike):
        embedder = embedder if isinstance(embedder, str) else Path(embedder)
        folder = Path(embedder).expanduser().resolve()
        files = sorted([*folder.glob("*.*"), *folder.glob("*/*.*")])
        key = embedder, truncates, *((f, f.stat().st_mtime_ns) for f in files if f.is_file())
    _caches[key] = _caches.pop(key) if key in _caches else _Cache(embedder, truncates)
    for old in list(_caches)[:-2]:
        del _caches[old]
    return _caches[key]


def embed(
    embedder: Any, texts: Iterable[str], verbose: bool = False, truncates: bool = False
) -> dict[str, np.ndarray]:
    """Return the vector of each distinct text. Those in the cache are not computed again."""
    from tqdm.auto import tqdm  # in a notebook this import loads the widget libraries

    with _lock:
        cache = _find_cache(embedder, truncates)
        found = {text: cache.get(text) for text in texts}
        vectors = {text: vector for text, vector in found.items() if vector is not None}
        # Texts of like length need little padding.
        pending = sorted((text for text in found if text not in vectors), key=len)
        delay = 0 if verbose and pending else _QUIET_SECONDS
        disable = False if verbose else None  # None: unless on a terminal
        with tqdm(
            None, "embedding", len(pending), unit="text", delay=delay, disable=disable
        ) as bar:
            for first in range(0, len(pending), _BATCH):
                batch = pending[first : first + _BATCH]
                for text, vector in zip(batch, _checked(cache.encode(batch), batch)):
                    vectors[text] = vector
                    cache.put(text, vector)
                bar.update(len(batch))
        if len(sizes := set(map(len, vectors.values()))) > 1:
            cache.vectors.clear()
            raise ValueError(
                f"embedder gave vectors of sizes {sorted(sizes)[:3]}. It is called on one batch of "
                "texts at a time, so it must be fitted already, and give one size."
            )
    return vectors


def _checked(result: Any, texts: list[str]) -> np.ndarray:
    try:
        vectors = np.asarray(result.toarray() if sparse.issparse(result) else result)
        vectors = vectors if vectors.dtype == np.float32 else vectors.astype(np.float64)
    except (TypeError, ValueError):
        vectors = np.empty(0)
    if vectors.ndim != 2 or len(vectors) != len(texts) or vectors.size == 0:
        raise ValueError(
            f"embedder must give a row of numbers for each text, but for {len(texts)} texts it "
            f"gave {result!r:.60}."
        )
    check_vector_size(vectors.shape[1], "embedder gave")
    is_finite = np.isfinite(vectors).all(axis=1)
    if not is_finite.all():
        raise ValueError(f"embedder gave NaN or infinity for {texts[is_finite.argmin()]!r:.60}.")
    return vectors
