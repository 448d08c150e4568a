"""The kernels of "dynamics" against brute force, and its sampler against the exact posterior."""

import itertools

import numpy as np
import pytest
from scipy import optimize, stats

from skstruct._ihmm.regimes.dynamics.path import best_path
from skstruct._ihmm.regimes.dynamics.regression import DOF, add_log_densities, fit_student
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
    found = best_path(lambda at, back: densities[1 - back, at], is_start, 0.5, restarts, shortest)
    scores = [
        score_of(p, *densities, restarts, shortest) for p in itertools.product(range(3), repeat=6)
    ]
    assert score_of(found, *densities, restarts, shortest) == pytest.approx(max(scores))


def test_a_law_is_the_likeliest_student_regression():
    rng = np.random.default_rng(0)
    rows = np.column_stack((np.ones(300), rng.normal(size=300), 0.5 * rng.standard_t(DOF, 300)))
    rows[:, 2] += rows[:, :2] @ [1.0, -2.0]

    def cost(law):
        scale = np.sqrt(abs(law[2]))
        return -stats.t.logpdf(rows[:, 2], DOF, rows[:, :2] @ law[:2], scale).sum()

    laws, constant = np.empty((1, 3)), stats.t.logpdf(0, DOF)
    arrays = np.ones(300), np.empty((1, 3, 3)), laws
    misfit, _ = fit_student(rows, np.zeros(300, np.int64), np.array([300.0]), 0.0, *arrays)
    assert misfit - 300 * constant == pytest.approx(cost(laws[0]))
    assert cost(laws[0]) < optimize.minimize(cost, laws[0]).fun + 0.5
    densities = np.zeros((300, 1))
    add_log_densities(rows, laws, 0.0, 1.0, densities)
    assert -densities.sum() == pytest.approx(misfit, abs=1e-3)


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
