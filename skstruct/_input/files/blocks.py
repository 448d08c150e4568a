"""PDF, Word and HTML documents as paragraphs and headings."""

import contextlib
import io
import logging
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from skstruct._core.extras import require
from skstruct._input.files import text as files
from skstruct._input.files.options import Format

MAX_PDF_BYTES, MAX_PDF_UNPACKED_BYTES, MAX_PDF_PAGES = 2 * 10**8, 5 * 10**8, 3_000
MAX_WORD_BYTES, MAX_WORD_XML_BYTES = 2 * 10**8, 3 * 10**7
MAX_HTML_BYTES = 5 * 10**7

_NO_TEXT = (
    "//head | //script | //style | //template | //noscript | //svg | //nav | //*[@hidden]"
    "| //*[@role='navigation'] | //body/header | //body/footer | //a[@class='headerlink']"
)
_PARAGRAPHS = (
    "address article aside blockquote caption dd div dl dt figcaption footer header hr li main ol "
    "p pre section table tr ul"
).split()
_LEVELS = dict.fromkeys(_PARAGRAPHS, 0) | {f"h{level}": level for level in range(1, 7)}
_LONGEST_HEADING = 120


class Block(NamedTuple):
    """A heading, of level 1 for the highest, or a paragraph, of level 0."""

    level: int
    text: str


def read_html(file: files.File, form: Format) -> list[Block]:
    """Return what a page says, without its menus and scripts."""
    require("documents", "lxml")
    files.check_size(file.name, len(file.content), MAX_HTML_BYTES)
    html = files.decode(file, form)
    with files.failures_named(file.name, "HTML"):
        return _blocks_of_html(html)


def read_word(file: files.File, form: Format) -> list[Block]:
    """Return the text with its tracked changes accepted. Word's styles tell the headings."""
    require("documents", "lxml", "mammoth")
    import mammoth

    name, _, content = file
    members = files.check_archive(file, "a Word file", MAX_WORD_BYTES).infolist()
    size = sum(member.file_size for member in members if member.filename.endswith(".xml"))
    files.check_size(name, size, MAX_WORD_XML_BYTES, "bytes of XML")
    with files.failures_named(name, "a Word file"):
        html = mammoth.convert_to_html(io.BytesIO(content), convert_image=lambda image: []).value
        return _blocks_of_html(html)


def read_pdf(file: files.File, form: Format) -> list[Block]:
    """Return the boxes of text in reading order. Short ones in large or bold type are headings."""
    require("documents", "pdfminer")
    from pdfminer.high_level import extract_pages
    from pdfminer.layout import LTTextBox
    from pdfminer.pdfpage import PDFPage

    logging.getLogger("pdfminer").setLevel(logging.CRITICAL)  # it logs each flaw that it forgives
    name, _, content = file
    files.check_size(name, len(content), MAX_PDF_BYTES)
    _check_streams(content, name)
    with files.failures_named(name, "a PDF file"):
        n_pages = sum(1 for _ in PDFPage.get_pages(io.BytesIO(content), maxpages=MAX_PDF_PAGES + 1))
    files.check_size(name, n_pages, MAX_PDF_PAGES, "pages")
    with files.failures_named(name, "a PDF file"):
        pages = extract_pages(io.BytesIO(content))
        boxes = (box for page in pages for box in page if isinstance(box, LTTextBox))
        paragraphs = [paragraph for box in boxes for paragraph in _paragraphs_of_box(box)]
    if not paragraphs:
        raise ValueError(f"{name} has no text, so it may be a scan. Run text recognition on it.")
    amounts: Counter[tuple[int, bool]] = Counter()
    for style, text in paragraphs:
        amounts[style] += len(text)
    body = max(amounts, key=amounts.__getitem__)
    is_heading = [style > body and len(text) < _LONGEST_HEADING for style, text in paragraphs]
    counts = Counter(style for (style, _), is_one in zip(paragraphs, is_heading) if is_one)
    # The largest type that recurs is that of the sections, whether or not a title stands above.
    usual = max((style for style in counts if counts[style] > 1), default=body)
    return [
        Block(is_one * (1 + (style <= usual) + (style < usual)), text)
        for (style, text), is_one in zip(paragraphs, is_heading)
    ]


READERS: dict[str, Callable[[files.File, Format], list[Block]]] = {
    ".pdf": read_pdf,
    ".docx": read_word,
    **dict.fromkeys((".html", ".htm", ".xhtml"), read_html),
}


def _check_streams(content: bytes, name: str) -> None:
    """Refuse a PDF whose compressed parts are too large unpacked, keeping none of them."""
    size = 0
    for stream in re.finditer(rb"(?<!end)stream\r?\n", content):
        unpacker, start = zlib.decompressobj(), stream.end()
        with contextlib.suppress(zlib.error):  # it is packed in another way, or not at all
            while not unpacker.eof and start < len(content):
                size += len(unpacker.decompress(content[start : start + 2**14]))
                start += 2**14
                files.check_size(name, size, MAX_PDF_UNPACKED_BYTES, "bytes unpacked")


def _blocks_of_html(html: str) -> list[Block]:
    import lxml.html

    parser = lxml.html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    page = lxml.html.document_fromstring(html.encode() + b"<p>", parser)
    for tag in page.xpath(_NO_TEXT):
        tag.drop_tree()
    root = (page.xpath("//main | //*[@role='main']") or [page])[0]
    root.tail = None
    pieces: list[tuple[int, list[str]]] = [(0, [])]
    for event, tag in lxml.etree.iterwalk(root, ("start", "end")):
        is_start = event == "start"
        after = tag.getnext() if tag.tag == "br" and not (tag.tail or "").strip() else None
        is_blank_line = after is not None and after.tag == "br"
        if tag.tag in _LEVELS or is_blank_line:
            pieces.append((_LEVELS.get(tag.tag, 0) * is_start, []))
        gap = " " if tag.tag in ("br", "td", "th") else ""
        pieces[-1][1].append(gap + ((tag.text if is_start else tag.tail) or ""))
    blocks = (Block(level, " ".join("".join(texts).split())) for level, texts in pieces)
    return [block for block in blocks if block.text]


def _paragraphs_of_box(box: Any) -> list[tuple[tuple[int, bool], str]]:
    """Join a box's lines while their size and weight stay the same."""
    paragraphs: list[tuple[tuple[int, bool], str]] = []
    for line in box:
        letters = [letter for letter in line if hasattr(letter, "fontname")]
        text = re.sub(r"\(cid:\d+\)", "", line.get_text())  # a glyph that names no character
        text = re.sub("[ﬀ-ﬆ]", lambda match: unicodedata.normalize("NFKC", match[0]), text)
        if not (text := " ".join(text.split())):
            continue
        size = Counter(round(letter.size) for letter in letters).most_common(1)[0][0]
        style = size, all(re.search("(?i)bold|black|bx|medi", c.fontname) for c in letters)
        if paragraphs and paragraphs[-1][0] == style:
            earlier = paragraphs.pop()[1]
            is_hyphenated = re.search(r"[^\W\d]-$", earlier[-2:]) and text[0].islower()
            text = earlier[:-1] + text if is_hyphenated else f"{earlier} {text}"
        paragraphs.append((style, text))
    return paragraphs
