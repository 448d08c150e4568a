"""Pictures of fitted models and of the structure that they find.

All but `html` need matplotlib, which the `plot` extra installs. Each draws on the Axes `ax`, or on
a new figure, and returns the Axes. A topic or state has the same colour in every picture.
"""

from skstruct.plot._expectations import forecast, surprise
from skstruct.plot._html import html
from skstruct.plot._models import dispersions, top_words, trace, transitions
from skstruct.plot._structures import bands, boundaries, segments, series, tree

__all__ = [
    "bands",
    "boundaries",
    "dispersions",
    "forecast",
    "html",
    "segments",
    "series",
    "surprise",
    "top_words",
    "trace",
    "transitions",
    "tree",
]
