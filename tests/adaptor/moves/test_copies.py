"""Weighted samples and lexicons against brute force on the repeated data."""

import numpy as np
import pytest

from skstruct._adaptor._sampler import Sampler
from tests.adaptor import oracle
from tests.adaptor.chains import (
    LIMIT,
    MODELS,
    describe,
    given_sampler,
    largest_error,
    run_batches,
    snapshot,
)

# Each is (model, engine, unit, samples, weights).
CASES = [
    ("one level", "finite-state", "W", ["aba", "ab"], [3, 1]),
    ("two levels, one symbol", "finite-state", "W", ["aa", "a"], [2, 2]),
    ("topics", "finite-state", "T", ["xab", "yb"], [3, 2]),
    ("centre embedding", "cky", "W", ["aab"], [3]),
]


def repeated(X, weights):
    return [text for text, weight in zip(X, weights) for _ in range(weight)]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "engine", "unit", "X", "weights"), CASES)
def test_chain_samples_the_posterior_of_the_repeated_data(name, engine, unit, X, weights):
    sampler = given_sampler(name, X, engine, unit, weights=weights)
    sampler.state.sentences["cut_rate"] = 0.3
    batches = run_batches(sampler, 40, 300)
    model = (*MODELS[name][:2], repeated(X, weights))
    assert largest_error(batches, oracle.posterior(*model)) < LIMIT
    assert largest_error(batches, oracle.posterior(*model, fault=1.3)) > LIMIT


@pytest.mark.compiled
def test_copies_that_move_together_sample_the_states_in_which_they_agree():
    sampler = given_sampler("topics", ["xab"], "finite-state", "T", weights=[3])
    sampler.state.resample_single_copies = lambda is_exact: None
    batches, errors = run_batches(sampler, 40, 300), []
    for fault in (1.0, 1.2):
        posterior = oracle.posterior(*MODELS["topics"][:2], ["xab"] * 3, fault)
        alike = {s: p for s, p in posterior.items() if all(n % 3 == 0 for _, n in s[1])}
        errors.append(
            largest_error(batches, {s: p / sum(alike.values()) for s, p in alike.items()})
        )
    assert errors[0] < LIMIT < errors[1]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["finite-state", "cky"])
def test_entries_of_a_lexicon_are_customers(engine):
    lexicon = {"W": {"aa": 2}, "P": ["a"]}
    sampler = given_sampler("two levels, one symbol", ["aaa"], engine, "W", lexicon=lexicon)
    batches = run_batches(sampler, 40, 200)
    model = (*MODELS["two levels, one symbol"][:2], ["aaa", ("W", "aa"), ("W", "aa"), ("P", "a")])
    assert largest_error(batches, oracle.posterior(*model)) < LIMIT
    assert largest_error(batches, oracle.posterior(*model, fault=1.3)) > LIMIT


@pytest.mark.parametrize(("name", "engine", "unit", "X", "weights"), CASES)
def test_counts_are_those_of_the_repeated_data(name, engine, unit, X, weights):
    expected = oracle.log_joints(*MODELS[name][:2], repeated(X, weights))
    sampler, most_rows = given_sampler(name, X, engine, unit, weights=weights), 0
    for sweep in range(30):
        sampler.sweep((sweep + 1) / 8 if sweep < 8 else None)
        sampler.record()
        if sweep % 10 == 9:
            rng = np.random.default_rng(sweep)
            sampler = Sampler(sampler.state.corpus, sampler.settings, rng, sampler.save())
            sampler.sweep(None)
        state, rows = describe(sampler, snapshot(sampler)), sampler.state.sentences
        assert sampler.statistics()["log_joint"] == pytest.approx(expected[state])
        assert np.bincount(rows["sentence"], rows["copies"]).tolist() == weights
        most_rows = max(most_rows, len(rows))
    assert most_rows > len(X)
