"""From a file to bytes and text, within the limits on their size."""

import contextlib
import gzip
import io
import json
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from skstruct._input.files.options import Format

STANDARD_INPUT = Path("-")
MAX_BYTES = 10**9
MAX_COLUMNS = 5_000
SAVE_AS_UTF_8 = 'Save it as .xlsx, or as "CSV UTF-8".'

# How a format begins, for standard input and for files whose names mislead.
_SIGNATURES = {
    ".parquet": rb"PAR1\x15",
    ".pdf": rb"%PDF-",
    ".docx": rb"(?s)PK\x03\x04.*word/document",
    ".xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    ".html": rb"(?i)\W*<(!doctype html|html)",
    ".json": rb'(\xef\xbb\xbf)?\s*(\{|\[\s*[\[{"])',
}


class File(NamedTuple):
    """What messages call a file, the suffix of its format, and its bytes."""

    name: str
    suffix: str
    content: bytes


def name_of(path: Path) -> str:
    """Return what a message or a table calls a file, whatever bytes its name holds."""
    name = str(path).encode(errors="replace").decode()
    return "standard input" if path == STANDARD_INPUT else name


def suffix_of(path: Path) -> str:
    """Return the suffix that tells a file's format."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def some(names: Iterable[object], n_shown: int = 3) -> str:
    """List the first few for a message."""
    texts = list(map(str, names))
    more = f" and {len(texts) - n_shown:,} more" if texts[n_shown:] else ""
    return ", ".join(texts[:n_shown]) + more


def check_size(name: str, size: int, limit: int, unit: str = "bytes") -> None:
    """Refuse what is past a limit."""
    if size > limit:
        raise ValueError(f"{name} is past the limit of {limit:,} {unit}. Give a part of it.")


@contextlib.contextmanager
def failures_named(name: str, kind: str) -> Iterator[None]:
    """Name the file on which a library fails, as it may in any way when one is damaged."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        cause = str(error)[:200] or type(error).__name__
        raise ValueError(
            f"{name} cannot be read as {kind}, so it may be locked or broken ({cause})."
        ) from error


def read_file(path: Path, limit: int | None = None) -> File:
    """Read a file, a pipe or standard input, unpacked if it ends with .gz."""
    name, suffix = name_of(path), suffix_of(path)
    content = _read_bytes(path, name, limit or MAX_BYTES)
    if suffix in ("", ".xls", ".csv"):  # many programs call any export .xls, and the reverse
        suffix = next((s for s, start in _SIGNATURES.items() if re.match(start, content)), "")
        suffix = suffix or suffix_of(path).replace(".xls", ".csv")
    return File(name, suffix, content)


def _read_bytes(path: Path, name: str, limit: int) -> bytes:
    content = io.BytesIO()
    source: Any = contextlib.nullcontext(sys.stdin.buffer)
    if path != STANDARD_INPUT:
        check_size(name, path.stat().st_size, limit)
        is_packed = path.suffix.lower() == ".gz"
        if path.is_file() and not is_packed:
            return path.read_bytes()
        source = gzip.open(path) if is_packed else path.open("rb")
    try:
        with source as file:
            while piece := file.read(2**24):
                check_size(name, content.tell() + len(piece), limit)
                content.write(piece)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{name} cannot be unpacked: {error}") from error
    return content.getvalue()


def check_archive(file: File, kind: str, limit: int) -> zipfile.ZipFile:
    """Refuse a zipped format that is too large unpacked, or larger than it declares."""
    with failures_named(file.name, kind):
        archive = zipfile.ZipFile(io.BytesIO(file.content))
    size = sum(member.file_size for member in archive.infolist())
    check_size(file.name, size, limit, "bytes unpacked")
    with failures_named(file.name, kind):
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} is damaged")
    return archive


def decode(file: File, form: Format) -> str:
    """Return the text, with no byte-order mark, plain line ends, and the dropped lines emptied."""
    name, content, errors = file.name, file.content, "replace" if form.is_a_result else "strict"
    try:
        text = content.decode(form.encoding, errors).removeprefix("\ufeff").rstrip("\0\x1a")
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ValueError(
            f"{name}, line {line}: this is not {form.encoding} text. Say how it was saved, such as "
            "--encoding cp1252 (Windows), --encoding utf-16 (Excel's Unicode text) or "
            "--encoding gb18030."
        ) from error
    if "\0" in text:
        cure = SAVE_AS_UTF_8 if form.is_a_result else "Try --encoding utf-16, or remove them."
        raise ValueError(f"{name} holds NUL bytes, so it is not {form.encoding} text. {cure}")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if form.drop_lines:
        lines = enumerate(text.split("\n"), 1)
        text = "\n".join("" if is_dropped(number, form) else line for number, line in lines)
    return text


def is_dropped(line: int, form: Format) -> bool:
    """Tell whether --drop-lines names a line."""
    return any(line in lines for lines in form.drop_lines)


def json_records(text: str, name: str) -> list[tuple[str, int, Any]]:
    """Return the items of an array, or values that follow one another, each after its place."""
    decoder, more, records = json.JSONDecoder(), re.compile(r"\S"), []
    line, start, end = 1, 0, 0
    while found := more.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            record, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise ValueError(
                f"{name}, line {error.lineno}: this is not JSON ({error.msg}). Give an array, or "
                'a record on each line, such as {"id": "a", "text": "..."}.'
            ) from error
        except RecursionError:
            raise ValueError(f"{name}, line {line}: this JSON is nested too deeply.") from None
        records.append(("line", line, record))
    if len(records) != 1 or not isinstance(record, list | dict):
        return records
    items = record if isinstance(record, list) else _items_of(record) or [record]
    return [("item", number, item) for number, item in enumerate(items, 1)]


def _items_of(record: dict[str, Any]) -> list[Any]:
    """Open {"data": [{...}, {...}]}, and columns, which pandas writes as {"a": {"0": ...}}."""
    if isinstance(record.get("text"), str | list) and not isinstance(record.get("id"), list):
        return []
    for value in record.values():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return value
    columns = [[*v.values()] if isinstance(v, dict) else v for v in record.values()]
    are_columns = all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns)
    return [dict(zip(record, row)) for row in zip(*columns)] if are_columns else []
