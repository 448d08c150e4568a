"""Where sentences end."""

import re
from typing import Any, NamedTuple

import regex

_WORD_BEFORE = re.compile(r"(?:\w+\.)*\w+\Z")
_LOOK_BACK = 24  # characters: more than any abbreviation has
NEXT_WORD = r"(?=\s*+(?P<bracket>[^\w\s]*+)(?P<word>\w*+)(?P<dot>\.?))"

# These stand before what they belong to, so they end no sentence.
_LEADING = frozenset(
    "Adv Capt Col Dr Dra Fr Gen Gov Hon Hr Lt Messrs Mlle Mme Mr Mrs Ms Mt Prof Rep Rev Sen Sgt "
    "Smt Sr Sra St bzw ca cf Cf e.g E.g i.e I.e v vgl viz vs Vs z.B".split()
)
# These may end one: the next word decides.
_TRAILING = frozenset(
    "al anr approx apr art assn aug ave bros ch cir cl co corp ct dec dept ed eds eq eqs esq etc "
    "feb fig figs inc incl jan jr jul jun ltd no nos nov nr oct ors para paras pp pvt ref refs "
    "resp rs sec sect sep sept ss supp tab univ usw vol vols".split()
)
_OPENERS = frozenset(
    "A After Also Although An As At But By Finally For From He Here His However I If In It Its On "
    "Our She Since So That The Their Then There These They This Those Thus To We When While".split()
)


class Punctuation(NamedTuple):
    """The marks that may end a sentence, with whatever closes after them."""

    inner: Any  # a pattern, whose group `unspaced` is a mark that needs no space after it
    last: Any
    emphasis: str  # what may stand around an abbreviation

    def ends_sentence(self, line: str) -> bool:
        """Tell whether a line ends with a full stop or its like."""
        return self.last.search(line[-_LOOK_BACK:]) is not None

    def sentence_ends(self, text: str) -> list[int]:
        """Return the position after each sentence but, perhaps, the last."""
        marks = list(self.inner.finditer(text))
        n_upper = sum(mark["word"][:1].isupper() for mark in marks)
        has_capitals = n_upper >= sum(mark["word"].islower() for mark in marks)
        return [mark.end() for mark in marks if self._is_end(text, mark, has_capitals)]

    def _is_end(self, text: str, mark: Any, has_capitals: bool) -> bool:
        following = mark["word"]
        if mark["unspaced"]:
            return True
        if has_capitals and following.islower() and not mark["bracket"]:
            return False
        before = _WORD_BEFORE.search(text, max(0, mark.start() - _LOOK_BACK), mark.start())
        if mark.group().rstrip(self.emphasis) != "." or before is None:
            return True
        word = before.group().lstrip(self.emphasis)
        if word in _LEADING:
            return False
        if word.isdigit():  # the number of an item, at the start of a line, ends nothing
            line = text[max(0, before.start() - _LOOK_BACK) : before.start()]
            line = line.rstrip(" \t" + self.emphasis)
            return len(word) > 2 or line[-1:] not in ("", "\n", "\r") or line[-2:-1].isalpha()
        is_initial = len(word) == 1 and (word.isupper() or following.isdigit())
        is_dotted = "." in word and all(len(p) <= 2 and p.isalpha() for p in word.split("."))
        if is_initial or is_dotted or word.lower() in _TRAILING:
            return following in _OPENERS and not mark["dot"]
        return True


# Unicode's list leaves out the ellipsis, Tibetan's stroke and the Greek question mark.
_STOP = r"(?:[\p{Sentence_Terminal}\u2026\u0f0d\u037e]|;(?<=\p{Greek}{2};))"
# Quotation marks face either way, by the language. French sets a space before its own.
_CLOSERS = (
    r"""(?:["'*_`~\p{Pe}\p{Pf}\p{Pi}\p{Cf}\u00b2\u00b3\u00b9\u2070-\u2079]"""
    r"|\[\^?\d+\]|</\w+>|\s{1,2}[\u00bb\u203a](?![\w\u201e\u203a]))*+"
)
_UNSPACED_CLOSERS = r"""(?:["'\p{Pe}\p{Pf}\p{Cf}]|(?<=[*_]\w[^*_\n\u3002]{0,200}.)[*_]++)*+"""
# The wide full stop is also a decimal point, and follows initials and the numbers of items.
_UNSPACED_STOP = (
    r"(?:[^\P{Sentence_Terminal}.!?\u2024\uff0e]"
    r"|\uff0e(?<!(?<![\p{Latin}\d])(?:\p{Latin}|\d\d?)\uff0e)(?!(?<=\d.)\d)"
    r"|[!?](?<=[\p{Han}\p{Hiragana}\p{Katakana}].))"
)
# A quotation goes on into its sentence by a comma, a Japanese or Korean particle, or "she said".
_GOES_ON = (
    r"""(?<=["'\p{Pe}\p{Pf}])(?:[,\u3001\uff0c]|と(?!ても|ころ|にかく)|って|など|[をがのはに]"""
    r"|\s?[이]?라고|\s하고|\w{1,6}[说說道问問][\u3002\uff0c])"
)
_IN_BRACKETS = r"(?<=[「『（][^「『（」』）\n]{0,200})[^「『（」』）\n]{1,200}[」』）]"
PUNCTUATION = Punctuation(
    regex.compile(
        rf"(?=[\p{{Sentence_Terminal}}\u2026\u0f0d\u037e;])"
        rf"(?:{_STOP}{_CLOSERS}(?=\s)|(?P<unspaced>{_UNSPACED_STOP})[!?]*+{_UNSPACED_CLOSERS}"
        rf"(?!{_STOP}|{_IN_BRACKETS}))(?!{_GOES_ON}){NEXT_WORD}"
    ),
    regex.compile(rf"{_STOP}{_CLOSERS}\Z"),
    "*_",
)
