"""Documents from folders, files of their own, JSON and tables."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skstruct._core.warn import warn
from skstruct._input.files import text as files
from skstruct._input.files.blocks import READERS, Block
from skstruct._input.files.cells import JSON, TABLES, find_column, read_cells
from skstruct._input.files.options import Findings, Format
from skstruct.exceptions import InputWarning

TEXTS = (".txt", ".text", ".md", ".markdown", ".rst", ".adoc", ".org", ".tex", "")
SUFFIXES = (*TEXTS, *READERS)

_NOT_READ = (".doc", ".odt", ".rtf", ".pages", ".epub", ".pptx", ".zip")
_ID_NAMES = ("id", "name", "file", "filename", "title")
_REPORT_MARK = b'<meta name="generator" content="skstruct'


class Document(NamedTuple):
    """A text or its units and, if its format has them, its paragraphs and headings."""

    name: str
    content: str | list[str]
    blocks: list[Block] | None = None


def read_documents(
    sources: Sequence[Path], form: Format, found: Findings, without: Path | None = None
) -> list[Document]:
    """Return the documents that have text, each under its own name, but none from `without`."""
    documents: list[Document] = []
    failures = []
    for source in sources:
        for path in _list_folder(source, without) if source.is_dir() else [source]:
            name = files.name_of(
                path if sources[1:] or path == source else path.relative_to(source)
            )
            try:
                file = files.read_file(path)
                if path == files.STANDARD_INPUT and not file.suffix:
                    file = file._replace(suffix=_suffix_of_text(files.decode(file, form), form))
                if path == source and file.suffix in (*JSON, *TABLES):
                    documents += _read_collection(file, form, found, f"{name}:" * len(sources[1:2]))
                else:
                    documents.append(_read_document(file, name, form))
            except ValueError as error:
                failures.append(str(error))
            except OSError as error:
                failures.append(f"{name}: {error.strerror}.")
    empty = [document.name for document in documents if not "".join(document.content).strip()]
    if len(empty) == len(documents):
        names = files.some(map(files.name_of, sources))
        raise ValueError("\n".join(failures[:10]) or f"There is no text in {names}.")
    for failure in failures:
        warn(f"Left out: {failure}", InputWarning)
    if empty:
        warn(f"Left out as empty: {files.some(empty)}.", InputWarning)
    return _named_apart([d for d in documents if "".join(d.content).strip()], found)


def files_in(folder: Path) -> list[Path]:
    """Return a folder's files, without hidden ones, Word's locks and our own reports."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        and (path.is_file() or not path.exists())
        and not (path.suffix == ".html" and is_report(path))
    ]


def is_report(path: Path) -> bool:
    """Tell whether this is a page that `skstruct.report` made."""
    try:
        with path.open("rb") as file:
            return _REPORT_MARK in file.read(2_000)
    except OSError:
        return False


def _list_folder(folder: Path, without: Path | None) -> list[Path]:
    paths = files_in(folder)
    if without and without.resolve() != folder.resolve():
        paths = [path for path in paths if not path.resolve().is_relative_to(without.resolve())]
    others = [path for path in paths if files.suffix_of(path) not in SUFFIXES]
    if len(others) == len(paths):
        raise ValueError(
            f"{folder} holds no plain text, PDF, .docx or HTML file. To read a table or JSON, name "
            "the file itself."
        )
    if others:
        warn(f"Left out for their format: {files.some(map(files.name_of, others))}.", InputWarning)
    return [path for path in paths if files.suffix_of(path) in SUFFIXES]


def _suffix_of_text(text: str, form: Format) -> str:
    """Tell a JSON string on each line, and a table with a header, from one document."""
    first, *_ = lines = text.strip().split("\n", 2)[:2]
    names = re.split(r'"?[,;\t]"?', first.strip('"').casefold())
    if form.field or form.sep or "text" in names or (names[1:] and set(names) & set(_ID_NAMES)):
        return ".csv"
    return ".json" if all(re.fullmatch(r'".*"|\[".*\]|', line) for line in lines) else ".txt"


def _read_document(file: files.File, name: str, form: Format) -> Document:
    if file.suffix in _NOT_READ:
        raise ValueError(f"{name} is in a format that is not read. Save it as .docx or plain text.")
    if file.suffix not in READERS:
        return Document(name, files.decode(file, form))
    blocks = READERS[file.suffix](file, form)
    return Document(name, "\n\n".join(block.text for block in blocks), blocks)


def _named_apart(documents: list[Document], found: Findings) -> list[Document]:
    """Number the repeats of a name, which would merge their documents in the result."""
    taken, counts, named = {document.name for document in documents}, Counter[str](), []
    for document in documents:
        name = first = document.name
        counts[first] += 1
        while counts[first] > 1 and (name := f"{first} ({counts[first]})") in taken:
            counts[first] += 1
        named.append(document._replace(name=name))
    if repeated := [repr(name) for name, count in counts.items() if count > 1]:
        found.notes.append(f"the repeats of {files.some(repeated)} numbered")
    return named


def _read_collection(
    file: files.File, form: Format, found: Findings, prefix: str
) -> list[Document]:
    name, documents = file.name, []
    if file.suffix in TABLES:
        table = read_cells(file, form, found)
        table = table.astype(object).where(table.notna(), None)
        field = find_column(form.field, table) if form.field else None
        records = [("row", n, row) for n, row in enumerate(table.to_dict("records"), 1)]
    else:
        field, records = form.field, files.json_records(files.decode(file, form), name)
    keyed = [record for _, _, record in records if isinstance(record, dict)]
    keys = {key.casefold(): key for record in keyed for key in record}
    if keyed and not field:
        field = keys.get("text") or _longest_field(keyed, name)
        found.notes += [] if field == "text" else [f"the texts in {field!r}"]
    if keyed and field not in keys.values():
        raise ValueError(
            f"{name} has no key {field!r}. Name the text's key with --field; there are "
            f"{files.some(keys.values(), 20)}."
        )
    label = next((keys[key] for key in _ID_NAMES if keys.get(key, field) != field), None)
    for unit, number, record in records:
        own, text = (
            (record.get(label), record.get(field)) if isinstance(record, dict) else (None, record)
        )
        text = "" if text is None else text
        if not all(isinstance(part, str) for part in (text if isinstance(text, list) else [text])):
            raise ValueError(
                f"{name}, {unit} {number}: a document is a string or a list of strings, not a "
                f"{type(text).__name__}. Name the key of the text with --field."
            )
        own = int(own) if isinstance(own, float) and own.is_integer() else own
        content = list(map(_whole, text)) if isinstance(text, list) else _whole(text)
        own = number if own in (None, "") else own
        documents.append(Document(_whole(f"{prefix}{own}"), content))
    return documents


def _longest_field(records: list[dict[str, Any]], name: str) -> str:
    sizes: Counter[str] = Counter()
    for record in records:
        for key, value in record.items():
            parts = value if isinstance(value, list) else [value]
            texts = [part for part in parts if isinstance(part, str)]
            sizes[key] += sum(map(str.isalpha, "".join(texts)[:10_000]))
    if not sizes.total():
        raise ValueError(f"{name} has no column of texts. For readings, use skstruct regimes.")
    return max(sizes, key=sizes.__getitem__)


def _whole(text: str) -> str:
    """Replace half an emoji, which JSON keeps when a text is cut short, and UTF-8 cannot hold."""
    return re.sub("[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)
