"""The density of the readings: against brute force, and at forecasting, filling and sampling."""

import copy
import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, signal, stats

from skstruct import InfiniteHMM
from tests.ihmm import oracle
from tests.ihmm.helpers import quick_fit, regimes


def fit(X, emission="level", **parameters):
    return InfiniteHMM(layout="series", emission=emission, random_state=0, **parameters).fit(X)


def one_state(X, emission="level", **parameters):
    """A run must be as long as the data, so there is one."""
    return quick_fit(X, layout="series", emission=emission, window=len(X), **parameters)


def autoregression(n_steps, *coefs, seed=0):
    noise = np.random.default_rng(seed).normal(size=n_steps + 200)
    return signal.lfilter([1], [1, *-np.array(coefs)], noise)[200:]


def daily(n_days, period=24, seed=0):
    phases = np.arange(n_days * period) % period
    usual = 100 + 30 * np.sin(2 * np.pi * phases / period) + 25 * (phases == period // 3)
    return usual + np.random.default_rng(seed).normal(0, 2, len(usual)), usual


@functools.cache
def two_levels():
    readings = np.repeat([0.0, 12, 0, 12], 20) + autoregression(80, 0.6)
    return quick_fit(readings, layout="series", emission="level"), readings


def test_with_no_lags_the_scores_are_the_sum_over_all_paths():
    model = copy.deepcopy(two_levels()[0])
    found = model._density_
    found["terms"][:], found["wanders"][:], found["leeways"][:] = 2**40, False, 1.0
    found["ranges"][:], found["pull_doubts"][:] = [-1e6, 1e6], 0.0
    (degrees, scale, _), unit = found["tails"][0], found["scales"][0]
    means = found["centres"] + unit * found["coefs"][:, 0, 0, 0]
    rows = np.array([1.0, 6.0, np.nan, 11.0, 5.0])
    densities = stats.t(degrees, means, unit * scale * found["deviations"][:, 0, 0]).pdf(
        rows[:, None]
    )
    densities[2] = 1.0
    paths = oracle.path_densities(found["moves"][-1], found["moves"][:-1], densities)
    assert model.score_samples(rows).sum() == pytest.approx(np.log(sum(paths.values())))


@pytest.mark.compiled
@pytest.mark.parametrize("past", [[], [0.5], [0.5, 1.0, 12.0], [0.5, np.nan], [40.0, 41.0]])
def test_the_next_readings_density_integrates_to_one(past):
    model = copy.copy(two_levels()[0])
    model._is_series_ = False
    grid = np.sinh(np.linspace(-7, 7, 1501))
    surprise = [steps[-1] for steps in model.surprise([[*past, value] for value in grid])]
    assert integrate.trapezoid(np.exp(-np.array(surprise)), grid) == pytest.approx(1, abs=2e-3)


@pytest.mark.compiled
def test_that_of_two_related_channels_does_too():
    first = autoregression(400, 0.5)
    model = one_state(np.column_stack((first, 3 * first + 2 * autoregression(400, 0.0, seed=1))))
    assert model._density_["parents"][1, 0] == 0
    model._is_series_, grid = False, np.linspace(-9, 9, 61)
    rows = [[[0.5, 1.0], [a, 3 * b]] for a in grid for b in grid]
    surprise = np.array([steps[-1] for steps in model.surprise(np.array(rows))])
    assert np.exp(-surprise).sum() * 0.3 * 0.9 == pytest.approx(1, abs=5e-3)


def test_gaps_and_forecasts_are_the_means_of_the_autoregressions_joint_gaussian():
    model = one_state(autoregression(120, 1.2, -0.6))
    found, size = model._density_, 9
    lags = found["terms"][0, :, 0]
    system, shifts, deviations = np.eye(size), np.zeros(size), np.zeros(size)
    for step in range(size):
        count = np.sum(lags <= step)
        shifts[step], *coefs = found["coefs"][0, 0, count, : count + 1]
        system[step, step - lags[:count]] = -np.array(coefs)
        deviations[step] = found["deviations"][0, 0, count] * (1 if step else found["leeways"][0])
    inverse = np.linalg.inv(system) * found["scales"]
    mean, covariance = found["centres"] + inverse @ shifts, inverse * deviations**2 @ inverse.T

    def conditioned(values):
        seen = ~np.isnan(values)
        slopes = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[seen])
        return mean + (values - mean)[seen] @ slopes

    values = np.array([np.nan, 1.0, 2.0, np.nan, np.nan, -1.0, -0.5, np.nan, np.nan])
    np.testing.assert_allclose(model.impute(values), conditioned(values), atol=1e-6)
    values[:7] = np.linspace(0, 2, 7)
    ahead = model.forecast(values[:8], 1, random_state=0)
    np.testing.assert_allclose(ahead[:, 0], conditioned(values)[-1:], atol=1e-6)


