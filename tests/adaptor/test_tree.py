"""Parse trees as values and as text."""

import copy
import pickle

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstruct._adaptor._tree import Tree

TREE = Tree("S", [Tree("W", ["a", Tree("W", ["b"])]), "c", Tree("X", ["d"])])


def test_leaves_and_subtrees_come_from_left_to_right():
    assert TREE.leaves() == list("abcd")
    assert [tree.label for tree in TREE.subtrees()] == list("SWWX")
    assert [tree.leaves() for tree in TREE.subtrees("X", "W")] == [["a", "b"], ["b"], ["d"]]


def test_trees_are_equal_by_labels_symbols_and_shape():
    assert Tree("S", ["a"]) == Tree("S", ("a",))
    assert len({Tree("S", ["a"]), Tree("S", ["a"])}) == 1
    assert Tree("S", [Tree("W", ["a"]), "b"]) != Tree("S", [Tree("W", ["a", "b"])])
    assert Tree("S", ["a"]) != "(S a)"


def test_reserved_characters_have_names():
    tree = Tree("f(x)", [":)", "a b", "\\", "", "'", "#", "\N{SNAKE}"])
    assert repr(tree) == "<Tree (f-LRB-x-RRB- :-RRB- a-U+0020-b -U+005C- -NONE- ' # \N{SNAKE})>"


TOKENS = st.text(st.sampled_from("()\\ \n\t'\"\x1c\u3000\u0301") | st.characters(), max_size=3)
CHILDREN = st.recursive(TOKENS, lambda inner: st.builds(Tree, TOKENS, st.lists(inner, max_size=3)))


@given(st.builds(Tree, TOKENS, st.lists(CHILDREN, max_size=3)))
def test_nltk_reads_the_same_shape_whatever_the_symbols(tree):
    def shape(node):
        if isinstance(node, str):
            return None
        return [shape(child) for child in (node.children if isinstance(node, Tree) else node)]

    assert shape(nltk.Tree.fromstring(str(tree))) == shape(tree)


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda tree: pickle.loads(pickle.dumps(tree))]
)
def test_depth_is_no_obstacle(duplicate):
    tree = TREE
    for _ in range(20_000):
        tree = Tree("S", ["a", tree])
    other = duplicate(tree)
    assert other == tree
    assert str(other) == "(S a " * 20_000 + "(S (W a (W b)) c (X d))" + ")" * 20_000
    assert len(other.leaves()) == 20_004
