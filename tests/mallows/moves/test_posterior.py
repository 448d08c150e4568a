"""Every move against enumeration, and the continuous ones by Geweke's test."""

import functools
from collections import Counter

import numpy as np
import pytest
from scipy import integrate

from skstruct import MallowsTopicSegmenter
from skstruct._mallows._moves.renumbering import swap_numbers
from skstruct._mallows._moves.visit import Effort
from tests.mallows import oracle
from tests.mallows.helpers import make_sampler

pytestmark = pytest.mark.compiled

SHORT = [np.array([[2, 0, 0], [1, 1, 0], [0, 1, 1]]), np.array([[0, 0, 1], [1, 0, 1]])]
LONG = [np.array([[2, 0], [1, 0], [1, 1], [0, 1], [0, 2], [1, 0]]), np.array([[0, 1]])]
PRIORS = (0.7, 0.4)


def visit(sampler):
    sampler.update_layouts()


def visit_and_shift(sampler):
    sampler.moves.long_documents = [0]
    visit(sampler)


def visit_and_renumber(sampler):
    visit(sampler)
    sampler.update_order()


# The documents, dispersions, moves and step of each chain. Every visit draws the lengths and the
# places of absent topics.
CHAINS = {
    "reinsertion": (SHORT, (1.2, 0.4), Effort(8, 3, 0), visit),
    "exchange": (SHORT, (1.2, 0.4), Effort(8, 0, 20), visit),
    "lengths and absent topics": (SHORT, (1.2, 0.4), Effort(8, 0, 0), visit),
    "random cuts": (LONG, (0.8, 0.3), Effort(2, 2, 4), visit),
    "too many cuts for the work space": (LONG, (0.8,), Effort(1, 2, 0), visit),
    "boundary shifts": (LONG, (0.8, 0.3), Effort(1, 0, 0), visit_and_shift),
    "renumbering": (SHORT, (1.0, 0.2, 1.5), Effort(8, 0, 0), visit_and_renumber),
    "one infinite dispersion": (SHORT, (np.inf, 0.3), Effort(8, 2, 4), visit_and_renumber),
}
FAULTS = {
    "a boundary": lambda labels: 1.2 ** (labels[0] != labels[1]),
    "an inversion": lambda labels: 1.25 ** (labels[0] > labels[2]),
    "a topic": lambda labels: 1.05 ** labels.count(0),
}


@functools.cache
def draws_of(name):
    documents, dispersion, effort, step = CHAINS[name]
    sampler = make_sampler(documents, len(dispersion) + 1, dispersion, PRIORS, effort)
    draws = []
    for _ in range(30_000):
        step(sampler)
        draws.append(sampler.draw())
    return np.array(draws)


def features(labels):
    """Return indicators of each unit's topic, of each pair's order, and the topics' sizes."""
    one_hot = labels[:, :, None] == np.arange(4)
    pairs = labels[:, :, None] - labels[:, None, :]
    parts = (one_hot, one_hot.sum(axis=1), pairs == 0, pairs > 0)
    return np.hstack([part.reshape(len(labels), -1) for part in parts]).astype(float)


def z_scores(values, expected):
    """Compare means with their errors, which come from batches since draws are correlated."""
    means = np.array([batch.mean(axis=0) for batch in np.array_split(values, 100)])
    return np.abs(means.mean(axis=0) - expected) / (means.std(axis=0, ddof=1) / 10 + 1e-9)


def largest_z(draws, posterior):
    expected = np.array(list(posterior.values())) @ features(np.array(list(posterior)))
    return z_scores(features(draws), expected).max()


def total_variation(draws, posterior):
    seen = Counter(map(tuple, draws.tolist()))
    assert all(posterior[labels] > 0 for labels in seen)
    return sum(abs(seen[labels] / len(draws) - p) for labels, p in posterior.items()) / 2


