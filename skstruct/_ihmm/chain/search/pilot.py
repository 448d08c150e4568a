"""Large data is searched on a sample, whose states then start the chain on all of it."""

import numpy as np

from skstruct._ihmm.chain.search.evidence import freeze
from skstruct._ihmm.chain.search.starts import (
    cluster_points,
    has_large_vocabulary,
    usual_init_states,
)
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.emissions.categorical import Categorical
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.fitted.predictive import FrozenModel
from skstruct._ihmm.reading.corpus import make_corpus


def suits_pilot(family: Family) -> bool:
    """Tell whether the data is large, and a sample can stand for it.

    A sample would lose known rows, most of a large vocabulary, and rows that a family derives.
    """
    length = TUNING.pilot_steps // TUNING.pilot_stretches
    return (
        len(family.rows.values) > 4 * TUNING.pilot_steps
        and family.known is None
        and family.rows is family.steps
        and 2 * family.n_earlier_steps(family.setup) < length
        and not has_large_vocabulary(family.search_type(family), usual_init_states(family))
    )


def suits_small_pilot(family: Family) -> bool:
    """Tell whether the data is long and its start random, so that a small sample may find more.

    Random states take the longer to differ, and to merge, the more steps they share.
    """
    return (
        isinstance(family, Categorical)
        and len(family.rows.values) > TUNING.small_pilot_from
        and not has_large_vocabulary(family.search_type(family), usual_init_states(family))
    )


def sample_of(family: Family, n_steps: int) -> tuple[Family, np.ndarray]:
    """Return the family bound to evenly spread stretches, and their rows."""
    steps, length = family.rows, n_steps // TUNING.pilot_stretches
    starts = np.linspace(0, len(steps.values) - length, TUNING.pilot_stretches).astype(int)
    rows = (starts[:, None] + np.arange(length)).ravel()
    is_start = steps.is_start[rows]
    is_start[::length] = True
    sample = make_corpus(steps.values[rows], np.append(np.flatnonzero(is_start), len(rows)))
    if isinstance(family, Categorical):  # whose rows may have codes for last symbols
        return Categorical(sample, family.setup | {"n_symbols": family.n_symbols}), rows
    return type(family)(sample, family.setup, is_training=True), rows


def labels_from(pilot: Chain, rows: np.ndarray, family: Family) -> np.ndarray:
    """Label all the data with the states that a pilot found in these rows.

    Rows that fit worse than any of those start states of their own, in case the sample missed one.
    """
    pilot.compact()
    found = freeze(pilot)
    transitions = found.matrix[[*range(found.n_states), -1], : found.n_states]
    model = FrozenModel(family, transitions, found.parameters)
    labels, scores = model.best_path().astype(np.int32), model.filter() + family.log_constants()
    strange = np.flatnonzero(scores < scores[rows].min())
    if len(strange):
        points = family.search_type(family).points(pilot.rng)[strange]
        labels[strange] = found.n_states + cluster_points(points, TUNING.spare_states, pilot.rng)
    return labels
