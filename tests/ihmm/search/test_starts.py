"""First labellings."""

import numpy as np

from skstruct._ihmm._search import starts
from tests.ihmm.helpers import make_sampler


def test_word_classes_follow_context():
    rng = np.random.default_rng(0)
    sentences = [[(part, rng.integers(12)) for part in "abc"] + [None] for _ in range(100)]
    options = make_sampler(sentences, init_states=1, emission="categorical").search.options
    labels = starts.first_labels(options, 3, rng).reshape(-1, 4)[:, :3]
    assert (labels == labels[0]).all()
    assert len(set(labels[0])) == 3
