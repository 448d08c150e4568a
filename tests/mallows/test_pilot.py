import numpy as np
import pytest

from skstruct._mallows import _pilot
from skstruct.datasets import make_documents
from tests.mallows.helpers import plain, tune
from tests.mallows.test_estimator import DOCUMENTS, TOPICS, fit


@pytest.mark.parametrize("pilot_topics", [(5, 99), (2, 5)])
def test_the_number_is_chosen_in_a_run_with_topics_to_spare(monkeypatch, pilot_topics):
    tune(monkeypatch, _pilot, pilot_topics=pilot_topics, n_iter=12)
    model = fit(n_components="auto", warm_start=True)
    assert model.n_components_ == 3
    assert plain(model.fit(DOCUMENTS).labels_) == TOPICS


def test_a_dispersion_for_each_topic_tells_their_number():
    assert fit(n_components="auto", dispersion=np.ones(3), n_iter=2).n_components_ == 4


@pytest.mark.slow
@pytest.mark.parametrize("planted", [3, 8, 24])
def test_the_planted_number_is_found(planted):
    corpora = (
        make_documents(30, n_topics=planted, n_units=2 * planted + 6, random_state=seed).data
        for seed in range(3)
    )
    chosen = [fit(documents, "auto", n_iter=2).n_components_ for documents in corpora]
    assert np.median(chosen) == planted
