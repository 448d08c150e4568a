"""From bytes to text, lines and cells."""

import csv
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

SEPARATORS = {"\t": "tab", ";": "';'", "|": "'|'", ",": ","}
MAX_FILE_BYTES = 10**9


@dataclass(frozen=True)
class Format:
    """What the options say of how a file was saved."""

    encoding: str = "utf-8"
    drop_lines: tuple[range, ...] = ()
    sep: str | None = None
    field: str = "text"
    counts: bool = False
    header: bool | None = None
    decimal: str | None = None
    thousands: str | None = None
    missing: tuple[str, ...] = ()
    time: tuple[str, ...] = ()
    time_format: str | None = None
    order: str | None = None


def name_of(path: Path) -> str:
    """Return what a message or a table calls a file, whatever bytes its name holds."""
    return "standard input" if path == Path("-") else str(path).encode(errors="replace").decode()


def read_text(path: Path, encoding: str) -> str:
    """Return a file's text, with no byte-order mark and with plain line ends."""
    name = name_of(path)
    if path != Path("-") and (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise ValueError(
            f"{name} has {size:,} bytes, and a text file may have {MAX_FILE_BYTES:,}. Give a part "
            "of it, or save a table as Parquet."
        )
    content = sys.stdin.buffer.read() if path == Path("-") else path.read_bytes()
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ValueError(
            f"{name}, line {line}: this is not {encoding} text. Say how it was saved, such as "
            "--encoding cp1252 (Windows), --encoding utf-16 (Excel's Unicode text) or "
            "--encoding gb18030. Save a workbook, a Word file or a PDF as CSV or plain text."
        ) from error
    if "\0" in text:
        raise ValueError(
            f"{name} holds NUL bytes, so it is not {encoding} text. Try --encoding utf-16."
        )
    return re.sub("\r+\n|\r", "\n", text.removeprefix("\ufeff"))


def split_lines(text: str, dropped: Iterable[range] = ()) -> dict[int, str]:
    """Return the lines that are kept, by their numbers in the file."""
    lines = dict(enumerate(text.removesuffix("\n").split("\n"), 1))
    n_lines = len(lines)
    for numbers in dropped:
        for number in numbers[:n_lines]:
            lines.pop(number, None)
    return lines


def split_cells(lines: dict[int, str], sep: str, name: str) -> dict[int, list[str]]:
    """Return the cells of each row, by the number of its first line."""
    numbers, rows, first = list(lines), {}, 0
    texts = (f"{line.strip(' ')}\n" for line in lines.values())
    reader = csv.reader(texts, delimiter=sep, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            rows[numbers[first]], first = [cell.strip() for cell in cells], reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {numbers[first]}: the quotation marks do not enclose a cell ({error}). "
            + (advise_separator(lines[numbers[first]], sep) or "Mend or remove them.")
        ) from error
    return rows


def advise_separator(text: str, used: str | None) -> str:
    """Return the option for another separator that this text holds, if any."""
    found = [option for mark, option in SEPARATORS.items() if mark != used and mark in text]
    return f"If the file has columns, pass --sep {found[0]} to part them." if found else ""
