"""Page numbers, running headers and invisible characters."""

import numpy as np
import pytest

from tests.mallows.helpers import keyword_documents, plain
from tests.mallows.test_estimator import fit
from tests.mallows.text.helpers import read, stored

_RNG = np.random.default_rng(0)
TOPICS = [np.arange(4).repeat(_RNG.integers(2, 5, size=4)).tolist() for _ in range(6)]
DOCUMENTS = keyword_documents(TOPICS, 12)
PARAGRAPHS = sum(DOCUMENTS[:2], [])


def paginate(units, furniture, gap="\n\n", every=3):
    pages = [units[first : first + every] for first in range(0, len(units), every)]
    return gap.join(gap.join([*page, furniture(n + 1)]) for n, page in enumerate(pages))


FURNITURE = [
    lambda n: f"Page {n}\n\nAcme Corporation, Annual Report",
    lambda n: f"Acme Corporation\nConfidential\n- {n} -",
    lambda n: f"{n}\n\f{'Annual Report 2024' if n % 2 else 'Acme Corporation'}",
    lambda n: f"Jahresbericht | Seite {n} von 12",
    lambda n: f"第{n}页",
    lambda n: f"Σελίδα {n + 100}",
    lambda n: "Draft: do not circulate",
]


@pytest.mark.parametrize("furniture", FURNITURE)
@pytest.mark.parametrize("gap", ["\n\n", "\n"])
def test_page_furniture_is_not_read(furniture, gap):
    assert " ".join(read(paginate(PARAGRAPHS, furniture, gap))).split() == (
        " ".join(PARAGRAPHS).split()
    )


def test_page_furniture_is_no_section_and_stays_in_the_text():
    texts = [paginate(units, FURNITURE[0]) for units in DOCUMENTS]
    frame = fit(texts, 4).to_frame(texts)
    assert frame["label"].tolist() == [0, 1, 2, 3] * len(texts)
    assert "\n\n".join(frame["text"]) == "\n\n".join(texts)


@pytest.mark.parametrize(
    "units",
    [
        paginate(PARAGRAPHS, lambda n: f"Chapter {n}").split("\n\n"),
        [unit for paragraph in PARAGRAPHS for unit in ("ALICE:", paragraph)],
        [unit if n not in (1, 4, 15) else "None." for n, unit in enumerate(PARAGRAPHS)],
        ["wash it", "rinse it", "spin it", "dry it", "fold it", "wear it"] * 5,
    ],
)
def test_other_lines_that_recur_are_read(units):
    assert read(units) == units


@pytest.mark.parametrize("mark", ["\u00ad", "\u200d", "\u200c", "\u2060", "\ufeff", "\u00ad\n"])
def test_an_invisible_character_parts_no_word(mark):
    marked = [[unit.replace("w1", f"w{mark}1") for unit in units] for units in DOCUMENTS[:3]]
    model, clean = fit(marked, 4, n_iter=4), fit(DOCUMENTS[:3], 4, n_iter=4)
    assert model.vectorizer_.vocabulary_ == clean.vectorizer_.vocabulary_
    assert plain(model.labels_) == plain(clean.labels_)
    assert clean.score(marked) == clean.score(DOCUMENTS[:3])
    assert mark in "".join(model.to_frame(marked)["text"])


def test_a_ligature_is_its_letters_and_a_zero_width_space_parts_words():
    assert read(["e\ufb03cient", "one\u200btwo"]) == ["efficient", "one\u200btwo"]


def test_a_stored_model_reads_words_as_it_did():
    model = stored(2, "mallows_sentences")
    word = max(model.vectorizer_.vocabulary_, key=len)
    assert model.score([[f"{word[:3]}\u00ad{word[3:]}"]]) != model.score([[word]])
