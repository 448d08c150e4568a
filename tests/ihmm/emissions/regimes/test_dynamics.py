"""The kernels of "dynamics" against brute force, and its sampler against the exact posterior."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.reading.corpus import make_corpus
from skstruct._ihmm.regimes.dynamics.path import best_path
from skstruct._ihmm.regimes.dynamics.regression import DOF, fill_errors, fit_student, log_densities
from skstruct._ihmm.regimes.dynamics.track import FORMS, LINE, Track, code_of, learn_channels
from tests.ihmm.emissions.regimes.helpers import staircase
from tests.ihmm.emissions.test_posteriors import FIXED, check_enumeration
from tests.ihmm.helpers import make_sampler

ROWS = np.array([[0.0, -1.5], [0.0, -0.4], [-2.0, 0.0], [0.0, 0.0], [-0.3, 0.0]])


def score_of(path, backward, forward, restarts, shortest):
    """A run is read backward and then forward. All but the first are read backward at length."""
    edges = [0, *(np.flatnonzero(np.diff(path)) + 1), len(path)]
    total = 0.0
    for start, stop in itertools.pairwise(edges):
        kind, turns = path[start], range(start + shortest - 1 if start else 1, stop + (stop == 1))
        if not turns:
            return -np.inf
        total += max(backward[start:at, kind].sum() + forward[at:stop, kind].sum() for at in turns)
        jump = np.clip(backward[start, kind] - forward[start, kind], 0, restarts[kind])
        total -= (0.5 + jump) * (start > 0)
    return total


@pytest.mark.parametrize("shortest", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_the_path_is_the_best_of_all(seed, shortest):
    rng = np.random.default_rng(seed)
    densities, restarts = 3 * rng.normal(size=(2, 6, 3)), rng.uniform(0, 3, 3)
    is_start = np.isin(np.arange(7), [0, 6])
    found = best_path(
        lambda start, stop: densities[:, start:stop], is_start, 0.5, restarts, shortest
    )
    scores = [
        score_of(p, *densities, restarts, shortest) for p in itertools.product(range(3), repeat=6)
    ]
    assert score_of(found, *densities, restarts, shortest) == pytest.approx(max(scores))


def track_of(readings, offsets):
    steps = make_corpus(readings[:, None], np.array(offsets))
    return Track(steps, learn_channels(steps, EmissionOptions()))


def test_a_law_is_the_likeliest_student_regression():
    times = np.arange(300) / 100
    track = track_of(1 - 2 * times + 0.5 * np.random.default_rng(0).standard_t(DOF, 300), [0, 300])

    def cost(law):
        scale = np.sqrt(abs(law[2]))
        return -stats.t.logpdf(track.values[0], DOF, law[0] + law[1] * times, scale).sum()

    laws, constant = np.empty((1, 3)), stats.t.logpdf(0, DOF)
    steps = track.series[0], code_of(LINE), track.pieces(0, 300)
    misfit, _ = fit_student(*steps, 0.0, np.ones(300, np.float32), laws)
    assert misfit - 300 * constant == pytest.approx(cost(laws[0]))
    assert cost(laws[0]) < optimize.minimize(cost, laws[0]).fun + 0.5
    errors = np.zeros((1, 300), np.float32)
    fill_errors(*steps, laws, errors)
    assert -log_densities(errors, laws, 0.0).sum() == pytest.approx(misfit, abs=1e-3)


@pytest.mark.parametrize("side", [0, 1])
def test_lags_reach_neither_into_another_sequence_nor_into_a_gap(side):
    readings = np.random.default_rng(0).normal(size=330)
    readings[[40, 41, 300]] = np.nan
    track, form = track_of(readings, [0, 20, 330]), FORMS[5]
    law = np.linspace(0.1, 1, form.width + 1)
    pieces, errors = track.pieces(0, 330), np.zeros((1, 330), np.float32)
    pieces[:, 2] = side
    fill_errors(track.series[0], code_of(form), pieces, law[None], errors)
    for sequence in (slice(0, 20), slice(20, 330)):
        own, found = (row[sequence][:: 1 - 2 * side] for row in (track.values[0], errors[0]))
        filled = pd.Series(own).ffill().to_numpy()
        for step in np.flatnonzero(~np.isnan(own))[1:]:
            past = filled[:step][::-1]
            means = [past[min(a, step - 1) : b].mean() for a, b in itertools.pairwise(form.edges)]
            assert found[step] == pytest.approx(own[step] - law[:-1] @ [1, *means], abs=1e-5)


@pytest.mark.slow
def test_the_draws_match_the_enumerated_posterior():
    sampler = make_sampler([staircase([0, 30], 10)], emission="dynamics", **FIXED)
    family = sampler.chain.family
    steps = family.steps._replace(
        values=family.steps.values[:5], offsets=np.array([0, 5]), is_start=np.arange(6) % 5 == 0
    )
    setup = family.setup | {"found_states": np.array([0]), "found_lengths": np.array([5])}
    family = type(family)(steps, setup, is_training=True)
    family.rows.values[:] = ROWS
    sampler = type(sampler)(family, sampler.settings, np.random.default_rng(1))
    check_enumeration(sampler, 5, [lambda own: np.exp(ROWS[list(own)].sum(axis=0)).mean()])
