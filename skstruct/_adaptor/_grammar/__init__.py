"""The public, immutable description of an adaptor grammar."""

import difflib
import os
from collections.abc import Iterable
from typing import NoReturn, Self

from skstruct._adaptor._grammar.builders import (
    MORPHEMES,
    TEXT,
    collocations_text,
    marker,
    syllables_text,
    topics_text,
)
from skstruct._adaptor._grammar.productions import Productions, show
from skstruct._adaptor._grammar.pycfg import read_pycfg
from skstruct._adaptor._grammar.reader import read_grammar
from skstruct._adaptor._grammar.soundness import check_soundness

PRESETS = {
    "unigram": collocations_text(0),
    "collocation": collocations_text(1),
    "text": TEXT,
    "morphemes": MORPHEMES,
}


class Grammar:
    """An adaptor grammar: context-free rules, some of whose parents are adapted.

    An adapted nonterminal remembers the subtrees that it has generated, and tends
    to generate them again. A grammar is immutable and prints as text that reads
    back. Two grammars are equal if they print the same.

    Parameters
    ----------
    text : str
        The rules, in the form that :meth:`from_string` describes.

    Examples
    --------
    >>> from skstruct import Grammar
    >>> grammar = Grammar.collocations()
    >>> print(grammar)
    Sentence -> Colloc+
    @Colloc -> Word+
    @Word -> Symbol+
    Symbol -> .
    >>> Grammar.from_string(str(grammar)) == grammar
    True
    """

    _productions: Productions
    _text: str

    def __init__(self, text: str) -> None:
        self._adopt(read_grammar(text))

    def _adopt(self, productions: Productions) -> Self:
        check_soundness(productions)
        vars(self).update(_productions=productions, _text=str(productions))
        return self

    @classmethod
    def from_string(cls, text: str) -> Self:
        r"""Read a grammar from its text form, which extends NLTK's.

        A rule is ``Parent -> Child 'terminal'``, and the first parent is the start
        symbol. ``|`` separates rules, and ``#`` starts a comment.

        - ``@Parent`` or ``@Parent(discount=0.3, concentration=10)`` is adapted.
        - ``B+`` is one or more of ``B``, ``B?`` one or none, ``B*`` any number.
        - ``.`` is any symbol, and ``. - B`` any but those of ``B``.
        - ``\p{L}`` or ``\p{Han}`` is any symbol of a Unicode class, and ``\P{L}`` any other.
        - ``%unit A B`` names the nonterminals whose yields are the segments.
        - ``[2.5]`` after a rule is its Dirichlet pseudo-count, which is otherwise 1.

        Parameters
        ----------
        text : str
            The rules.

        Returns
        -------
        grammar : Grammar
            The grammar. A fault raises a ValueError that gives its line and cause.

        Examples
        --------
        >>> from skstruct import Grammar
        >>> grammar = Grammar.from_string('''
        ...     Word -> Stem Suffix?
        ...     @Stem -> Letter+
        ...     @Suffix -> Letter+
        ...     Letter -> .
        ... ''')
        >>> grammar.adapted
        ('Stem', 'Suffix')
        """
        return cls(text)

    @classmethod
    def from_pycfg(cls, text: str, *, resample: bool = False) -> Self:
        """Read a grammar in the format of the program py-cfg.

        Each line is ``[weight [discount [concentration]]] Parent --> Child ...``.
        A symbol that is never a parent is a terminal. A nonterminal is adapted
        unless the last discount given for it is 1. A line that starts with ``#``,
        ``%`` or ``//`` is a comment.

        Parameters
        ----------
        text : str
            The contents of the grammar file.
        resample : bool, default=False
            Whether the file's discounts and concentrations are only starting values, as
            they are when py-cfg is given priors for them. Otherwise they stay fixed.

        Returns
        -------
        grammar : Grammar
            The grammar. A fault raises a ValueError that gives its line and cause.

        Examples
        --------
        >>> from skstruct import Grammar
        >>> print(Grammar.from_pycfg('''
        ...     1 1 Words --> Word
        ...     1 1 Words --> Word Words
        ...     Word --> a b
        ... '''))
        Words -> Word | Word Words
        @Word -> 'a' 'b'
        """
        return cls.__new__(cls)._adopt(read_pycfg(text, resample))

    @classmethod
    def unigram(cls) -> Self:
        """Build the grammar in which a sentence is a string of independent words.

        Returns
        -------
        grammar : Grammar
            The grammar of the preset ``"unigram"``.

        Examples
        --------
        >>> from skstruct import Grammar
        >>> print(Grammar.unigram())
        Sentence -> Word+
        @Word -> Symbol+
        Symbol -> .
        """
        return cls(PRESETS["unigram"])

    @classmethod
    def text(cls) -> Self:
        """Build the grammar of words in real writing, of any script.

        It derives any string, in any segmentation, but expects numbers and punctuation
        to stand alone, and a word to be letters, katakana, or ideographs and perhaps an ending.

        Returns
        -------
        grammar : Grammar
            The grammar of the preset ``"text"``.

        Examples
        --------
        >>> from skstruct import Grammar
        >>> Grammar.text().units
        ('Word', 'Number', 'Punctuation')
        """
        return cls(TEXT)

    @classmethod
    def morphemes(cls) -> Self:
        """Build the grammar of prefixes, stems and suffixes, for a list of words.

        A stem has three symbols or more, unless known segments show shorter ones. A
        word of one or two symbols is a ``Particle``.

        Returns
        -------
        grammar : Grammar
            The grammar of the preset ``"morphemes"``.

        Examples
        --------
        >>> from skstruct import Grammar
        >>> Grammar.morphemes().units
        ('Prefix', 'Stem', 'Suffix', 'Particle')
        """
        return cls(MORPHEMES)

    @classmethod
    def collocations(cls, levels: int = 1) -> Self:
        """Build a grammar in which words form collocations.

        Collocations take up the dependence between neighbouring words, which the
        unigram grammar can only explain by joining them.

        Parameters
        ----------
        levels : int, default=1
            Adapted levels above ``Word``, from 0 to 20. A single one is named
            ``Colloc``; several are ``Colloc1``, ``Colloc2`` and so on, upwards.

        Returns
        -------
        grammar : Grammar
            With one level, the grammar of the preset ``"collocation"``.

        Examples
        --------
        >>> from skstruct import Grammar
        >>> Grammar.collocations(levels=2).adapted
        ('Colloc2', 'Colloc1', 'Word')
        """
        return cls(collocations_text(levels))

    @classmethod
    def syllables(
        cls, vowels: Iterable[str], levels: int = 3, *, function_words: bool = False
    ) -> Self:
        """Build a collocation grammar whose words are one to four syllables.

        A syllable is an optional onset, a nucleus and an optional coda, all
        adapted. Word-initial onsets and word-final codas are learnt apart from the
        others. This is the best grammar of Johnson and Goldwater (2009). It derives
        no sentence without a vowel.

        Parameters
        ----------
        vowels : str or iterable of str
            The symbols that make up a nucleus; all others are consonants. A string
            is split at whitespace or, if it has none, into characters.
        levels : int, default=3
            Adapted levels above ``Word``, as in :meth:`collocations`.
        function_words : bool, default=False
            Whether a collocation may start with words of one syllable, such as articles, which
            each level learns apart (Johnson, Christophe, Dupoux and Demuth 2014). They are the
            units ``Function1``, ``Function2`` and so on, beside ``Word``. The last syllables of
            longer words are then remembered too.

        Returns
        -------
        grammar : Grammar
            The grammar.

        Examples
        --------
        >>> from skstruct import Grammar
        >>> Grammar.syllables("aeiou", levels=1).adapted
        ('Colloc', 'Word', 'OnsetI', 'Onset', 'Nucleus', 'Coda', 'CodaF')
        """
        return cls(syllables_text(vowels, levels, function_words))

    @classmethod
    def topics(
        cls,
        n_topics: int,
        n_documents: int,
        *,
        collocations: bool = False,
        topic_prior: float = 0.1,
        topic_word_prior: float = 0.1,
    ) -> Self:
        """Build a topic model: latent Dirichlet allocation, or topical collocations.

        Document ``j`` starts with the symbol ``_j``, which :meth:`mark_documents`
        puts there. Each later word is under one of ``Topic_0``, ``Topic_1`` and so
        on, which are the `unit` to ask for.

        Parameters
        ----------
        n_topics : int
            The number of topics.
        n_documents : int
            The number of markers. Samples that share one share their topic shares.
        collocations : bool, default=False
            Whether a topic is adapted and generates phrases, not single words.
        topic_prior : float, default=0.1
            The pseudo-count of each topic in a document.
        topic_word_prior : float, default=0.1
            The pseudo-count of each word in a topic or, with `collocations`, in the
            one distribution from which all topics spell new phrases.

        Returns
        -------
        grammar : Grammar
            The grammar.

        Examples
        --------
        >>> from skstruct import Grammar
        >>> print(Grammar.topics(2, n_documents=1))
        Sentence -> DocHead_0
        DocHead_0 -> '_0' | DocHead_0 Doc_0
        Doc_0 -> Topic_0 [0.1] | Topic_1 [0.1]
        Topic_0 -> . - Marker [0.1]
        Topic_1 -> . - Marker [0.1]
        Marker -> '_0'
        """
        return cls(topics_text(n_topics, n_documents, collocations, topic_prior, topic_word_prior))

    @staticmethod
    def mark_documents(
        documents: Iterable[str | Iterable[str]],
    ) -> list[str | list[str]]:
        """Put before each document the marker that :meth:`topics` expects.

        Parameters
        ----------
        documents : iterable of str or of lists of str
            Texts, to be read with ``analyzer="word"``, or lists of words.

        Returns
        -------
        marked : list of str or of lists of str
            The documents, with ``_j`` as the first word of document ``j``.

        Examples
        --------
        >>> from skstruct import Grammar
        >>> Grammar.mark_documents(["a text", ["a", "list"]])
        ['_0 a text', ['_1', 'a', 'list']]
        """
        if isinstance(documents, str) or hasattr(documents, "columns"):
            raise TypeError(
                "documents must be a list or a Series of texts, not a single "
                f"{type(documents).__name__}."
            )
        marked: list[str | list[str]] = []
        for j, document in enumerate(documents):
            if isinstance(document, str):
                marked.append(f"{marker(j)} " + document.removeprefix("\ufeff"))
            elif isinstance(document, Iterable) and not isinstance(document, bytes):
                marked.append([marker(j), *document])
            else:
                raise TypeError(
                    f"Document {j} must be a text or a list of words, not "
                    f"{type(document).__name__}."
                )
        return marked

    @property
    def nonterminals(self) -> tuple[str, ...]:
        """The names of the nonterminals, the start symbol first."""
        return tuple(self._productions.by_parent)

    @property
    def adapted(self) -> tuple[str, ...]:
        """The names of the adapted nonterminals."""
        adapted = self._productions.adapted
        return tuple(name for name in self.nonterminals if name in adapted)

    @property
    def units(self) -> tuple[str, ...]:
        """The nonterminals that ``%unit`` names, if any."""
        return tuple(self._productions.declared["unit"])

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Grammar({self._text!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Grammar):
            return NotImplemented
        return self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Grammar is immutable. Edit str(grammar) and read that.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("A Grammar is immutable. Edit str(grammar) and read that.")

    def __getstate__(self) -> dict[str, str]:
        return {"text": self._text}

    def __setstate__(self, state: dict[str, str]) -> None:
        self._adopt(read_grammar(state["text"]))

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def __sklearn_clone__(self) -> Self:
        return self


def resolve_grammar(value: object) -> Grammar:
    """Give the grammar that a preset's name, grammar text or a `Grammar` stands for."""
    if isinstance(value, Grammar):
        return value
    if isinstance(value, str) and value in PRESETS:
        return Grammar(PRESETS[value])
    if isinstance(value, str) and ("->" in value or "\n" in value.strip()):
        return Grammar(value)

    allowed = f"grammar must be 'auto', {', '.join(map(repr, PRESETS))}, grammar text or a Grammar"
    for_files = (
        "For a file, pass Grammar.from_string(text) or Grammar.from_pycfg(text), with "
        "text = pathlib.Path(path).read_text(encoding='utf-8')."
    )
    if not isinstance(value, str):
        hint = f" {for_files}" if isinstance(value, os.PathLike | bytes) else ""
        raise TypeError(f"{allowed}, not {type(value).__name__}.{hint}")
    suggestions = {name: repr(name) for name in PRESETS} | {
        "syllables": "Grammar.syllables(vowels)",
        "topics": "Grammar.topics(n_topics, n_documents)",
    }
    if any(sign in value for sign in "./\\"):
        hint = for_files
    elif close := difflib.get_close_matches(value[:60].lower(), suggestions, n=1):
        hint = f"Did you mean {suggestions[close[0]]}?"
    else:
        hint = "Grammar text has rules such as 'Sentence -> Word+'."
    raise ValueError(f"{allowed}, not {show(value)}. {hint}")
