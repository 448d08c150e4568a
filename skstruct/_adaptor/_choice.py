"""Choose the preset for `grammar="auto"`, from counts alone: trial fits would multiply the time."""

import heapq
import zlib
from collections import Counter

import regex

from skstruct._adaptor._grammar import Grammar
from skstruct._adaptor._settings import TUNING
from skstruct._adaptor._spelling import INVISIBLE, compose, show_spaces

_LETTER = regex.compile(r"[\p{L}\p{M}]")
_LATIN = regex.compile(r"\p{Latin}")
_LOGOGRAM = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
# A digit or sign with only Latin letters beside it, as in the transcript "D6bUk".
_SIGN_AS_LETTER = regex.compile(
    r"""(?V1)(?<![^\p{Latin} ])[[!-~]--[a-zA-Z.,!?;'"/_\-]](?![^\p{Latin} ])"""
)
# The phonetic alphabet's own letters, less those that some languages are written with.
_PHONETIC = regex.compile(r"(?V1)[[\u0250-\u02af\u02c8\u02d0]--[əɛɔɓɗɖɣɲʋɨʉ]]")
# The letters that stand for the start or the end of a word.
_EDGE = 3


def choose_grammar(samples: list[str], drops_whitespace: bool, needed: set[str]) -> Grammar:
    """Return the preset that suits the samples, and has the needed nonterminals.

    Other symbols than characters come as no samples, and get the grammar that has no classes.
    """
    texts = {compose(INVISIBLE.sub("", show_spaces(sample))) for sample in samples}
    texts = {("" if drops_whitespace else " ").join(text.split()) for text in texts} - {""}
    drawn = heapq.nsmallest(TUNING.n_samples_to_choose, texts, key=_shuffled)
    drawn = [text.removeprefix("#") for text in drawn]  # a hashtag's sign hides how it starts
    ranked = [Grammar.text(), Grammar.collocations(), Grammar.morphemes()]
    if not _is_writing(" ".join(drawn)):
        ranked.insert(0, Grammar.collocations())
    if sum(" " in text for text in drawn) < len(drawn) / 2 and _are_words(drawn):
        ranked.insert(0, Grammar.morphemes())
    return next((g for g in ranked if needed <= {*g.adapted, *g.units}), ranked[0])


def _shuffled(sentence: str) -> tuple[int, str]:
    """Give a random order that depends neither on a seed nor on the order of the samples."""
    return zlib.crc32(sentence.encode(errors="surrogatepass")), sentence


def _is_writing(text: str) -> bool:
    """Tell writing from a transcript of phonemes, and from symbols that are mostly no letters."""
    n_letters, n_latin, n_signs = (len(p.findall(text)) for p in (_LETTER, _LATIN, _SIGN_AS_LETTER))
    n_signs += len(_PHONETIC.findall(text))
    is_transcript = n_latin > n_letters / 2 and n_signs > TUNING.most_signs_as_letters * n_letters
    return n_letters > len(text) / 3 and not is_transcript


def _are_words(strings: list[str]) -> bool:
    """Tell single words from strings of words, whose starts and ends can be found anywhere.

    In a list of words, ends recur as ends and starts as starts. In identifiers or utterances, one
    string's end is as often another's start, and an end is followed by a start within a string.
    """
    text, long = "".join(strings), [s for s in strings if _EDGE < len(s) <= TUNING.longest_word]
    n_longer = sum(len(s) > TUNING.longest_word for s in strings)
    if (
        len(long) < TUNING.fewest_listed_words
        or n_longer > TUNING.most_longer_words * len(strings)
        or len(_LETTER.findall(_LOGOGRAM.sub("", text))) < len(text) / 2
    ):
        return False
    starts = Counter(s[:n] for s in long for n in range(_EDGE, len(s)))
    ends = Counter(s[-n:] for s in long for n in range(_EDGE, len(s)))
    same_starts = sum(starts[s[:_EDGE]] > 1 for s in long)
    same_ends = sum(ends[s[-_EDGE:]] > 1 for s in long)
    swapped = joined = 0
    for s in long:
        gaps = range(_EDGE, len(s))
        swapped += any(s[:n] in ends for n in gaps) + any(s[-n:] in starts for n in gaps)
        joined += any(s[n - _EDGE : n] in ends and s[n : n + _EDGE] in starts for n in gaps)
    as_sentences = swapped / (same_starts + same_ends + 1)
    as_sentences += joined * len(long) / (same_starts * same_ends + 1)
    return as_sentences / 2 < TUNING.most_word_exchange
