"""Each sampler's draws against the exact posterior, and against that of a slightly wrong model."""

import numpy as np
import pytest
from scipy import stats

from skstruct._ihmm.chain import state as _state
from skstruct._ihmm.chain.moves import blocked
from tests.ihmm import oracle
from tests.ihmm.helpers import make_sampler

SAMPLERS = ["gibbs", "beam", "blocked"]
FIXED = {"alpha": 1.5, "gamma": 1.2, "stickiness": 0.8}
LIMIT = 4.5
# Enough to show the planted fault with Gaussian readings. A beam sweep takes the longest.
N_DRAWS = {"gibbs": 28_000, "beam": 15_000, "blocked": 28_000}
SYMBOLS = [["a", "a", "b", None], ["b", "a"]]
READINGS = np.array([[0.1, 0.3], [0.4, -0.2], [2.5, 1.0], [1.9, 2.6], [0.6, np.nan]])


def draws_of(sampler, n_draws):
    for _ in range(n_draws):
        sampler.sweep(None)
        yield sampler.chain.labels.tolist()


def check(sampler, n_draws, lengths, density, fixed=FIXED, fault=1.2):
    """The planted fault is in the weight that each state has."""
    draws = list(draws_of(sampler, n_draws))
    assert oracle.z_score(draws, oracle.posterior(lengths, density, **fixed)) < LIMIT
    faulty = oracle.posterior(lengths, lambda steps: fault * density(steps), **fixed)
    assert oracle.z_score(draws, faulty) > LIMIT
    return draws


def symbols_density(steps, prior=0.4):
    flat = SYMBOLS[0] + SYMBOLS[1]
    return oracle.symbols_density([flat[step] for step in steps], 2, prior)


def regression_density(setup, inputs, outputs, blur=0.0):
    """The model as documented, with only the data's scale taken from the setup."""
    precision = np.diag([0.01] + [1.0] * (inputs.shape[1] - 1))
    scale, n_channels = 4 * setup["prior_covariance"], outputs.shape[1]

    def density(steps):
        steps = [step for step in steps if not np.isnan(outputs[step]).all()]
        if not setup["diagonal"]:
            return oracle.regression_density(
                inputs[steps], outputs[steps], precision, scale, n_channels + 5, blur
            )
        result = 1.0
        for c in range(n_channels):
            seen = [step for step in steps if not np.isnan(outputs[step, c])]
            y, own = outputs[seen][:, [c]], scale[[c]][:, [c]]
            result *= oracle.regression_density(inputs[seen], y, precision, own, 6)
        return result

    return density


def test_the_oracles_prior_sums_to_one():
    total = sum(oracle.state_probability(z, [3, 2], **FIXED) for z in oracle.partitions(5))
    assert total == pytest.approx(1)


@pytest.mark.compiled
@pytest.mark.parametrize("name", SAMPLERS)
def test_symbols_briefly(name):
    sampler = make_sampler(SYMBOLS, sampler=name, emission_prior=0.4, **FIXED)
    check(sampler, 8000, [4, 2], symbols_density)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLERS)
def test_symbols_with_each_weight_changed(name):
    sampler = make_sampler(SYMBOLS, 1, sampler=name, emission_prior=0.4, **FIXED)
    draws = check(sampler, 40_000, [4, 2], symbols_density)
    for changed in ({"alpha": 2.0}, {"stickiness": 1.1}):
        exact = oracle.posterior([4, 2], symbols_density, **FIXED | changed)
        assert oracle.z_score(draws, exact) > LIMIT
    exact = oracle.posterior([4, 2], lambda steps: symbols_density(steps, 0.7), **FIXED)
    assert oracle.z_score(draws, exact) > LIMIT


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLERS)
def test_short_blocks_and_a_window_of_two_states_cost_no_exactness(name, monkeypatch):
    monkeypatch.setattr(_state, "BLOCK_BYTES", 4 * 48)
    monkeypatch.setattr(_state.Chain, "fit_window", lambda chain: setattr(chain, "window", 2))
    plain = FIXED | {"stickiness": 0.0, "gamma": 0.8}
    sampler = make_sampler(SYMBOLS, sampler=name, emission_prior=0.4, **plain)
    check(sampler, 36_000, [4, 2], symbols_density, plain)


@pytest.mark.slow
def test_blocks_drawn_side_by_side_cost_no_exactness(monkeypatch):
    monkeypatch.setattr(_state.Chain, "block_steps", 2)
    monkeypatch.setattr(blocked, "FEWEST_SHARED_BLOCKS", 1)
    sampler = make_sampler(SYMBOLS, sampler="blocked", emission_prior=0.4, **FIXED)
    check(sampler, 12_000, [4, 2], symbols_density)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "covariance_type", "outlier_rate"),
    [
        ("gibbs", "full", 0.0),
        ("beam", "diag", 0.0),
        ("blocked", "full", 0.0),
        ("blocked", "diag", 0.3),
    ],
)
def test_gaussian_with_a_missing_channel(name, covariance_type, outlier_rate):
    fixed = FIXED | {"gamma": 3.0, "alpha": 6.0}
    options = {"covariance_type": covariance_type, "outlier_rate": outlier_rate}
    sampler = make_sampler([READINGS], sampler=name, **options, **fixed)
    setup = sampler.chain.family.setup
    readings = (READINGS - setup["center"]) / setup["scale"]
    density = regression_density(setup, np.ones((5, 1)), readings)
    wild = np.nanprod(stats.cauchy(scale=2).pdf(readings), axis=1)
    density = oracle.with_outliers(density, wild, outlier_rate)
    check(sampler, 3 * N_DRAWS[name] // 2, [5], density, fixed)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLERS)
def test_gaussian_with_rounded_readings(name):
    """Readings lie in tight clusters, on which states would shrink but for the rounding."""
    fixed, values = FIXED | {"gamma": 3.0, "alpha": 6.0}, np.array([[0.0], [0], [3], [3], [0]])
    options = {"outlier_rate": 0.0, "resolution": 3.0}
    sampler = make_sampler([values], sampler=name, **options, **fixed)
    setup = sampler.chain.family.setup
    model = setup, np.ones((5, 1)), (values - setup["center"]) / setup["scale"]
    density = regression_density(*model, blur=(3.0 / setup["scale"]) ** 2 / 6)
    draws = check(sampler, 12_000, [5], density, fixed)
    assert oracle.z_score(draws, oracle.posterior([5], regression_density(*model), **fixed)) > LIMIT


@pytest.mark.slow
def test_autoregressive():
    sampler = make_sampler([READINGS], emission="autoregressive", **FIXED)
    setup = sampler.chain.family.setup
    readings = (READINGS - setup["center"]) / setup["scale"]
    inputs = np.column_stack((np.ones(5), np.roll(readings, 1, axis=0)))
    readings[0] = np.nan
    check(sampler, 15_000, [5], regression_density(setup, inputs, readings))


@pytest.mark.slow
def test_poisson():
    counts = np.array([0, 1, 6, np.nan, 4])
    sampler = make_sampler([counts], emission="poisson", emission_prior=2.0, **FIXED)
    rate = sampler.chain.family.setup["prior"][1, 0]
    check(sampler, 15_000, [5], lambda steps: oracle.counts_density(counts[steps], 2.0, rate))
