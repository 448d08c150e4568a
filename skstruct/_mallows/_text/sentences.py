"""Where sentences end."""

import re

_CLOSERS = r"""["')\]\u00bb\u2019\u201d\u300d\u300f\uff09]*+"""
_STOPS = r"[.!?\u2026\u061f\u06d4\u0964]"
_UNSPACED_STOPS = r"[\u3002\uff01\uff1f]"
_CANDIDATE = re.compile(
    rf"(?:{_STOPS}{_CLOSERS}(?:\[\d+\])*+(?=\s)|(?P<unspaced>{_UNSPACED_STOPS})+{_CLOSERS})"
    r"(?=\s*+(?P<bracket>[^\w\s]*+)(?P<word>\w*+)(?P<dot>\.?))"
)
_LAST_STOP = re.compile(rf"(?:{_STOPS}|{_UNSPACED_STOPS}){_CLOSERS}(?:\[\d+\])*\Z")
_WORD_BEFORE = re.compile(r"(?:\w+\.)*\w+\Z")
_LOOK_BACK = 24  # characters: more than any abbreviation has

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


def ends_sentence(line: str) -> bool:
    """Tell whether a line ends with a full stop or its like."""
    return _LAST_STOP.search(line[-_LOOK_BACK:]) is not None


def sentence_ends(text: str) -> list[int]:
    """Return the position after each sentence but, perhaps, the last."""
    marks = list(_CANDIDATE.finditer(text))
    n_upper = sum(mark["word"][:1].isupper() for mark in marks)
    has_capitals = n_upper >= sum(mark["word"].islower() for mark in marks)
    return [mark.end() for mark in marks if _is_end(text, mark, has_capitals)]


def _is_end(text: str, mark: re.Match[str], has_capitals: bool) -> bool:
    following = mark["word"]
    if mark["unspaced"]:
        return True
    if has_capitals and following.islower() and not mark["bracket"]:
        return False
    before = _WORD_BEFORE.search(text, max(0, mark.start() - _LOOK_BACK), mark.start())
    if mark.group() != "." or before is None:
        return True
    word = before.group()
    if word in _LEADING:
        return False
    if word.isdigit():  # the number of an item, at the start of a line, ends nothing
        line = text[max(0, before.start() - _LOOK_BACK) : before.start()].rstrip(" \t")
        return len(word) > 2 or line[-1:] not in ("", "\n", "\r") or line[-2:-1].isalpha()
    is_initial = len(word) == 1 and (word.isupper() or following.isdigit())
    is_dotted = "." in word and all(len(part) <= 2 and part.isalpha() for part in word.split("."))
    if is_initial or is_dotted or word.lower() in _TRAILING:
        return following in _OPENERS and not mark["dot"]
    return True
