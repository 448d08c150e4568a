"""Models in skops files, which run no code when they are opened."""

import zipfile
from pathlib import Path
from typing import Any

import skstruct

_ESTIMATORS = ("AdaptorGrammarSegmenter", "InfiniteHMM", "MallowsTopicSegmenter")


def dumps(model: Any) -> bytes:
    """Return the content of a model's file."""
    import skops.io  # it imports all of scikit-learn

    return skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED)


def load(path: Path) -> Any:
    """Open a model that `apply` can use. Beyond skops' own list, only our types are trusted."""
    import skops.io

    estimators = tuple(getattr(skstruct, name) for name in _ESTIMATORS)
    trusted = [f"{cls.__module__}.{cls.__name__}" for cls in (*estimators, skstruct.Grammar)]
    content = path.read_bytes()
    try:
        foreign = sorted(set(skops.io.get_untrusted_types(data=content)) - set(trusted))
        model = None if foreign else skops.io.loads(content, trusted=trusted)
    except Exception as error:  # a damaged archive can fail in any way
        raise ValueError(
            f"{path} cannot be opened as a model that --save wrote: {error}"
        ) from error
    if foreign:
        raise ValueError(
            f"{path} holds {', '.join(foreign)}, which our models never do. It was not opened."
        )
    if not isinstance(model, estimators) or not hasattr(model, "labels_"):
        raise ValueError(f"{path} holds a {type(model).__name__}, but no fitted model of skstruct.")
    if getattr(model, "layout", "series") != "series" or not isinstance(
        getattr(model, "group_by", None), str | None
    ):
        raise ValueError(
            f"The model in {path} was not fitted on one table with at most one named column of "
            "subjects. Use it from Python."
        )
    return model
