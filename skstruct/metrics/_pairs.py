"""Lining up true and predicted structures."""

from collections.abc import Iterable
from typing import Any

from skstruct._input.samples import is_missing


def pair_samples(
    y_true: Any, y_pred: Any, allow_flat: bool = True
) -> list[tuple[list[Any], list[Any]]]:
    """Return the true and the predicted structure of each sample. A flat list is one sample."""
    true = _structures(y_true, "y_true", allow_flat)
    predicted = _structures(y_pred, "y_pred", allow_flat)
    if len(true) != len(predicted):
        raise ValueError(f"y_true has {len(true)} samples, but y_pred has {len(predicted)}.")
    return list(zip(true, predicted))


def pair_labels(y_true: Any, y_pred: Any) -> list[tuple[list[Any], list[Any]]]:
    """Pair structures that give one label to each item of a sample."""
    pairs = pair_samples(y_true, y_pred)
    for position, (true, predicted) in enumerate(pairs):
        if len(true) != len(predicted):
            raise ValueError(
                f"Sample {position} has {len(true)} items in y_true, but {len(predicted)} in "
                "y_pred. They must split the sample in the same way."
            )
    return pairs


def _structures(y: Any, name: str, allow_flat: bool) -> list[list[Any]]:
    if not _is_structure(y):
        raise TypeError(f"{name} must hold one structure per sample; got {y!r:.40}.")
    samples = list(y)
    if not samples:
        raise ValueError(f"{name} is empty.")
    if not any(map(_is_structure, samples)):
        if not allow_flat:
            raise TypeError(
                f"{name} must hold a list of segments for each sample. For lines of spaced words "
                f"pass [line.split() for line in {name}], and for one sample [{name}]."
            )
        samples = [samples]
    structures = []
    for position, sample in enumerate(samples):
        if not _is_structure(sample):
            raise TypeError(f"Sample {position} of {name} must be a sequence; got {sample!r:.40}.")
        structures.append(sample.tolist() if hasattr(sample, "tolist") else list(sample))
        if any(map(is_missing, set(structures[-1]))):
            raise ValueError(f"Sample {position} of {name} has a missing value.")
    return structures


def _is_structure(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)
