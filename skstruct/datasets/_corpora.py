"""Readers of the public corpora."""

import csv
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from skstruct.datasets._bunch import pack, pack_labelled
from skstruct.datasets._download import DataHome, read_files

Fetcher = TypeVar("Fetcher", bound=Callable[..., Any])

_PARAMETERS = """

Parameters
----------
data_home : str or path, default=None
    The folder that holds the corpora. The default is `$SKSTRUCT_DATA`, or else `skstruct` in
    the user's cache folder.
download_if_missing : bool, default=True
    If False, an absent or damaged file raises an OSError.
return_X_y : bool, default=False
    If True, return `(data, target)`.

Returns
-------
corpus : Bunch
    With `data`, `target`, `DESCR` and whatever else is named above.
"""
_DESCRIPTIONS: dict[str, str] = {}


def _fetcher(function: Fetcher) -> Fetcher:
    """Use the docstring as the corpus's DESCR, and add the parameters that all fetchers share."""
    description = inspect.cleandoc(function.__doc__ or "")
    _DESCRIPTIONS[function.__name__.removeprefix("fetch_")] = description
    function.__doc__ = description + _PARAMETERS
    return function


@_fetcher
def fetch_wikicities(
    *, data_home: DataHome = None, download_if_missing: bool = True, return_X_y: bool = False
) -> Any:
    """100 English Wikipedia articles on cities, with their section headings.

    Each sample is a list of paragraphs, 6,670 in all. `target` gives each paragraph's heading as
    an index into `target_names`. Collected by Chen, Branavan, Barzilay and Karger (2009); the
    text is by Wikipedia's editors, under Wikipedia's licence.
    """
    return _read_articles("wikicities", data_home, download_if_missing, return_X_y)


@_fetcher
def fetch_wikielements(
    *, data_home: DataHome = None, download_if_missing: bool = True, return_X_y: bool = False
) -> Any:
    """118 English Wikipedia articles on chemical elements, with their section headings.

    Each sample is a list of paragraphs, 2,810 in all. `target` gives each paragraph's heading as
    an index into `target_names`. Collected by Chen, Branavan, Barzilay and Karger (2009); the
    text is by Wikipedia's editors, under Wikipedia's licence.
    """
    return _read_articles("wikielements", data_home, download_if_missing, return_X_y)


@_fetcher
def fetch_brent(
    *, data_home: DataHome = None, download_if_missing: bool = True, return_X_y: bool = False
) -> Any:
    """9,790 utterances spoken to children, in phonemes, with their words.

    Each sample is an unspaced string with one character per phoneme, and `target` lists its
    words. `vowels` holds the phonemes that can be a syllable's nucleus. From Bernstein-Ratner
    (1987) and Brent and Cartwright (1996), through CHILDES, under CC BY-NC-SA.
    """
    (text,) = read_files("brent", data_home, download_if_missing)
    words = [line.split() for line in _lines(text)]
    vowels = "#%&()*3679AEILMOQRUaeiou~"
    return pack(list(map("".join, words)), words, _DESCRIPTIONS["brent"], return_X_y, vowels=vowels)


@_fetcher
def fetch_ud_chinese(
    *, data_home: DataHome = None, download_if_missing: bool = True, return_X_y: bool = False
) -> Any:
    """1,000 Chinese sentences, with their words.

    Each sample is an unspaced string, and `target` lists its words. The development and test
    parts of the GSDSimp treebank, by the Universal Dependencies contributors, under CC BY-SA 4.0.
    """
    sentences = _read_treebank("ud_chinese", data_home, download_if_missing)
    words = [[word.replace(" ", "") for word, _ in sentence] for sentence in sentences]
    return pack(list(map("".join, words)), words, _DESCRIPTIONS["ud_chinese"], return_X_y)


