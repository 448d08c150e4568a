"""Models in skops files, which run no code when they are opened."""

import codecs
import dataclasses
import io
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import skstruct
from skstruct._input.files.options import Format
from skstruct._input.files.text import check_archive, read_file

_ESTIMATORS = ("AdaptorGrammarSegmenter", "InfiniteHMM", "MallowsTopicSegmenter")
_MEMO = "skstruct-command.json"
_MAX_BYTES = 4 * 10**9


class Memo(NamedTuple):
    """What the command knew beside the model: how it read its file, and what it warned of."""

    form: Format = Format()
    warnings: Sequence[str] = ()


def dumps(model: Any, memo: Memo) -> bytes:
    """Return the content of a model's file. skops passes over the memo in it."""
    import skops.io  # it imports all of scikit-learn

    file = io.BytesIO(skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED))
    form = dataclasses.asdict(memo.form) | {"drop_lines": [r[-1] for r in memo.form.drop_lines]}
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(_MEMO, json.dumps(memo._asdict() | {"form": form}))
    return file.getvalue()


def load(path: Path) -> tuple[Any, Memo]:
    """Open a model that the commands can use. Beyond skops' list, only our types are trusted."""
    import skops.io

    estimators = tuple(getattr(skstruct, name) for name in _ESTIMATORS)
    trusted = [f"{cls.__module__}.{cls.__name__}" for cls in (*estimators, skstruct.Grammar)]
    file = read_file(path, _MAX_BYTES)
    try:
        memo = _read_memo(check_archive(file._replace(name="it"), "an archive", _MAX_BYTES))
        foreign = sorted(set(skops.io.get_untrusted_types(data=file.content)) - set(trusted))
        model = None if foreign else skops.io.loads(file.content, trusted=trusted)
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
    return model, memo


def _read_memo(archive: zipfile.ZipFile) -> Memo:
    if _MEMO not in archive.namelist():  # as in a model that was stored from Python
        return Memo()
    stored = json.loads(archive.read(_MEMO))
    dropped = tuple(range(1, last + 1) for last in stored["form"].pop("drop_lines"))
    form = Format(**stored["form"], drop_lines=dropped)
    codecs.lookup(form.encoding)
    return Memo(form, [*map(str, stored["warnings"])])
