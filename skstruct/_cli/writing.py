"""Replaces files all together or not at all."""

import contextlib
import os
import re
import shutil
import signal
import stat
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def identity(file: Any) -> tuple[int, int] | None:
    """Return what all names of a regular file share, given a path or an open file."""
    try:
        status = os.stat(file if isinstance(file, Path) else file.fileno())
    except (AttributeError, OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def is_stream(target: Path) -> bool:
    """Tell a pipe, a device, or a name for what the shell opened, none of which is replaced."""
    if re.fullmatch(r"/dev/std(out|err)|/(dev|proc/[^/]+)/fd/\d+", os.path.abspath(target)):
        return True
    if target.is_symlink() and target.exists():
        return is_stream(target.parent / target.readlink())
    return target.exists() and not target.is_file()


def write_all(contents: Mapping[Path | None, bytes]) -> None:
    """Write the files' drafts, then the streams, and then replace. None is standard output."""
    with contextlib.ExitStack() as stack:
        # From here on, Ctrl-C has to unwind, so that the drafts are removed.
        if callable(usual := signal.getsignal(signal.SIGINT)):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGINT, usual)
        drafts, streams = {}, {}
        for target, content in contents.items():
            if target is None or is_stream(target):
                streams[target] = content
                continue
            path = target.resolve()
            folder = tempfile.TemporaryDirectory(dir=path.parent, prefix=".skstruct-")
            drafts[path] = Path(stack.enter_context(folder), "new", path.name)
            drafts[path].parent.mkdir()
            drafts[path].write_bytes(content)
        try:
            for target, content in streams.items():
                _append(target, content)
        except BrokenPipeError:  # `| head` has all that it wants, which is no failure
            _replace(drafts)
            raise
        _replace(drafts)


def _append(target: Path | None, content: bytes) -> None:
    with contextlib.ExitStack() as stack:
        # Opened anew, standard output would have a position of its own in its file.
        file: Any = sys.stdout.buffer
        if target and not (identity(target) and identity(target) == identity(sys.stdout)):
            file = stack.enter_context(target.open("ab"))
        rest = memoryview(content)
        while rest:  # under PYTHONUNBUFFERED, a write may take a part and raise nothing
            rest = rest[file.write(rest) :]
        file.flush()


def _replace(drafts: Mapping[Path, Path]) -> None:
    """Put the drafts in place. If one cannot be, as when Excel holds it, put the others back."""
    with contextlib.ExitStack() as undo:
        for path, draft in drafts.items():
            if path.exists():
                shutil.copymode(path, draft)
                earlier = shutil.copy2(path, draft.parent.with_name("earlier"))
                draft.replace(path)
                undo.callback(os.replace, earlier, path)
            else:
                undo.callback(draft.replace(path).unlink)
        undo.pop_all()
