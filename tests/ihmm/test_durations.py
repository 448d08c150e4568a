"""`min_duration`: decoding against brute force, and the runs that users get."""

import itertools

import numpy as np
import pytest

from skstruct._ihmm.fitted.durations import LastingPath, has_short_runs
from tests.ihmm.helpers import quick_fit


def inner_lengths(labels):
    return [len(list(run)) for _, run in itertools.groupby(labels)][1:-1]


def best_lasting_path(log_matrix, log_likelihoods, shortest):
    def score(path):
        moves = log_matrix[(-1, *path[:-1]), path]
        return moves.sum() + log_likelihoods[range(len(path)), path].sum()

    paths = itertools.product(range(3), repeat=len(log_likelihoods))
    return max((p for p in paths if min(inner_lengths(p), default=99) >= shortest), key=score)


@pytest.mark.parametrize("shortest", [1, 2, 3, 9])
@pytest.mark.parametrize("seed", range(4))
def test_decoding_finds_the_best_path_whose_runs_last(shortest, seed):
    rng = np.random.default_rng(seed)
    log_matrix, log_likelihoods = np.log(rng.dirichlet([2] * 3, 4)), 2 * rng.normal(size=(13, 3))
    is_start = np.isin(range(14), [0, 7, 8, 13])
    decoder = LastingPath(log_matrix, is_start, shortest)
    decoder.add(0, log_likelihoods[:4])
    decoder.add(4, log_likelihoods[4:])
    parts = np.split(log_likelihoods, [7, 8])
    expected = [best_lasting_path(log_matrix, part, shortest) for part in parts]
    assert decoder.path.tolist() == list(itertools.chain(*expected))
    assert not has_short_runs(decoder.path, is_start, shortest)


@pytest.mark.parametrize("emission", ["gaussian", "level"])
def test_no_run_is_shorter_than_asked(emission):
    lengths = [30, 6, 30, 25, 5]
    levels = np.repeat([0.0, 9.0, 0.0, 9.0, 0.0], lengths)
    readings = levels + np.random.default_rng(0).normal(size=len(levels))
    options = {"layout": "series", "emission": emission, "n_iter": 10}
    assert min(inner_lengths(quick_fit(readings, **options).labels_)) < 15
    model = quick_fit(readings, min_duration=15, **options)
    for labels in (model.labels_, model.predict(readings), model.predict(readings[::-1])):
        assert min(inner_lengths(labels)) >= 15


def test_classes_of_words_can_be_made_to_last():
    words, names = list("abababab"), [None, "x", None, None, None, None, "y", None]
    model = quick_fit([words], [names], emission="word", emission_prior=1e-6, min_duration=3)
    assert min(inner_lengths(model.labels_[0]), default=3) >= 3


def test_a_state_with_only_brief_runs_is_gone():
    levels = np.repeat([0.0, 50.0, 0.0, 20.0], [30, 4, 30, 30])
    readings = levels + np.random.default_rng(0).normal(size=len(levels))
    model = quick_fit(readings, layout="series", emission="level", min_duration=20)
    assert model.means_.max() < 30
    assert model.n_states_ == len(set(model.labels_)) == len(model.transmat_)
