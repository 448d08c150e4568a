"""Chains that are kept to known segments, against the posterior restricted to those."""

import numpy as np
import pytest

from skstruct._adaptor import _state
from skstruct._adaptor._franchise.packing import pack
from skstruct._adaptor._sampler import Sampler
from tests.adaptor import oracle
from tests.adaptor.chains import (
    LIMIT,
    MODELS,
    NEED_CKY,
    describe,
    given_sampler,
    largest_error,
    run_batches,
    snapshot,
)

# Each is (model, units, samples, known).
CASES = {
    "whole": ("one level", ["W"], ["abab", "ab"], [["ab", "ab"], None]),
    "cached above the unit": ("two levels, one symbol", ["W"], ["aaa", "aaa"], [["a", "aa"], None]),
    "part": ("two levels", ["W"], ["abab"], [["ab", (None, "ab")]]),
    "gaps": ("left recursion", ["W"], ["abbab", "ab"], [["a", "b", (None, "bab")], None]),
    "units within units": ("adapted right recursion", ["W"], ["abab", "ab"], [["aba", "b"], None]),
    "left-recursive unit": ("adapted left recursion", ["W"], ["aba", "ba"], [["a", "ba"], None]),
    "nonterminals": ("topics", ["T", "U"], ["xaab", "yb"], [["x", ("U", "a"), (None, "ab")], None]),
    "centre embedding": ("centre embedding", ["W"], ["ababa"], [["ab", (None, "aba")]]),
}
RUNS = [(case, "cky") for case in CASES]
RUNS += [(case, "finite-state") for case in CASES if case not in NEED_CKY]


def restricted(case, weights=None):
    name, units, X, known = CASES[case]
    order = np.repeat(np.arange(len(X)), weights or 1)

    def allows(number, parts):
        return known[order[number]] is None or oracle.agrees(parts, known[order[number]])

    return (*MODELS[name][:2], [X[n] for n in order]), {"units": units, "allows": allows}


def new_sampler(case, engine, weights=None):
    name, units, X, known = CASES[case]
    sampler = given_sampler(name, X, engine, units, known=known, weights=weights)
    if not sampler.state._guided[1].has_gaps:
        sampler.state.sentences["cut_rate"] = 0.3
    return sampler


def assert_samples_restricted_posterior(case, engine, n_sweeps, weights=None):
    batches = run_batches(new_sampler(case, engine, weights), 40, n_sweeps // 40)
    model, known = restricted(case, weights)
    assert largest_error(batches, oracle.posterior(*model, **known)) < LIMIT
    assert largest_error(batches, oracle.posterior(*model, fault=1.3, **known)) > LIMIT


@pytest.mark.slow
@pytest.mark.parametrize(("case", "engine"), RUNS)
def test_chain_samples_the_restricted_posterior(case, engine):
    # The fault moves the posterior of "part" least, so it needs more draws to show.
    assert_samples_restricted_posterior(case, engine, 30_000 if case == "part" else 12_000)


@pytest.mark.slow
def test_wholly_known_samples_may_be_revisited_only_now_and_then(monkeypatch):
    monkeypatch.setattr(_state, "MOST_KNOWN_PER_SWEEP", 1)
    assert_samples_restricted_posterior("cached above the unit", "finite-state", 20_000)


@pytest.mark.slow
def test_known_samples_may_have_weights():
    assert_samples_restricted_posterior("whole", "finite-state", 8_000, weights=[2, 1])


@pytest.mark.parametrize(("case", "engine"), RUNS)
def test_every_state_agrees_and_survives_saving(case, engine):
    model, known = restricted(case)
    allowed, sampler = oracle.posterior(*model, **known), new_sampler(case, engine)
    assert len(allowed) < len(oracle.posterior(*model))
    for sweep in range(12):
        sampler.sweep((sweep + 1) / 12)
        assert describe(sampler, snapshot(sampler)) in allowed
    sampler.record()
    rng = np.random.default_rng(0)
    resumed = Sampler(sampler.state.corpus, sampler.settings, rng, sampler.save())
    before, after = (pack(s.state.franchise, s.state.sentences)[0] for s in (sampler, resumed))
    np.testing.assert_equal(tuple(after), tuple(before))
