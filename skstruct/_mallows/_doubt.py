"""From a posterior that is too sure of itself to probabilities that mean what they say."""

import math
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import brentq, linear_sum_assignment
from scipy.special import softmax

from skstruct._mallows._settings import TUNING

_LOG_RANGE = math.log(8)


def pool_opinions(
    posterior: np.ndarray, content: np.ndarray, prior: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Return a (units, topics) table of scores, which rank the sure units above the doubtful.

    The posterior of prose is near 1 wherever a segment is long. What a unit and its neighbours say
    on their own, and the topic's usual share and place, tell those cases apart.
    """
    nearby = np.zeros_like(content)
    for start, stop in pairwise(np.unique(offsets).tolist()):
        nearby[start:stop] = gaussian_filter1d(content[start:stop], TUNING.nearby_units, axis=0)
    opinions = np.log(posterior + TUNING.least_posterior), content, nearby
    return prior + np.tensordot(TUNING.opinion_weights, opinions, axes=1)


def sharpen(scores: np.ndarray, sharpness: np.ndarray) -> np.ndarray:
    """Return probabilities, with each unit's scores multiplied by its best topic's sharpness."""
    return softmax(scores * sharpness[scores.argmax(axis=1), None], axis=1)


def learn_sharpness(scores: np.ndarray, accuracy: float) -> float:
    """Return the factor at which the best topics' mean probability is this accuracy."""

    def excess(log_factor: float) -> float:
        return softmax(math.exp(log_factor) * scores, axis=1).max(axis=1).mean() - accuracy

    if excess(-_LOG_RANGE) >= 0 or excess(_LOG_RANGE) <= 0:
        return math.exp(-math.copysign(_LOG_RANGE, excess(-_LOG_RANGE)))
    return math.exp(brentq(excess, -_LOG_RANGE, _LOG_RANGE, xtol=1e-3))


def learn_from_agreement(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return each topic's sharpness, given the topics that an independent run gave the units."""
    labels, n_topics = scores.argmax(axis=1), scores.shape[1]
    overlap = np.zeros((n_topics, n_topics))
    np.add.at(overlap, (labels, others), 1)
    differs = linear_sum_assignment(overlap, maximize=True)[1][labels] != others
    agrees = 1 - TUNING.rerun_share * differs
    overall = learn_sharpness(scores, agrees.mean())
    own = np.full(n_topics, overall)
    for topic in np.unique(labels):
        own[topic] = learn_sharpness(scores[labels == topic], agrees[labels == topic].mean())
    return np.minimum(own, overall)  # one run may find a topic again by luck
