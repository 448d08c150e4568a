"""Word lists and segmented lines as people save them."""

import pytest

from tests.cli.helpers import handed, refusal, workbook, write


def read(content, options=""):
    found = handed(f"morphemes {write('list.txt', content)} {options}")
    return found.X, found.sample_weight


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("\ufeffcafé \r\nwalks\r\n", ""),
        ('"café"\n"walks"', ""),
        ("café;noun\nwalks;verb", ""),
        ("word,kind\ncafé,noun\nwalks,verb", ""),
        ("café:noun\nwalks:verb", "--sep :"),
        ("café\t3\nwalks\tmany", "--no-counts"),
        ("My list\ncafé\nwalks", "--drop-lines 1"),
    ],
)
def test_lists_without_counts(content, options):
    assert read(content, options) == (["café", "walks"], None)


@pytest.mark.parametrize("options", ["", "--counts"])
@pytest.mark.parametrize(
    "content",
    [
        "café\t3\nwalks\t1813",
        "café;3\nwalks;1,813E+03",
        "café,3\nwalks,1.813E+03",
        "café 3.0\nwalks 1813.0",
        "café 3\nwalks 1 813",
        "café 3\nwalks 1,813",
        "café;3\nwalks;1.813",
        "    3 café\n 1813 walks",
        "café 3 NN\nwalks 1813 VB",
        "café NN 3\nwalks VB 1813",
        "1\tcafé\t3\t0.1\n2\twalks\t1813\t0.9",
        'Top words\nword,length,count\n"café",4,3\n"walks",5,"1,813"',
    ],
)
def test_lists_with_counts(content, options):
    assert read(content, options) == (["café", "walks"], [3, 1813])


def test_a_list_in_a_workbook():
    write("list.xlsx", workbook(a=[["word", "n"], ["null", 3], ["walks", 12]]))
    found = handed("morphemes list.xlsx")
    assert (found.X, found.sample_weight) == (["null", "walks"], [3, 12])


def test_marks_numbers_and_phrases_are_entries():
    assert read('"\t5\n,\t3\n1990\t2\na\t1\nb\t9') == (
        ['"', ",", "1990", "a", "b"],
        [5, 3, 2, 1, 9],
    )
    assert read("a 1\nice cream 4\nb 2") == (["a", "ice cream", "b"], [1, 4, 2])
    assert read("1 a\n4 ice cream\n2 b") == (["a", "ice cream", "b"], [1, 4, 2])


def test_a_total_is_left_out():
    assert read("a 3\nb 12\nc 1\nTotal 16") == (["a", "b", "c"], [3, 12, 1])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("\n\n", "", "has no text"),
        (",\n", "--sep ,", "has no words"),
        ("word,count\na,\nb,2\nc,5", "", "line 2: 'a,' has no whole number"),
        ("café\nwalks", "--counts", "no column of counts"),
        ("café 3\nwalks 1.5\nis 2", "", "line 2: 'walks 1.5' has no whole number"),
    ],
)
def test_lists_that_cannot_be_read(content, options, message):
    assert message in refusal(f"morphemes - {options}", content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Word\nwalks", "--drop-lines 1"),
        ("My list\nwalks", "--drop-lines 1"),
        ("walks\nice cream", "line 2: 'ice cream' is several words"),
    ],
)
def test_lines_that_may_be_no_words(content, message):
    assert message in handed("morphemes -", content).stderr


@pytest.mark.parametrize("content", ["walk @@ed", "walked\twalk ed", "walked\ntalked"])
def test_known_lines_in_another_form(content):
    assert "spaces between" in refusal(f"morphemes - --known {write('known', content)}", "walks")


def test_known_lines_as_a_spreadsheet_holds_them():
    write("known.csv", '\'- a b\n"c , d"\n')
    assert handed("words - --known known.csv", "-ab").known == [list("-ab"), list("c,d")]
