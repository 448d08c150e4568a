"""First labellings."""

import numpy as np

from skstruct._ihmm.chain.search import starts
from tests.ihmm.helpers import make_sampler


def test_word_classes_follow_context():
    rng = np.random.default_rng(0)
    sentences = [[(part, rng.integers(12)) for part in "abc"] + [None] for _ in range(100)]
    labels = make_sampler(sentences, init_states=3, emission="categorical").chain.labels
    labels = labels.reshape(-1, 4)[:, :3]
    assert (labels == labels[0]).all()
    assert len(set(labels[0])) == 3


def test_points_go_to_their_nearest_seed():
    places = np.tile([0, 1, 2], 10)
    labels = starts.cluster_points(places[:, None] * 5.0, 8, np.random.default_rng(0))
    assert len(set(zip(places, labels))) == len(set(labels)) == 3


def test_a_point_whose_square_overflows_gets_a_cluster_of_its_own():
    points = np.array([[0.0], [0.1], [0.2], [3e26]], np.float32)
    labels = starts.cluster_points(points, 2, np.random.default_rng(0))
    assert labels[0] == labels[1] == labels[2] != labels[3]
