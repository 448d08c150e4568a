"""The quick ways to count tables and products, against their definitions."""

import numpy as np
import pytest
from scipy import stats

from skstruct._ihmm.chain.arrays import aligned_copy
from skstruct._ihmm.chain.hyperparameters import count_tables
from skstruct._ihmm.emissions.linear.regression import add_products
from skstruct._numba.jit import kernel


@kernel
def draw_counts(rng, customers, concentration, bonus, out):
    for draw in range(len(out)):
        out[draw] = count_tables(rng, customers, concentration, bonus)


def chance_of(counts, customers, concentration, bonus):
    """Return the p-value of these numbers of tables, each customer opening one by its own coin."""
    exact = np.ones(1)
    for chance in concentration / (concentration + bonus + np.arange(customers)):
        exact = np.convolve(exact, [1 - chance, chance])[:100]
    seen, expected = np.bincount(counts, minlength=len(exact)), exact * len(counts)
    is_common = expected > 10
    return stats.chi2.sf(
        ((seen - expected)[is_common] ** 2 / expected[is_common]).sum(), is_common.sum()
    )


@pytest.mark.parametrize(
    ("customers", "concentration", "bonus"),
    [(3, 0.7, 0.0), (8, 0.5, 1.5), (40, 2.0, 0.0), (3000, 0.3, 0.0), (200, 3.0, 90.0)],
)
def test_tables_follow_the_restaurant(customers, concentration, bonus):
    counts = np.empty(20_000, np.int64)
    draw_counts(np.random.default_rng(0), customers, concentration, bonus, counts)
    assert chance_of(counts, customers, concentration, bonus) > 0.001
    assert chance_of(counts, customers, 1.1 * concentration, bonus) < 0.001


@pytest.mark.parametrize("concentration", [0.0, 1e-300, 1e24])
def test_extreme_concentrations_open_one_table_or_all(concentration):
    counts = np.empty(3, np.int64)
    draw_counts(np.random.default_rng(0), 50, concentration, 0.0, counts)
    assert set(counts) == {50 if concentration > 1 else 1}


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize(("n_rows", "n_columns"), [(1, 3), (17, 3), (40, 16), (9, 17)])
def test_products_equal_their_definition(n_rows, n_columns, diagonal):
    rng = np.random.default_rng(0)
    design, labels = (
        rng.normal(size=(n_rows, n_columns)),
        rng.integers(2, size=n_rows, dtype=np.int32),
    )
    is_counted, counts = np.arange(n_rows) % 5 < 4, np.zeros((2, n_columns, n_columns))
    add_products(design, labels, is_counted, 2, diagonal, counts)
    for state, found in enumerate(counts):
        own = design[is_counted & (labels == state)]
        expected = np.tril(own.T @ own)
        if diagonal:
            expected[2:, 2:] *= np.eye(n_columns - 2)
        np.testing.assert_allclose(found, expected, atol=1e-12)


def test_an_aligned_array_starts_on_a_cache_line():
    for size in range(1, 9):
        values = np.arange(3.0 * size).reshape(3, size).T
        copy = aligned_copy(values, np.float32)
        assert copy.ctypes.data % 64 == 0
        np.testing.assert_array_equal(copy, values)
