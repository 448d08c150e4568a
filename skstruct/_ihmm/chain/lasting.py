"""A fitted model whose runs all last. The sampler knows no shortest run, so this approximates.

It decodes under that constraint, estimates the states again from the result, and repeats. States
that only had brief runs are gone afterwards.
"""

import copy
from typing import Any

import numpy as np

from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.chain.summary import Summary
from skstruct._ihmm.fitted.durations import has_short_runs
from skstruct._ihmm.fitted.predictive import FrozenModel

_MOST_ROUNDS = 5


def without_short_runs(summary: dict[str, Any], chain: Chain, is_series: bool) -> dict[str, Any]:
    """Return the summary itself if its runs are long enough. The chain stays as it is."""
    family = chain.family
    if not has_short_runs(summary["row_labels"], family.rows.is_start, family.shortest_run):
        return summary
    spare = chain.copy()
    spare.rng = copy.deepcopy(chain.rng)
    for _ in range(_MOST_ROUNDS):
        model = FrozenModel.from_attributes(family, summary["attributes"])
        if family.known is not None:
            model.naming = family.known.naming(summary["row_labels"], model.width)
        path = model.lasting_path()
        if np.array_equal(path, summary["row_labels"]):
            break
        spare.relabel(path)
        spare.latents.redraw_rows(spare.labels, spare.draw_parameters(), spare.rng)
        spare.recount()
        single = Summary(len(path), None)
        single.add(spare)
        refitted = single.freeze(family, is_series, spare.naming())
        numbers = _renumbered(summary["numbers"], path, refitted["row_labels"])
        summary = refitted | {"numbers": numbers}
    return summary


def _renumbered(numbers: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Follow the states from one numbering of the rows to another. Those without a row go last."""
    successors = np.full(max(len(numbers), before.max() + 1), after.max() + 1)
    successors[before] = after
    return np.argsort(np.argsort(successors, kind="stable"))[numbers]
