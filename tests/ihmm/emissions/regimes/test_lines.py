"""The emissions "level" and "trend"."""

import numpy as np
import pytest
from scipy import signal

from tests.ihmm.emissions.regimes.helpers import changes, fit, order_of_states, staircase


def test_a_level_that_returns_has_its_state_again():
    model = fit(staircase([0, 8, 0, 20], [41, 30, 52, 27]), "level")
    assert changes(model.labels_) == [41, 71, 123]
    assert order_of_states(model.labels_) == [0, 1, 0, 2]
    assert np.sort(model.means_[:, 0]) == pytest.approx([0, 8, 20], abs=0.5)
    new = staircase([20, 8], [15, 25], seed=1)
    assert model.predict(new).tolist() == model.labels_[[-1, 50]].repeat([15, 25]).tolist()
    assert model.predict_proba(new).max(axis=1).mean() > 0.95


@pytest.mark.parametrize("seed", range(5))
def test_a_jump_in_eight_points(seed):
    assert changes(fit(staircase([0, 10], 4, seed), "level").labels_) == [4]


def test_a_change_falls_on_its_step_whatever_the_block():
    model = fit(staircase([0, 12, 0], [103, 118, 99]), "level", window=70)
    assert (model.window_, changes(model.labels_)) == (70, [103, 221])


def test_a_longer_window_passes_over_a_brief_regime():
    readings = staircase([0, 4, 0, 9], [200, 12, 200, 200])
    assert len(changes(fit(readings, "level").labels_)) == 3
    assert changes(fit(readings, "level", window=100).labels_) == [412]


def test_a_trend_finds_the_bend_and_the_slopes():
    line = np.cumsum(np.repeat([0.5, -1.0], 70)) + 0.3 * staircase([0], 140)
    model = fit(line, "trend")
    assert changes(model.labels_) == pytest.approx([70], abs=2)
    assert model.slopes_[model.labels_[[0, -1]], 0] == pytest.approx([0.5, -1], abs=0.02)


def test_spikes_and_gaps_make_no_regime():
    readings = staircase([[0, 0], [6, 0]], 80)
    readings[[20, 100], 0], readings[30:50, 1], readings[120:130] = 1e4, np.nan, np.nan
    assert changes(fit(readings, "level").labels_) == [80]


def test_recordings_share_their_states():
    X = [staircase([0, 9], 30), staircase([], 0), staircase([9], 25, seed=1)]
    first, empty, last = fit(X, "level", layout="sequences").labels_
    assert (changes(first), len(empty), set(last)) == ([30], 0, {first[-1]})


@pytest.mark.parametrize("emission", ["level", "trend"])
@pytest.mark.filterwarnings("ignore:Channel 2 has no reading")
def test_units_and_idle_channels_change_nothing(emission):
    readings = staircase([0, 9, 2], 40)
    table = np.column_stack((1e6 + 1e-3 * readings, np.full(120, 0.1), np.full(120, np.nan)))
    assert changes(fit(table, emission).labels_) == changes(fit(readings, emission).labels_)


@pytest.mark.parametrize("emission", ["level", "trend"])
@pytest.mark.parametrize("readings", [[1.5], [1.0, 2.0], [3.0] * 40], ids=len)
def test_too_little_to_cut_is_one_regime(emission, readings):
    assert fit(np.array(readings), emission).n_states_ == 1


@pytest.mark.compiled
@pytest.mark.parametrize(("emission", "slope"), [("level", 0), ("trend", 0.02)])
@pytest.mark.parametrize("memory", [0.0, 0.9])
def test_steady_noise_is_one_regime(emission, slope, memory):
    noises = signal.lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(10, 1200)))
    counts = [fit(noise + slope * np.arange(1200), emission).n_states_ for noise in noises]
    assert counts.count(1) >= 9


@pytest.mark.filterwarnings("ignore:Every sequence has a single step")
def test_bad_input_names_its_cause():
    readings = staircase([0, 9], 20)
    with pytest.raises(ValueError, match="window=41 is longer than the data"):
        fit(readings, "level", window=41)
    with pytest.raises(ValueError, match="set layout='series'"):
        fit(readings.reshape(-1, 1, 1), "level", layout="sequences")
