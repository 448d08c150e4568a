"""One HTML page on what a model found, which loads nothing. It needs the extra `report`."""

from skstruct.report._api import render, write

__all__ = ["render", "write"]
