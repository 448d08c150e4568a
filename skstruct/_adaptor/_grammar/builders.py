"""Write the text of the standard adaptor grammars."""

from collections.abc import Iterable
from numbers import Integral, Real

from skstruct._adaptor._grammar.productions import MAX_RULES, MAX_WEIGHT, MIN_WEIGHT

MAX_LEVELS = 20

# A rule of pseudo-count 1e-30 is all but never proposed, until known segments have needed it.
#
# Phrase, Group and Colloc take up what would join neighbouring words. Head, Cluster and Ending
# learn how words of letters are spelt. Short words have letters of their own, and each place in a
# word of ideographs has its own too. Large pseudo-counts keep "..." and "--" whole. Other
# is costly in each symbol, or one long random string would bring its rule into use for all signs.
TEXT = r"""
%unit Word Number Punctuation
Sentence -> Item+
Item -> Phrase | Number | Punctuation
@Phrase -> Group+
@Group -> Colloc+
@Colloc -> Word Word?
@Word -> Initial ShortLetter? | Stem Ending? | Stem Ending Ending | Katakana+ | Link
    | LoneHan Ending? | FirstHan SecondHan Ending? | Han Han Han+ Ending? | Numeral+
    | Other+ [1e-30]
@Stem -> Head Cluster+
@Head -> Initial HeadLetter+
@Cluster -> Letter+
@Ending -> Letter+
Link -> 'h' 't' 't' 'p' 's'? ':' '/' '/' \p{ASCII}+
Other -> Letter | . [1e-6]
Number -> Digit+ | Digit+ Point Number
Punctuation -> Sign Mark* [1e6] | Stop Stop+ [3e7] | Dash Dash+ [3e7]
LoneHan -> \p{Han}
FirstHan -> \p{Han} - Numeral
SecondHan -> \p{Han}
Han -> \p{Han}
Numeral -> \p{Nt=Nu}
Katakana -> \p{Katakana} | \p{Lm}
Initial -> \p{L} - Han - \p{Katakana} | "'" | '\u2019'
Letter -> . - Sign - Han - Digit - \p{Katakana} | "'" | '\u2019'
ShortLetter -> . - Sign - Han - Digit - \p{Katakana} | "'" | '\u2019'
HeadLetter -> . - Sign - Han - Digit - \p{Katakana} | "'" | '\u2019'
Digit -> \p{Nd}
Point -> '.' | ',' | ':' | '/'
Stop -> '.' [2e6] | '!' [1e6] | '?' [1e6]
Dash -> '-' [3e6] | '*' [1e6] | '=' [1e6] | '_' [1e6]
Mark -> \p{M} | \p{Join_Control}
Sign -> . - \p{L} - Han - Digit - Mark
"""

# Complex remembers whole words, so that a frequent one pays for its parts only once, and Suffixes
# does so for chains of suffixes. Head and Cluster make a new stem cheap, so that it need not be
# pieced together from affixes; stems of under three letters would be used to spell all others. The
# pseudo-counts of Suffix fix the odds against a single letter.
MORPHEMES = """
%unit Prefix Stem Suffix Particle
Word -> Particle | Stem | Complex | Morph+ [1e-30]
@Complex -> Prefix* Stem Suffixes | Prefix+ Stem | Stem Stem Suffixes?
@Suffixes -> Suffix Suffixes?
@Prefix -> PrefixLetter+
@Stem -> Head Cluster+ | First Second? [1e-30]
@Suffix -> SuffixLetter [1e6] | SuffixLetter SuffixLetter+ [1e8]
@Particle -> . .?
@Head -> First Second+
@Cluster -> .+
Morph -> Prefix | Stem | Suffix
First -> .
Second -> .
PrefixLetter -> .
SuffixLetter -> .
"""

# I marks what is word-initial, and F what is word-final.
_SYLLABIC_WORD = """
@Word -> SyllableIF
    | SyllableI SyllableF
    | SyllableI Syllable SyllableF
    | SyllableI Syllable Syllable SyllableF
SyllableIF -> OnsetI? RhymeF
SyllableI -> OnsetI? Rhyme
Syllable -> Onset? Rhyme
SyllableF -> Onset? RhymeF
Rhyme -> Nucleus Coda?
RhymeF -> Nucleus CodaF?
@OnsetI -> Consonant+
@Onset -> Consonant+
@Nucleus -> Vowel+
@Coda -> Consonant+
@CodaF -> Consonant+
Consonant -> . - Vowel
"""


