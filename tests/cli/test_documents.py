"""Documents in their own formats, and those whose headings name their sections."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

from tests.cli.helpers import handed, refusal, workbook, write, zipped

BLOCKS = [(1, "Report"), (2, "1. Aim"), (0, "We seek caf\xe9s."), (0, "And tea."), (2, "End")]
BLOCKS += [(0, "We found none of them at all, though we looked for long.")]
TEXT = "\n\n".join(text for _, text in BLOCKS)
HTML = """<html><head><title>No</title><style>p {}</style></head><body><nav>Menu</nav>
<h1>Report</h1><h2>1. <b>Aim</b></h2><p>We seek
caf&eacute;s.<p>And<br>tea.<script>no()</script><!-- no --><h2>End</h2>
<div>We found none of them at all, though we looked for long.</div><footer>No</footer></body>"""
RST = TEXT.replace("Report", "======\nReport\n======").replace("Aim", "Aim\n------")
RST = RST.replace("End", "End\n---")
MARKDOWN = "\n\n".join(f"{'#' * level} {text}".strip() for level, text in BLOCKS)


def word_file(blocks):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    paragraphs = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="Heading{n}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'
        for n, text in blocks
    )
    document = f"<w:document {space}><w:body>{paragraphs}</w:body></w:document>"
    return zipped({"word/document.xml": document})


def pdf_file(blocks):
    figure, file = Figure((8, 11)), io.BytesIO()
    for number, (level, text) in enumerate(blocks):
        text = text.replace("though", "thou-\ngh")
        figure.text(0.1, 0.9 - 0.06 * number, text, size=[10, 20, 14][level])
    figure.savefig(file, format="pdf")
    return file.getvalue()


FORMATS = {
    "a.html": lambda: HTML,
    "a.docx": lambda: word_file(BLOCKS),
    "a.PDF": lambda: pdf_file(BLOCKS),
}
HEADED = {
    **FORMATS,
    "a.rst": lambda: RST,
    "a.md": lambda: MARKDOWN,
    "yaml.md": lambda: f"---\n# a comment\ntitle: A\n# another\n---\n{MARKDOWN}",
    "toml.md": lambda: f"+++\n# a comment\ntitle = 'A'\n# another\n+++\n{MARKDOWN}",
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_gives_the_plain_text(name):
    assert handed(f"sections {write(name, FORMATS[name]())}").X == [TEXT]


@pytest.mark.parametrize("name", HEADED)
def test_its_own_headings_name_the_sections(name):
    found = handed(f"sections {write('b.txt', 'Other.')} --known {write(name, HEADED[name]())}")
    assert found.X == ["Other.", [text for level, text in BLOCKS if not level]]
    assert found.known == [None, ["Aim", "Aim", "End"]]


def test_a_pdf_without_a_title_has_the_same_sections():
    write("known/a.pdf", pdf_file(BLOCKS))
    write("known/b.pdf", pdf_file(BLOCKS[1:]))
    found = handed(f"sections {write('b.txt', 'Other.')} --known known")
    assert found.known[1:] == [["Aim", "Aim", "End"]] * 2


def test_titles_and_subheadings_name_nothing():
    write("in/a.md", "# Title\n\nlead\n\n## 1. Aim\n\na\n\nb\n\n## End\n\nc")
    write("in/b.md", "AIM:\n---\n\nd\n\n### Detail\n\ne")
    write("in/c.md", "f")
    found = handed("sections in/c.md --known in")
    assert found.X[1:] == [["lead", "a", "b", "c"], ["d", "e"], ["f"]]
    assert found.known[1:] == [[None, "Aim", "Aim", "End"], ["Aim", "Aim"], [None]]
    assert "no headings in c.md" in found.stderr
    assert "'# Methods'" in refusal("sections in --known in/c.md")


def test_what_cannot_be_read_is_named_and_the_rest_go_on():
    write("in/a.TXT", "\ufeffOne.\r\n\r\nTwo.")
    write("in/deeper/b.rst", "Three.")
    locked = b"/Encrypt << /Filter /Unknown >> /ID [(a) (b)] /Root"
    unread = {
        "empty.txt": "",
        "scan.pdf": pdf_file([]),
        "locked.pdf": pdf_file(BLOCKS).replace(b"/Root", locked),
        "broken.pdf": "other",
        "broken.docx": word_file(BLOCKS)[:-30],
        "windows.txt": "Caf\xe9".encode("cp1252"),
        "photo.png": "other",
    }
    unseen = {".git/HEAD.txt": "x", "~$a.docx": "x"}
    for name, content in (unread | unseen).items():
        write(f"in/{name}", content)
    Path("in/gone.txt").symlink_to("nowhere")
    found = handed("sections in")
    assert found.X == ["One.\n\nTwo.", "Three."]
    assert all(name in found.stderr for name in [*unread, "gone.txt", "may be a scan"])
    assert not any(name in found.stderr for name in unseen)


TEXTS = ["One, two.\n\nThree; four.", 'Five "six".\n\nSeven.']
RECORDS = [{"id": name, "year": None, "body": text} for name, text in zip("ab", TEXTS)]
TABLE = pd.DataFrame(RECORDS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "\r\n\r\n".join(map(json.dumps, RECORDS))),
        ("a.jsonl", "\n".join(map(json.dumps, TEXTS))),
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("a.json", json.dumps(TEXTS)),
        ("a.json", json.dumps({"count": 2, "documents": RECORDS})),
        ("a.json", TABLE.to_json()),
        ("a.csv", TABLE.to_csv()),
        ("a.csv", "# Exported today\n" + TABLE[["id", "body"]].to_csv(index=False)),
        ("a.csv", TABLE[["body"]].to_csv()),
        ("a.csv", TABLE[["body"]].to_csv(index=False)),
        ("a.csv", "Reports\n\n" + TABLE.to_csv(index=False, sep=";")),
        ("a.parquet", TABLE.assign(body=[text.split("\n\n") for text in TEXTS]).to_parquet()),
        ("a.xlsx", workbook(a=[["id", "body"], *zip([1, None], TEXTS)])),
    ],
    ids=lambda value: value[:10] if isinstance(value, str) else "",
)
def test_a_collection(name, content):
    assert handed(f"sections {write(name, content)}").X == TEXTS
    assert handed(f"sections {name} --field body").X == TEXTS


def test_one_column_of_texts_that_hold_semicolons():
    texts = ["It rained; we stayed.", "It cleared; we left.", "So; it goes."]
    assert (
        handed(f"sections {write('a.csv', pd.Series(texts, name='text').to_csv(index=False))}").X
        == texts
    )


def test_a_long_text_in_a_cell():
    table = pd.DataFrame({"text": ["A b.\n" * 40_000, "C."]})
    assert handed(f"sections {write('a.csv', table.to_csv())}").X[1:] == ["C."]


@pytest.mark.parametrize("name", [*FORMATS, "a.txt"])
def test_one_document_on_standard_input(name):
    assert handed("sections -", FORMATS.get(name, lambda: TEXT)()).X == [TEXT]


@pytest.mark.parametrize(
    "content",
    [
        TABLE.to_csv(index=False),
        pd.DataFrame({"text": TEXTS}).to_csv(index=False),
        TABLE.to_parquet(),
        workbook(a=[["body"], *zip(TEXTS)]),
        json.dumps(RECORDS, indent=2),
    ],
    ids=range(5),
)
def test_a_collection_on_standard_input(content):
    assert handed("sections -", content).X == TEXTS


def test_half_an_emoji():
    content = '"cut \\ud83d"\n["whole \\ud83d\\ude00", "\\ud83d"]'
    assert handed("sections -", content).X == ["cut \ufffd", ["whole 😀", "\ufffd"]]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.jsonl", '{"body": "x"}', "--field text", "no key 'text'. Name the text's key"),
        ("a.json", '[\n{"text": "x"},\n]', "", "this is not JSON"),
        ("a.json", "[" * 100_000, "", "nested too deeply"),
        ("a.jsonl", '{"text": 5}', "", "item 1: a document is a string"),
        ("a.csv", "a,b\n1,2\n", "", "no column of texts"),
        ("a/b.png", "x", "", "holds no plain text"),
        ("a.doc", "x", "", "Save it as .docx"),
        ("a.txt", " \n", "", "There is no text"),
        ("a.txt", "One.\nCafé.".encode("cp1252"), "", "line 2: this is not utf-8"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_documents_that_cannot_be_read(name, content, options, message):
    assert message in refusal(f"sections {write(name, content).parts[0]} {options}")
