import numpy as np

from skstruct import InfiniteHMM
from skstruct._core.given import Given


def make_sampler(X, seed=0, known=None, **parameters):
    """Return the sampler that `fit` would run. Floats get the Gaussian HMM, unless told."""
    if any(kind.kind == "f" for kind in _dtypes(X[0])):
        parameters.setdefault("emission", "gaussian")
    model = InfiniteHMM(**parameters)
    return model._sampler_factory(bound_family(model, X, known))(np.random.default_rng(seed))


def _dtypes(sample):
    kinds = getattr(sample, "dtypes", [getattr(sample, "dtype", None)])
    return [kind for kind in kinds if isinstance(kind, np.dtype)]


def bound_family(model, X, known=None):
    return model._training_corpus(Given(model._read(X, reset=True), known), resume=False)


def quick_fit(X, known=None, **parameters):
    """Fit with so few sweeps that it is quick without compilation too."""
    settings = {"n_iter": 4, "init_states": 3, "random_state": 0}
    return InfiniteHMM(**settings | parameters).fit(X, known=known)


def regimes(n_steps=60, n_channels=2, seed=0):
    """Return three clear regimes, each visited twice, and their states."""
    states = np.tile(np.arange(3), 2).repeat(n_steps // 6)
    means = np.array([[0.0, 0.0, 4.0], [8.0, 3.0, 0.0], [3.0, 9.0, 9.0]])[:, :n_channels]
    return means[states] + np.random.default_rng(seed).normal(
        size=(len(states), n_channels)
    ), states


def data_for(emission):
    """Return three short sequences with gaps, as this emission takes them."""
    readings = regimes()[0]
    if emission in ("categorical", "word"):
        symbols = [
            None if step % 13 == 5 else int(x > 2) + int(x > 6)
            for step, x in enumerate(readings[:, 0])
        ]
        return [symbols[:25], [], symbols[25:]]
    if emission == "poisson":
        readings = np.abs(readings).round()
    readings[[3, 30], 0] = readings[[17, 18], 1] = readings[41] = np.nan
    return [readings[:25], readings[:0], readings[25:]]


def assert_consistent(chain):
    """Compare the chain's counts with those of its labels, before any sweep can recount them."""
    moves, before = np.zeros_like(chain.transitions), np.roll(chain.labels, 1)
    np.add.at(moves, (np.where(chain.is_start[:-1], -1, before), chain.labels), 1)
    np.testing.assert_array_equal(chain.transitions, moves)
    counts = chain.family.count(chain.labels, chain.width, chain.latents)
    np.testing.assert_allclose(chain.counts, counts)
    assert set(chain.labels) == set(np.flatnonzero(chain.weights))
