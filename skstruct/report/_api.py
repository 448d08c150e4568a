"""The public functions, which import the extra's packages only when they are called."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def render(
    model: Any,
    X: Any,
    *,
    title: str | None = None,
    notes: Sequence[str] = (),
    segments: Sequence[Sequence[str]] | None = None,
) -> str:
    """Return a page on what a model finds in X, as HTML.

    It shows each topic, state or kind of segment, a picture of every sample that leads to its text
    or signal, the unusual samples, and whether to trust the run. The page holds the data. To stay
    under 10 MB it shortens long texts or coarsens a signal, and then says so.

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
    segments : list of lists of str, optional
        For `AdaptorGrammarSegmenter`, the segments to show in place of `predict(X)`, such as
        `labels_`.

    Returns
    -------
    page : str
        To be saved as UTF-8.
    """
    try:
        from skstruct.report._page import make_page
    except ModuleNotFoundError as error:
        raise ImportError(f"A report needs {error.name}, from the extra 'report'.") from error
    return make_page(model, X, title, notes, segments)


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
