"""What the chain keeps or computes by short cuts, against the same thing done plainly."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstruct._ihmm import _chain, _merge, _search, _start, _transitions
from skstruct._ihmm._sampler import EMISSIONS
from tests.ihmm import oracle
from tests.ihmm.helpers import data_for, make_sampler, quick_fit, regimes

SEQUENCES = st.lists(st.lists(st.sampled_from([0, 1, 2, None]), max_size=8), max_size=3)


@given(
    SEQUENCES, st.sampled_from(["gibbs", "beam", "blocked"]), st.integers(1, 20), st.integers(0, 99)
)
def test_counts_and_log_joint_equal_those_rebuilt_from_the_states(X, name, init_states, seed):
    X = [*X, [0, 1, 2]]
    sampler = make_sampler(X, seed, sampler=name, init_states=init_states, gamma=2.0)
    for _ in range(3):
        sampler.sweep(None)
    chain, trace = sampler.chain, sampler.statistics()
    moves, emitted, log_joint = np.zeros_like(chain.transitions), np.zeros_like(chain.counts), 0.0
    states = iter(chain.labels)
    for sequence in X:
        before = -1
        for symbol, state in zip(sequence, states):
            bonus = trace["stickiness"] * (before >= 0)
            mass = trace["alpha"] * chain.weights[state] + bonus * (before == state)
            log_joint += math.log(
                (moves[before, state] + mass) / (moves[before].sum() + trace["alpha"] + bonus)
            )
            moves[before, state] += 1
            before = state
            if symbol is not None:
                smoothed = emitted[state] + trace["emission_prior"]
                log_joint += math.log(smoothed[symbol] / smoothed.sum())
                emitted[state, symbol] += 1
    np.testing.assert_array_equal(chain.transitions, moves)
    np.testing.assert_array_equal(chain.counts, emitted)
    assert trace["n_states"] == len(set(chain.labels))
    log_joint += trace["n_states"] * math.log(2) + 2 * math.log(chain.rest)
    assert trace["log_joint"] == pytest.approx(log_joint)
    assert chain.weights.sum() + chain.rest == pytest.approx(1)


def test_large_counts_enter_the_log_joint():
    chain = make_sampler([[0] * 300 + [1] * 5], init_states=1).chain
    assert chain.log_emissions == pytest.approx(chain.emission.log_marginals(chain.counts).sum())


def test_gaussian_marginal_likelihood_is_a_product_of_student_densities():
    readings = regimes(n_steps=12)[0]
    emission = make_sampler([readings]).chain.emission
    found = emission.log_marginals(emission.count(np.zeros(12, np.int32), 1))[0]
    scale, rows = 4 * emission.setup["prior_covariance"], emission.design
    exact = oracle.regression_density(rows[:, :1], rows[:, 1:], np.array([[0.01]]), scale, 7)
    assert found == pytest.approx(math.log(exact))


def test_poisson_log_joint_is_a_product_of_negative_binomials():
    counts = np.array([3.0, 0.0, np.nan, 7.0])
    sampler = make_sampler([counts], emission="poisson", init_states=1)
    exact = oracle.counts_density(counts, *sampler.chain.emission.setup["prior"][:, 0])
    assert sampler.chain.log_emissions + sampler.log_constant == pytest.approx(math.log(exact))


def test_merge_gains_equal_the_change_in_the_log_density():
    chain = make_sampler(data_for("categorical"), init_states=4).chain
    gains = np.zeros(4)
    _transitions.add_merge_gains(chain.transitions, chain.weights, chain.concentrations, 3, gains)
    before = _transitions.log_transition_density(
        chain.transitions, chain.weights, chain.concentrations
    )
    chain.labels[chain.labels == 3] = 1
    chain.weights[[1, 3]] = chain.weights[[1, 3]].sum(), 0.0
    chain.recount()
    after = _transitions.log_transition_density(
        chain.transitions, chain.weights, chain.concentrations
    )
    assert gains[1] == pytest.approx(after - before)


def test_pair_entropies_equal_brute_force():
    chain = make_sampler([[0, 1, 1, 0, 2, 1, 0]]).chain
    labels = (0, 1, 1, 2, 0, 2, 1)
    chain.relabel(np.array(labels))
    model = _merge._freeze(chain)
    densities = np.exp(model.parameters[chain.emission.corpus.values])
    paths = oracle.path_densities(model.matrix[-1, :3], model.matrix, densities)
    for a, b in ((0, 1), (0, 2), (1, 2)):
        alike = [
            p
            for z, p in paths.items()
            if all(x == y or {x, y} == {a, b} for x, y in zip(z, labels))
        ]
        assert _merge.pair_entropies(chain)[a, b] == pytest.approx(
            math.log(sum(alike) / paths[labels])
        )


@pytest.mark.parametrize("emission", EMISSIONS)
def test_every_kind_of_trial_leaves_a_consistent_chain(emission, monkeypatch):
    monkeypatch.setattr(_search, "_LONG_REPAIR", 1)
    monkeypatch.setattr(_search, "_SHORT_REPAIR", 1)
    monkeypatch.setattr(_search, "_PATIENCE", 12)
    sampler = make_sampler(data_for(emission), emission=emission, init_states=3)
    sampler.search.credit, sampler.search.n_start_states = 1000, 4
    sampler.sweep(1.0)
    chain = sampler.chain
    assert sampler.search.n_trials >= 12
    assert set(chain.labels) == set(np.flatnonzero(chain.weights))
    np.testing.assert_array_equal(chain.counts, chain.emission.count(chain.labels, chain.width))


def test_no_search_runs_after_burn_in():
    sampler = make_sampler(data_for("categorical"), init_states=3)
    sampler.search.credit = 1000
    sampler.sweep(None)
    assert sampler.search.n_trials == 0


def test_word_classes_follow_context():
    rng = np.random.default_rng(0)
    sentences = [[(part, rng.integers(12)) for part in "abc"] + [None] for _ in range(100)]
    emission = make_sampler(sentences, init_states=1, emission="categorical").chain.emission
    labels = _start.first_labels(emission, 3, rng).reshape(-1, 4)[:, :3]
    assert (labels == labels[0]).all()
    assert len(set(labels[0])) == 3


def test_words_get_no_new_state_during_burn_in_but_may_afterwards():
    sampler = make_sampler(
        [np.random.default_rng(0).zipf(1.2, 90)], init_states=3, gamma=50.0, alpha=50.0
    )
    sampler.search = _search.Search(sampler.chain, 3)
    for _ in range(3):
        sampler.sweep(0.1)
    assert sampler.chain.n_states <= 3
    for _ in range(40):
        sampler.sweep(None)
        if sampler.chain.n_states > 3:
            break
    assert sampler.chain.n_states > 3


def test_the_arrays_grow_with_the_states():
    model = quick_fit(
        [np.arange(40) % 5],
        init_states=12,
        gamma=500.0,
        alpha=500.0,
        n_iter=16,
        burn_in=0,
        sampler="gibbs",
    )
    assert model.trace_["n_states"].max() > 16


def test_too_many_states_are_refused(monkeypatch):
    monkeypatch.setattr(_chain, "MAX_STATES", 32)
    with pytest.raises(ValueError, match="more than 32 states.*gamma"):
        quick_fit([[0, 1, 2]], gamma=1e6, sampler="beam")
