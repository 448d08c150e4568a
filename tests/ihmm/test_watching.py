"""Surprise, ends and streams, against brute force and against each other."""

import functools
import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skstruct import InfiniteHMM
from tests.ihmm import oracle
from tests.ihmm.emissions.test_densities import CASES, READINGS, TABLE
from tests.ihmm.helpers import make_sampler, quick_fit

SYMBOLS = [None if step % 13 == 5 else "abc"[step // 4 % 3] for step in range(40)]
GAPPY = READINGS.copy()
GAPPY[20:29, 0] = np.nan
WORDS = "Ann saw Bo . Bo saw a dog . A dog ran .".split() * 3
WAVES = np.sin(np.arange(180) * np.repeat([0.4, 1.7], 90))[:, None]
WAVES[[33, 70, 71, 72, 73]] = np.nan
KINDS = CASES | {
    "word": ([*WORDS, None, *WORDS[:2]], {"emission": "word"}),
    "gaussian": (READINGS, {"emission": "gaussian", "outlier_rate": 0.01}),
    "autoregressive": (GAPPY, {"emission": "autoregressive"}),
    "poisson": (np.abs(READINGS).round(), {"emission": "poisson"}),
    "categorical": (SYMBOLS, {}),
    "lags among columns": (TABLE.assign(x=GAPPY[:, 0]), {"emission": "autoregressive", "lags": 2}),
}
REGIMES = {
    "level": (READINGS, {"emission": "level"}),
    "trend": (READINGS + np.arange(60)[:, None], {"emission": "trend"}),
    "level in blocks": (READINGS.repeat(3, axis=0)[:-2], {"emission": "level", "window": 30}),
    "pattern": (WAVES, {"emission": "pattern", "window": 20}),
}
SESSIONS = [list("abbc"), list("abc"), [], list("abbbc"), ["a", None, "c"]] * 2


@functools.cache
def fitted(name, end_state=False):
    X, chosen = (KINDS | REGIMES)[name]
    return quick_fit(X, layout="series", output="features", end_state=end_state, **chosen), X


def joined(updates):
    return [np.concatenate(parts) for parts in zip(*updates)]


@pytest.mark.parametrize("name", KINDS | REGIMES)
def test_a_stream_in_any_chunks_equals_the_batch(name):
    model, X = fitted(name, end_state=len(name) % 2 == 1)
    stream, updates = model.stream(), []
    for start, stop in itertools.pairwise([0, 1, 2, 2, 9, 25, 26, 28, len(X)]):
        updates.append(stream.update(X[start:stop]))
        stream = pickle.loads(pickle.dumps(stream))
        assert 0 <= stop - len(joined(updates)[1]) <= stream.delay
    assert stream.delay == 0
    probabilities, surprise, novelty = joined([*updates, stream.end()])
    np.testing.assert_allclose(probabilities, model.transform(X), atol=1e-9)
    np.testing.assert_allclose(surprise, model.surprise(X), atol=1e-9)
    assert surprise.sum() == pytest.approx(-model.score_samples(X).sum())
    np.testing.assert_allclose(novelty, joined([stream.update(X), stream.end()])[2], atol=1e-9)
    assert np.median(novelty) < 0.5


def test_a_stream_of_words_knows_where_sentences_open():
    model = fitted("word")[0]
    stream, text = model.stream(), "Zed saw Zed . Zed ran".split()
    surprise = joined(map(stream.update, text))[1]
    np.testing.assert_allclose(surprise, model.surprise(text))


def test_ends_against_all_paths():
    model = quick_fit(SESSIONS, end_state=True)
    codes, ends = [model.vocabulary_[symbol] for symbol in "abc"], model.endprob_
    start = model.startprob_ * (1 - model._empty_prob_)
    moves, densities = model.transmat_ * (1 - ends[:, None]), model.emissionprob_[:, codes].T
    so_far = [sum(oracle.path_densities(start, moves, densities[:n]).values()) for n in (1, 2, 3)]
    paths = {p: d * ends[p[-1]] for p, d in oracle.path_densities(start, moves, densities).items()}
    X, total = [[], list("abc"), []], sum(paths.values())
    np.testing.assert_allclose(model.surprise(X)[1].cumsum(), -np.log([*so_far, total]))
    np.testing.assert_allclose(model.score_samples(X), [-s.sum() for s in model.surprise(X)])
    assert tuple(model.predict(X)[1]) == max(paths, key=paths.get)
    first = np.bincount([path[0] for path in paths], list(paths.values())) / total
    np.testing.assert_allclose(model.predict_proba(X)[1][0], first)


def test_sampled_lengths_have_the_probabilities_that_the_scores_give():
    model = quick_fit(SESSIONS, end_state=True)
    lengths = [len(sample) for sample in model.sample(2000, random_state=0)[0]]
    exact = np.exp(model.score_samples([[None] * length for length in range(200)]))
    assert exact.sum() == pytest.approx(1)
    np.testing.assert_allclose(np.bincount(lengths)[:4] / 2000, exact[:4], atol=0.03)


def test_the_sampler_sees_a_last_symbol_as_another_symbol():
    marked = make_sampler([[0, 1, 1], [1, 0, None]], end_state=True).chain.family
    assert marked.rows.values.tolist() == [0, 1, 2, 1, 0, -1]


@pytest.mark.compiled
def test_a_session_that_stops_early_is_unusual():
    model = InfiniteHMM(end_state=True, n_iter=100, random_state=0).fit(
        ["open read shut shut"] * 60
    )
    whole, short, strange = model.surprise(["open read shut shut", "open read shut", "open burn"])
    assert whole.max() < 0.2
    assert short.argmax() == 3
    assert min(short[3], strange[1]) > 4


@pytest.mark.filterwarnings("error")
def test_one_of_many_symbols_may_occur_only_at_an_end():
    model = quick_fit([list("bcdefghijklmna")], end_state=True, init_states=1)
    assert np.isfinite(model.surprise([["b", "a"]])[0]).all()


def test_a_warm_start_learns_the_ends_of_its_own_states():
    X = [np.tile(READINGS, (2, 1))]
    model = quick_fit(X, end_state=True, warm_start=True)
    model.endprob_ = np.append(model.endprob_, [0.5, 0.5])  # as if two states then fell out of use
    assert model.fit(X).endprob_.shape == (model.n_states_,)


def test_subjects_have_filters_and_ends_of_their_own():
    table = pd.DataFrame(READINGS, columns=["x", "y"]).assign(who=["ann", "bo"] * 30)
    model = quick_fit(table, layout="series", group_by="who", end_state=True)
    stream = model.stream()
    pieces = [table[:7], table.iloc[7], table.iloc[8].to_dict(), table[9:]]
    model.group_by = None  # a stream has its own copy
    with pytest.raises(ValueError, match="step 3"):
        stream.update(table[:5].assign(x=[0, 0, 0, np.inf, 0]))
    updates = [*map(stream.update, pieces), stream.end("ann"), stream.end("bo")]
    np.testing.assert_allclose(joined(updates)[1], model.surprise(table), atol=1e-9)
    with pytest.raises(ValueError, match="no row of 'ann'"):
        stream.end("ann")


@pytest.mark.filterwarnings("error")
def test_one_row_in_any_form():
    model, X = fitted("columns")
    row = X.iloc[0]
    forms = [X[:1], row, row.to_dict(), row.tolist(), tuple(row), row.to_numpy(), [row.tolist()]]
    for form in forms:
        assert model.stream().update(form).surprise == pytest.approx(model.surprise(X)[:1])
    model, X = fitted("own")
    for form in (X[0, 0], float(X[0, 0]), X[0], np.array(X[0, 0]), pd.Series(X[0]), iter(X[0])):
        assert model.stream().update(form).surprise == pytest.approx(model.surprise(X)[:1])
    assert model.stream().update(None).surprise == pytest.approx([0])


def test_a_string_is_one_symbol_if_it_was_one_and_else_text():
    model = quick_fit([["Open", "read", "shut"]] * 3)
    assert model.stream().update("Open").surprise == pytest.approx(model.surprise([["Open"]])[0])
    assert len(model.stream().update("read shut").surprise) == 2
    assert len(quick_fit([[("a", 1), ("b", 2)]]).stream().update(("a", 1)).surprise) == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 2], [3, np.inf]], "inf at step 1, channel 1"),
        ([[1, 2], [3, "n.a."]], "Step 1 .* 'n.a.'"),
        ([[1, 2], [3, 4], [5]], "from step 2 on"),
        ([1, 2, 3], "Row 0 has 3 value"),
        ({"x": 1}, "Row 0 lacks 'y'"),
        (TABLE[["y", "x"]], r"channels are \['x', 'y'\]"),
    ],
)
def test_a_bad_row_is_named_and_changes_nothing(rows, message):
    stream = quick_fit(TABLE[["x", "y"]], layout="series", emission="autoregressive").stream()
    stream.update(READINGS[:5])
    before = pickle.dumps(stream)
    with pytest.raises(ValueError, match=f"{message}.*took none"):
        stream.update(rows)
    assert pickle.dumps(stream) == before


