"""From units to sentence vectors, through whatever the user gave as `embedder`."""

import functools
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from skstruct._input.symbols import normalize_text
from skstruct._mallows._likelihood.vectors import check_vector_size
from skstruct._mallows._text.pretrained import PretrainedModel

_BATCH = 32
_QUIET_SECONDS = 3  # a bar for less would only be noise


def spell(unit: str) -> str:
    """Return the text that is embedded, which is the same however the lines were wrapped."""
    return " ".join(normalize_text(unit).split())


def embed(
    embedder: Any, texts: list[str], earlier: Mapping[str, np.ndarray], verbose: bool
) -> dict[str, np.ndarray]:
    """Return the vector of each distinct text. Those in `earlier` are not computed again."""
    from tqdm.auto import tqdm  # in a notebook this import loads the widget libraries

    vectors = {text: earlier[text] for text in texts if text in earlier}
    # Texts of like length need little padding.
    pending = sorted(dict.fromkeys(text for text in texts if text not in earlier), key=len)
    if not pending:
        return vectors
    encode, delay = _encoder(embedder), 0 if verbose else _QUIET_SECONDS
    with tqdm(total=len(pending), desc="embedding", unit="text", delay=delay) as bar:
        for first in range(0, len(pending), _BATCH):
            batch = pending[first : first + _BATCH]
            vectors.update(zip(batch, _checked(encode(batch), batch)))
            bar.update(len(batch))
    if len(sizes := set(map(len, vectors.values()))) > 1:
        raise ValueError(
            f"embedder gave vectors of sizes {sorted(sizes)[:3]}. It is called on one batch of "
            "texts at a time, so it must be fitted already, and give one size."
        )
    return vectors


def _encoder(embedder: Any) -> Callable[[list[str]], Any]:
    if isinstance(embedder, str | os.PathLike):  # a str has an `encode` of its own
        return _load(embedder if isinstance(embedder, str) else Path(embedder)).encode
    return getattr(embedder, "encode", embedder)


@functools.lru_cache(maxsize=1)
def _load(source: str | Path) -> PretrainedModel:
    return PretrainedModel(source)


def _checked(result: Any, texts: list[str]) -> np.ndarray:
    try:
        vectors = np.array(result.toarray() if sparse.issparse(result) else result, np.float64)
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
