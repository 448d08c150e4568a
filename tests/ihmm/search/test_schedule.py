"""When the search runs, and what it leaves."""

import numpy as np
import pytest

from skstruct._ihmm._emissions.registry import FAMILIES
from skstruct._ihmm._search import schedule
from tests.ihmm.helpers import data_for, make_sampler


@pytest.mark.parametrize("emission", FAMILIES)
def test_every_kind_of_trial_leaves_a_consistent_chain(emission, monkeypatch):
    monkeypatch.setattr(schedule, "_LONG_REPAIR", 1)
    monkeypatch.setattr(schedule, "_SHORT_REPAIR", 1)
    monkeypatch.setattr(schedule, "_PATIENCE", 12)
    sampler = make_sampler(data_for(emission), emission=emission, init_states=3)
    sampler.search.credit, sampler.search.n_start_states = 1000, 4
    sampler.sweep(1.0)
    chain = sampler.chain
    assert sampler.search.n_trials >= 12
    assert set(chain.labels) == set(np.flatnonzero(chain.weights))
    np.testing.assert_array_equal(
        chain.counts, chain.family.count(chain.labels, chain.width, chain.latents)
    )


def test_no_search_runs_after_burn_in():
    sampler = make_sampler(data_for("categorical"), init_states=3)
    sampler.search.credit = 1000
    sampler.sweep(None)
    assert sampler.search.n_trials == 0


def test_words_get_no_new_state_during_burn_in_but_may_afterwards():
    sampler = make_sampler(
        [np.random.default_rng(0).zipf(1.2, 90)], init_states=3, gamma=50.0, alpha=50.0
    )
    sampler.search = schedule.Search(sampler.chain, 3)
    for _ in range(3):
        sampler.sweep(0.1)
    assert sampler.chain.n_states <= 3
    for _ in range(40):
        sampler.sweep(None)
        if sampler.chain.n_states > 3:
            break
    assert sampler.chain.n_states > 3
