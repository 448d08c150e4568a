"""Short fits for the tests of the estimator's interface."""

from skstruct import AdaptorGrammarSegmenter

TEXTS = ["thedog", "thecat", "adog", "acat", "dog", "thedogsees", "acatsees"]


def model(grammar="collocation", **parameters):
    return AdaptorGrammarSegmenter(grammar, **{"n_iter": 6, "random_state": 0} | parameters)
