"""The start of a large corpus from a pilot."""

import numpy as np
import pytest

from skstruct import datasets, metrics
from skstruct._adaptor import _sampler
from tests.adaptor.helpers import TEXTS, model


@pytest.fixture
def pilot(monkeypatch):
    def use(n_symbols, n_sweeps):
        tuning = _sampler.TUNING._replace(
            most_without_pilot=n_symbols, pilot_symbols=n_symbols, pilot_sweeps=n_sweeps
        )
        monkeypatch.setattr(_sampler, "TUNING", tuning)

    return use


@pytest.mark.parametrize("init", ["batch", "incremental"])
def test_all_that_was_given_is_counted_after_a_pilot(pilot, init):
    pilot(10, 4)
    X = [*TEXTS, *TEXTS[:5]]
    weights, known = [3, 1, 2, 1, 5] + [1] * 7, [None] * 11 + [["d", "og"]]
    fitted = model(init=init, lexicon=["yak"], n_iter=2)
    fitted.fit(X, sample_weight=weights, known=known)
    n_symbols = sum(len(word) * count for word, count in fitted.lexicon_["Word"].items())
    assert n_symbols == np.dot(weights, [*map(len, X)]) + len("yak")
    assert fitted.labels_[-1] == known[-1]


def test_an_underivable_sentence_outside_the_pilot_is_named(pilot):
    pilot(1, 2)
    with pytest.raises(ValueError, match=r"ample 20\b"):
        model("S -> Word+\n@Word -> 'a'+").fit(["aa"] * 20 + ["ab"])


@pytest.mark.compiled
def test_a_pilot_finds_the_words_in_fewer_sweeps_of_the_whole(pilot):
    X, y = datasets.make_utterances(3000, random_state=0, return_X_y=True)

    def usual_f():  # now and then, a chain keeps the commonest word in two pieces
        fits = (model(n_iter=2, random_state=seed).fit_predict(X) for seed in range(5))
        return np.median([metrics.token_f(y, labels) for labels in fits])

    without = usual_f()
    pilot(5000, 50)
    assert usual_f() > max(0.8, without + 0.1)


@pytest.mark.parametrize(
    ("X", "lexicon"), [(["thedogseesacat", "adog"], None), (["adog", "acat"], TEXTS)]
)
def test_there_is_no_pilot_if_it_would_hold_most_of_the_corpus(pilot, X, lexicon):
    expected = model(lexicon=lexicon, n_iter=2).fit(X).trace_
    pilot(5, 4)
    np.testing.assert_equal(model(lexicon=lexicon, n_iter=2).fit(X).trace_, expected)