@_fetcher
def fetch_ud_english(
    *,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
    lowercase: bool = True,
) -> Any:
    """50,000 words of English web text, with their parts of speech.

    Each sample is a sentence, as a list of words: lower-cased, or as written if `lowercase` is
    False. `target` gives each word's tag as an index into `target_names`. The development and test
    parts of the English Web Treebank, annotated by the Universal Dependencies contributors under
    CC BY-SA 4.0. The texts remain under the copyright of their own authors and publishers.
    """
    sentences = list(_read_treebank("ud_english", data_home, download_if_missing))
    words = [
        [word.lower() if lowercase else word for word, _ in sentence] for sentence in sentences
    ]
    tags = [[tag for _, tag in sentence] for sentence in sentences]
    return pack_labelled(words, tags, _DESCRIPTIONS["ud_english"], return_X_y)


@_fetcher
def fetch_alice(
    *, data_home: DataHome = None, download_if_missing: bool = True, return_X_y: bool = False
) -> Any:
    """Alice's Adventures in Wonderland, as one string over 31 characters.

    `data` is a list of that one string: lower-case letters, spaces, commas, full stops,
    apostrophes and question marks. `target` is None. By Lewis Carroll, from Project Gutenberg, in
    the public domain.
    """
    (text,) = read_files("alice", data_home, download_if_missing)
    story = text[text.index("Alice was beginning") : text.index("THE END")].lower()
    return pack([re.sub(r"[^a-z,.'?]+", " ", story)], None, _DESCRIPTIONS["alice"], return_X_y)


@_fetcher
def fetch_mocap6(
    *, data_home: DataHome = None, download_if_missing: bool = True, return_X_y: bool = False
) -> Any:
    """Six motion-capture recordings of exercises, with the exercise at each step.

    Each sample is a (steps, 12) array with the channels in `feature_names`, 2,058 steps in all.
    `target` gives each step's exercise as an index into `target_names`. From the CMU motion
    capture database, prepared and labelled by Fox, Hughes and colleagues, who publish it under the
    BSD 2-clause licence as `michaelchughes/mocap6dataset`. This is bnpy's copy.
    """
    texts = read_files("mocap6", data_home, download_if_missing)
    (header, *readings), (_, *actions) = (csv.reader(_lines(text)) for text in texts)
    recordings = [np.array(rows, dtype=float) for rows in _by_sample(readings)]
    exercises = [[row[0] for row in rows] for rows in _by_sample(actions)]
    return pack_labelled(
        recordings, exercises, _DESCRIPTIONS["mocap6"], return_X_y, feature_names=header[2:]
    )


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def _by_sample(rows: list[list[str]]) -> list[list[list[str]]]:
    """Group rows of the form (sample, position, *values) into the values of each sample."""
    samples: dict[str, list[list[str]]] = {}
    for sample, _, *values in rows:
        samples.setdefault(sample, []).append(values)
    return list(samples.values())


def _read_articles(name: str, data_home: DataHome, download: bool, return_X_y: bool) -> Any:
    text, titles = read_files(name, data_home, download)
    # What precedes the last \x01 of a line is its gold heading, which no model may see.
    articles = _by_sample(
        [
            [*title.split(",", 2), line.rpartition("\x01")[2].strip()]
            for title, line in zip(_lines(titles), _lines(text), strict=True)
        ]
    )
    paragraphs = [[paragraph for _, paragraph in article] for article in articles]
    headings = [[heading for heading, _ in article] for article in articles]
    return pack_labelled(paragraphs, headings, _DESCRIPTIONS[name], return_X_y)


def _read_treebank(
    name: str, data_home: DataHome, download: bool
) -> Iterator[list[tuple[str, str]]]:
    """Yield the (word, tag) pairs of each sentence in CoNLL-U files."""
    for text in read_files(name, data_home, download):
        for block in text.strip().split("\n\n"):
            rows = (line.split("\t") for line in block.split("\n"))
            # Comments, contractions (1-2) and empty nodes (1.1) have no plain number.
            yield [(row[1], row[3]) for row in rows if row[0].isdigit()]
