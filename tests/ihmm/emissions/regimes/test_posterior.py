"""Given its rows, a regime emission is a normal model whose posterior the samplers must match."""

import numpy as np
import pytest
from scipy import stats

from tests.ihmm.emissions.test_posteriors import FIXED, assert_follows, check_enumeration
from tests.ihmm.helpers import make_sampler

ROWS = np.array([[0.2, -0.5], [0.9, np.nan], [2.6, 1.0], [np.nan, np.nan], [-0.4, 0.3]])
PRECISIONS = np.array([0.3, 2.0])


def sampler_on_rows(emission, **parameters):
    """Return a sampler of five blocks, whose rows are close enough to leave their states open."""
    readings = np.random.default_rng(0).normal(size=(100, 2))
    sampler = make_sampler([readings], emission=emission, window=100, **parameters)
    family = sampler.chain.family
    setup = family.setup | {
        "block": 20,
        "prior_precisions": PRECISIONS,
        "found_states": np.array([0]),
        "found_lengths": np.array([5]),
    }
    if emission == "pattern":
        setup["directions"] = setup["directions"][:, [0, 0]]
    family = type(family)(family.steps, setup, is_training=True)
    family.rows.values[:] = ROWS
    return type(sampler)(family, sampler.settings, np.random.default_rng(1))


def density_of(steps, has_slopes):
    """Integrate out each column's line: its rows are then jointly normal."""
    density = 1.0
    for column in ROWS.T:
        seen = np.array([step for step in steps if not np.isnan(column[step])], int)
        covariance = np.eye(len(seen)) + 1 / PRECISIONS[0]
        covariance += has_slopes * np.outer(seen, seen) / PRECISIONS[1]
        density *= stats.multivariate_normal(cov=covariance).pdf(column[seen]) if len(seen) else 1
    return density


@pytest.mark.slow
@pytest.mark.parametrize("emission", ["pattern", "level", "trend"])
def test_the_draws_match_the_enumerated_posterior(emission):
    sampler = sampler_on_rows(emission, **FIXED)
    check_enumeration(sampler, 5, [lambda steps: density_of(steps, emission == "trend")])


@pytest.mark.parametrize("emission", ["pattern", "level", "trend"])
def test_the_marginal_likelihood_is_the_normal_density(emission):
    family = sampler_on_rows(emission).chain.family
    counts = family.count(np.array([0, 1, 0, 1, 1], np.int32), 2, None)
    found = family.log_marginals(counts, None).sum() + family.log_constants().sum()
    expected = np.prod([density_of(steps, emission == "trend") for steps in ([0, 2], [1, 3, 4])])
    assert found == pytest.approx(np.log(expected))


@pytest.mark.slow
@pytest.mark.parametrize("emission", ["pattern", "level", "trend"])
def test_lines_and_rows_drawn_in_turn_keep_the_prior(emission):
    family, rng = sampler_on_rows(emission).chain.family, np.random.default_rng(2)
    labels, lines = np.zeros(5, np.int32), []
    for _ in range(45_000):
        intercepts, slopes = family.draw(family.count(labels, 1, None), None, rng)[:, :, 0]
        fresh = intercepts + slopes * family.times[:, None] + rng.normal(size=ROWS.shape)
        family.rows.values[:] = np.where(np.isnan(ROWS), np.nan, fresh)
        lines.append((intercepts[1], slopes[1]))
    for values, deviation in zip(np.transpose(lines), PRECISIONS**-0.5):
        assert_follows(values, stats.norm(scale=deviation), stats.norm(scale=1.15 * deviation))
