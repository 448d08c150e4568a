"""The log joint probability, and moves on the Pitman-Yor parameters."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from skstruct._adaptor._franchise.counting import LARGE
from skstruct._adaptor._franchise.packing import occupied_tables
from skstruct._adaptor._franchise.records import Franchise
from skstruct._core.random import slice_sample

# discount ~ Beta(1, 1) and concentration ~ Gamma(shape, scale), cut off where floats need it.
MEAN_DISCOUNT = 0.5
CONCENTRATION_SHAPE, CONCENTRATION_SCALE = 0.1, 10.0
MIN_CONCENTRATION, MAX_CONCENTRATION = 1e-30, 1e30
# A table has fewer customers than 2 to this power.
CUSTOMER_BITS = 44


class Seating(NamedTuple):
    """What the probability of one restaurant's seating depends on."""

    n_customers: int
    n_tables: int
    sizes: np.ndarray  # the distinct numbers of customers at a table
    frequencies: np.ndarray  # how many tables have each


def count_seatings(franchise: Franchise) -> dict[int, Seating]:
    """Return the seating of each adapted nonterminal."""
    adapted = np.flatnonzero(franchise.nonterminals["rank"])
    occupied = occupied_tables(franchise)
    keys = franchise.tables["nonterminal"][occupied].astype(np.int64) << CUSTOMER_BITS
    keys, frequencies = np.unique(
        keys + franchise.tables["customers"][occupied].astype(np.int64), return_counts=True
    )
    sizes, frequencies = (keys % 2**CUSTOMER_BITS).astype(float), frequencies.astype(float)
    firsts = np.searchsorted(keys >> CUSTOMER_BITS, adapted, "left")
    stops = np.searchsorted(keys >> CUSTOMER_BITS, adapted, "right")
    rows = franchise.nonterminals[adapted]
    return {
        number: Seating(n_customers, n_tables, sizes[first:stop], frequencies[first:stop])
        for number, n_customers, n_tables, first, stop in zip(
            adapted.tolist(), rows["customers"].tolist(), rows["uses"].tolist(), firsts, stops
        )
    }


def _log_rising(start: float, step: float, count: int) -> float:
    """Return the log of start * (start + step) * ..., with `count` factors."""
    if step == 0.0:
        return count * math.log(start)
    ratio = start / step
    if ratio > LARGE:  # Stirling's series
        growth = (ratio + count - 0.5) * math.log1p(count / ratio) if ratio < math.inf else count
        return count * (math.log(start) - 1.0) + growth
    return count * math.log(step) + math.lgamma(ratio + count) - math.lgamma(ratio)


def _log_openings(seating: Seating, discount: float, concentration: float) -> float:
    opened = _log_rising(concentration, discount, seating.n_tables)
    return opened - _log_rising(concentration, 1.0, seating.n_customers)


def _log_joinings(seating: Seating, discount: float) -> float:
    joined = float(seating.frequencies @ gammaln(seating.sizes - discount))
    return joined - seating.n_tables * math.lgamma(1.0 - discount)


def _log_seating(seating: Seating, discount: float, concentration: float) -> float:
    """Return the log probability of a seating."""
    return _log_openings(seating, discount, concentration) + _log_joinings(seating, discount)


def _log_dirichlet_terms(priors: np.ndarray, counts: np.ndarray) -> float:
    used = np.flatnonzero(counts)
    priors, counts = priors[used], counts[used]
    # For a large prior, the first terms of the series in count / prior.
    series = counts * np.log(priors + (counts - 1) / 2)
    exact = gammaln(priors + counts) - gammaln(priors)
    return float(np.where(priors > LARGE * np.sqrt(counts), series, exact).sum())


def log_joint(franchise: Franchise) -> float:
    """Return the log probability of all trees and seatings, given the Pitman-Yor parameters."""
    rules, rows = franchise.rules, franchise.nonterminals
    total = _log_dirichlet_terms(rules["prior"], rules["count"])
    total -= _log_dirichlet_terms(rows["prior"], rows["uses"])
    for number, seating in count_seatings(franchise).items():
        row = rows[number]
        total += _log_seating(seating, float(row["discount"]), float(row["concentration"]))
    return total


def resample_discount(
    rng: np.random.Generator, seating: Seating, discount: float, concentration: float
) -> float:
    """Make one move on a discount."""
    return slice_sample(
        rng,
        lambda value: _log_seating(seating, value, concentration),
        discount,
        lower=0.0,
        upper=1.0,
    )


def resample_concentration(
    rng: np.random.Generator, seating: Seating, discount: float, concentration: float
) -> float:
    """Make one move on the log of a concentration."""

    def log_density(log_value: float) -> float:
        value = math.exp(log_value)
        log_prior = CONCENTRATION_SHAPE * log_value - value / CONCENTRATION_SCALE
        return log_prior + _log_openings(seating, discount, value)

    lower, upper = math.log(MIN_CONCENTRATION), math.log(MAX_CONCENTRATION)
    return math.exp(
        slice_sample(rng, log_density, math.log(concentration), lower=lower, upper=upper)
    )
