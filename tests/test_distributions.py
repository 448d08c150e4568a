import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from skstruct.distributions import GeneralizedMallows
from tests.mallows.oracle import order_probability

ORDERINGS = np.array(list(itertools.permutations(range(4))))
REFERENCE = {
    (0, 1, 2, 3): (0.5651, 0.2873, 0.0724),
    (1, 0, 2, 3): (0.0765, 0.1057, 0.0592),
    (1, 2, 0, 3): (0.0103, 0.0389, 0.0485),
    (2, 0, 1, 3): (0.0281, 0.0641, 0.0536),
    (2, 1, 0, 3): (0.0038, 0.0236, 0.0439),
    (3, 2, 1, 0): (0.000003, 0.0007, 0.0218),
}


@pytest.mark.parametrize(("ordering", "expected"), REFERENCE.items())
def test_the_reference_values(ordering, expected):
    values = [GeneralizedMallows(np.array([2, 1, 4]) / n).pmf(ordering) for n in (1, 2, 10)]
    assert values == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("dispersion", [(2, 1, 4), (0, 0, 0), (np.inf, 0, 1e-12), (900, 1e308, 1)])
def test_probabilities_follow_the_definition(dispersion):
    center = np.array([2, 0, 3, 1])
    expected = [order_probability(ranks, dispersion) for ranks in ORDERINGS.tolist()]
    np.testing.assert_allclose(
        GeneralizedMallows(dispersion, center).pmf(center[ORDERINGS]), expected
    )


def test_shapes():
    mallows = GeneralizedMallows([1, 1])
    assert mallows.rvs().shape == (3,)
    assert mallows.rvs(0).shape == (0, 3)
    assert mallows.logpmf(mallows.rvs((4, 2))).shape == (4, 2)
    assert isinstance(mallows.logpmf([0, 2, 1]), float)


def test_one_item():
    assert GeneralizedMallows([]).pmf([0]) == 1
    assert GeneralizedMallows.fit([[0], [0]]).rvs(2).tolist() == [[0], [0]]


@pytest.mark.parametrize("dispersion", [(1.0, 0.0, 0.5), (0.3, np.inf, 1.0)])
def test_draws_follow_the_probabilities(dispersion):
    mallows = GeneralizedMallows(dispersion, [1, 3, 0, 2])
    seen = Counter(map(tuple, mallows.rvs(50_000, random_state=0).tolist()))
    possible = ORDERINGS[mallows.pmf(ORDERINGS) > 0]
    observed = [seen[tuple(ordering)] for ordering in possible.tolist()]
    assert stats.chisquare(observed, 50_000 * mallows.pmf(possible)).pvalue > 0.01


@pytest.mark.parametrize("n_items", [5, 30])
def test_fit_recovers_both_parameters(n_items):
    rng = np.random.default_rng(0)
    planted = GeneralizedMallows(rng.uniform(0.2, 2, n_items - 1), rng.permutation(n_items))
    dispersion, center = GeneralizedMallows.fit(planted.rvs(5000, random_state=rng))
    np.testing.assert_array_equal(center, planted.center)
    np.testing.assert_allclose(dispersion, planted.dispersion, atol=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_no_parameters_are_likelier_than_those_fitted(seed):
    observed = GeneralizedMallows([0.3, 0.1, 0.5]).rvs(7, random_state=seed)
    best = GeneralizedMallows.fit(observed).logpmf(observed).sum()
    for center in ORDERINGS:
        for dispersion in itertools.product([0, 0.3, 0.8, 2], repeat=3):
            assert GeneralizedMallows(dispersion, center).logpmf(observed).sum() <= best + 1e-9


def test_fit_at_the_extremes():
    assert repr(GeneralizedMallows.fit([[2, 0, 1]])) == (
        "GeneralizedMallows([inf, inf], center=[2, 0, 1])"
    )
    assert GeneralizedMallows.fit(ORDERINGS).dispersion == pytest.approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: GeneralizedMallows(1.0), "dispersion must"),
        (lambda: GeneralizedMallows([1, -1]), "dispersion must"),
        (lambda: GeneralizedMallows([np.nan]), "dispersion must"),
        (lambda: GeneralizedMallows([1], [0, 1, 2]), "center must"),
        (lambda: GeneralizedMallows([1], [1, 2]), "row 0 of center"),
        (lambda: GeneralizedMallows([1]).pmf([0, 1, 2]), "x must order 2 items"),
        (lambda: GeneralizedMallows([1]).pmf(0), "x must hold orderings"),
        (lambda: GeneralizedMallows.fit([[0, 1], [1, 1]]), "row 1 of orderings"),
        (lambda: GeneralizedMallows.fit([[0, 1], [0]]), "of the same items"),
        (lambda: GeneralizedMallows.fit([0, 1]), "one or more rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
