"""Warnings that point at the user's own line."""

import inspect
import os
import warnings

from skstruct.exceptions import SkstructWarning

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def warn(message: str, category: type[SkstructWarning]) -> None:
    """Warn at the first caller outside this package, however deep the call has gone."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
