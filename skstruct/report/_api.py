"""The public functions, which import the extra's packages only when they are called."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import skstruct
from skstruct._core.extras import require
from skstruct.report._lines import find_segments
from skstruct.report._sections import find_sections
from skstruct.report._states import find_states


def render(
    model: Any,
    X: Any,
    *,
    title: str | None = None,
    notes: Sequence[str] = (),
    segments: Any = None,
    anomalies: Any = None,
    forecast: Any = None,
) -> str:
    """Return a page on what a model finds in X, as HTML.

    In it one can read and search every sample, zoom in on a signal, see what is unusual and whether
    to trust the result, and correct it. The page holds the data. To stay under 15 MB it shortens
    long passages or coarsens a signal, and then says so.

    Parameters
    ----------
    model : estimator
        One of the three, fitted.
    X : list, array, Series or DataFrame
        What `model.predict` takes. A pandas index names the samples, or gives a series its times.
    title : str, optional
        What the data are called.
    notes : list of str, default=()
        Warnings to show beside the verdict on the run.
    segments : list of lists of str, or DataFrame, optional
        For `AdaptorGrammarSegmenter`, the segments to show in place of `predict(X)`, such as
        `labels_`. For `InfiniteHMM`, the result of `to_frame(X)`, to save finding it again.
    anomalies : DataFrame, optional
        For `InfiniteHMM`, the result of `anomalies(X, rate)`, in place of that at the default rate.
    forecast : DataFrame or array, optional
        For `InfiniteHMM`, the result of `forecast(X, n_steps)`, which is drawn after the readings.

    Returns
    -------
    page : str
        To be saved as UTF-8.
    """
    require("report", "jinja2", "bokeh")
    from skstruct.report._page import make_page

    takes_table = isinstance(model, skstruct.InfiniteHMM) and hasattr(segments, "columns")
    if segments is not None and not (
        takes_table or isinstance(model, skstruct.AdaptorGrammarSegmenter)
    ):
        raise ValueError(
            "segments is only for an AdaptorGrammarSegmenter, or an InfiniteHMM's table."
        )
    if isinstance(model, skstruct.InfiniteHMM):
        findings = find_states(model, X, segments, anomalies, forecast)
    elif anomalies is not None or forecast is not None:
        raise ValueError("anomalies and forecast are only for an InfiniteHMM.")
    elif isinstance(model, skstruct.MallowsTopicSegmenter):
        findings = find_sections(model, X)
    elif isinstance(model, skstruct.AdaptorGrammarSegmenter):
        findings = find_segments(model, X, segments)
    else:
        raise TypeError(f"A report is on a model of skstruct, not a {type(model).__name__}.")
    return make_page(model, findings, title, notes)


def write(model: Any, X: Any, path: str | os.PathLike[str], **options: Any) -> None:
    """Save the page of `render` in a file.

    Parameters
    ----------
    model : estimator
        One of the three, fitted.
    X : list, array, Series or DataFrame
        What `model.predict` takes.
    path : str or path
        The file, which is replaced.
    **options
        Those of `render`.
    """
    Path(path).write_bytes(render(model, X, **options).encode())
