"""The emission "pattern"."""

import numpy as np
import pytest
from scipy import signal

from skstruct._ihmm.reading.corpus import make_corpus
from skstruct._ihmm.regimes import features, pattern
from skstruct._ihmm.regimes.settings import REGIMES
from skstruct._ihmm.regimes.time_scale import quiet_window
from tests.ihmm.emissions.regimes.helpers import changes, fit, order_of_states, rhythms


@pytest.fixture
def few_filters(monkeypatch):
    """Few enough to run without compilation, and enough for plain rhythms."""
    monkeypatch.setattr(pattern, "REGIMES", REGIMES._replace(n_kernels=64))


@pytest.mark.compiled
def test_rhythms_recur_and_label_a_new_recording():
    model = fit(rhythms([20, 45, 20, 8], [1503, 1200, 1411, 900]), "pattern", n_iter="auto")
    assert changes(model.labels_) == pytest.approx([1503, 2703, 4114], abs=25)
    assert order_of_states(model.labels_) == [0, 1, 0, 2]
    new = rhythms([8, 45, 8], [900, 300, 700], seed=1)
    expected = model.labels_[[-1, 2000, -1]].repeat([900, 300, 700])
    assert np.mean(model.predict(new) == expected) > 0.97
    sureness = model.predict_proba(new).max(axis=1)
    assert sureness.shape == (1900,)
    assert sureness[100:800].min() > 0.99


@pytest.mark.compiled
def test_changes_fall_between_the_edges_of_blocks():
    for change in (2011, 2029):
        readings = np.random.default_rng(0).normal(size=4000)
        readings[change:] *= 30
        found = changes(fit(readings, "pattern", window=400).labels_)
        assert found == pytest.approx([change], abs=25)
        assert found[0] % 40


@pytest.mark.compiled
def test_the_window_and_the_shortest_run_set_the_grain():
    readings = rhythms([10, 25] * 8 + [60], [150] * 16 + [2400])
    models = (fit(readings, "pattern", window=50, random_state=seed) for seed in range(10))
    assert sum(len(changes(model.labels_)) == 16 for model in models) >= 8
    for coarse in ({"window": 600}, {"window": 50, "min_duration": 600}):
        assert changes(fit(readings, "pattern", **coarse).labels_) == pytest.approx([2400], abs=60)


@pytest.mark.compiled
@pytest.mark.parametrize("kind", ["sine", "white", "memory", "lognormal"])
def test_a_steady_signal_is_one_regime(kind):
    def steady(seed):
        noise = np.random.default_rng(seed).normal(size=1200 + 400 * seed)
        return {
            "sine": np.sin(np.arange(len(noise)) / (2 + seed)) + 0.1 * noise,
            "white": noise,
            "memory": signal.lfilter([1], [1, -0.9], noise),
            "lognormal": np.exp(noise),
        }[kind]

    assert [fit(steady(seed), "pattern").n_states_ for seed in range(10)].count(1) >= 9


@pytest.mark.usefixtures("few_filters")
def test_gaps_and_a_channel_that_falls_silent():
    readings = rhythms([8, 20], 400, n_channels=3)
    readings += 0.5 * np.random.default_rng(1).normal(size=readings.shape)
    readings[::37, 0] = readings[600:660] = readings[120:240, 1] = np.nan
    assert changes(fit(readings, "pattern", window=30).labels_) == pytest.approx([400], abs=10)


@pytest.mark.compiled
@pytest.mark.parametrize("seed", range(4))
def test_units_and_a_constant_channel_change_nothing(seed):
    readings = rhythms([6, 16], 300, seed)
    table = np.hstack((1e4 + 50 * readings, np.full_like(readings, 7.0)))
    found = changes(fit(readings, "pattern").labels_)
    assert found == pytest.approx([300], abs=8)
    assert changes(fit(table, "pattern").labels_) == found


@pytest.mark.usefixtures("few_filters")
def test_recordings_share_states_and_a_short_one_is_called_a_guess():
    X = [rhythms([6], 300), rhythms([16], 300, 1), rhythms([6], 250, 2), rhythms([6], 9)]
    with pytest.warns(UserWarning, match="number 3, are too short"):
        labels = fit(X, "pattern", layout="sequences", window=30).labels_
    assert order_of_states(np.concatenate(labels[:3])) == [0, 1, 0]
    assert changes(np.concatenate(labels[:3])) == [300, 600]


@pytest.mark.usefixtures("few_filters")
def test_bad_input_gets_one_regime_or_its_cause():
    assert fit(np.ones(60), "pattern").n_states_ == 1
    with pytest.raises(ValueError, match="too short for emission='pattern'"):
        fit(np.arange(8.0), "pattern")
    with pytest.raises(ValueError, match="too short for emission='pattern'"):
        fit(rhythms([6], 50), "pattern", window=50)
    with pytest.raises(ValueError, match="window=500 is longer than the data"):
        fit(rhythms([6], 100), "pattern", window=500)


def test_features_are_the_shares_of_steps_above_each_threshold():
    readings = rhythms([7], 90, n_channels=2)
    steps = make_corpus(readings, np.array([0, 90]))
    source = features.Signal(steps, np.zeros(2), np.ones(2), 16)
    filters = source.draw_filters(6, np.arange(2))
    found = source.features(filters, np.array([0, 20, 45, 70]))
    assert np.isnan(found[0]).all()
    for column, (taps, sources, mixes, dilation, threshold) in enumerate(zip(*filters.values())):
        mixture = readings[:, sources] @ mixes
        outputs = [mixture[step + dilation * np.arange(-4, 5)] @ taps for step in range(20, 70)]
        shares = (np.reshape(outputs, (2, 25)) > threshold).mean(axis=1)
        assert found[1:, column] == pytest.approx(shares)


def test_the_window_follows_the_regimes_and_not_the_length():
    def window(run_length, n_rows):
        rng = np.random.default_rng(0)
        means = 0.5 * rng.normal(size=(n_rows // run_length, 8)).repeat(run_length, axis=0)
        return quiet_window(means + rng.normal(size=means.shape))

    assert window(64, 4096) == window(64, 32768) < window(1024, 32768) < np.inf
    assert window(4096, 4096) == np.inf
    assert quiet_window(np.zeros((10, 8))) == np.inf
