"""Measures of segments given as strings, such as words. All pool the samples."""

from collections.abc import Callable, Hashable, Iterable
from itertools import accumulate, chain, pairwise
from numbers import Real
from typing import Any

from skstruct.metrics._pairs import pair_labels, pair_samples


def token_f(y_true: Any, y_pred: Any) -> float:
    """Return the F-score of segments: one counts if both ends are right and nothing splits it.

    Parameters
    ----------
    y_true, y_pred : sequences of shape (n_samples,)
        The segments of each sample, as strings that spell the same text, whitespace aside.

    Returns
    -------
    f : float
        From 0 to 1; higher is better.

    Examples
    --------
    >>> token_f([["the", "dog", "ran"]], [["the", "dogran"]])
    0.4
    """
    return _f_score(y_true, y_pred, lambda at, words: ((at, s) for s in pairwise(_edges(words))))


def boundary_f(y_true: Any, y_pred: Any) -> float:
    """Return the F-score of the boundaries between segments; a sample's two ends do not count.

    Parameters
    ----------
    y_true, y_pred : sequences of shape (n_samples,)
        The segments of each sample, as strings that spell the same text, whitespace aside. If
        either holds numbers, both give a label per item, and a segment is a run of equal labels.

    Returns
    -------
    f : float
        From 0 to 1; higher is better.

    Examples
    --------
    >>> boundary_f([["aim", "aim", "method", "result"]], [[0, 0, 1, 1]])
    0.66...
    """
    true, found = zip(*pair_samples(y_true, y_pred, allow_flat=False))
    if any(isinstance(item, Real) for item in chain(*true, *found)):
        return _overlap(*map(_changes, zip(*pair_labels(true, found))))
    return _f_score(true, found, lambda at, words: ((at, e) for e in _edges(words)[1:-1]))


def lexicon_f(y_true: Any, y_pred: Any) -> float:
    """Return the F-score of the distinct segments.

    Parameters
    ----------
    y_true, y_pred : sequences of shape (n_samples,)
        The segments of each sample, as strings that spell the same text, whitespace aside.

    Returns
    -------
    f : float
        From 0 to 1; higher is better.
    """
    return _f_score(y_true, y_pred, lambda at, words: words)


def _f_score(y_true: Any, y_pred: Any, items: Callable[[int, list[str]], Iterable[Any]]) -> float:
    true: set[Hashable] = set()
    found: set[Hashable] = set()
    for position, pair in enumerate(pair_samples(y_true, y_pred, allow_flat=False)):
        true_words, found_words = (_unspaced(segments, position) for segments in pair)
        if "".join(true_words) != "".join(found_words):
            raise ValueError(
                f"Sample {position} spells {''.join(true_words)!r:.60} in y_true, but "
                f"{''.join(found_words)!r:.60} in y_pred."
            )
        true.update(items(position, true_words))
        found.update(items(position, found_words))
    return _overlap(true, found)


def _overlap(true: set[Hashable], found: set[Hashable]) -> float:
    return 2 * len(true & found) / (len(true) + len(found)) if true or found else 1.0


def _changes(samples: Iterable[list[Any]]) -> set[Hashable]:
    return {
        (position, gap)
        for position, labels in enumerate(samples)
        for gap, (left, right) in enumerate(pairwise(labels))
        if left != right
    }


def _unspaced(segments: list[Any], position: int) -> list[str]:
    if not all(isinstance(segment, str) for segment in segments):
        raise TypeError(f"The segments of sample {position} must be strings; got {segments!r:.60}.")
    return ["".join(segment.split()) for segment in segments if segment.strip()]


def _edges(words: list[str]) -> list[int]:
    return [0, *accumulate(map(len, words))]
