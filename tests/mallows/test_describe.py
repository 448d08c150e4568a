"""Names, words, examples, deviations and tables."""

import itertools

import numpy as np
import pandas as pd
import pytest

from skstruct._core.ragged import runs
from skstruct.datasets import make_documents
from tests.mallows.test_estimator import DOCUMENTS, fit


@pytest.fixture(scope="module")
def model():
    return fit([[f"{unit} {'shared ' * 6}" for unit in units] for units in DOCUMENTS])


def test_distinctive_words_leave_out_what_all_topics_share(model):
    assert model.top_words(1) == [["shared"]] * 3
    for topic, words in enumerate(model.top_words(3, distinctive=True)):
        assert all(word.startswith(f"t{topic}w") for word in words)


def test_an_unused_topic_is_marked():
    model = fit([["a a a", "b b b"]] * 3, n_components=5)
    is_unused = ~np.isin(range(5), np.concatenate(model.labels_))
    assert is_unused.any()
    assert [name.startswith("unused") for name in model.names_] == is_unused.tolist()
    assert [not words for words in model.top_words()] == is_unused.tolist()


def test_examples_are_distinct_and_the_most_typical_first(model):
    clear, mixed = "t1w1 t1w2 t1w3 t1w4", "t1w1 t1w2 t1w3 t0w1"
    examples = model.examples([[mixed, "", clear, clear, "t2w1 t2w2"]], 3)
    assert examples == [[], [clear, mixed], ["t2w1 t2w2"]]
    with pytest.raises(ValueError, match="must be texts"):
        model.examples([np.ones((2, model.components_.shape[1]))])


def test_a_table_has_a_row_for_each_section(model):
    documents = pd.Series([DOCUMENTS[0], [], DOCUMENTS[3]], index=["a", "b", "c"])
    frame = model.to_frame(documents)
    assert frame["sample"].tolist() == list("aaacc")
    assert frame[["label", "start", "stop"]].to_numpy().tolist()[:2] == [[0, 0, 2], [1, 2, 3]]
    assert frame["name"].tolist() == model.names_[[0, 1, 2, 0, 2]].tolist()
    assert frame["text"].iloc[-1] == DOCUMENTS[3][1]
    doubtful = [["t0w1 t1w1", "shared"]]
    first = model.to_frame(doubtful).iloc[0]
    shares = model.predict_proba(doubtful)[0][: first["stop"], first["label"]]
    assert first["probability"] == pytest.approx(shares.mean())
    assert model.to_frame([[]]).columns.tolist() == frame.columns.tolist()


def test_deviations(model):
    start, _, middle, end = DOCUMENTS[0]
    usual, short, moved, empty = model.deviations(
        [[start, middle, end], [start, end], [end, start, middle], []]
    )
    assert (usual[:2], short[:2], moved[:2]) == (([], []), ([1], []), ([], [2]))
    assert moved.log_probability < usual.log_probability < 0
    assert empty == ([0, 1, 2], [], 0.0)


def test_the_orders_of_the_sections_present_have_probabilities_that_sum_to_one(model):
    documents = list(map(list, itertools.permutations(DOCUMENTS[0][1:])))
    assert sum(np.exp(d.log_probability) for d in model.deviations(documents)) == pytest.approx(1)


@pytest.mark.compiled
@pytest.mark.parametrize("change", ["missing", "misplaced"])
def test_a_section_that_was_removed_or_moved_is_named(change):
    n_named = n_changed = 0
    for seed in range(3):
        documents, target = make_documents(60, dispersion=3.0, random_state=seed, return_X_y=True)
        rng, changed = np.random.default_rng(seed), {}
        for position in range(0, 60, 10):
            sections = [documents[position][a:b] for _, a, b in runs(target[position])]
            place = rng.integers(len(sections))
            changed[position] = section = sections.pop(place)
            if change == "misplaced":
                sections.insert(rng.choice(np.delete(range(len(sections) + 1), place)), section)
            documents[position] = sum(sections, [])
        model = fit(documents, 5, n_iter="auto")
        for position, section in changed.items():
            (found,), ((topic, *_),) = (
                model.deviations([documents[position]]),
                model.predict([section]),
            )
            n_named, n_changed = n_named + (topic in getattr(found, change)), n_changed + 1
    assert n_named >= 0.9 * n_changed
