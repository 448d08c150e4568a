"""Documents, word lists and labelled files as people save them."""

from pathlib import Path

import pytest

from skstruct._cli.reading.documents import read_documents
from skstruct._cli.reading.headings import read_labelled
from skstruct._cli.reading.lines import read_segmented, read_word_list
from skstruct._cli.reading.text import Format
from tests.cli.helpers import write


def test_a_folder():
    write("in/a.TXT", "\ufeffOne.\r\n\r\nTwo.")
    write("in/deeper/b.md", "Three.")
    for name in ("empty.txt", "scan.pdf", ".git/HEAD.txt"):
        write(f"in/{name}", "" if name == "empty.txt" else "other")
    with pytest.warns(UserWarning, match="Left out") as told:
        documents = read_documents([Path("in")], Format())
    assert dict(documents) == {"a.TXT": "One.\n\nTwo.", str(Path("deeper/b.md")): "Three."}
    assert ["scan.pdf" in str(told[0].message), "empty.txt" in str(told[1].message)] == [True] * 2


def test_json_lines():
    path = write(
        "in.jsonl", '{"id": "a", "body": "x\u2028y"}\r\n\r\n{"body": ["p", "q"]}\n"bare"\n'
    )
    documents = read_documents([path], Format(field="body"))
    assert dict(documents) == {"a": "x\u2028y", "3": ["p", "q"], "4": "bare"}


def test_a_file_that_is_too_large(monkeypatch):
    monkeypatch.setattr("skstruct._cli.reading.text.MAX_FILE_BYTES", 5)
    assert list(read_documents([write("a.txt", "12345")], Format())) == ["12345"]
    with pytest.raises(ValueError, match="has 6 bytes, and a text file may have 5"):
        read_documents([write("a.txt", "123456")], Format())


def test_half_an_emoji():
    path = write("in.jsonl", '"cut \\ud83d"\n["whole \\ud83d\\ude00", "\\ud83d"]')
    assert list(read_documents([path], Format())) == ["cut \ufffd", ["whole 😀", "\ufffd"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"body": "x"}', "line 1: there is no key 'text'.*--field; there are body"),
        ("a.json", '[\n{"text": "x"}\n]', "line 1: this is not JSON"),
        ("a.jsonl", '{"text": 5}', "a document is a string"),
        ("a/b.docx", "x", "holds no .txt or .md file"),
        ("a.txt", " \n", "There is no text"),
        ("a.txt", "One.\nCafé.".encode("cp1252"), "line 2: .*--encoding cp1252"),
    ],
)
def test_documents_that_cannot_be_read(name, content, message):
    with pytest.raises(ValueError, match=message):
        read_documents([Path(write(name, content).parts[0])], Format())


def test_headings_name_units_and_are_no_text():
    write("in/a.md", "---\ntitle: A\n---\n# Title\n\nlead\n\n## 1. Aim\n\na\n\nb\n\n## End\n\nc")
    write("in/b.md", "AIM:\n---\n\nd\n\n### Detail\n\ne")
    write("in/c.md", "f")
    with pytest.warns(UserWarning, match="c.md in in has no Markdown headings"):
        units, names = read_labelled(Path("in"), Format())
    assert units == [["lead", "a", "b", "c"], ["d", "e"], ["f"]]
    assert names == [[None, "Aim", "Aim", "End"], ["Aim", "Aim"], [None]]
    with pytest.raises(ValueError, match="'# Methods'"):
        read_labelled(Path("in/c.md"), Format())


@pytest.mark.parametrize(
    ("content", "options", "counts"),
    [
        ("\ufeffcafé \r\nwalks\r\n", {}, None),
        ('"café"\n"walks"', {}, None),
        ("café;noun\nwalks;verb", {"sep": ";"}, None),
        ("café\t3\nwalks\t12", {"counts": True}, [3, 12]),
        ("café 3.0\nwalks 12.0", {"counts": True}, [3, 12]),
        ("    3 café\n   12 walks", {"counts": True}, [3, 12]),
        ("w,n\ncafé,3\nwalks,12", {"counts": True, "sep": ",", "drop_lines": [range(2)]}, [3, 12]),
    ],
)
def test_word_lists(content, options, counts):
    assert read_word_list(write("list", content), Format(**options)) == (["café", "walks"], counts)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("\n\n", {}, "has no text"),
        (",\n", {"sep": ","}, "has no words"),
        ("café,3\nwalks,12", {}, "--sep , .*--counts"),
        ("café 3\nwalks 12", {}, "pass --counts"),
        ("café;3\nwalks;12", {"counts": True}, "--sep ';'"),
        ("word count\ncafé 3", {"counts": True}, "--drop-lines 1"),
        ("café\t3\nwalks\t1\xa0200", {"counts": True}, "line 2: .* plain digits"),
        ("3 café\n1 200 walks", {"counts": True}, "line 2: .* plain digits"),
        ("café 3\nwalks 1.000", {"counts": True}, "line 2: .* plain digits"),
    ],
)
def test_word_lists_that_cannot_be_read(content, options, message):
    with pytest.raises(ValueError, match=message):
        read_word_list(write("list", content), Format(**options))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Word\nwalks", "--drop-lines 1"),
        ("My list\nwalks", "--drop-lines 1"),
        ("walks\nice cream", "line 2: 'ice cream' is several words"),
    ],
)
def test_lines_that_may_be_no_words(content, message):
    with pytest.warns(UserWarning, match=message):
        read_word_list(write("list", content), Format())


def test_a_total_below_the_counts():
    path = write("list", "a 3\nb 12\nc 1\nTotal 16")
    with pytest.warns(UserWarning, match="'Total' has the sum.*--drop-lines 4"):
        read_word_list(path, Format(counts=True))
    assert read_word_list(path, Format(counts=True, drop_lines=(range(4, 5),)))[1] == [3, 12, 1]


@pytest.mark.parametrize("content", ["walk @@ed", "walked\twalk ed", "walked\ntalked"])
def test_known_lines_in_another_form(content):
    with pytest.raises(ValueError, match="spaces between"):
        read_segmented(write("known", content), "utf-8")
