"""Fuzz a grammar reader, and `expand` on whatever it accepts.

Run, after `pip install atheris`, with from_string or from_pycfg as the first argument:

    python fuzz/grammars.py from_string -max_total_time=180 -max_len=400 -timeout=10
"""

import json
import math
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["skstruct._adaptor"]):
    from skstruct import Grammar
    from skstruct._adaptor._grammar.rules import expand

SEEDS = {
    "from_string": [
        "S -> C+ # words\n@C(discount=0.3, concentration=10) -> W+\n@W -> .* V .? | 'a' [2.0]\n"
        "V -> 'a' | \"e\"\nK -> . - V - 'x'\n",
        "%start B\n`A'` -> '\\u0301' B? \\\n '\\\\'+\n | . - C\r\nB -> B `A'` | C\nC -> . - D\n"
        "D -> . - 'a'",
        "%unit W P\nS -> W+ P?\n@W(initial_discount=0.1) -> \\p{L}+ | \\PL\nP -> \\p{P} - '.'",
        "%literal N\n%unit N\n@N(initial_concentration=5) -> D+ \\p{^Han}?\nD -> . - \\P{Nd}",
        "A -> B | 'a'\nB -> C C? A*\nC -> 'c' | A B",
    ],
    "from_pycfg": [
        "1 1 S --> W S\n1 1 S --> W\n# words\n0 0.5 10 W--> P P\n1e-2 1 P -->aa\nP --> # % (\r\n",
        "A --> B a\nB --> A\nB --> b // c\n1 # --> B`\\ #\n% A --> a",
    ],
}
# Regular expressions hide their keywords from the fuzzer's coverage.
WORDS = r"""
    -> --> %start %unit %literal discount= concentration= initial_discount= initial_concentration=
    \p{L} \P{Nd} \pP \p{Han} \p{Script=Thai} \p{^Lu} \p{Any} \u0301 \x00 'a' [0.5] 1e-30 nan inf
"""


def check(read, data):
    try:
        grammar = read(data.decode(errors="surrogateescape"))
    except ValueError as error:
        if str(error).startswith(("In line ", "The grammar")):
            return
        raise
    assert Grammar.from_string(str(grammar)) == grammar
    rules = expand(grammar, ["a", "#"])
    assert len(set(rules.names)) == len(rules.names)
    assert {rule.parent for rule in rules.rules + rules.classes} == set(range(len(rules.names)))
    for parent, children, pseudo_count in rules.rules:
        assert children not in ((), (parent,))
        assert all(-len(rules.terminals) <= child < len(rules.names) for child in children)
        assert 0 < pseudo_count < math.inf
    assert all(members.is_open or len(members.terminals) for members in rules.classes)


def main():
    reader, *options = sys.argv[1:]
    read = getattr(Grammar, reader)
    with tempfile.TemporaryDirectory() as corpus:
        words = Path(corpus, "words")
        words.write_text("\n".join(map(json.dumps, WORDS.split())))
        for number, seed in enumerate(SEEDS[reader]):
            Path(corpus, str(number)).write_bytes(seed.encode())
        atheris.Setup(
            [sys.argv[0], corpus, f"-dict={words}", *options], lambda data: check(read, data)
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
