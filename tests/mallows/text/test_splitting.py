"""Text as it is saved."""

import textwrap

import pytest

from tests.mallows.text.helpers import read, stored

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
    return [" ".join(unit.split()) for unit in read(text, training)]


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
        ["**It failed.**", "We replaced it.", "*Why?*", "_Nobody knows._", "`It ran.`", "So."],
        ["**1.** Ask *Dr.* Watson and _Mr._ Holmes.", "<b>They know.</b>", "Go."],
        ["It rose.¹", "It fell.[^2]", "(It ended.)", "So."],
        ["Er sagte: „Es ist kalt.“", "Dann ging er.", "»Warum?«", "‚Darum.‘", "›So.‹", "Gut."],
        ["„Ist es kalt?“ fragte er.", "Ja."],
        ["Il dit : « Il fait froid. »", "« Vraiment ? »", "« Oui ! » dit-il.", "Fin."],
        ["« Quel froid ! », dit Jean.", "‹ Oui. ›", "Fin."],
        ["ሰላም ነው።", "ደህና ነህ፧", "አዎ።"],
        ["Ցուրտ է։", "Նա գնաց։"],
        ["အေးတယ်။", "သူသွားတယ်။"],
        ["Τι κάνεις;", "Καλά είμαι."],
        ["ठंड है॥", "वह गया।", "វាត្រជាក់។", "ᠰᠠᠶᠢᠨ᠃", "گیا۔"],
        ['"춥네요." 라고 말했다.', "그는 갔다."],
    ],
)
def test_sentences(sentences):
    assert read(" ".join(sentences), split="sentence") == sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["今日は寒い．", "気温は３．５度だ．", "雪だ｡", "本当?", "はい。"],
        ["「寒いですね。」と彼女は言った。", "「はい。」", "「行こう！」って言った。"],
        ["『寒い。雪だ。』という本を読んだ。", "「なぜ？！」", "とても寒い。"],
        ["他走了。", "“天很冷。”她说。", "“好吗？”", "**好。**", "走吧。"],
        ["ሰላም ነው።", "ደህና ነኝ።"],
    ],
)
def test_sentences_with_no_space_between(sentences):
    assert read("".join(sentences), split="sentence") == sentences


@pytest.mark.parametrize(
    ("version", "text", "n_units"),
    [
        (1, "Smith et al. (2019) cite Acme Inc. v. State, No. 5.", 5),
        (2, "Smith et al. (2019) cite Acme Inc. v. State, No. 5. It ends.", 2),
        (1, "**It failed.** We left. „Kalt.“ Dann ging er.", 2),
        (2, "**It failed.** We left. „Kalt.“ Dann ging er.", 2),
        (2, "「寒いですね。」と彼女は言った。" * 9, 18),
    ],
)
def test_a_stored_model_splits_as_it_did(version, text, n_units):
    assert len(stored(version, "mallows_sentences").predict([text])[0]) == n_units
