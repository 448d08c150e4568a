"""Vectors, digressions, known units and the priors of prose, against enumeration."""

import itertools

import numpy as np
import pytest
from scipy.special import gammaln

from skstruct import MallowsTopicSegmenter
from skstruct._mallows._lengths import Lengths
from skstruct._mallows._likelihood import vectors as vector_likelihood
from skstruct._mallows._state import Guide
from tests.mallows import oracle
from tests.mallows.helpers import make_sampler, tune
from tests.mallows.moves.test_posterior import PRIORS, SHORT, largest_z

pytestmark = pytest.mark.slow

DISPERSION = (1.2, 0.4)
VECTORS = np.array([[1.5, 0.2], [0.9, -1.0], [-1.2, 0.4], [-0.8, 1.1], [1.0, 0.3]])


def run(sampler, read, n_draws=12_000):
    draws = []
    for _ in range(n_draws):
        sampler.update_layouts(sampler.guide.power)
        sampler.update_order()
        draws.append(read(sampler.state))
    return np.array(draws)


def assert_drawn_from(draws, posterior):
    """Check the draws, and that a fault of 20% in one boundary would have shown."""
    faulty = oracle.reweigh(posterior, lambda labels: 1.2 ** (labels[0] != labels[1]))
    assert set(map(tuple, draws.tolist())) <= set(posterior)
    assert largest_z(draws, posterior) < 4 < largest_z(draws, faulty)


def topics(state):
    return state.labels()


def names(state):
    """Number the named topics as their names are, and the unnamed one last."""
    return state.names[state.labels()] % 3


def by_name(posterior):
    """Let the topics have their names in any order, with equal chances."""
    named = dict.fromkeys(itertools.product(range(3), repeat=5), 0.0)
    for labels, probability in posterior.items():
        for naming in itertools.permutations(range(3)):
            named[tuple(naming[topic] for topic in labels)] += probability
    return named


def test_vectors(monkeypatch):
    tune(monkeypatch, vector_likelihood, independent_components=1.0)  # of the two

    def weigh(labels):
        return oracle.vectors_probability(VECTORS, labels, 0.5)

    draws = run(make_sampler(SHORT, 3, DISPERSION, vectors=VECTORS), topics, 20_000)
    assert_drawn_from(draws, oracle.posterior(SHORT, DISPERSION, *PRIORS, weigh))
    assert largest_z(draws, oracle.posterior(SHORT, DISPERSION, *PRIORS)) > 4


def test_digressions():
    draws = run(make_sampler(SHORT, 3, DISPERSION, digression=0.3), topics, 20_000)
    assert_drawn_from(draws, oracle.digressing_posterior(SHORT, DISPERSION, *PRIORS, 0.3))


@pytest.mark.parametrize("rate", [0.0, 0.3])
def test_a_looser_prior_of_the_lengths(rate):
    guide = make_sampler(SHORT, 3, DISPERSION).guide._replace(lengths=Lengths(0.4, 0.6))
    sampler = make_sampler(SHORT, 3, DISPERSION, digression=rate, guide=guide)
    sampler.moves.long_documents = [0]
    posterior = oracle.digressing_posterior(SHORT, DISPERSION, *PRIORS, rate, 0.4, 0.6)
    assert_drawn_from(run(sampler, topics, 20_000), posterior)


@pytest.mark.parametrize(
    ("rate", "known"), [(0.0, [None, "a", None, "b", None]), (0.3, ["a", None, "a", None, "b"])]
)
def test_the_estimator_draws_from_the_posterior_that_agrees_with_what_is_known(rate, known):
    model = MallowsTopicSegmenter(
        3, dispersion=DISPERSION, digression=rate, topic_prior=0.7, topic_word_prior=0.4
    )
    model.set_params(n_iter=12_000, burn_in=20, keep_draws=True, random_state=0)
    model.fit(SHORT, known=[known[:3], known[3:]])
    codes = np.array([{"a": 0, "b": 1}.get(name, 2) for name in model.names_])
    draws = codes[[np.concatenate(draw) for draw in model.draws_[0]]]

    def agrees(labels):
        return all(name in (None, "ab?"[label]) for name, label in zip(known, labels))

    free = by_name(oracle.digressing_posterior(SHORT, DISPERSION, *PRIORS, rate))
    assert_drawn_from(draws, oracle.reweigh(free, agrees))


def test_imagined_counts_positions_and_a_tempered_likelihood():
    words, units = np.array([[2, 0, 1], [0, 3, 1], [1, 1, 0]], np.int32), np.array([2, 0, 1])
    positions = np.array([[0.5, -0.4, 0.0], [-0.6, 0.3, 0.0]])
    guide = Guide(np.array([-1, -1, -1, 1, -1]), words, units, positions, power=0.5)
    draws = run(make_sampler(SHORT, 3, DISPERSION, vectors=VECTORS, guide=guide), names, 20_000)

    def log_urn(counts, prior):
        return gammaln(counts + prior).sum() - gammaln((counts + prior).sum(axis=0)).sum()

    def weigh(labels):
        shares = np.eye(3)[list(labels)]
        log_weight = (
            log_urn(shares.sum(axis=0), units + PRIORS[0])
            + 0.5 * log_urn(np.vstack(SHORT).T @ shares, words + PRIORS[1])
            + positions[[0, 1, 1, 0, 1], labels].sum()
        )
        vectors = oracle.vectors_probability(VECTORS, labels, 0.5)
        return (labels[3] == 1) * np.exp(log_weight) * vectors

    first, second = (oracle.label_priors(len(units), DISPERSION) for units in SHORT)
    priors = {a + b: first[a] * second[b] for a in first for b in second}
    assert_drawn_from(draws, oracle.reweigh(by_name(priors), weigh))
