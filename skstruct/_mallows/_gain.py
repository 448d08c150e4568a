"""What a document's sections say of its words: the score that a grid search maximises.

The log probability rises with every topic, since spare ones learn the documents' subjects. Here the
subject is known to the baseline too, and topics that the document lacks count against the model.
"""

import math
from itertools import pairwise

import numpy as np

from skstruct._mallows._corpus import Corpus
from skstruct._mallows._orders.inversions import count_inversions, log_normalizer
from skstruct._mallows._predictive import Model, decode_plans, weigh_content, weigh_units
from skstruct._mallows._settings import TUNING


def rate_sections(model: Model, corpus: Corpus) -> np.ndarray:
    """Return for each document the nats that its sections save, times a power of their share."""
    orders, plan = decode_plans(model, weigh_units(model, corpus), corpus.offsets)
    n_topics, has_words = orders.shape[1], len(model.log_words) > 0
    # Words alone judge the sections, so that models with and without vectors compare.
    content = weigh_content(model._replace(gaussians=None) if has_words else model, corpus)
    fits = content[np.arange(len(plan)), plan]
    if model.digression:
        leaving = np.logaddexp.reduce(content + model.log_weights, axis=1)
        rate = model.digression
        fits = np.logaddexp(fits + math.log1p(-rate), leaving + math.log(rate))
    if not has_words:  # their document's mean is subtracted, and they are whitened
        squares = np.nan_to_num(corpus.vectors**2 + math.log(math.tau)).sum(axis=1)
        fits += model.vector_weight * squares / 2

    log_orders = -count_inversions(orders) @ model.dispersion[:-1]
    log_orders -= log_normalizer(model.dispersion, np.arange(n_topics, 0, -1)).sum()
    counts, components = corpus.counts, np.exp(model.log_words)
    sizes, scores = counts.sum(axis=1), np.zeros(len(orders))
    for document, (start, stop) in enumerate(pairwise(corpus.offsets.tolist())):
        gain, topics = fits[start:stop].sum(), plan[start:stop]
        cells, tokens = slice(*counts.indptr[[start, stop]]), sizes[start:stop]
        if tokens.any():
            mixture = np.bincount(topics, tokens, n_topics) / tokens.sum()
            gain -= counts.data[cells] @ np.log(components[counts.indices[cells]] @ mixture)
        share = len(set(topics.tolist())) / n_topics
        scores[document] = (gain + log_orders[document]) * share**TUNING.share_power
    return scores
