"""Events and unknown stretches, on planted data."""

import functools

import numpy as np
import pandas as pd
import pytest

from skstruct import InfiniteHMM
from skstruct.exceptions import UnfamiliarDataWarning
from tests.ihmm.helpers import quick_fit
from tests.ihmm.test_readings import autoregression, daily, fit, one_state


def machine(states, seed=0):
    rng, states = np.random.default_rng(seed), np.asarray(states)
    readings = {
        "heat": rng.normal(20 + 5 * states, 0.5),
        "load": rng.normal(1500 - 400 * states, 40),
    }
    return pd.DataFrame(
        readings, pd.date_range("2026", periods=len(states), freq="h", tz="Asia/Tokyo")
    )


@functools.cache
def watcher(emission):
    return fit(machine(np.repeat([0, 1], 300)), emission)


def spans(events):
    return sorted(zip(events["start"], events["stop"], events["channel"]))


def flagged(model, X, **options):
    events = model.anomalies(X, **options)
    return (events["stop"] - events["start"]).sum() / len(X)


def unknown(model, X):
    runs = model.to_frame(X).query("label == -1")
    assert set(runs["name"]) <= {"unknown"}
    return (runs["stop"] - runs["start"]).sum() / len(X)


TODAY = machine(np.repeat([1, 0, 1], 100), seed=1)
EMISSIONS = ["auto", "level", "pattern", "trend", "gaussian", "student", "autoregressive"]


def test_the_table_of_events():
    model = quick_fit(machine(np.repeat([0, 1], 40)), layout="series", emission="level")
    today = TODAY[85:125].copy()
    none = model.anomalies(today)
    today.iloc[5, 0] += 8
    today.iloc[30, 1] += 4000
    events = model.anomalies(today)
    assert none.empty
    assert list(none) == list(events)
    assert list(events) == "sample start stop first_time last_time surprise channel".split()
    assert events[["start", "channel"]].to_numpy().tolist() == [[30, "load"], [5, "heat"]]
    assert list(events["first_time"]) == list(today.index[[30, 5]])
    np.testing.assert_allclose(events["surprise"], model.surprise(today)[[30, 5]])
    assert unknown(model, today * 0) == 1


@pytest.mark.compiled
@pytest.mark.parametrize("emission", EMISSIONS)
def test_faults_are_events_and_changes_between_known_regimes_are_none(emission):
    model, today = watcher(emission), TODAY.copy()
    assert model.anomalies(today).empty
    assert unknown(model, today) == 0
    today.iloc[50, 1] += 400  # the other regime's level, for one step
    today.iloc[130:160, 0] = 20.2
    today.iloc[230:270, 0] += 2
    found = spans(model.anomalies(today))
    assert [channel for *_, channel in found] == ["load", "heat", "heat"]
    expected = [(50, 51), (130, 160), (230, 270)]
    np.testing.assert_allclose([span[:2] for span in found], expected, atol=6)


@pytest.mark.compiled
@pytest.mark.parametrize("emission", ["auto", "level", "gaussian"])
def test_the_faults_of_the_training_data_itself(emission):
    X = machine(np.repeat([0, 1], 300))
    X.iloc[[50, 400], 0] += 6
    X.iloc[150:170, 1] += 600
    model = fit(X, emission)
    assert spans(model.anomalies(X)) == [(50, 51, "heat"), (150, 170, "load"), (400, 401, "heat")]
    assert unknown(model, X) == 0


