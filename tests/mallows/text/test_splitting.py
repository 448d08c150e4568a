"""Text as it is saved."""

import textwrap

import pytest

from skstruct._mallows._input import Reader, choose_reader, read_units
from skstruct._mallows._text.sentences import sentence_ends

SENTENCES = [
    "Many readers of long reports never find the part that they came for in the first place.",
    "However, the headings that would guide them are often lost when a file is converted.",
    "We propose a model that learns the usual plan from a collection of such reports alone.",
    "It needs no labels, and it runs in a few seconds on the kind of laptop that people own.",
    "Results on three collections show that it recovers most of the sections of each report.",
]
BODY = " ".join(SENTENCES)
PARAGRAPHS = [f"{first} {second}" for first, second in zip(SENTENCES, SENTENCES[1:])]


def units(text, training=None):
    found = read_units(text, choose_reader(training or [text]), 0)
    return [" ".join(unit.split()) for unit in found]


@pytest.mark.parametrize("width", [40, 72, 100])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_wrapped_text_gives_the_units_of_the_unwrapped(width, newline):
    assert units(newline.join(textwrap.wrap(BODY, width))) == units(BODY) == SENTENCES
    wrapped = [newline.join(textwrap.wrap(paragraph, width)) for paragraph in PARAGRAPHS]
    assert units((2 * newline).join(wrapped)) == PARAGRAPHS


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_body_below_a_title_and_a_byline_is_split(gap):
    assert units(gap.join(["A Title", "By Someone", BODY])) == ["A Title", "By Someone", *SENTENCES]


def test_texts_that_part_their_paragraphs_in_different_ways_are_each_split():
    blank, single = "\n\n".join(PARAGRAPHS), "\n".join(PARAGRAPHS)
    for training in ([blank], [single], [blank, blank, single], [PARAGRAPHS]):
        assert units(blank, training) == units(single, training) == PARAGRAPHS


def test_pages_are_no_units():
    lines = textwrap.wrap(BODY, 60)
    pages = ["\n".join(lines[first : first + 2]) for first in range(0, len(lines), 2)]
    assert units("\n\f".join(pages)) == SENTENCES
    assert units("{}\n\n{}\n\f{}\n\n{}".format(*PARAGRAPHS)) == PARAGRAPHS


def test_short_lines_stay_lines():
    lines = ["2 eggs", "a cup of flour", "whisk until smooth", "bake for an hour"]
    assert units("\n".join(lines)) == lines


@pytest.mark.parametrize(
    "sentences",
    [
        ["Smith et al. (2019) cite Acme Inc. v. State, No. 5."],
        ["It was sold to Acme Inc.", "The price was 3.5 million."],
        ["They moved to the U.S.", "It was e.g. cheaper there.[3]", "Why?"],
        ["1. Open the box.", "It holds 12.", "Count them."],
        ["all in lower case.", "so it goes on."],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert read_units(text, Reader("sentence"), 0) == sentences
    assert len(sentence_ends(text)) == len(sentences) - 1


def test_a_model_of_format_1_splits_as_it_did():
    text = "Smith et al. (2019) cite Acme Inc. v. State, No. 5."
    assert len(read_units(text, Reader("sentence", is_format_1=True), 0)) == 5