def test_a_stream_does_not_grow():
    model, X = fitted("lags")
    stream, sizes = model.stream(), set()
    for _ in range(3):
        stream.update(X)
        sizes.add(len(pickle.dumps(stream)))
    assert len(sizes) == 1


def test_a_damaged_stream_is_refused():
    stream = fitted("gaussian")[0].stream()
    stream.update(READINGS[:2])
    stream._tracks[None] = stream._tracks[None]._replace(beliefs=np.ones((2, 1)))
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(pickle.dumps(stream))


def test_novelty_against_all_paths():
    model = quick_fit(READINGS[4:24, 0], layout="series", emission="gaussian", outlier_rate=0.0)
    rows, setup, entry = np.array([0.5, 30.0, 7.0]), model._emission_setup_, 1 / 21
    known = stats.norm(model.means_[:, 0], model.covars_.ravel() ** 0.5).pdf(rows[:, None])
    new = stats.cauchy(setup["center"], 2 * setup["scale"]).pdf(rows[:, None])
    stay = min(model.transmat_.diagonal().mean(), 1 - entry / 2)
    moves = np.pad(model.transmat_ * (1 - entry), (0, 1), constant_values=entry)
    moves[-1] = *(model.startprob_ * (1 - stay)), stay
    start = np.append(model.startprob_ * (1 - entry), entry)
    paths = oracle.path_densities(start, moves, np.hstack((known, new)))
    exact = sum(d for path, d in paths.items() if path[-1] == model.n_states_) / sum(paths.values())
    assert model.stream().update(rows).novelty[-1] == pytest.approx(exact)


@pytest.mark.compiled
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"outlier_rate": 0.01},
        {"emission": "student"},
        {"emission": "poisson"},
        {"emission": "negative_binomial"},
        {"emission": "categorical"},
    ],
)
def test_a_level_never_seen_is_new_within_five_steps(parameters):
    rng, levels = np.random.default_rng(0), np.tile([0, 5], 15).repeat(100)
    levels = np.append(levels, [50] * 20)
    is_whole = parameters.get("emission", "student") != "student"
    values = rng.poisson(levels) if is_whole else rng.normal(levels)
    model = InfiniteHMM(layout="series", n_iter=60, random_state=0, **parameters).fit(values[:1000])
    novelty = model.stream().update(values[1000:]).novelty
    assert novelty[-16:].min() > 0.9
    assert np.mean(novelty[:-20] > 0.5) < 0.01
