"""`emission="auto"` on families of signals that anyone would get right by eye."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.metrics import adjusted_rand_score

from skstruct import InfiniteHMM
from tests.ihmm.emissions.regimes.helpers import changes, order_of_states, rhythms, staircase
from tests.ihmm.emissions.regimes.planted import CHANGES, planted_changes, steady_signals
from tests.ihmm.planted import _path, planted_hmm


def fit(X, known=None, **parameters):
    return InfiniteHMM(layout="series", random_state=0, **parameters).fit(X, known=known)


def step(seed, noise=1.0, n_rows=600):
    rng = np.random.default_rng(seed)
    levels = np.repeat([[20.0, 1500.0], [25.0, 1100.0]], n_rows // 2, axis=0)
    readings = levels + noise * rng.normal(0, [0.5, 40], levels.shape)
    return pd.DataFrame(readings, columns=["heat", "load"])


def is_right(model, kinds):
    return model.n_states_ == kinds.max() + 1 and adjusted_rand_score(kinds, model.labels_) >= 0.9


@pytest.mark.slow
def test_planted_changes_are_found():
    cases = [planted_changes(what, seed, 4000) for what in CHANGES for seed in range(12)]
    assert np.mean([is_right(fit(readings), kinds) for readings, kinds in cases]) >= 0.9


@pytest.mark.slow
def test_steady_signals_are_one_regime():
    signals = [steady_signals(seed, n) for seed in range(3) for n in (400, 3000)]
    assert np.mean([fit(x).n_states_ > 1 for own in signals for x in own.values()]) <= 0.05


@pytest.mark.compiled
@pytest.mark.parametrize("emission", ["auto", "pattern"])
@pytest.mark.parametrize(("seed", "noise"), [(0, 0), (1, 0.2), (2, 1), (3, 1), (4, 1)])
def test_a_step_makes_no_regime_of_its_transition(emission, seed, noise):
    labels = fit(step(seed, noise), emission=emission).labels_
    assert changes(labels) == [pytest.approx(300, abs=0 if emission == "auto" else 15)]


@pytest.mark.compiled
@pytest.mark.parametrize("noise", [0, 0.02, 0.2])
@pytest.mark.parametrize("sizes", [(1, 0, 1), (1, 3, 1)])
def test_a_rhythm_that_stops_or_grows_has_two_kinds(sizes, noise):
    wave = np.sin(0.3 * np.arange(1500)) * np.repeat(sizes, 500)
    model = fit(wave + noise * np.random.default_rng(0).normal(size=1500))
    assert is_right(model, np.repeat([0, 1, 0], 500))


@pytest.mark.compiled
@pytest.mark.parametrize(("gap", "n_kinds"), [(8, 2), (3, 2), (1.8, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_frequent_changes_are_not_taken_for_noise(gap, n_kinds, seed):
    rng = np.random.default_rng(seed)
    order, lengths = rng.integers(1, n_kinds, 30).cumsum() % n_kinds, rng.integers(30, 120, 30)
    model = fit(staircase(gap * order, lengths, seed))
    assert is_right(model, order.repeat(lengths))
    assert len(changes(model.labels_)) == 29


@pytest.mark.compiled
def test_each_short_subject_gets_its_step():
    rng = np.random.default_rng(0)
    is_late = np.arange(60) >= rng.integers(15, 45, (30, 1))
    readings = 8 * is_late.ravel() + rng.normal(size=is_late.size)
    table = pd.DataFrame({"subject": np.arange(30).repeat(60), "reading": readings})
    assert adjusted_rand_score(is_late.ravel(), fit(table, group_by="subject").labels_) == 1


@pytest.mark.compiled
@pytest.mark.parametrize("emission", ["auto", "level"])
def test_channels_that_repeat_one_another_hide_no_change(emission):
    rng = np.random.default_rng(0)
    copies = rng.normal(size=(900, 1)) + 0.05 * rng.normal(size=(900, 12))
    readings = np.column_stack((copies, staircase([0, 2, 0], 300, seed=1)))
    assert order_of_states(fit(readings, emission=emission).labels_) == [0, 1, 0]


def switching(emission, rng):
    n_states = 2 if emission == "autoregressive" else 3
    states = _path(0.7 * np.eye(n_states) + 0.3 / n_states, 1500, rng)
    readings = rng.normal(size=1500)
    if emission == "autoregressive":
        for step_number in range(1, 1500):
            readings[step_number] += (0.9, -0.8)[states[step_number]] * readings[step_number - 1]
    return {
        "gaussian": 1.5 * states,
        "student": 5 * states + rng.standard_t(2, 1500),
        "poisson": rng.poisson(np.array([1, 8, 25])[states]).astype(float),
        "autoregressive": readings,
    }[emission]


@pytest.mark.slow
@pytest.mark.parametrize("emission", ["gaussian", "student", "poisson", "autoregressive"])
def test_states_that_change_every_few_steps_get_their_emission(emission):
    assert fit(switching(emission, np.random.default_rng(0)), n_iter=20).emission_ == emission


@pytest.mark.slow
@pytest.mark.parametrize("dynamics", ["sticky", "cyclic", "fast-switching"])
def test_a_planted_hmm_is_fitted_as_if_its_emission_were_named(dynamics):
    readings = planted_hmm(dynamics, "gaussian", 0)[0]
    named = fit(readings, emission="gaussian", n_iter=60)
    np.testing.assert_array_equal(fit(readings, n_iter=60).labels_, named.labels_)


@pytest.mark.compiled
def test_new_data_get_the_regimes_that_were_found():
    model = fit(rhythms([8, 20, 8], 300))
    labels = model.predict(rhythms([20, 8], [150, 250], seed=1))
    assert changes(labels) == [pytest.approx(150, abs=8)]
    assert labels[[0, -1]].tolist() == model.labels_[[450, 0]].tolist()
    assert sorted(model.names_) == ["period 20", "period 8.0"]


@pytest.mark.compiled
def test_a_slope_that_comes_back_is_one_kind():
    ramp = np.repeat([0.1, -0.1, 0.1, -0.1], [150, 100, 200, 120]).cumsum()
    model = fit(ramp + np.random.default_rng(0).normal(0, 0.3, len(ramp)))
    assert order_of_states(model.labels_) == [0, 1, 0, 1]
    assert model.names_.tolist() == ["rising", "falling"]


@pytest.mark.compiled
def test_a_change_that_the_data_hardly_support_has_a_low_probability():
    def least_probabilities(gap):
        for seed in range(12):
            readings = staircase([0, gap], 50, seed)
            if len(runs := fit(readings).to_frame(readings)) > 1:
                yield runs.probability.min()

    assert np.median(list(least_probabilities(1.2))) < 0.9
    assert min(least_probabilities(5)) > 0.99


def test_names_say_what_sets_a_state_apart():
    table = step(0, n_rows=40).assign(valve=np.repeat(["open", "shut"], 20))
    model = fit(table.drop(columns="load"), n_iter=4)
    assert model.names_[model.labels_[[0, -1]]].tolist() == [
        "heat low, valve open",
        "heat high, valve shut",
    ]
    assert "level" in model.choice_


def test_fifteen_rows_get_a_result():
    model = fit(staircase([0, 15], [7, 8]), n_iter=4)
    assert changes(model.labels_) == [7]


def test_a_few_readings_among_many_blanks_are_no_sure_state():
    readings = np.full(900, np.nan)
    readings[[3, 200, 410, 411, 800]] = [1.0, 2.0, 1.5, 1.2, 1.9]
    assert fit(readings, n_iter=4).to_frame(readings).probability.max() < 0.2


def test_an_exact_square_wave_is_a_rhythm():
    model = fit(staircase(np.tile([0, 30], 4), 8), n_iter=4)
    assert model.n_states_ == 1


def test_a_signal_that_no_regression_explains_is_left_to_the_other_searches():
    spikes = np.tile(np.random.default_rng(0).normal(size=37) ** 3, 4)
    model = fit(spikes, n_iter=4, min_duration=6)
    assert model.n_states_ == 1
    assert "one regime" in model.choice_


def test_short_sequences_get_a_state_per_step():
    model = InfiniteHMM(n_iter=4, random_state=0).fit(list(staircase([0, 9], 15).reshape(10, 3, 1)))
    assert model.emission_ == "gaussian"


@pytest.mark.compiled
def test_the_options_work_under_auto():
    lengths = [200, 12, 200, 200]
    readings = staircase([0, 6, 0, 6], lengths)
    assert order_of_states(fit(readings).labels_) == [0, 1, 0, 1]
    for option in ({"min_duration": 50}, {"window": 100}):
        assert np.diff(changes(fit(readings, **option).labels_), prepend=0).min() >= 50


@pytest.mark.compiled
def test_known_names_part_what_the_search_would_not():
    readings, known = staircase([0, 0.8], 60, seed=1), np.full(120, None)
    known[:40], known[80:] = "before", "after"
    assert fit(readings).n_states_ == 1
    model = fit(readings, known)
    assert model.names_[model.labels_[[0, 39, 80, 119]]].tolist() == ["before"] * 2 + ["after"] * 2
    assert len(changes(model.labels_)) == 1


@pytest.mark.compiled
def test_subjects_that_all_change_at_one_step_make_no_rhythm():
    model = InfiniteHMM(random_state=0).fit([step(seed, n_rows=60) for seed in range(30)])
    assert [changes(labels) for labels in model.labels_] == [[30]] * 30


@pytest.mark.compiled
@pytest.mark.parametrize("n_rows", [100, 600, 6000])
def test_sequences_that_each_stay_in_one_regime_are_told_apart(n_rows):
    table = step(0, n_rows=n_rows)
    model = InfiniteHMM(random_state=0).fit([table[: n_rows // 2], table[n_rows // 2 :]])
    assert sorted(map(set, model.labels_), key=min) == [{0}, {1}]


@pytest.mark.slow
@pytest.mark.parametrize("emission", ["gaussian", "categorical"])
@pytest.mark.parametrize("dynamics", ["sticky", "cyclic", "fast-switching"])
def test_every_draw_of_a_planted_hmm_gets_its_emission(dynamics, emission):
    draws = [planted_hmm(dynamics, emission, seed)[0] for seed in range(4)]
    assert [fit(steps, n_iter=2).emission_ for steps in draws] == [emission] * 4


@pytest.mark.compiled
@pytest.mark.parametrize(("memory", "gap"), [(0.9, 12), (0.95, 20), (0.99, 40)])
@pytest.mark.parametrize("n_runs", [2, 6])
def test_a_jump_that_lasts_is_a_change_however_the_noise_wanders(memory, gap, n_runs):
    kinds = (np.arange(n_runs) % 2).repeat(170)
    noise = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=len(kinds)))
    assert is_right(fit(gap * kinds + noise), kinds)


@pytest.mark.compiled
@pytest.mark.parametrize("memory", [0.7, 0.9])
@pytest.mark.parametrize("order", [[0, 1], [0, 1, 0], [1, 0, 2]])
def test_the_time_that_readings_take_to_settle_is_no_regime(memory, order):
    kinds = np.repeat(order, 250)
    settling = lfilter([1 - memory], [1, -memory], 10.0 * (kinds - kinds[0]))
    assert is_right(fit(np.random.default_rng(0).normal(settling, 0.3)), kinds)


@pytest.mark.compiled
def test_a_brief_level_between_two_others_is_a_regime():
    assert order_of_states(fit(staircase([0, 6, 12], [250, 20, 250])).labels_) == [0, 1, 2]


@pytest.mark.compiled
@pytest.mark.parametrize("n_steps", [300, 2500])
def test_a_few_values_in_no_order_are_one_regime(n_steps):
    rng = np.random.default_rng(0)
    dice, rounded = rng.integers(6, size=n_steps), rng.normal(20, 0.15, n_steps).round(1)
    for readings in (rng.poisson(2, n_steps), dice, rounded):
        assert fit(readings.astype(float)).n_states_ == 1


@pytest.mark.compiled
def test_channels_may_change_only_in_how_they_go_together():
    kinds, (lead, noise) = np.repeat([0, 1, 0], 200), np.random.default_rng(0).normal(size=(2, 600))
    assert is_right(fit(np.column_stack((lead, (2 * kinds - 1) * lead + 0.3 * noise))), kinds)


@pytest.mark.compiled
def test_a_thousand_short_subjects_share_their_two_levels():
    rng = np.random.default_rng(0)
    kinds = (rng.random((1000, 60, 1)) < 1 / 60).cumsum(axis=1) % 2
    labels = InfiniteHMM(random_state=0).fit_predict(list(rng.normal(4 * kinds)))
    assert adjusted_rand_score(kinds.ravel(), np.concatenate(labels)) > 0.97
