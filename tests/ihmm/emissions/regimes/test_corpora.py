"""Floors on recordings whose regimes people have marked."""

import os

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.ihmm.emissions.regimes.helpers import fit
from tests.ihmm.recordings import change_f1, changes_of, covering, join
from tests.ihmm.recordings import load as load_recordings

pytestmark = pytest.mark.slow


def load(corpus):
    try:
        return load_recordings(corpus)
    except (KeyError, FileNotFoundError):
        if os.environ.get("CI"):
            raise
        pytest.skip(f"{corpus} is not in $SKSTRUCT_DATA")


def labels_of(recording, emission="pattern"):
    return fit(recording.readings, emission, n_iter="auto").labels_


def mean_of(measure, recordings, emission="pattern", weights=None):
    scores = [measure(r, changes_of(labels_of(r, emission))) for r in recordings]
    return np.average(scores, weights=weights)


@pytest.mark.parametrize(("corpus", "floor"), [("tssb", 0.86), ("utsa", 0.77)])
def test_patterns_cover_the_marked_segments(corpus, floor):
    assert mean_of(covering, load(corpus)) >= floor


@pytest.mark.parametrize(
    ("corpus", "floor"),
    [
        ("tssb", 0.85),
        ("utsa", 0.8),
        ("tcpd", 0.67),
        ("skab", 0.78),
        ("occupancy", 0.6),
        ("bees", 0.55),
    ],
)
def test_the_default_covers_the_marked_segments(corpus, floor):
    assert mean_of(covering, load(corpus), "auto") >= floor


def test_levels_are_seen_beside_channels_that_repeat_one_another():
    (office,) = load("occupancy")
    assert adjusted_rand_score(office.activities, labels_of(office, "level")) >= 0.75


def test_the_default_names_the_activities():
    scores = [adjusted_rand_score(r.activities, labels_of(r, "auto")) for r in load("mocap86")]
    assert np.mean(scores) >= 0.87


def test_joined_series_lose_little():
    parts = load("tssb")[:10]
    apart = mean_of(covering, parts, weights=[len(part.readings) for part in parts])
    assert mean_of(covering, [join(parts)]) >= apart - 0.10


def test_levels_match_the_marked_changes():
    recordings = load("tcpd")
    assert mean_of(covering, recordings, "level") >= 0.66
    assert mean_of(change_f1, recordings, "level") >= 0.68
