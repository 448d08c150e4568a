"""The values that the parameters of MallowsTopicSegmenter allow."""

import os
from collections.abc import Collection, Mapping

from skstruct._core.parameters import (
    AUTO,
    CALLABLE,
    NONE,
    Rule,
    integer,
    options,
    real,
)
from skstruct._mallows._hyperparameters import PRIOR_RANGE
from skstruct._mallows._preparation import MAX_TOPICS
from skstruct._mallows._text.splitting import SPLITS

_DISPERSION = real(0, ends="[]")
_DISPERSIONS = Rule(
    "a sequence of those",
    lambda values: (
        (isinstance(values, list | tuple) or getattr(values, "ndim", 0) == 1)
        and all(map(_DISPERSION.accepts, values))
    ),
)
_VECTORIZER = Rule(
    "a scikit-learn vectorizer",
    lambda value: hasattr(value, "fit_transform") and not isinstance(value, type),
)
_EMBEDDER = Rule(
    "a model's name or folder, a callable, or an object with `encode`",
    lambda value: isinstance(value, os.PathLike) or hasattr(value, "encode") or callable(value),
)
_KEYWORDS = Rule(
    "a dict from each name to a list of words",
    lambda value: (
        isinstance(value, Mapping)
        and all(
            isinstance(words, Collection)
            and len(words) > 0
            and all(isinstance(w, str) for w in words)
            for words in value.values()
        )
    ),
)

RULES = {
    "n_components": [integer(1, MAX_TOPICS), AUTO],
    "split": [options("auto", *SPLITS), CALLABLE],
    "max_words": [NONE, integer(1)],
    "output": [options("structure", "features", "columns")],
    "vectorizer": [NONE, _VECTORIZER],
    "embedder": [NONE, _EMBEDDER],
    "keywords": [NONE, _KEYWORDS],
    "digression": [AUTO, real(0, 1)],
    "topic_prior": [AUTO, real(*PRIOR_RANGE, ends="[]")],
    "topic_word_prior": [AUTO, real(*PRIOR_RANGE, ends="[]")],
    "dispersion": [AUTO, _DISPERSION, _DISPERSIONS],
}