def normal_data(kind, n_steps):
    rng, times = np.random.default_rng(1), np.arange(n_steps)
    noise = rng.normal(size=n_steps)
    return {
        "autocorrelated": autoregression(n_steps, 0.9),
        "walk": noise.cumsum(),
        "line": 0.02 * times + noise,
        "seasonal": daily(n_steps // 24)[0],
        "heavy": rng.standard_t(3, n_steps),
        "skewed": rng.exponential(size=n_steps),
        "rounded": np.column_stack(((0.3 * noise).round(), autoregression(n_steps, 0.5))),
        "related": rng.normal(size=(n_steps, 5)) @ rng.normal(size=(5, 5)),
        "gappy": np.where(rng.random(n_steps) < 0.2, np.nan, autoregression(n_steps, 0.9)),
        "on and off": 8 * (np.cumsum(rng.random(n_steps // 30) < 0.4) % 2).repeat(30) + noise,
    }[kind]


@pytest.mark.compiled
@pytest.mark.parametrize(
    "kind",
    "autocorrelated,walk,line,seasonal,heavy,skewed,rounded,related,gappy,on and off".split(","),
)
def test_new_normal_data_keeps_to_the_rate_and_is_known(kind):
    values = normal_data(kind, 7200)
    model, new = fit(values[:1200], "auto"), values[1200:]
    for rate in (0.001, 0.01):
        assert flagged(model, new, rate=rate) <= 3 * rate
    assert unknown(model, new) == 0


def test_a_higher_rate_flags_more():
    model, new = one_state(autoregression(100, 0.0)), autoregression(100, 0.0, seed=1)
    assert flagged(model, new) == 0 < flagged(model, new, rate=0.3)


@pytest.mark.compiled
def test_a_fault_does_not_echo_a_season_later():
    readings = daily(60)[0]
    model, new = fit(readings[:720], "auto"), readings[720:].copy()
    new[200:203] += 300
    new[500:524] = new[500:524].mean()
    found = [span[:2] for span in spans(model.anomalies(new))]
    np.testing.assert_allclose(found, [(200, 203), (500, 524)], atol=12)


@pytest.mark.compiled
def test_channels_that_part_ways_are_an_event_and_a_spike_is_its_own_channels():
    first = autoregression(1400, 0.0)
    table = np.column_stack((first, first + autoregression(1400, 0.0, seed=1) / 10))
    model, new = fit(table[:1000], "auto"), table[1000:].copy()
    new[50, 0] += 8
    new[100, 1] += 8
    new[200:260, 1] *= -1
    found = spans(model.anomalies(new))
    assert found[:2] == [(50, 51, 0), (100, 101, 1)]
    np.testing.assert_allclose([span[:2] for span in found[2:]], [(200, 260)], atol=4)


@pytest.mark.compiled
def test_one_subjects_events_do_not_hide_anothers():
    tables = [machine(np.repeat([0, 1], 30), seed).assign(who=f"s{seed}") for seed in range(30)]
    table = pd.concat(tables, ignore_index=True)
    model = fit(table, "auto", group_by="who")
    table.loc[[59, 60], "heat"] += 10
    table.loc[120:179, "heat"] = 1e6
    table.loc[700, "load"] -= 400
    assert sorted(model.anomalies(table)["sample"]) == ["s0", "s1", "s11", "s2"]


@pytest.mark.compiled
@pytest.mark.parametrize("emission", ["auto", "pattern", "gaussian"])
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X.assign(heat=1.8 * X["heat"] + 32),
        lambda X: X.assign(load=X["load"] / 1000),
        lambda X: X.assign(heat=X["load"], load=X["heat"]),
        lambda X: X.assign(load=0.0),
        lambda X: 0 * X[:12],
        lambda X: machine(np.full(100, 0.5)),
    ],
)
def test_data_unlike_the_training_data_is_unknown(emission, change):
    model, X = watcher(emission), change(TODAY)
    assert unknown(model, X) > 0.95
    with pytest.warns(UnfamiliarDataWarning, match="unlike all the training data"):
        assert model.predict(X).min() >= 0


@pytest.mark.compiled
@pytest.mark.parametrize("period", [8, 20, 100])
def test_a_new_rhythm_is_unknown_from_where_it_starts(period):
    turns = 2 * np.pi / np.repeat([30, period], [2400, 400])
    wave = np.sin(turns.cumsum()) + autoregression(2800, 0.0) / 10
    runs = fit(wave[:2000], "auto").to_frame(wave[2000:])
    assert list(runs["label"]) == [0, -1]
    assert runs["start"][1] == pytest.approx(400, abs=15)


def sessions(n_sessions):
    sizes = np.random.default_rng(0).integers(1, 4, n_sessions)
    return [["open", *["write"] * size, "close"] for size in sizes]


@pytest.mark.filterwarnings("ignore::skstruct.exceptions.InputWarning")
def test_unseen_symbols_are_events_and_a_stretch_of_them_is_unknown():
    model = quick_fit(sessions(20), end_state=True)
    new = [*sessions(2), [], ["open", "crash", None, "close"], list("abcdefghijklmnop")]
    events = model.anomalies(new, rate=0.05)
    assert {3, 4} <= set(events["sample"])
    assert model.to_frame(new).query("label < 0")["sample"].tolist() == [4]


@pytest.mark.compiled
def test_sessions_that_stop_early_or_take_a_new_turn():
    odd = [["open", "write"], ["open", "close"], ["open", "write", "crash", "close"]]
    for training in (sessions(600), sessions(600) + odd):
        model = InfiniteHMM(end_state=True, n_iter=100, random_state=0).fit(training)
        assert set(model.anomalies(sessions(600) + odd)["sample"]) == {600, 601, 602}


@pytest.mark.compiled
@pytest.mark.parametrize("n_symbols", [5, 300])
def test_normal_symbols_keep_to_the_rate(n_symbols):
    rng = np.random.default_rng(0)
    symbols = (rng.zipf(1.5, 12_000) + np.arange(12_000) // 50 % 2 * 2) % n_symbols
    model = fit(symbols[:2000], "categorical", n_iter=100)
    assert flagged(model, symbols[2000:]) <= 0.003
    assert unknown(model, symbols[2000:]) == 0


@pytest.mark.parametrize("X", [np.linspace(0, 1, 20) % 0.3, list("abcab")])
def test_too_little_data_is_named(X):
    model = quick_fit(X, layout="series")
    with pytest.raises(ValueError, match=f"Too little data.*fitted on {len(X)} step.*at least 50"):
        model.anomalies(X)
    with pytest.raises(ValueError, match="rate must be"):
        model.anomalies(X, rate=5)
