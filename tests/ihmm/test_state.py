"""What the chain keeps or computes by short cuts, against the same thing done plainly."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstruct._ihmm.chain import state as _state
from tests.ihmm.helpers import make_sampler, quick_fit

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
    monkeypatch.setattr(_state, "MAX_STATES", 32)
    with pytest.raises(ValueError, match="more than 32 states.*gamma"):
        quick_fit([[0, 1, 2]], gamma=1e6, sampler="beam")
