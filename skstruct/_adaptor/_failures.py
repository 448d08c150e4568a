"""Say why a sentence of the training data can have no tree."""

import numpy as np

from skstruct._adaptor._corpus import LEXICON, YES, Corpus
from skstruct._adaptor._engines.program import Program

_MOST_SHOWN = 40


def explain_failure(corpus: Corpus, program: Program, sentence: int) -> ValueError:
    """Return the error, which names the sample or the entry of the lexicon."""
    rule_set, sample = program.rule_set, corpus.samples[sentence]
    span = slice(*corpus.offsets[sentence : sentence + 2])
    text = corpus.terminals[span]
    symbols = [rule_set.terminals[terminal] for terminal in text[:_MOST_SHOWN]]
    space = "" if max(map(len, symbols)) == 1 else " "
    shown = space.join(symbols) + "..." * (len(text) > len(symbols))
    cause = _missing_rule(corpus, program, text)
    if sample == LEXICON:
        return ValueError(
            f"The grammar cannot derive {shown!r}, an entry of lexicon, from "
            f"{rule_set.names[corpus.all_roots()[sentence]]}{cause}. Remove it, or add a rule."
        )
    if corpus.known is not None and corpus.are_guided()[sentence] and not cause:
        starts = corpus.known["starts"][span][1:]
        cuts = space.join(["|" * int(s == YES) + x for s, x in zip([0, *starts], symbols)])
        return ValueError(
            f"The grammar cannot derive {shown!r}, in sample {sample}, with its known segments "
            f"({cuts}). Correct them or their nonterminals, add a rule that derives them, or set "
            f"known[{sample}] to None. The presets 'text' and 'morphemes' take any segments."
        )
    return ValueError(f"The grammar cannot derive {shown!r}, in sample {sample}{cause}.")


def _missing_rule(corpus: Corpus, program: Program, text: np.ndarray) -> str:
    """Name a symbol that has no rule, and any terminal that may be an undefined nonterminal."""
    names = program.rule_set.terminals
    unknown = text[np.diff(program.lexical_starts)[text] == 0]
    if len(unknown) == 0:
        return ""
    cause = f": no rule gives the symbol {names[unknown[0]]!r}"
    unused = [names[t] for t in np.setdiff1d(np.arange(len(names)), corpus.terminals)]
    if suspects := [name for name in unused if len(name) > 1 and name[0].isupper()]:
        cause += (
            f". The grammar reads {', '.join(map(repr, suspects[:5]))} as a terminal, which X "
            "never holds. If that is a nonterminal, it is undefined: give it rules"
        )
    return cause