def collocations_text(levels: int) -> str:
    """Write `levels` of collocations above words that are any string of symbols."""
    return f"{_above_words(levels)}\n@Word -> Symbol+\nSymbol -> ."


def syllables_text(vowels: Iterable[str], levels: int, function_words: bool) -> str:
    """Write `levels` of collocations above words of one to four syllables."""
    if isinstance(vowels, str) and len(vowels.split()) > 1:
        symbols = vowels.split()
    elif isinstance(vowels, str):
        symbols = list(vowels.strip())
    else:
        symbols = list(vowels) if isinstance(vowels, Iterable) else []
    if not symbols or not all(isinstance(vowel, str) and vowel for vowel in symbols):
        raise ValueError(
            "vowels must be a string such as 'aeiou', or a list of symbols such as "
            f"['aa', 'iy'], and not empty; got {vowels!r}."
        )
    terminals = " | ".join(repr(str(vowel)) for vowel in sorted(set(symbols)))
    above, word = _above_words(levels), _SYLLABIC_WORD
    if function_words:
        above = _add_function_words(above, _check_count("levels", levels, 1, MAX_LEVELS))
        # Remembered last syllables keep endings, such as "-ing", from passing for function words.
        word = word.replace("\nSyllableF ->", "\n@SyllableF ->")
    return f"{above}{word}Vowel -> {terminals}"


def topics_text(
    n_topics: int,
    n_documents: int,
    collocations: bool,
    topic_prior: float,
    topic_word_prior: float,
) -> str:
    """Write latent Dirichlet allocation, over words or over collocations."""
    topics = range(_check_count("n_topics", n_topics, 1, MAX_RULES))
    documents = range(_check_count("n_documents", n_documents, 1, MAX_RULES))
    if len(documents) * (len(topics) + 4) + len(topics) >= MAX_RULES:
        raise ValueError(
            f"{n_topics:,} topics in each of {n_documents:,} documents are past the "
            f"limit of {MAX_RULES:,} rules."
        )
    topic_count = _pseudo_count("topic_prior", topic_prior)
    word_count = _pseudo_count("topic_word_prior", topic_word_prior)

    lines = ["Sentence -> " + " | ".join(f"DocHead_{j}" for j in documents)]
    any_topic = " | ".join(f"Topic_{i} {topic_count}" for i in topics)
    for j in documents:
        lines.append(f"DocHead_{j} -> {marker(j)!r} | DocHead_{j} Doc_{j}")
        lines.append(f"Doc_{j} -> {any_topic}")
    if collocations:
        lines += [f"@Topic_{i} -> Word+" for i in topics]
        lines.append(f"Word -> . - Marker {word_count}")
    else:
        lines += [f"Topic_{i} -> . - Marker {word_count}" for i in topics]
    lines.append("Marker -> " + " | ".join(repr(marker(j)) for j in documents))
    return "\n".join(lines)


def marker(document: int) -> str:
    """Give the symbol with which a document of a topic grammar starts."""
    return f"_{document}"


def _above_words(levels: int) -> str:
    levels = _check_count("levels", levels, 0, MAX_LEVELS)
    collocations = [f"Colloc{level}" for level in range(levels, 0, -1)]
    children = ["Colloc", "Word"] if levels == 1 else [*collocations, "Word"]
    parents = ["Sentence", *(f"@{name}" for name in children[:-1])]
    pairs = zip(parents, children, strict=True)
    return "\n".join(f"{parent} -> {child}+" for parent, child in pairs)


def _add_function_words(above_words: str, levels: int) -> str:
    """Let the collocations of each level start with words of one syllable from its own lexicon."""
    start, *collocations = above_words.splitlines()
    names = [f"Function{level}" for level in range(levels, 0, -1)]
    lines = [f"%unit Word {' '.join(reversed(names))}", start]
    for rule, name in zip(collocations, names):
        lines.append(rule.replace("->", f"-> {name}s?"))
        lines += [f"@{name}s -> {name}+", f"@{name} -> SyllableIF"]
    return "\n".join(lines)


def _check_count(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, Integral) and low <= int(value) <= high:
        return int(value)
    raise ValueError(f"{name} must be an int from {low} to {high:,}, not {value!r}.")


def _pseudo_count(name: str, value: object) -> str:
    if isinstance(value, Real) and MIN_WEIGHT <= float(value) <= MAX_WEIGHT:
        return f"[{float(value)!r}]"
    raise ValueError(
        f"{name} must be a float from {MIN_WEIGHT:g} to {MAX_WEIGHT:g}, not {value!r}."
    )
