"""What comes after a sequence, and the tables that say so."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._ihmm.emissions.steps import Ahead, StepFamily
from skstruct._ihmm.fitted.predictive import FrozenModel
from skstruct._ihmm.reading.corpus import make_corpus

# Quantiles come from this many simulated futures: at 5%, to within 0.03 of a Gaussian's deviation.
_N_PATHS = 4000
MAX_STEPS_AHEAD, MAX_CELLS = 100_000, 10**8


def forecast_steps(
    kind: type[StepFamily],
    setup: dict[str, Any],
    attributes: dict[str, Any],
    values: np.ndarray,
    n_steps: int,
    quantiles: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return a row for each step after these values, given that the sequence goes on."""
    n_needed = kind.n_earlier_steps(setup)
    # Blank steps at the end are forecast too, so that their uncertainty carries over.
    is_blank = np.isnan(values).all(axis=1) if n_needed else np.zeros(len(values), bool)
    n_known = np.flatnonzero(~is_blank).max(initial=-1) + 1
    if n_known < n_needed:
        raise ValueError(
            f"The lags reach back {n_needed:,} steps, but a sequence of X has {n_known:,} up to "
            "its last reading. Pass the steps that came before it too."
        )
    family = kind(make_corpus(values[:n_known], np.array([0, n_known])), setup)
    model = FrozenModel.from_attributes(family, attributes, has_ended=False)
    history, probabilities = family.steps.values, attributes["startprob_"]
    if n_known:
        last, ends = model.last_filtered()[0], attributes.get("endprob_", 0.0)
        probabilities = (last * (1 - ends)) @ attributes["transmat_"]
    if n_needed and np.isnan(history[-n_needed:]).any():
        history = family.fill(attributes, model.smoothed())
    aheads = _aheads(probabilities, attributes, rng)
    futures = family.futures(attributes, history, aheads, quantiles, rng)
    n_skipped = len(values) - n_known
    return np.array(list(map(np.concatenate, islice(futures, n_skipped, n_skipped + n_steps))))


def check_size(n_steps: int, n_columns: int) -> None:
    """Refuse a forecast that would exhaust memory."""
    if n_steps * n_columns > MAX_CELLS:
        raise ValueError(
            f"A forecast of {n_steps:,} steps with {n_columns:,} columns is past the limit of "
            f"{MAX_CELLS:,} numbers. Lower n_steps to {MAX_CELLS // n_columns:,}."
        )


def _aheads(
    probabilities: np.ndarray, attributes: dict[str, Any], rng: np.random.Generator
) -> Iterator[Ahead]:
    """Yield for ever the next step's state probabilities, and its state on each simulated path."""
    transmat, goes_on = attributes["transmat_"], 1 - attributes.get("endprob_", 0.0)
    thresholds = transmat.cumsum(axis=1)[:, :-1]
    states = rng.choice(len(transmat), _N_PATHS, p=probabilities / probabilities.sum())
    while True:
        checkpoint()
        probabilities = probabilities / probabilities.sum()
        yield Ahead(probabilities, states)
        probabilities = (probabilities * goes_on) @ transmat
        states = (rng.random((_N_PATHS, 1)) > thresholds[states]).sum(axis=1)


def forecast_columns(
    names: list[Any], labels: dict[int, list[Any]], quantiles: np.ndarray
) -> list[Any]:
    """Return the names of a forecast's columns, given those of the channels."""
    columns: list[Any] = []
    for position, name in enumerate(names):
        if position in labels:
            symbols = [*labels[position], "<unseen>"]
            columns += symbols if len(names) == 1 else [f"{name}={symbol}" for symbol in symbols]
        else:
            columns += [name, *(f"{name}_q{quantile:g}" for quantile in quantiles)]
    return columns
