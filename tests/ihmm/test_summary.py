"""From the draws to the reported states, over chains and warm starts."""

import numpy as np

from skstruct._ihmm.chain.arrays import pad_states
from skstruct._ihmm.chain.sampler import Sampler
from skstruct._ihmm.chain.summary import Summary
from tests.ihmm.helpers import make_sampler, quick_fit, regimes


def test_brief_states_that_follow_each_other_in_a_slot_are_not_one_lasting_state():
    chain, summary = make_sampler([[0] * 11 + [1]], init_states=1).chain, Summary(12, None)
    for sweep in range(60):
        chain.labels[-1] = sweep % 20 != 10
        chain.weights = pad_states(np.bincount(chain.labels) / 12, chain.width)
        chain.recount()
        summary.add(chain)
    assert summary.freeze(chain.family, False, None)["row_labels"].tolist() == [0] * 12


def test_a_regime_that_passes_from_one_state_to_a_new_one_is_kept(monkeypatch):
    chain, summary = make_sampler([[0] * 8 + [1] * 4], init_states=1).chain, Summary(12, None)
    monkeypatch.setattr(chain.family, "shortest_run", 3)
    for sweep in range(60):
        chain.labels[8:] = 1 if sweep < 40 else 2
        chain.labels[3] = 3 * (sweep > 10)  # too short for a run
        chain.weights = pad_states(np.bincount(chain.labels) / 12, chain.width)
        chain.recount()
        summary.add(chain)
    assert summary.freeze(chain.family, False, None)["row_labels"].tolist() == [0] * 8 + [1] * 4


def test_the_best_chain_is_the_one_with_most_evidence_whatever_its_log_joint(monkeypatch):
    readings, states = regimes()
    starts, start, statistics = iter([states % 1, states]), Sampler.__init__, Sampler.statistics

    def start_in_turn(self, *arguments):
        start(self, *arguments)
        self.chain.relabel(next(starts))

    def favour_few_states(self):
        return statistics(self) | {"log_joint": -self.chain.n_states}

    monkeypatch.setattr(Sampler, "__init__", start_in_turn)
    monkeypatch.setattr(Sampler, "statistics", favour_few_states)
    model = quick_fit([readings], emission="gaussian", n_chains=2, n_iter=1, burn_in=0, gamma=1e-9)
    assert model.trace_["n_states"].ravel().tolist() == [1, 3]
    assert model.n_states_ == 3


def test_draws_from_before_a_warm_start_are_numbered_as_the_states_now_are(monkeypatch):
    readings = np.repeat([0.0, 50.0], [24, 16]) + np.random.default_rng(0).normal(size=40)
    options = {"layout": "series", "emission": "gaussian", "keep_draws": True, "warm_start": True}
    model = quick_fit(readings, init_states=2, **options)
    before, numbers = model.labels_, Summary._numbers
    monkeypatch.setattr(Summary, "_numbers", lambda self, slots: numbers(self, slots[::-1]))
    model.fit(readings)
    np.testing.assert_array_equal(model.labels_, 1 - before)
    assert len(model.draws_[0]) == 6
    for draw in model.draws_[0]:
        np.testing.assert_array_equal(draw, model.labels_)
