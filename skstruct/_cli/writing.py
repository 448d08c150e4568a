"""Results as bytes, and files that are replaced whole or not at all."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    """Return a table in which a spreadsheet takes no text for a formula."""
    texts = {name: frame[name].map(_as_text) for name in frame if frame[name].dtype.kind == "O"}
    table = frame.assign(**texts).round({"probability": 6})
    return table.to_csv(index=False, header=header, lineterminator="\n").encode()


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def as_lines(structures: Sequence[Sequence[str]], target: Path | None) -> bytes:
    """Return a line for each sample. In a file that a spreadsheet opens, each is one cell."""
    lines = [" ".join(segments) for segments in structures]
    if target and target.suffix.lower() in (".csv", ".tsv"):
        return as_csv(pd.DataFrame({"text": lines}), header=False)
    return "".join(f"{line}\n" for line in lines).encode()


def check_targets(targets: Sequence[Path], sources: Sequence[Path]) -> None:
    """Refuse, before the work is done, files that cannot or must not be written."""
    if sum(source == Path("-") for source in sources) > 1:
        raise click.UsageError("Only one file can be standard input.")
    taken = {source.resolve() for source in sources}
    for target in targets:
        if target == Path("-"):
            raise click.UsageError("Only the result can go to standard output. Name a file.")
        if _is_stream(target):
            continue
        if (path := target.resolve()) in taken:
            raise click.UsageError(f"{target} is named twice, and would be overwritten.")
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise click.UsageError(f"{target} is in a folder that is missing or read-only.")
        taken.add(path)


def write_all(contents: Mapping[Path | None, bytes]) -> None:
    """Replace the files once all are written. None stands for standard output."""
    with contextlib.ExitStack() as stack:
        drafts = {}
        for target, content in contents.items():
            if target and not _is_stream(target):
                path = target.resolve()
                folder = tempfile.TemporaryDirectory(dir=path.parent, prefix=".skstruct-")
                drafts[path] = draft = Path(stack.enter_context(folder), path.name)
                draft.write_bytes(content)
                if path.exists():
                    shutil.copymode(path, draft)
        for path, draft in drafts.items():
            draft.replace(path)
    for target, content in contents.items():
        if target is None:
            rest = memoryview(content)
            while rest:  # under PYTHONUNBUFFERED, a write may take a part and raise nothing
                rest = rest[sys.stdout.buffer.write(rest) :]
            sys.stdout.buffer.flush()
        elif _is_stream(target):
            target.write_bytes(content)


def _is_stream(target: Path) -> bool:
    """Tell whether this is a pipe or a device, such as /dev/null, which must not be replaced."""
    return target.exists() and not target.is_file()
