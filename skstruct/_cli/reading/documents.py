"""Documents from folders, text files and JSON lines."""

import json
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from skstruct._cli.reading.text import Format, name_of, read_text, split_lines
from skstruct.exceptions import InputWarning

_TEXTS = (".txt", ".md", ".markdown")
_JSON_LINES = (".jsonl", ".ndjson", ".json")


def read_documents(sources: Sequence[Path], form: Format, without: Path | None = None) -> pd.Series:
    """Return the documents that are not empty, by name. A folder's `without` is passed over."""
    found: list[tuple[str, Any]] = []
    for source in sources:
        if source.is_dir():
            for path in _list_texts(source, without):
                name = path if len(sources) > 1 else path.relative_to(source)
                found.append((name_of(name), read_text(path, form.encoding)))
        elif source == Path("-") or source.suffix.lower() in _JSON_LINES:
            found += _read_json_lines(source, form, f"{name_of(source)}:" * (len(sources) > 1))
        elif source.suffix.lower() in (".csv", ".tsv", ".parquet"):
            raise ValueError(f"{source} is a table. Give documents as text files or JSON lines.")
        else:
            found.append((name_of(source), read_text(source, form.encoding)))
    kept = [(name, text) for name, text in found if "".join(text).strip()]
    if not kept:
        raise ValueError(f"There is no text in {', '.join(map(name_of, sources))}.")
    if empty := [name for name, text in found if not "".join(text).strip()]:
        warnings.warn(f"Left out as empty: {_some(empty)}.", InputWarning, stacklevel=1)
    names, documents = zip(*kept)
    return pd.Series(documents, names, dtype=object)


def _list_texts(folder: Path, without: Path | None) -> list[Path]:
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if not path.is_dir() and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    ]
    if without and without.resolve() != folder.resolve():
        paths = [path for path in paths if not path.resolve().is_relative_to(without.resolve())]
    texts = [path for path in paths if path.suffix.lower() in _TEXTS]
    if not texts:
        raise ValueError(f"{folder} holds no .txt or .md file. Save the documents as plain text.")
    if others := [name_of(path) for path in paths if path.suffix.lower() not in _TEXTS]:
        warnings.warn(
            f"Left out as neither .txt nor .md: {_some(others)}.", InputWarning, stacklevel=1
        )
    return texts


def _some(names: list[str]) -> str:
    return names[0] + (f" and {len(names) - 1:,} more" if names[1:] else "")


def _read_json_lines(path: Path, form: Format, prefix: str) -> Iterator[tuple[str, Any]]:
    for number, line in split_lines(read_text(path, form.encoding)).items():
        if not line.strip():
            continue
        where = f"{name_of(path)}, line {number}"
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise ValueError(
                f"{where}: this is not JSON ({error.msg}). Each line must hold one whole document, "
                'such as {"id": "a", "text": "..."}.'
            ) from error
        name, text = number, record
        if isinstance(record, dict):
            if form.field not in record:
                raise ValueError(
                    f"{where}: there is no key {form.field!r}. Name the text's key with --field; "
                    f"there are {', '.join(record)}."
                )
            name, text = record.get("id", number), record[form.field] or ""
        if not all(isinstance(unit, str) for unit in (text if isinstance(text, list) else [text])):
            raise ValueError(
                f"{where}: a document is a string or a list of strings, not {text!r:.40}. Put one "
                "on each line, and name its key with --field."
            )
        text = list(map(_whole, text)) if isinstance(text, list) else _whole(text)
        yield _whole(f"{prefix}{name}"), text


def _whole(text: str) -> str:
    """Replace half an emoji, which JSON keeps when a text is cut short, and UTF-8 cannot hold."""
    return re.sub("[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)
