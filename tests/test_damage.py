"""Each array of each stored model is damaged in turn: it is refused, or no kernel depends on it.

`.ci/run` runs this with bounds checking too, where a kernel that is misled raises an IndexError.
"""

import copy
import pickle
import warnings

import numpy as np
import pytest

from tests.stored import make

DAMAGES = {
    "short": lambda array: array[: len(array) // 2],
    "narrow": lambda array: array[..., 1:],
    "high": lambda array: np.full_like(array, 99 if array.itemsize < 2 else 30_000),
    "negative": lambda array: np.full(array.shape, -99).astype(array.dtype),
}


def arrays(value, path=()):
    """Yield the keys that lead to each numeric array, in the first of the chains only."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and value.ndim and value.size:
        yield path
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from arrays(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value if path[-1] == "_contents_" else value[:1]):
            yield from arrays(item, (*path, index))


def damaged(state, path, damage):
    owner = state = copy.deepcopy(state)
    for key in path[:-1]:
        owner = owner[key]
    owner[path[-1]] = np.ascontiguousarray(damage(owner[path[-1]]))
    return state


def use(kind, state, X, given):
    model = object.__new__(kind)
    model.__setstate__(state)
    model.predict(X)
    model.score(X)
    model.set_params(n_iter=1).fit(X, **given)


@pytest.mark.compiled
@pytest.mark.parametrize("name", make.MODELS)
def test_damage_is_refused_by_name_or_does_no_harm(name):
    model, X = make.fit(name)
    state, faults, n_refused = pickle.loads(pickle.dumps(model.__getstate__())), [], 0
    for path in arrays(state):
        for how, damage in DAMAGES.items():
            try:
                with warnings.catch_warnings(action="ignore"):
                    use(type(model), damaged(state, path, damage), X, make.given(name))
            except Exception as error:
                n_refused += 1
                if "is damaged" not in str(error):
                    faults.append(f"{how} {path}: {error!r:.100}")
    assert not faults, "\n".join(faults)
    assert n_refused > 10
