"""The kinds of warning that skstruct gives, so that each can be filtered on its own."""

__all__ = [
    "DownloadWarning",
    "InputWarning",
    "MisfitWarning",
    "ParameterWarning",
    "SkstructWarning",
    "UnfamiliarDataWarning",
]


class SkstructWarning(UserWarning):
    """The base of all of skstruct's warnings."""


class InputWarning(SkstructWarning):
    """The input could be read in more than one way, or a part of it was left out."""


class ParameterWarning(SkstructWarning):
    """A parameter has no effect, or not the one that was probably meant."""


class MisfitWarning(SkstructWarning):
    """The model that was asked for does not suit the training data."""


class UnfamiliarDataWarning(SkstructWarning):
    """New data is unlike the training data, so its result is a guess."""


class DownloadWarning(SkstructWarning):
    """A data set on disk is damaged, and is fetched again."""
