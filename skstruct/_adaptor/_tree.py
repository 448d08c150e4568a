"""Parse trees. Nothing here recurses, since a tree is as deep as a long sentence."""

import re
from collections.abc import Iterable, Iterator

# NLTK ends a token at these, and takes a backslash to escape a closing bracket.
_RESERVED = re.compile(r"[\s()\\]")
_BRACKET_NAMES = {"(": "-LRB-", ")": "-RRB-"}

# A tree in preorder: a symbol, or a label with its number of children.
_Nodes = tuple[str | tuple[str, int], ...]


class Tree:
    """A parse tree, which prints in the form that NLTK's ``Tree.fromstring`` reads.

    In print, brackets in a label or symbol become ``-LRB-`` and ``-RRB-``, as in
    the Penn Treebank, and whitespace or a backslash its code, such as ``-U+0020-``.

    Parameters
    ----------
    label : str
        The nonterminal at the root.
    children : iterable of Tree or str
        Its subtrees and symbols.

    Attributes
    ----------
    label : str
        The nonterminal at the root.
    children : tuple of Tree or str
        Its subtrees and symbols.

    Examples
    --------
    >>> tree = Tree("Sentence", [Tree("Word", ["h", "i"]), ")"])
    >>> print(tree)
    (Sentence (Word h i) -RRB-)
    >>> tree.leaves()
    ['h', 'i', ')']
    """

    __slots__ = ("children", "label")

    def __init__(self, label: str, children: Iterable["Tree | str"]) -> None:
        self.label = label
        self.children = tuple(children)

    def leaves(self) -> list[str]:
        """List the symbols under the tree.

        Returns
        -------
        symbols : list of str
            The symbols, from left to right.
        """
        return [node for node in self._preorder() if not isinstance(node, Tree)]

    def subtrees(self, *labels: str) -> list["Tree"]:
        """List the tree and all trees under it, or those with one of `labels`.

        Parameters
        ----------
        *labels : str
            The nonterminals to look for; all, if none is given.

        Returns
        -------
        subtrees : list of Tree
            The trees from left to right, each before those under it.
        """
        trees = (node for node in self._preorder() if isinstance(node, Tree))
        return [tree for tree in trees if not labels or tree.label in labels]

    def _preorder(self) -> Iterator["Tree | str"]:
        pending: list[Tree | str] = [self]
        while pending:
            node = pending.pop()
            yield node
            if isinstance(node, Tree):
                pending += reversed(node.children)

    def __str__(self) -> str:
        parts = []
        pending: list[Tree | str | None] = [self]
        while pending:
            node = pending.pop()
            if node is None:
                parts.append(")")
            elif isinstance(node, Tree):
                parts.append(f" ({_escape(node.label)}")
                pending += [None, *reversed(node.children)]
            else:
                parts.append(f" {_escape(node)}")
        return "".join(parts)[1:]

    def __repr__(self) -> str:
        return f"<Tree {self}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree):
            return NotImplemented
        return self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.__getstate__())

    def __getstate__(self) -> _Nodes:
        return tuple(
            (node.label, len(node.children)) if isinstance(node, Tree) else node
            for node in self._preorder()
        )

    def __setstate__(self, nodes: _Nodes) -> None:
        built: list[Tree | str] = []
        for node in reversed(nodes):
            if isinstance(node, tuple):
                self.label, n_children = node
                self.children = tuple(built.pop() for _ in range(n_children))
                built.append(Tree(self.label, self.children))
            else:
                built.append(node)


def _escape(token: str) -> str:
    def name(match: re.Match[str]) -> str:
        return _BRACKET_NAMES.get(match[0], f"-U+{ord(match[0]):04X}-")

    return _RESERVED.sub(name, token) or "-NONE-"
