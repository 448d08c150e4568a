"""Run py-cfg, the reference program for adaptor grammars, on one of our grammars."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks._report import Measurement
from skstruct import Grammar
from skstruct._adaptor._grammar.rules import RuleSet, expand

# fmt: off
_SAME_MODEL_AND_MOVES = [
    "-E",                     # rule weights are Dirichlet pseudo-counts
    "-D",                     # batch start
    "-R", "-1",               # relabel the tables in every sweep
    "-e", "1", "-f", "1",     # discount ~ Beta(1, 1)
    "-g", "10", "-h", "0.1",  # concentration ~ Gamma(shape 0.1, scale 10)
    "-a", "0.1", "-b", "10",  # where those two start
    "-r", "1",
]
# fmt: on

# A child's peak memory is never reported below its parent's, so the parent must be small.
_LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def run_pycfg(program: Path, grammar: Grammar, sentences: list[str], n_sweeps: int) -> Measurement:
    """Measure `n_sweeps` of py-cfg over `sentences`, whose symbols are their characters.

    Every discount and concentration is resampled, including any that `grammar` fixes.
    """
    rules = expand(grammar, sorted(set("".join(sentences))))
    codes = {symbol: f"t{number}" for number, symbol in enumerate(rules.terminals)}
    corpus = "".join(" ".join(map(codes.__getitem__, sentence)) + "\n" for sentence in sentences)
    with tempfile.TemporaryDirectory() as folder:
        grammar_file = Path(folder, "grammar.lt")
        grammar_file.write_text(pycfg_text(rules))
        sweeps = ["-n", str(n_sweeps), "-x", str(n_sweeps)]  # -x: evaluate only at the end
        command = [str(program), *_SAME_MODEL_AND_MOVES, *sweeps, str(grammar_file)]
        result = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _LAUNCHER, *command],
            input=corpus,
            capture_output=True,
            text=True,
        )
    if result.returncode:
        raise RuntimeError(f"{program} failed:\n{result.stderr[-2000:]}")
    seconds, peak = result.stdout.split()[-2:]
    return Measurement(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024))


def pycfg_text(rules: RuleSet) -> str:
    """Write `rules` in py-cfg's format, with nonterminals N0, N1... and terminals t0, t1..."""
    plain = [*rules.rules]
    for parent, terminals, pseudo_count, _ in rules.classes:
        plain += [(parent, (~terminal,), pseudo_count) for terminal in terminals.tolist()]
    lines = []
    for parent, children, pseudo_count in sorted(plain, key=lambda rule: rule[0]):
        discount = "" if parent in rules.adapted else " 1"
        right = " ".join(f"N{child}" if child >= 0 else f"t{~child}" for child in children)
        lines.append(f"{pseudo_count!r}{discount} N{parent} --> {right}\n")
    return "".join(lines)
