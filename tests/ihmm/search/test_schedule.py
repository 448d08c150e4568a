"""When the search runs, and what it leaves."""

import itertools

import numpy as np
import pytest

from skstruct._ihmm.chain.search import schedule
from skstruct._ihmm.emissions.registry import STEP_FAMILIES
from tests.ihmm.helpers import assert_consistent, data_for, make_sampler, regimes

TRIALS = [schedule.merge, schedule.vary_emission, *[schedule.split] * 4]
COUNTED = {"negative_binomial": "poisson"}


@pytest.mark.parametrize("emission", [*STEP_FAMILIES, "word"])
def test_every_kind_of_trial_leaves_a_consistent_chain(emission):
    X = data_for(COUNTED.get(emission, emission))
    sampler = make_sampler(X, emission=emission, init_states=3)
    chain, search = sampler.chain, sampler.search
    proposals = [*TRIALS, sampler.restart]
    for propose in proposals:
        assert_consistent(propose(chain.copy()) or chain)
        assert_consistent(chain)
    search.trials, search.allowance = itertools.cycle((propose, 1) for propose in proposals), 40
    assert_consistent(search.advance(chain, 1.0))
    assert search.n_spent > 39


def test_the_check_of_a_chain_notices_doubled_counts():
    chain = make_sampler(data_for("categorical"), init_states=3).chain
    chain.counts *= 2
    with pytest.raises(AssertionError):
        assert_consistent(chain)


def test_a_search_that_sets_no_record_rests_and_then_forces_no_merge(monkeypatch):
    monkeypatch.setattr(schedule, "TUNING", schedule.TUNING._replace(patience=2))
    sampler = make_sampler([regimes()[0]], init_states=3)
    search, chain = sampler.search, sampler.chain
    chain.relabel(regimes()[1].astype(np.int32))
    search.allowance, search.record = 1000, np.inf
    chain = search.advance(chain, 0.5)
    assert search.n_failures == 2
    assert search.n_spent < 100
    monkeypatch.setattr(schedule, "merge", None)
    assert search.advance(chain, 1.0).n_states == 3


def test_no_search_runs_after_burn_in():
    sampler = make_sampler(data_for("categorical"), init_states=3)
    sampler.search.allowance = 1000
    sampler.sweep(None)
    assert sampler.search.n_spent == 0
