"""Names that read as headings."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from tests.mallows.helpers import keyword_documents
from tests.mallows.test_estimator import DOCUMENTS, fit

# For each name, a sentence of its section in each of three documents.
SECTIONS = [
    {
        "Population": [
            "The population of the town has grown. See https://example.org/census.",
            "Most of the population, by https://example.org/census, is young.",
            "In 1990 the population was smaller: https://example.org/census",
        ],
        "Public transport": [
            "The public transport is cheap, and <b>runs</b> by `night_bus`.",
            "Trams are a part of the public transport, like <b>the</b> `night_bus`.",
            "Few use the public transport. It <b>has</b> a `night_bus`.",
        ],
    },
    {
        "Bevölkerung": [
            "Die Bevölkerung der Stadt ist gewachsen.",
            "Ein Teil der Bevölkerung lebt in der Altstadt.",
            "Im Jahr 2000 war die Bevölkerung kleiner.",
        ],
        "Klima": [
            "Das Klima der Stadt ist mild.",
            "In der Region ist das Klima trocken.",
            "Die Sommer sind heiß, das Klima ist feucht.",
        ],
    },
    {
        "気候": ["気候は温暖である。", "冬の気候は寒い。", "この地域の気候は穏やかだ。"],
        "サッカー": ["サッカーが盛んである。", "サッカーの球団がある。", "市内でサッカーを見る。"],
    },
    {
        "人口": ["该市的人口约为一百万。", "根据普查，全县人口有三十万。", "这里的人口在增长。"],
        "经济": ["该市的经济以工业为主。", "全县经济发展迅速。", "这里的经济依靠旅游业。"],
    },
    {
        "ประชากร": ["ประชากรของเมืองมีมาก", "ที่นี่มีประชากรหนาแน่น", "จำนวนประชากรเพิ่มขึ้น"],
        "ภูมิอากาศ": ["ภูมิอากาศของเมืองร้อน", "ที่นี่มีภูมิอากาศแบบมรสุม", "ลักษณะภูมิอากาศเย็น"],
    },
    {
        "जनसंख्या": ["शहर की जनसंख्या बहुत है।", "जिले की जनसंख्या बढ़ी है।", "कुल जनसंख्या कम है।"],
        "जलवायु": ["शहर की जलवायु गर्म है।", "यहाँ की जलवायु ठंडी है।", "यह जलवायु सूखी है।"],
    },
]


def fit_halves(documents):
    """Make the two halves of each document its sections, however few words they share."""
    halves = {unit: 2 * n // len(units) for units in documents for n, unit in enumerate(units)}
    vectorizer = CountVectorizer(analyzer=lambda unit: [f"half{halves[unit]}"] * 9)
    return fit(documents, 2, vectorizer=vectorizer)


@pytest.mark.parametrize("sections", SECTIONS, ids=lambda sections: ascii(next(iter(sections))))
def test_a_name_is_a_phrase_that_the_sections_share(sections):
    documents = list(map(list, zip(*sections.values())))
    assert fit_halves(documents).names_.tolist() == list(sections)


@pytest.mark.parametrize(
    "head",
    [
        lambda name, text: [f"## {name}", text],
        lambda name, text: [f"2.1 {name}", text],
        lambda name, text: [f"**{name}**", text],
        lambda name, text: [f"{name}\n-----", text],
        lambda name, text: [f"{name}\nThen {text}."],
        lambda name, text: [f"{name}: {text}"],
    ],
)
def test_the_documents_own_headings_are_used(head):
    names = ["Aims", "Prior work"]
    documents = [
        [unit for name, text in zip(names, units) for unit in head(name, text)]
        for units in keyword_documents([[0, 1]] * 6)
    ]
    assert fit_halves(documents).names_.tolist() == names


def test_the_colon_of_markup_makes_no_label():
    documents = [[f"See the :ref:`x` {a}", b] for a, b in keyword_documents([[0, 1]] * 6)]
    assert fit_halves(documents).names_[0].startswith("t0w")


def test_a_given_name_stays_and_is_not_made_up_again():
    documents = list(map(list, zip(*SECTIONS[0].values())))
    model = fit(documents, 2, keywords={"Population": ["transport"]}, dispersion=np.inf)
    assert model.names_[1] == "Population"
    assert model.names_[0].rstrip("_") != "Population"


def test_a_phrase_that_many_passages_lack_is_joined_by_a_second():
    first = ["the rainfall of May", "in the rainfall.", "of the winters.", "the winters are long"]
    second = ["the mayor of it", "to the mayor.", "of the mayor.", "the mayor is old"]
    names = fit_halves(list(map(list, zip(first, second)))).names_
    assert names.tolist() == ["Rainfall, winters", "Mayor"]


def test_codes_name_a_topic_that_has_no_other_words():
    assert [name[:3] for name in fit(DOCUMENTS).names_] == ["t0w", "t1w", "t2w"]
