"""A subkernel counts no references, so an array that it hands to a kernel is freed once too often.

That corrupts the heap only much later, so the rule is checked on the source.
"""

import ast
from pathlib import Path

import skstruct._adaptor

FAULTY = """
class Window(NamedTuple):
    tokens: np.ndarray
class Windows(NamedTuple):
    first: Window
@subkernel(inline=True)
def cut(tokens) -> tuple[Windows, int]: ...
@kernel
def run(tokens) -> int:
    return cut(tokens)[1]
"""


def names_in(node):
    return {getattr(part, "id", None) or getattr(part, "attr", None) for part in ast.walk(node)}


def uncounted_arrays(sources):
    """List each kernel with the subkernels that it calls and that return an array."""
    nodes = [node for source in sources for node in ast.parse(source).body]
    holders, classes = {"ndarray"}, [node for node in nodes if isinstance(node, ast.ClassDef)]
    while found := {node.name for node in classes if names_in(node) & holders} - holders:
        holders |= found

    def decorated(name):
        functions = (node for node in nodes if isinstance(node, ast.FunctionDef))
        return [f for f in functions if any(name in names_in(d) for d in f.decorator_list)]

    givers = {f.name for f in decorated("subkernel") if names_in(f.returns) & holders}
    return [(f.name, giver) for f in decorated("kernel") for giver in names_in(f) & givers]


def test_no_kernel_takes_an_array_from_a_subkernel():
    paths = Path(skstruct._adaptor.__file__).parent.rglob("*.py")
    assert uncounted_arrays(path.read_text(encoding="utf-8") for path in paths) == []


def test_the_check_finds_an_array_within_tuples():
    assert uncounted_arrays([FAULTY]) == [("run", "cut")]
