"""Long data is searched on a sample, whose states then start the chain on all of it."""

from operator import call

import numpy as np
from scipy import ndimage

from skstruct._core.threads import run_pieces
from skstruct._ihmm.chain.search.evidence import freeze
from skstruct._ihmm.chain.search.starts import (
    cluster_points,
    has_large_vocabulary,
    is_long,
)
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.emissions.categorical import Categorical
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.fitted.predictive import FrozenModel
from skstruct._ihmm.reading.corpus import make_corpus

_STRANGE_STEPS = 48


def suits_pilot(family: Family) -> bool:
    """Tell whether the data is long, and a sample can stand for it.

    A sample would lose most of a large vocabulary, long lags, and rows that a family derives.
    """
    return (
        is_long(family)
        and (family.rows is family.steps or isinstance(family, Categorical))
        and 2 * family.n_earlier_steps(family.setup) < _stretch_length(family)
        and not has_large_vocabulary(family)
    )


def _stretch_length(family: Family) -> int:
    return int(TUNING.pilot_share * len(family.rows.values)) // TUNING.pilot_stretches


def sample_of(family: Family) -> tuple[Family, np.ndarray]:
    """Return the family bound to evenly spread stretches, and their rows."""
    steps, length = family.rows, _stretch_length(family)
    starts = np.linspace(0, len(steps.values) - length, TUNING.pilot_stretches).astype(int)
    rows = starts[:, None] + np.arange(length)
    is_start = steps.is_start[rows]
    is_start[:, 0] = True
    sample = make_corpus(steps.values[rows.ravel()], np.append(np.flatnonzero(is_start), rows.size))
    if isinstance(family, Categorical):  # whose rows may have codes for last symbols
        return Categorical(sample, family.setup | {"n_symbols": family.n_symbols}), rows
    return type(family)(sample, family.setup, is_training=True), rows


def labels_from(pilot: Chain, rows: np.ndarray, family: Family) -> np.ndarray:
    """Label all the data with the states that a pilot found in these rows.

    In case the sample missed a state, rows that fit worse than any of those start new ones. So do
    the longest stretches that fit worse than their states do, or better, as a quieter state would.
    """
    pilot.compact()
    found = freeze(pilot)
    transitions = found.matrix[[*range(found.n_states), -1], : found.n_states]
    model = FrozenModel(family, transitions, found.parameters)
    labels, scores = run_pieces(call, (model.best_path, model.filter), pilot.latents.n_threads)
    scores += family.log_constants()
    usual = np.bincount(labels, scores) / np.maximum(np.bincount(labels), 1)
    means = ndimage.uniform_filter1d(scores - usual[labels], _STRANGE_STEPS)
    runs = ndimage.label(np.abs(means) > np.quantile(np.abs(means[rows]), 0.9))[0]
    n_new = TUNING.spare_states
    for new, run in enumerate(np.argsort(-np.bincount(runs)[1:])[:n_new] + 1, found.n_states):
        is_inside = runs == run
        labels[is_inside & (labels == np.bincount(labels[is_inside]).argmax())] = new
    if len(strange := np.flatnonzero(scores < scores[rows].min())):
        points = family.points(pilot.rng)[strange]
        labels[strange] = found.n_states + n_new + cluster_points(points, n_new, pilot.rng)
    return labels
