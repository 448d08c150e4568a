"""The moves against brute force."""

import numpy as np
import pytest

from skstruct._adaptor import _state
from skstruct._adaptor._moves.passes import DONE, FULL
from tests.adaptor import oracle
from tests.adaptor.chains import (
    ENGINES,
    FAULT,
    LIMIT,
    MODELS,
    describe,
    largest_error,
    model_sampler,
    new_sampler,
    rules_of,
    run_batches,
    snapshot,
)


def assert_samples_posterior(name, engine, n_sweeps, cut_rate=0.0, relabels=True):
    sampler = model_sampler(name, engine=engine)
    sampler.state.sentences["cut_rate"] = cut_rate
    batches = run_batches(sampler, 40, n_sweeps // 40, relabels)
    assert largest_error(batches, oracle.posterior(*MODELS[name])) < LIMIT
    assert largest_error(batches, oracle.posterior(*MODELS[name], fault=FAULT)) > LIMIT


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("name", "engine"), [("two levels, one symbol", "finite-state"), ("binary recursion", "cky")]
)
def test_short_chain_samples_the_posterior(name, engine):
    assert_samples_posterior(name, engine, 20_000, cut_rate=0.2)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "engine"), ENGINES)
def test_chain_samples_the_posterior(name, engine):
    assert_samples_posterior(name, engine, 30_000)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["one level", "two levels", "left recursion", "topics"])
def test_windows_sample_the_posterior(name):
    assert_samples_posterior(name, "finite-state", 30_000, cut_rate=0.4)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["finite-state", "cky"])
def test_sentence_move_alone_samples_the_posterior(engine):
    assert_samples_posterior("left recursion", engine, 40_000, relabels=False)


@pytest.mark.compiled
@pytest.mark.parametrize("engine", ["finite-state", "cky"])
def test_relabelling_alone_samples_the_labels(engine):
    rules, adapted, _ = MODELS["adapted start"]
    sentences = ["abab", "abab"]
    sampler = new_sampler(oracle.grammar_text(rules, adapted), sentences, engine=engine)

    def top_level(state):
        return [table for table in state[0] if table[0] == "S"]

    fixed = [("S", "abab", 2)]  # only a shared table is relabelled
    while top_level(describe(sampler, snapshot(sampler))) != fixed:
        sampler.state.resample_sentences(True)
    sampler.state.resample_sentences = lambda is_exact: None
    batches = run_batches(sampler, 40, 300)
    errors = []
    for fault in (1.0, FAULT):
        posterior = oracle.posterior(rules, adapted, sentences, fault=fault)
        posterior = {state: p for state, p in posterior.items() if top_level(state) == fixed}
        total = sum(posterior.values())
        errors.append(largest_error(batches, {s: p / total for s, p in posterior.items()}))
    assert errors[0] < LIMIT < errors[1]


@pytest.mark.compiled
def test_inexact_chain_misses_the_posterior():
    batches = run_batches(model_sampler("two levels", exact=False), 40, 100)
    assert largest_error(batches, oracle.posterior(*MODELS["two levels"])) > LIMIT


@pytest.mark.slow
def test_two_customers_of_one_sentence_share_a_table():
    """With fixed uniform rules, `ab ab` has probability .708; the usual move gives it .137."""
    grammar = "S -> W [1e12] | W S [1e12]\n@W(discount=0, concentration=1) -> Cs\n"
    grammar += "Cs -> C [1e12] | C Cs [1e12]\nC -> . [1e12]"
    (batch,) = run_batches(new_sampler(grammar, ["abab"]), 1, 60_000)
    share = sum(p for (tables, _), p in batch.items() if {table[1] for table in tables} == {"ab"})
    assert share == pytest.approx(0.708, abs=0.04)


def test_oracle_counts_a_table_before_its_children():
    rules = rules_of(W="W W | a | b")
    states = oracle.enumerate_states(rules, {"W": (0.3, 1.0)}, ["aa"])
    assert sum(state.probability for state in states) == pytest.approx(0.0242, abs=1e-4)


@pytest.mark.parametrize(("name", "engine"), ENGINES)
def test_log_joint_is_the_oracles(name, engine):
    expected, sampler = oracle.log_joints(*MODELS[name]), model_sampler(name, engine=engine)
    for sweep in range(16):
        sampler.sweep((sweep + 1) / 16)
        state = describe(sampler, snapshot(sampler))
        assert sampler.statistics()["log_joint"] == pytest.approx(expected[state])


def test_log_joint_is_accurate_for_large_priors():
    rules, adapted = rules_of(S="W:1e14 | W S:1e14", W="a:1e8 | a a:3e8"), {"W": (1e-9, 1e15)}
    expected = oracle.log_joints(rules, adapted, ["aaaa"])
    sampler = new_sampler(oracle.grammar_text(rules, adapted), ["aaaa"])
    sampler.sweep(None)
    state = describe(sampler, snapshot(sampler))
    assert sampler.statistics()["log_joint"] == pytest.approx(expected[state], abs=1e-6)


@pytest.mark.parametrize("name", ["adapted start", "adapted right recursion"])
def test_each_shared_table_is_relabelled_once_though_the_pass_repacks(name, monkeypatch):
    rules, adapted, sentences = MODELS[name]
    state = new_sampler(oracle.grammar_text(rules, adapted), sentences * 3).state
    run_pass, visited = _state.run_pass, []

    def spell(table):
        row = state.franchise.tables[table]
        return int(row["nonterminal"]), int(row["text_start"]), int(row["length"])

    def run_one_then_run_out(*arguments):
        *others, job = arguments
        if run_pass(*others, job._replace(budget=1)) == DONE:
            return DONE
        visited.append(spell(job.queue[job.cursor[0] - 1]))
        return FULL

    for _ in range(5):
        state.resample_sentences(True)
    monkeypatch.setattr(_state, "run_pass", run_one_then_run_out)
    for _ in range(5):
        visited.clear()
        state.relabel_tables(True)
        shared = np.flatnonzero(state.franchise.tables["customers"] > 1)
        assert sorted(visited) == sorted(map(spell, shared)) != []