@pytest.mark.slow
@pytest.mark.parametrize("name", CHAINS)
def test_move_leaves_the_posterior_invariant(name):
    posterior = oracle.posterior(*CHAINS[name][:2], *PRIORS)
    assert largest_z(draws_of(name), posterior) < 4
    assert total_variation(draws_of(name), posterior) < 0.07


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", CHAINS)
def test_a_planted_fault_is_noticed(name, fault):
    assert (
        largest_z(draws_of(name), oracle.posterior(*CHAINS[name][:2], *PRIORS, FAULTS[fault])) > 4
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["reinsertion", "exchange", "random cuts", "boundary shifts"])
def test_moves_read_any_log_likelihood(name):
    documents, dispersion, effort, step = CHAINS[name]
    sampler = make_sampler(documents, len(dispersion) + 1, dispersion, PRIORS, effort)
    evidence = np.random.default_rng(0).normal(size=sampler.draw_evidence().shape)
    sampler.draw_evidence = lambda: evidence
    draws = np.array([step(sampler) or sampler.draw() for _ in range(20_000)])

    def posterior(power):
        def weigh(labels):
            return np.exp(power * evidence[range(len(labels)), labels].sum())

        return oracle.posterior(documents, dispersion, *PRIORS, weigh)

    assert largest_z(draws, posterior(1.0)) < 4 < largest_z(draws, posterior(1.2))


def test_the_estimator_draws_from_the_posterior():
    model = MallowsTopicSegmenter(
        3, dispersion=[1.2, 0.4], topic_prior=0.7, topic_word_prior=0.4, keep_draws=True
    )
    model.set_params(n_iter=8_000, burn_in=20, random_state=0).fit(SHORT)
    draws = np.array([np.concatenate(draw) for draw in model.draws_[0]])
    assert largest_z(draws, oracle.posterior(SHORT, (1.2, 0.4), *PRIORS)) < 4
    assert largest_z(draws, oracle.posterior(SHORT, (1.2, 1.0), *PRIORS)) > 4


def prior_mean(n_values, function):
    """Integrate over the conjugate prior that has mode 1 and the weight of one document."""
    counts = np.arange(n_values)
    mean_count = np.average(counts, weights=np.exp(-counts))

    def density(rho):
        return np.exp(-rho * mean_count) / np.exp(-rho * counts).sum()

    moment = integrate.quad(lambda rho: function(rho) * density(rho), 0, 200)[0]
    return moment / integrate.quad(density, 0, 200)[0]


@pytest.mark.slow
def test_geweke_hyperparameters_keep_their_priors():
    """Sweeps alternate with new words given the topics, so the chain samples the joint prior."""
    rng, sizes = np.random.default_rng(1), [3, 2, 2]
    sampler = make_sampler([np.eye(3, dtype=int)[:n] for n in sizes], 4, None, (None, None))
    units, values = sampler.state.corpus.units.copy(), []
    for _ in range(15_000):
        sampler.sweep(None)
        state = sampler.state
        values.append([*state.dispersion[:-1], state.topic_prior, state.topic_word_prior])
        words = []
        for unit, topic in enumerate(labels := sampler.draw().tolist()):
            earlier = [word for word, other in zip(words, labels[:unit]) if other == topic]
            is_new = rng.random() * (len(earlier) + 3 * state.topic_word_prior) >= len(earlier)
            words.append(rng.integers(3) if is_new else earlier[rng.integers(len(earlier))])
        order = np.lexsort((words, np.repeat(range(3), sizes)))
        state.corpus.words[:], state.corpus.units[:] = (
            np.array(words)[order],
            units[order],
        )
        state.adopt(state.layouts)
    values = np.exp(-np.array(values))
    expected = [*(prior_mean(n, lambda rho: np.exp(-rho)) for n in (4, 3, 2)), 0.5, 0.5]
    assert z_scores(values, expected).max() < 3.5
    wrong = [*(prior_mean(n, lambda rho: np.exp(-1.15 * rho)) for n in (4, 3, 2)), 0.46, 0.46]
    assert z_scores(values, wrong).min() > 3.5


def test_a_rare_topic_finds_its_number_despite_its_unseen_places():
    sampler = make_sampler([np.ones((3, 1), int)] * 60, 3, (3.0, 3.0))
    orders, lengths = sampler.state.layouts
    orders[:5], lengths[:5], lengths[5:] = (0, 2, 1), 1, (2, 0, 1)
    rng, dispersion = np.random.default_rng(0), sampler.state.topics.dispersion
    ranking, inversions = swap_numbers(rng, sampler.state.layouts, dispersion, True)
    assert ranking.tolist() == [0, 2, 1]
    assert not inversions.any()
