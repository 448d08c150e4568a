"""The gains of merges, against the densities before and after."""

import math

import numpy as np
import pytest

from skstruct._ihmm.chain import transitions as _transitions
from skstruct._ihmm.chain.search import evidence
from tests.ihmm import oracle
from tests.ihmm.helpers import data_for, make_sampler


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
    model = evidence.freeze(chain)
    densities = np.exp(model.parameters[chain.family.rows.values])
    paths = oracle.path_densities(model.matrix[-1, :3], model.matrix, densities)
    for a, b in ((0, 1), (0, 2), (1, 2)):
        alike = [
            p
            for z, p in paths.items()
            if all(x == y or {x, y} == {a, b} for x, y in zip(z, labels))
        ]
        assert evidence.pair_entropies(chain)[a, b] == pytest.approx(
            math.log(sum(alike) / paths[labels])
        )
