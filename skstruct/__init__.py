"""scikit-learn estimators that find hidden structure in text and sequences."""

from skstruct._adaptor._estimator import AdaptorGrammarSegmenter
from skstruct._adaptor._grammar import Grammar
from skstruct._ihmm._estimator import InfiniteHMM
from skstruct._mallows._estimator import MallowsTopicSegmenter

__version__ = "0.1.0"

__all__ = ["AdaptorGrammarSegmenter", "Grammar", "InfiniteHMM", "MallowsTopicSegmenter"]
