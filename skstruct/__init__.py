"""scikit-learn estimators that find hidden structure in text and sequences."""

import importlib
import typing

__version__ = "0.3.0"

__all__ = ["AdaptorGrammarSegmenter", "Grammar", "InfiniteHMM", "MallowsTopicSegmenter"]

_HOMES = {
    "AdaptorGrammarSegmenter": "skstruct._adaptor._estimator",
    "Grammar": "skstruct._adaptor._grammar",
    "InfiniteHMM": "skstruct._ihmm._estimator",
    "MallowsTopicSegmenter": "skstruct._mallows._estimator",
}
_MODULES = (
    "datasets",
    "diagnostics",
    "distributions",
    "emissions",
    "exceptions",
    "metrics",
    "plot",
    "report",
)

if typing.TYPE_CHECKING:
    from skstruct._adaptor._estimator import AdaptorGrammarSegmenter
    from skstruct._adaptor._grammar import Grammar
    from skstruct._ihmm._estimator import InfiniteHMM
    from skstruct._mallows._estimator import MallowsTopicSegmenter
else:
    # Loading scikit-learn and numba takes seconds, which `skstruct --help` must not wait for.
    def __getattr__(name: str) -> typing.Any:
        if name in _HOMES:
            return getattr(importlib.import_module(_HOMES[name]), name)
        if name in _MODULES:
            return importlib.import_module(f"skstruct.{name}")
        raise AttributeError(f"module 'skstruct' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES, *_MODULES})
