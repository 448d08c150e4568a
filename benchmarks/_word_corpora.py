"""Corpora with gold words or morphs, for the presets of the adaptor grammar."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skstruct import datasets, metrics
from skstruct.datasets._download import _resolve_home


class Gold(NamedTuple):
    """Samples, their segments (None where they are not scored), and how often each occurs."""

    X: list[str]
    y: list[list[str] | None]
    counts: list[int] | None = None

    def score(self, found: list[list[str]], measure=metrics.boundary_f, first: int = 0) -> float:
        """Score the samples from `first` on."""
        pairs = list(zip(self.y, found, strict=True))[first:]
        return measure(*zip(*(pair for pair in pairs if pair[0] is not None)))

    def excess(self, found: list[list[str]]) -> float:
        """Return how many segments were found for each of the gold's."""
        pairs = [(len(ours), len(gold)) for ours, gold in zip(found, self.y) if gold is not None]
        return float(np.divide(*np.sum(pairs, axis=0)))


def chinese_text() -> Gold:
    return Gold(*map(list, datasets.fetch_ud_chinese(return_X_y=True)))


def english_text() -> Gold:
    """The development part of ud_english, lower-cased and without spaces."""
    words = list(datasets.fetch_ud_english().data[:2001])
    return Gold(["".join(sentence) for sentence in words], words)


def identifiers() -> Gold:
    """The distinct snake_case names of the PEPs, without their underscores."""
    lines = (_resolve_home(None) / "peps" / "peps.jsonl").read_text(encoding="utf-8").split("\n")
    text = " ".join(unit for line in lines if line for unit in json.loads(line)["text"])
    names = sorted(set(re.findall(r"\b[a-z]+(?:_[a-z]+)+\b", text)))
    return Gold([name.replace("_", "") for name in names], [name.split("_") for name in names])


def czech_words(part: str = "test.gold") -> Gold:
    words, analyses = zip(*_read_morphemes(f"ces.word.{part}.tsv"))
    morphs = [analysis.replace("@@", "").split() for analysis in analyses]
    return Gold(list(words), [*map(_if_spelt, words, morphs)])


def english_words() -> Gold:
    """The 5,000 commonest words of letters, with their commonest analyses."""
    analyses: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence, analysed in _read_morphemes("eng.sentence.train.tsv"):
        words, parts = sentence.lower().split(), analysed.lower().replace(" @@", "\0").split()
        for word, analysis in zip(words, parts) if len(words) == len(parts) else ():
            if word.isalpha():
                analyses[word][analysis] += 1
    words = sorted(analyses, key=lambda word: -analyses[word].total())[:5000]
    morphs = [analyses[word].most_common(1)[0][0].split("\0") for word in words]
    return Gold(words, [*map(_if_spelt, words, morphs)], [analyses[w].total() for w in words])


def planted_words(n_words: int) -> Gold:
    """Distinct words of a stem, perhaps a prefix, and up to two suffixes."""
    rng = np.random.default_rng(0)
    syllables = [consonant + vowel for consonant in "bcdfghjklmnprstvz" for vowel in "aeiou"]

    def morphs(n_morphs: int, n_syllables: int) -> list[str]:
        return ["".join(row) for row in rng.choice(syllables, (n_morphs, n_syllables))]

    prefixes, stems, suffixes = morphs(15, 1), morphs(n_words // 10, 3), morphs(40, 1)
    words: dict[str, list[str] | None] = {}
    while len(words) < n_words:
        shape = [prefixes] * rng.integers(2) + [stems] + [suffixes] * rng.integers(3)
        parts = [choices[rng.integers(len(choices))] for choices in shape]
        words["".join(parts)] = parts
    return Gold(list(words), list(words.values()))


def _read_morphemes(name: str) -> Iterator[list[str]]:
    text = (_resolve_home(None) / "morphemes" / name).read_text(encoding="utf-8")
    return (line.split("\t")[:2] for line in text.split("\n") if line)


def _if_spelt(word: str, morphs: list[str]) -> list[str] | None:
    return morphs if "".join(morphs) == word else None
