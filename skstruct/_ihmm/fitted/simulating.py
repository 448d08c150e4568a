"""The estimator's way to generate sequences."""

from bisect import bisect
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from skstruct._core.ragged import to_ragged
from skstruct._ihmm.fitted.decoding import Decoding
from skstruct._ihmm.fitted.ends import going_on
from skstruct._ihmm.fitted.readings.futures import generate


class SampleMethods(Decoding):
    """The part of `InfiniteHMM` that `sample` calls."""

    startprob_: np.ndarray
    transmat_: np.ndarray

    def _sample(
        self, n_samples: int, length: int | None, rng: np.random.Generator
    ) -> tuple[Any, np.ndarray]:
        attributes = self._attributes()
        if (density := self._own_density()) is not None:
            draw = partial(generate, density)
            attributes |= {"transmat_": density.moves[:-1], "startprob_": density.moves[-1]}
            if (ends := self._step_ends()) is not None:
                attributes["endprob_"] = ends[:-1]
        else:
            draw = partial(self._step_family("sample").generate, self._emission_setup_, attributes)
        paths = self._sample_paths(attributes, n_samples, length, rng)
        drawn: list[Any] = [draw(path, rng) for path in paths]
        if self._labels_of_columns_:
            drawn = [_decode_labels(table, self._labels_of_columns_) for table in drawn]
        if self._family().reads == "symbols":
            drawn = [[self._symbols_[code] for code in codes.tolist()] for codes in drawn]
            if self._is_series_:
                return to_ragged(drawn[0])[:, None], paths[0]
        return (drawn[0], paths[0]) if self._is_series_ else (to_ragged(drawn), to_ragged(paths))

    def _sample_paths(
        self,
        attributes: dict[str, Any],
        n_samples: int,
        length: int | None,
        rng: np.random.Generator,
    ) -> list[np.ndarray]:
        rows = np.vstack((attributes["transmat_"], attributes["startprob_"]))
        thresholds = rows.cumsum(axis=1)[:, :-1].tolist()
        if self._is_series_:
            lengths = np.array([n_samples if length is None else length])
        elif length is not None:
            lengths = np.full(n_samples, length)
        elif hasattr(self, "endprob_"):
            thresholds = going_on(attributes).cumsum(axis=1).tolist()
            return [_draw_path(thresholds, iter(rng.random, None)) for _ in range(n_samples)]
        else:
            seen, repeats = self._lengths_
            lengths = rng.choice(seen, n_samples, p=repeats / repeats.sum())
        return [_draw_path(thresholds, rng.random(int(size)).tolist()) for size in lengths]


def _draw_path(thresholds: list[list[float]], uniforms: Iterable[float]) -> np.ndarray:
    """Draw a state for each number, until one passes the thresholds of all states."""
    path = [-1]
    for uniform in uniforms:
        if (state := bisect(thresholds[path[-1]], uniform)) == len(thresholds) - 1:
            break
        path.append(state)
    return np.array(path[1:], dtype=np.int64)


def _decode_labels(table: np.ndarray, labels: dict[int, list[Any]]) -> np.ndarray:
    cells = table.astype(object)
    for position, symbols in labels.items():
        cells[:, position] = to_ragged(symbols)[table[:, position].astype(int)]
    return cells
