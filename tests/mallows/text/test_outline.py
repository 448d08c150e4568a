"""Documents that share their headings are cut at those."""

import pickle

import numpy as np
import pytest

from skstruct import MallowsTopicSegmenter

NAMES = ["Aims", "Prior work", "Results"]
HEADS = {
    "markdown": lambda n, name: f"## {name}\n\n",
    "markdown with no blank line": lambda n, name: f"## {name}\n",
    "numbered": lambda n, name: f"{n + 1}. {name}\n\n",
    "underlined": lambda n, name: f"{name}\n-----\n\n",
    "bold": lambda n, name: f"**{name}**\n\n",
    "plain": lambda n, name: f"{name}\n\n",
    "label": lambda n, name: f"{name}: ",
}


def paragraphs(rng, count):
    """All sections have the same words, so only their headings can tell them apart."""
    words = rng.choice([f"word{n}" for n in range(30)], (count, 12))
    return "\n\n".join(f"Then {' '.join(row)}." for row in words)


def write(seed, names=NAMES, head=HEADS["markdown"], before="", within=""):
    rng = np.random.default_rng(seed)
    bodies = (paragraphs(rng, rng.integers(1, 4)) + within for _ in names)
    return before + "\n\n".join(head(n, name) + next(bodies) for n, name in enumerate(names))


def fit(texts, **parameters):
    return MallowsTopicSegmenter(n_iter=2, random_state=0, **parameters).fit(texts)


def assert_cut_at_headings(model, text, names):
    frame = model.to_frame([text])
    assert frame["name"].tolist() == names
    assert all(name in own.partition("Then")[0] for name, own in zip(names, frame["text"]))


@pytest.mark.parametrize("head", HEADS.values(), ids=HEADS)
def test_shared_headings_are_the_sections_of_old_and_new_documents(head):
    texts = [write(seed, head=head) for seed in range(3)]
    model = pickle.loads(pickle.dumps(fit(texts)))
    assert model.names_.tolist() == NAMES
    assert all(map(np.array_equal, model.labels_, model.predict(texts)))
    assert_cut_at_headings(model, write(9, NAMES[::-2], head), NAMES[::-2])
    assert model.to_frame(texts)["probability"].eq(1).all()


@pytest.mark.parametrize(
    "extra",
    [
        {"before": "# Annual report\n\n"},
        {"within": "\n\n### Details\n\nThen word1 word2."},
        {"within": "\n\nNote: then word1 word2."},
    ],
)
def test_titles_and_lesser_headings_start_no_section(extra):
    model = fit([write(seed, **extra) for seed in range(3)])
    assert model.names_.tolist() == NAMES


@pytest.mark.parametrize("numbers", [("1. ", "2. "), ("", "")])
def test_lists_do_not_hide_plain_headings(numbers):
    items, names = "\n\n{}Take word{n}\n\n{}Add word{n}", ["Aims", "What happened?", "Results"]
    texts = [write(n, names, HEADS["plain"], within=items.format(*numbers, n=n)) for n in range(3)]
    model = fit(texts)
    assert model.names_.tolist() == names
    assert model.to_frame(texts)["probability"].eq(1).all()


def test_headings_match_in_any_case_and_text_before_them_is_the_opening():
    lead = paragraphs(np.random.default_rng(0), 2) + "\n\n"
    spellings = NAMES, NAMES, [name.upper() for name in NAMES]
    model = fit([write(seed, names, before=lead) for seed, names in enumerate(spellings)])
    assert model.names_.tolist() == ["Opening", *NAMES]


def test_a_missing_or_moved_heading_is_a_deviation():
    model = fit([write(seed) for seed in range(4)])
    texts = [write(9, names) for names in (NAMES, NAMES[1:], [*NAMES[1:], NAMES[0]])]
    assert [found[:2] for found in model.deviations(texts)] == [([], []), ([0], []), ([], [0])]


def test_a_document_with_no_headings_is_cut_by_its_words():
    def text(seed, head):
        return "\n\n".join(f"{head(name)}All on topic{n} {seed}." for n, name in enumerate(NAMES))

    model = fit([text(seed, "# {}\n\n".format) for seed in range(6)])
    assert model.to_frame([text(9, lambda name: "")])["name"].tolist() == NAMES


@pytest.mark.compiled
@pytest.mark.parametrize(
    "texts",
    [
        [write(seed, ["Alice", "Bob"] * 4, HEADS["label"]) for seed in range(3)],
        [
            f"Dear Sir\n\n{paragraphs(np.random.default_rng(n), 6)}\n\nKind regards"
            for n in range(3)
        ],
        [write(seed, [f"{name} {seed}x" for name in NAMES]) for seed in range(3)],
    ],
    ids=["speakers", "letters", "headings of their own"],
)
def test_other_lines_that_look_like_headings_make_no_outline(texts):
    assert fit(texts)._outline_ == []


def test_a_number_of_topics_overrides_the_headings():
    assert fit([write(seed) for seed in range(3)], n_components=2).n_components_ == 2