def test_a_gap_is_filled_from_a_channel_that_moves_with_it():
    first = autoregression(80, 0.0)
    table = np.column_stack((first, 5 * first + autoregression(80, 0.0, seed=1) / 10))
    gappy = table.copy()
    gappy[[10, 30], 0] = gappy[50, 1] = np.nan
    np.testing.assert_allclose(one_state(gappy).impute(gappy), table, atol=0.3)


def test_a_season_is_found_and_serves_a_series_shorter_than_it():
    readings, usual = daily(10, period=12)
    model, short = one_state(readings), usual[2:12].copy()
    short[[2, 3]] = np.nan
    np.testing.assert_allclose(model.impute(short), usual[2:12], atol=5)
    assert model.anomalies(usual[2:12]).empty


@pytest.mark.compiled
@pytest.mark.parametrize("emission", ["auto", "pattern"])
@pytest.mark.parametrize("n_given", [15, 24 * 30])
def test_a_season_is_forecast_with_no_option(emission, n_given):
    readings, usual = daily(32)
    ahead = fit(readings[:-48], emission).forecast(readings[:-48][-n_given:], 48, random_state=0)
    assert np.abs(ahead[:, 0] - usual[-48:]).mean() < 1.5


@pytest.mark.compiled
@pytest.mark.parametrize("coefs", [(0.0,), (0.9,), (1.0,), (1.6, -0.8)])
def test_intervals_cover_new_readings(coefs):
    values = autoregression(14_000, *coefs)
    model = one_state(values[:2000])
    model._is_series_, windows = False, values[2000:].reshape(-1, 20)
    _, lows, highs = np.stack(model.forecast(list(windows[:, :15]), 5, random_state=0)).T
    shares = ((lows <= windows[:, 15:].T) & (windows[:, 15:].T <= highs)).mean(axis=1)
    assert 0.87 < shares.mean() < 0.93


@pytest.mark.compiled
def test_a_line_goes_on():
    values = 0.03 * np.arange(800) + autoregression(800, 0.0)
    mean, low, high = fit(values, "auto").forecast(values, 100, random_state=0)[-1]
    assert low < 27 < high
    assert mean == pytest.approx(27, abs=1)


@pytest.mark.compiled
@pytest.mark.parametrize("kind", ["solar", "counts"])
def test_forecasts_samples_and_fills_keep_to_a_floor(kind):
    rng, sun = np.random.default_rng(0), np.maximum(np.sin(np.arange(960) * np.pi / 12), 0)
    values = (
        100 * sun * rng.uniform(0.5, 1, 960) if kind == "solar" else rng.poisson(0.2 + sun) * 1.0
    )
    model, gappy = fit(values, "auto"), np.where(np.arange(960) % 7, values, np.nan)
    assert model.forecast(values, 48, (0.01, 0.99), random_state=0).min() == 0
    assert model.sample(500, random_state=0)[0].min() == 0
    assert model.impute(gappy).min() == 0


def test_a_floor_that_the_new_readings_pass_is_none():
    values = np.linspace(60, 1, 60) + autoregression(60, 0.0) / 10
    model = one_state(values, "trend")
    assert model.forecast(values, 5, random_state=0).min() == 0
    assert model.forecast(values - 30, 5, random_state=0).max() < -25


@pytest.mark.compiled
def test_samples_have_the_rhythm_of_their_states():
    turns = np.repeat([0.1, 0.5, 0.1], 1000)
    model = fit(np.sin(turns.cumsum()) + autoregression(3000, 0.0) / 20, "pattern")
    values, states = model.sample(10_000, random_state=0)
    stays = states[1:] == states[:-1]
    slow, fast = (np.diff(values[:, 0])[stays & (states[1:] == k)].std() for k in range(2))
    assert 2 * slow < fast
    assert values.std() == pytest.approx(0.7, abs=0.25)


@pytest.mark.compiled
def test_a_new_rhythm_is_surprising_and_novel():
    wave = np.sin(np.arange(2000) / 5) + autoregression(2000, 0.0) / 10
    model, noise = fit(wave, "pattern"), 5 * autoregression(200, 0.0, seed=1)
    assert model.surprise(noise).mean() > model.surprise(wave).mean() + 10
    assert np.median(model.stream().update(noise).novelty) > 0.99


@pytest.mark.compiled
def test_scores_compare_across_emissions_and_follow_the_units():
    readings = regimes(600)[0]
    scores = [fit(readings, emission).score(readings) for emission in ("level", "auto", "gaussian")]
    assert np.ptp(scores) < 0.1
    assert fit(100 * readings).score(100 * readings) == pytest.approx(scores[0] - 2 * np.log(100))


