import numpy as np
import pytest

from skstruct._mallows._text.copies import find_originals
from tests.mallows.helpers import plain
from tests.mallows.test_estimator import DOCUMENTS, TOPICS, fit
from tests.mallows.test_input import MATRICES

VERSION = [DOCUMENTS[1][0].upper() + " more", *DOCUMENTS[1][1:], "t2w1 t2w2"]


def test_copies_and_versions_point_to_the_first_or_to_one_that_must_stay():
    documents, must_stay = [*DOCUMENTS, DOCUMENTS[0], VERSION, [], []], np.zeros(9, dtype=bool)
    assert find_originals(documents, must_stay).tolist() == [0, 1, 2, 3, 4, 0, 1, 7, 8]
    must_stay[[0, 5, 6]] = True
    assert find_originals(documents, must_stay).tolist() == [0, 6, 2, 3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize("documents", [DOCUMENTS, MATRICES])
def test_copies_change_nothing(documents):
    model = fit([*documents, *[documents[2]] * 4])
    assert np.array_equal(model.components_, fit(documents).components_)
    assert plain(model.labels_) == [*TOPICS, *[TOPICS[2]] * 4]


def test_a_version_gets_topics_of_its_own():
    assert fit([*DOCUMENTS, VERSION]).labels_[-1].tolist() == [*TOPICS[1], 2]
