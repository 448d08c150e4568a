import copy

import numpy as np
import pytest

from tests.mallows.test_estimator import DOCUMENTS, fit


@pytest.fixture(scope="module")
def model():
    return fit(warm_start=True)


def load(model, damage):
    state = copy.deepcopy(model.__getstate__())
    damage(state, state["_saved_"]["chains"][0]["sampler"])
    loaded = object.__new__(type(model))
    loaded.__setstate__(state)
    return loaded


@pytest.mark.parametrize(
    "change", [lambda a: a[..., 1:], lambda a: a * np.nan, lambda a: a - 99, lambda a: None]
)
@pytest.mark.parametrize(
    "name", ["components_", "weights_", "dispersion_", "orders", "lengths", "votes", "dispersion"]
)
def test_a_damaged_array_is_refused(model, name, change):
    def damage(state, chain):
        owner = state if name.endswith("_") else chain
        owner[name] = change(owner[name])

    with pytest.raises(ValueError, match="damaged"):
        load(model, damage)


def test_chains_of_other_documents_reach_no_kernel(model):
    loaded = load(model, lambda _, chain: chain.update(lengths=chain["lengths"][::-1]))
    with pytest.raises(ValueError, match="damaged"):
        loaded.fit(DOCUMENTS)
