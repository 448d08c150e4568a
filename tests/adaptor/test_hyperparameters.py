"""The moves on discounts and concentrations."""

import numpy as np
import pytest
from scipy import stats

from skstruct._adaptor._hyperparameters import Seating, resample_concentration, resample_discount


def seat_customers(rng, n_customers, discount, concentration):
    sizes = [1]
    for _ in range(n_customers - 1):
        weights = np.cumsum([*np.subtract(sizes, discount), concentration + discount * len(sizes)])
        table = np.searchsorted(weights, rng.random() * weights[-1])
        sizes[table : table + 1] = [sizes[table] + 1 if table < len(sizes) else 1]
    return Seating(n_customers, len(sizes), *np.unique(np.array(sizes, float), return_counts=True))


@pytest.mark.slow
def test_hyperparameter_moves_leave_the_prior_invariant():
    """Geweke's test, on independent chains that start from the prior."""
    rng, draws = np.random.default_rng(0), []
    for _ in range(2500):
        discount, concentration = rng.random(), max(rng.gamma(0.1, 10), 1e-29)
        for _ in range(4):
            seating = seat_customers(rng, 8, discount, concentration)
            discount = resample_discount(rng, seating, discount, concentration)
            concentration = resample_concentration(rng, seating, discount, concentration)
        draws.append((discount, concentration))
    discounts, concentrations = np.transpose(draws)
    assert stats.kstest(discounts, stats.uniform.cdf).pvalue > 0.01
    assert stats.kstest(discounts, stats.beta(1.2, 1).cdf).pvalue < 0.001
    assert stats.kstest(concentrations, stats.gamma(0.1, scale=10).cdf).pvalue > 0.01
    assert stats.kstest(concentrations, stats.gamma(0.12, scale=10).cdf).pvalue < 0.001
