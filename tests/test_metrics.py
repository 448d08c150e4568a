import numpy as np
import pandas as pd
import polars as pl
import pytest
from nltk.metrics import f_measure, segmentation
from sklearn.metrics import v_measure_score

from skstruct import metrics


def random_labels(seed, length=40):
    rng = np.random.default_rng(seed)
    return [np.cumsum(rng.random(length) < 0.2) % 3 for _ in range(2)]


def gaps(labels):
    return "".join(str(int(left != right)) for left, right in zip(labels, labels[1:]))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("window", [1, 3, 8])
def test_window_measures_equal_nltk(seed, window):
    true, found = random_labels(seed)
    expected_pk = segmentation.pk(gaps(true), gaps(found), window)
    expected_diff = segmentation.windowdiff(gaps(true), gaps(found), window)
    assert metrics.pk([true], [found], window=window) == pytest.approx(expected_pk)
    assert metrics.window_diff([true], [found], window=window) == pytest.approx(expected_diff)


def test_default_window_is_half_a_true_segment():
    true, found = np.repeat([0, 1, 2], 10), random_labels(0, 30)[0]
    assert metrics.pk([true], [found]) == pytest.approx(segmentation.pk(gaps(true), gaps(found), 5))


def test_pk_averages_over_the_samples_longer_than_their_window():
    true = [[0, 0, 0, 1, 1, 1], [0, 0, 0, 0, 0, 0, 0, 0], [0, 1], []]
    found = [[0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 0, 0, 0, 0], [0, 0], []]
    assert metrics.pk(true, found) == 0.25


@pytest.mark.parametrize(
    ("name", "n_topics", "pk", "f"),
    [("wikicities", 20, 0.515, 0.287), ("wikielements", 10, 0.376, 0.308)],
)
def test_an_equal_split_gets_its_known_figures(corpus, name, n_topics, pk, f):
    target = corpus(name).target
    split = [np.arange(len(labels)) * n_topics // len(labels) for labels in target]
    assert metrics.pk(target, split) == pytest.approx(pk, abs=5e-4)
    assert metrics.alignment_f(target, split) == pytest.approx(f, abs=5e-4)


def test_label_measures_pool_the_samples():
    true, found = [["a", "a", "a"], [], ["b", "b", "a"]], [[0, 0, 1], [], [2, 2, 2]]
    assert metrics.many_to_one(true, found) == pytest.approx(5 / 6)
    assert metrics.alignment_f(true, found) == pytest.approx(2 / (6 / 5 + 6 / 4))
    assert metrics.hamming_error(true, found) == pytest.approx(2 / 6)
    assert metrics.v_measure(true, found) == v_measure_score(list("aaabba"), [0, 0, 1, 2, 2, 2])


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series])
def test_flat_labels_are_one_sample(container):
    assert metrics.hamming_error(container([0, 0, 1, 1]), container([1, 1, 1, 0])) == 0.25


def test_segment_measures_equal_nltk_on_their_sets():
    true = [["the", "dog", "ran"], ["a", "dog"]]
    found = [["the", "dogran"], ["a", "d", "og"]]
    true_spans = {(0, 0, 3), (0, 3, 6), (0, 6, 9), (1, 0, 1), (1, 1, 4)}
    found_spans = {(0, 0, 3), (0, 3, 9), (1, 0, 1), (1, 1, 2), (1, 2, 4)}
    assert metrics.token_f(true, found) == pytest.approx(f_measure(true_spans, found_spans))
    assert metrics.boundary_f(true, found) == pytest.approx(
        f_measure({(0, 3), (0, 6), (1, 1)}, {(0, 3), (1, 1), (1, 2)})
    )
    assert metrics.lexicon_f(true, found) == pytest.approx(
        f_measure({"the", "dog", "ran", "a"}, {"the", "dogran", "a", "d", "og"})
    )


def test_segments_are_compared_without_whitespace():
    assert metrics.token_f([["new york", "is"]], [["newyork", " ", "is"]]) == 1


def test_no_boundaries_on_either_side_is_perfect():
    assert metrics.boundary_f([["word"]], [["word"]]) == 1


def test_kendall_tau_compares_positions_of_items():
    assert metrics.kendall_tau([[1, 2, 0]], [[0, 2, 1]]) == pytest.approx(-1)
    assert metrics.kendall_tau([[1, 2, 0], [0], [0, 1]], [[1, 0, 2], [0], [0, 1]]) == (
        pytest.approx((1 / 3 + 1) / 2)
    )


@pytest.mark.parametrize(
    ("measure", "true", "found", "message"),
    [
        (metrics.pk, [[0, 1]], [[0, 1], [0]], "1 samples, but y_pred has 2"),
        (metrics.pk, [[0], [0, 1]], [[0], [0]], "Sample 1 has 2 items"),
        (metrics.pk, [[0, 1]], [[0, 1]], "longer than its window"),
        (metrics.v_measure, [], [], "y_true is empty"),
        (metrics.v_measure, None, [[0]], "one structure per sample"),
        (metrics.v_measure, [[]], [[]], "every sample is empty"),
        (metrics.v_measure, [[0], 1], [[0], [1]], "Sample 1 of y_true must be a sequence"),
        (metrics.v_measure, [[0, np.nan]], [[0, 1]], "missing value"),
        (metrics.token_f, [["ab"]], [["a", "c"]], "Sample 0 spells"),
        (metrics.token_f, [["ab"]], [[0, 1]], "must be strings"),
        (metrics.kendall_tau, [[0, 1]], [[0, 0]], "same items"),
        (metrics.kendall_tau, [[0]], [[0]], "no order"),
    ],
)
def test_bad_input_names_its_cause(measure, true, found, message):
    with pytest.raises((ValueError, TypeError), match=message):
        measure(true, found)


@pytest.mark.parametrize("measure", [metrics.token_f, metrics.boundary_f, metrics.lexicon_f])
def test_lines_of_spaced_words_are_refused(measure):
    with pytest.raises(TypeError, match=r"line\.split\(\)"):
        measure(["the dog", "a cat"], ["th edog", "ac at"])


def test_boundary_f_reads_runs_of_labels():
    true = [["aim", "aim", "method", "result"], ["aim", "result"]]
    assert metrics.boundary_f(true, [np.array([3, 3, 1, 1]), [0, 2]]) == pytest.approx(4 / 5)
    assert metrics.boundary_f(true, [[0] * 4, [0] * 2]) == 0
    with pytest.raises(ValueError, match="4 items in y_true, but 3"):
        metrics.boundary_f(true, [[0] * 3, [0] * 2])