@pytest.mark.parametrize("emission", ["level", "trend"])
def test_states_have_means_and_covariances(emission):
    readings, states = regimes()
    model = quick_fit(readings, layout="series", emission=emission)
    assert model.means_.shape == (model.n_states_, 2)
    variances = np.linalg.eigvalsh(model.covars_)
    assert ((0.1 < variances) & (variances < 4)).all()


def test_labels_and_booleans_beside_numbers():
    readings, states = regimes()
    table = pd.DataFrame(
        {"x": readings[:, 0], "on": states == 1, "mode": np.array(list("abc"))[states]}
    )
    model = quick_fit(table, layout="series")
    assert np.isnan(model.covars_[:, 2]).all()
    drawn = model.sample(40, random_state=0)[0]
    assert set(drawn[:, 1]) <= {0, 1}
    assert set(drawn[:, 2]) <= set("abc")
    ahead = model.forecast(table, 2, random_state=0).filter(like="mode=")
    np.testing.assert_allclose(ahead.sum(axis=1), 1)
    assert ahead.iloc[0].idxmax() == "mode=c"
    gappy = table.assign(mode=table["mode"].mask(table.index == 15))
    assert model.impute(gappy).equals(table)
    assert model.surprise(table.assign(mode="z")).mean() > model.surprise(table).mean() + 2


def test_ends_are_part_of_a_sequences_score():
    sequences = list(regimes()[0].reshape(6, 10, 2))
    model = quick_fit(sequences, emission="level", end_state=True)
    totals = [steps.sum() for steps in model.surprise([*sequences, []])]
    np.testing.assert_allclose(model.score_samples([*sequences, []]), -np.array(totals))
    assert len(set(map(len, model.sample(10, random_state=0)[0]))) > 1


def test_a_damaged_stream_is_refused():
    model, readings = two_levels()
    stream = model.stream()
    stream.update(readings[:3])
    stream._tracks[None].counters[3] = 99
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(pickle.dumps(stream))


@pytest.mark.parametrize("emission", ["level", "trend"])
def test_a_model_of_format_2_goes_on_and_asks_for_a_new_fit_for_the_rest(emission):
    readings = regimes()[0]
    readings[7, 0] = np.nan
    state = quick_fit(readings, layout="series", emission=emission).__getstate__()
    model = object.__new__(InfiniteHMM)
    model.__setstate__(state | {"_format_version": 2})
    stream = model.stream()
    surprise = [
        stream.update(rows).surprise for rows in (readings[:1], readings[1:30], readings[30:])
    ]
    assert stream.delay == len(last := stream.end().surprise) > 0
    np.testing.assert_allclose(np.concatenate([*surprise, last]), model.surprise(readings))
    assert model.impute(readings)[7, 0] == pytest.approx(0, abs=1.5)
    assert model.to_frame(readings + 100)["label"].min() >= 0
    for method in (
        model.sample,
        lambda: model.forecast(readings, 1),
        lambda: model.anomalies(readings),
    ):
        with pytest.raises(ValueError, match="earlier release.*Fit the model again"):
            method()


@pytest.mark.compiled
@pytest.mark.parametrize("day", [24, 48])
def test_regimes_that_keep_to_a_schedule_are_foretold_by_it(day):
    days, hours = np.divmod(np.arange(6 * 7 * day) * 24 / day, 24)
    expected = 20.0 * ((hours > 8) & (hours < 18) & (days % 7 < 5))
    readings = np.random.default_rng(0).normal(expected)
    past, week = readings[: -7 * day], expected[-7 * day :]
    model = InfiniteHMM(layout="series", random_state=0).fit(past)
    assert model.n_states_ == 2
    assert np.abs(model.forecast(past, len(week), (), random_state=0).ravel() - week).mean() < 1
    readings[-7 * day : -5 * day] = np.nan
    assert np.abs(model.impute(readings) - expected)[-7 * day : -5 * day].mean() < 1


@pytest.mark.compiled
def test_new_data_that_leave_the_schedule_are_foretold_by_their_states():
    rng = np.random.default_rng(0)
    model = fit(rng.normal(np.repeat([0, 8] * 6, 100)), "auto")
    today = rng.normal(np.repeat([0, 8, 0, 8], [330, 40, 170, 260]))
    assert model.forecast(today, 3, (), random_state=0).ravel() == pytest.approx(8, abs=0.5)
    today[200:260] = np.nan
    assert np.abs(model.impute(today)[200:260]).mean() < 1.5
