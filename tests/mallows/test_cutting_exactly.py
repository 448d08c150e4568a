"""The dynamic programme of one document, against every way to cut it."""

import itertools

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import gammaln, logsumexp

from skstruct._mallows._cutting import lattice as cutting
from skstruct._mallows._cutting.lattice import Evidence, build_lattice, sum_cuts

SPREAD = 0.7


def log_ratio(counts, vectors, prior, spread):
    """Return a segment's log likelihood, less that under the mean of the prior."""
    total = counts.sum(axis=0)
    words = (gammaln(prior + total) - gammaln(prior)).sum()
    words += gammaln(prior.sum()) - gammaln(prior.sum() + total.sum())
    shared = stats.multivariate_normal(cov=np.eye(len(vectors)) + spread)
    gaussian = sum(shared.logpdf(axis) - stats.norm.logpdf(axis).sum() for axis in vectors.T)
    return words - total @ np.log(prior / prior.sum()) + gaussian


def enumerate_cuts(counts, vectors, prior, log_odds, longest, spread=SPREAD):
    n = len(counts)
    scores = {
        (a, b): log_odds[a] + log_ratio(counts[a:b], vectors[a:b], prior, spread)
        for a, b in itertools.combinations(range(n + 1), 2)
    }
    for is_cut in itertools.product([False, True], repeat=n - 1):
        edges = [0, *(1 + np.flatnonzero(is_cut)).tolist(), n]
        if np.diff(edges).max() <= longest:
            yield edges, sum(map(scores.get, itertools.pairwise(edges)))


def problem(seed, n_units=7):
    rng = np.random.default_rng(seed)
    counts, vectors = rng.poisson(1.0, (n_units, 25)), rng.normal(size=(n_units, 2))
    counts[seed % n_units] = 0
    return counts, vectors, rng.gamma(2, 0.3, 25), rng.normal(size=n_units)


def solve(counts, vectors, prior, log_odds, longest):
    evidence = Evidence(sparse.csr_array(counts, dtype=float), vectors, vectors.shape[1], SPREAD)
    earliest = np.maximum(np.arange(len(counts)) + 1 - longest, 0)
    lattice = build_lattice(evidence, prior, log_odds, earliest)
    return lattice, sum_cuts(lattice, log_odds)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("longest", "width"), [(7, 128), (3, 128), (3, 4)])
def test_sums_maxima_and_probabilities_are_exact(monkeypatch, seed, longest, width):
    monkeypatch.setattr(cutting, "WIDTH", width)  # with 4, places are used again
    lattice, sums = solve(*problem(seed), longest)
    cuts, weights = zip(*enumerate_cuts(*problem(seed), longest))
    assert sums.log_total == pytest.approx(logsumexp(weights), abs=1e-9)
    assert sums.best.tolist() == cuts[np.argmax(weights)]
    found, expected = np.zeros((2, 8, 8))
    np.add.at(found, (lattice.starts, np.arange(1, 8)[:, None]), sums.shares)
    for edges, weight in zip(cuts, weights):
        expected[edges[:-1], edges[1:]] += np.exp(weight - logsumexp(weights))
    assert found == pytest.approx(expected, abs=1e-9)


def test_the_comparison_notices_a_small_fault():
    counts, vectors, prior, log_odds = problem(0)
    found = solve(counts, vectors, prior, log_odds, 7)[1].log_total
    for faulty, spread in ((1.1 * prior, SPREAD), (prior, 1.1 * SPREAD)):
        _, weights = zip(*enumerate_cuts(counts, vectors, faulty, log_odds, 7, spread))
        assert abs(found - logsumexp(weights)) > 1e-3


@pytest.mark.compiled
@pytest.mark.parametrize("seed", range(3))
def test_past_the_width_the_best_cut_is_still_that_of_the_whole_lattice(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.ones(200), 5).repeat([300, 20, 150, 5, 400], axis=0)
    arguments = rng.multinomial(12, topics), np.zeros((875, 0)), np.ones(200), np.full(875, -4.0)
    pruned = solve(*arguments, 875)[1]
    monkeypatch.setattr(cutting, "WIDTH", 875)
    whole = solve(*arguments, 875)[1]
    assert pruned.best.tolist() == whole.best.tolist()
    assert whole.log_total - 2 < pruned.log_total <= whole.log_total + 1e-9
