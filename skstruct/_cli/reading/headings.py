"""Documents whose Markdown headings name their sections."""

import re
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from skstruct._cli.reading.documents import read_documents
from skstruct._cli.reading.text import Format, name_of
from skstruct.exceptions import InputWarning


class Part(NamedTuple):
    """A heading and the text up to the next. The text above the first has level 0."""

    level: int
    heading: str
    body: str


def read_labelled(source: Path, form: Format) -> tuple[list[list[str]], list[list[str | None]]]:
    """Return each document's units, without the headings, and each unit's name."""
    texts = read_documents([source], form)
    documents = [_cut(text if isinstance(text, str) else "\n\n".join(text)) for text in texts]
    level = _level_of_sections(documents)
    if not level:
        raise ValueError(
            f"{name_of(source)} has no Markdown headings. For --known, put a line such as "
            "'# Methods' above each section."
        )
    if bare := [name for name, parts in zip(texts.index, documents) if len(parts) == 1]:
        warnings.warn(
            f"{bare[0]} in {name_of(source)} has no Markdown headings.", InputWarning, stacklevel=1
        )
    has_paragraphs = any(re.search(r"\n\s*\n", part.body) for parts in documents for part in parts)
    spellings: dict[str, str] = {}
    all_units, all_names = [], []
    for parts in documents:
        units: list[str] = []
        names: list[str | None] = []
        name = None
        for part in parts:
            if part.level < level:
                name = None
            elif part.level == level:
                name = spellings.setdefault(part.heading.casefold(), part.heading)
            own = re.split(r"\n\s*\n" if has_paragraphs else r"\n", part.body) if part.body else []
            units += own
            names += [name] * len(own)
        all_units.append(units)
        all_names.append(names)
    return all_units, all_names


def _cut(text: str) -> list[Part]:
    text = re.sub(r"\A---\n\w+:.*?\n---\n", "", text, flags=re.DOTALL)  # front matter
    lines, tokens = text.split("\n"), MarkdownIt().parse(text)
    parts, level, heading, start = [], 0, "", 0
    for token, inline in zip(tokens, tokens[1:]):
        if token.type == "heading_open" and token.map:
            parts.append(Part(level, heading, "\n".join(lines[start : token.map[0]]).strip()))
            heading = "".join(child.content for child in inline.children or ())
            # A section's number differs from one document to the next.
            heading = re.sub(r"^\d{1,2}(\.\d+)*[.)]?\s+", "", heading).rstrip(": ")
            level, start = int(token.tag[1]), token.map[1]
    return [*parts, Part(level, heading, "\n".join(lines[start:]).strip())]


def _level_of_sections(documents: list[list[Part]]) -> int:
    """Return the highest level that a document has twice, since one above it is a title."""
    counts = [Counter(part.level for part in parts) for parts in documents]
    repeated = [level for count in counts for level in count if count[level] > 1]
    return min(repeated, default=max(map(max, counts)))
