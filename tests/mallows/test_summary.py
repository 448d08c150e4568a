import numpy as np

from skstruct._mallows._summary import find_consensus
from tests.mallows.helpers import make_sampler


def test_the_summary_follows_topics_that_swap_numbers_and_gives_them_their_usual_ones():
    sampler = make_sampler([np.ones((4, 1), int)], 2, None)
    orders, lengths = sampler.state.layouts
    for orders[0], lengths[0] in [((0, 1), (1, 3)), ((0, 1), (1, 3)), ((1, 0), (3, 1))]:
        sampler.record()
    summary = sampler.summary()
    assert summary["labels"].tolist() == [0, 1, 1, 1]
    assert summary["shares"].tolist() == [[1, 0], [0, 1], [0, 1], [0, 1]]


def test_the_consensus_is_the_contiguous_layout_with_most_votes():
    votes = np.array([[0, 5, 0], [3, 2, 0], [0, 5, 0], [4, 0, 1]])
    labels = find_consensus(votes, np.array([0, 4]), np.array([[2, 1, 0]], dtype=np.int32))
    assert labels.tolist() == [1, 1, 1, 0]
