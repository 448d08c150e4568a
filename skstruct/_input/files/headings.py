"""Documents whose headings name their sections."""

import re
from collections import Counter
from pathlib import Path

from markdown_it import MarkdownIt

from skstruct._core.warn import warn
from skstruct._input.files.blocks import Block
from skstruct._input.files.documents import Document, read_documents
from skstruct._input.files.options import Findings, Format
from skstruct._input.files.text import name_of, some
from skstruct.exceptions import InputWarning

_FRONT_MATTER = re.compile(
    r"\A\s*(?:---[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n)*[\w\"'-][^\n:]*:)(?s:.*?)\n(?:---|\.\.\.)"
    r"|\+\+\+[ \t]*\n(?s:.*?)\n\+\+\+)[ \t]*\n"
)
_MARK = r"""([-=~^"'`#*+:._])"""
_RST_HEADING = re.compile(rf"(?m)^(?:{_MARK}\1\1+ *\n *)?(\w.*)\n{_MARK}\3\3+ *$")
_BLANK_LINE = re.compile(r"\n\s*\n")


def read_labelled(source: Path, form: Format) -> tuple[list[list[str]], list[list[str | None]]]:
    """Return each document's units, without the headings, and each unit's name."""
    found = read_documents([source], form, Findings())
    documents = [document.blocks or _cut(document) for document in found]
    level = _level_of_sections(documents)
    if not level:
        raise ValueError(
            f"{name_of(source)} has no headings. For --known, put a line such as '# Methods' above "
            "each section, or in Word give it the style of a heading."
        )
    if bare := [d.name for d, own in zip(found, documents) if not any(b.level for b in own)]:
        warn(f"There are no headings in {some(bare)} of {name_of(source)}.", InputWarning)
    has_paragraphs = any(_BLANK_LINE.search(b.text) for blocks in documents for b in blocks)
    spellings: dict[str, str] = {}
    all_units, all_names = [], []
    for blocks in documents:
        units: list[str] = []
        names: list[str | None] = []
        name = None
        for block in blocks:
            if not block.level:
                own = _BLANK_LINE.split(block.text) if has_paragraphs else block.text.split("\n")
                units += [unit.strip() for unit in own]
                names += [name] * len(own)
            elif block.level <= level:
                # A section's number differs from one document to the next.
                heading = re.sub(r"^(\d{1,2}(\.\d+)*[.)]?|[IVX]+\.)\s+", "", block.text).rstrip(
                    ": "
                )
                name = spellings.setdefault(heading.casefold(), heading)
                name = name if block.level == level else None
        all_units.append(units)
        all_names.append(names)
    return all_units, all_names


def _cut(document: Document) -> list[Block]:
    text = document.content if isinstance(document.content, str) else "\n\n".join(document.content)
    cut = _cut_rst if document.name.lower().endswith(".rst") else _cut_markdown
    blocks = cut(_FRONT_MATTER.sub("", text))
    return [Block(level, text.strip()) for level, text in blocks if text.strip()]


def _cut_markdown(text: str) -> list[Block]:
    lines, tokens = text.split("\n"), MarkdownIt().parse(text)
    blocks, start = [], 0
    for token, inline in zip(tokens, tokens[1:]):
        if token.type == "heading_open" and token.map:
            heading = "".join(child.content for child in inline.children or ())
            blocks.append(Block(0, "\n".join(lines[start : token.map[0]])))
            blocks.append(Block(int(token.tag[1]), heading))
            start = token.map[1]
    return [*blocks, Block(0, "\n".join(lines[start:]))]


def _cut_rst(text: str) -> list[Block]:
    """A heading's level is the order in which its kind of underline first appears."""
    blocks, start = [], 0
    levels: dict[tuple[str, str], int] = {}
    for heading in _RST_HEADING.finditer(text):
        level = levels.setdefault((heading[1], heading[3]), len(levels) + 1)
        blocks += [Block(0, text[start : heading.start()]), Block(level, heading[2])]
        start = heading.end()
    return [*blocks, Block(0, text[start:])]


def _level_of_sections(documents: list[list[Block]]) -> int:
    """Return the highest level that a document has twice, since one above it is a title."""
    counts = [Counter(block.level for block in blocks if block.level) for blocks in documents]
    repeated = [level for count in counts for level in count if count[level] > 1]
    return min(repeated, default=max((level for count in counts for level in count), default=0))
