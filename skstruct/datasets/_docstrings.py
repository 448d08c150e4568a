"""A corpus of sectioned documents that needs no download."""

import importlib
import inspect
import re
from collections.abc import Iterator
from typing import Any

from skstruct.datasets._bunch import pack_labelled

_MODULES = [
    f"{package}.{module}"
    for package, modules in {
        "sklearn": "cluster covariance decomposition ensemble feature_selection linear_model "
        "manifold metrics model_selection neighbors preprocessing svm tree",
        "scipy": "integrate interpolate linalg optimize signal",
    }.items()
    for module in modules.split()
]
_HEADING = re.compile(r"^ *([A-Z][A-Za-z ]*[a-z]) *\n *-{3,} *$", re.MULTILINE)
# SciPy prints deprecated arguments as a set, whose order differs from one process to the next.
_ARGUMENTS = re.compile(r"(?<=argument\(s\) ``\{)[^}]*")
_MIN_SECTIONS = 4

_DESCRIPTION = """\
The numpydoc docstrings of the installed scikit-learn and SciPy, without their headings.

Each sample is a list of paragraphs. `target` gives each paragraph's section as an index into
`target_names`, and `names` holds the documented objects. The text is by the developers of
scikit-learn and SciPy, under their BSD licences, and varies with the installed versions."""


def load_docstrings(*, return_X_y: bool = False) -> Any:
    """Read real documents with known sections from the installed scikit-learn and SciPy.

    Each document is the docstring of a public function or class with at least four sections, as a
    list of paragraphs without the headings. Nothing is downloaded, and the corpus varies a little
    with the installed versions.

    Parameters
    ----------
    return_X_y : bool, default=False
        If True, return `(data, target)`.

    Returns
    -------
    corpus : Bunch
        `data` holds the documents and `names` what they document. `target` gives each
        paragraph's section as an index into `target_names`. `DESCR` describes the corpus.

    Examples
    --------
    >>> from skstruct.datasets import load_docstrings
    >>> corpus = load_docstrings()
    >>> corpus.target_names[corpus.target[0][0]]
    'Summary'
    """
    names, documents, headings = [], [], []
    for text, name in _public_docstrings().items():
        labelled = list(_labelled_paragraphs(text))
        if len({heading for heading, _ in labelled}) >= _MIN_SECTIONS:
            names.append(name)
            headings.append([heading for heading, _ in labelled])
            documents.append([paragraph for _, paragraph in labelled])
    if not documents:
        raise RuntimeError("There are no docstrings to load: python -OO discards them.")
    return pack_labelled(documents, headings, _DESCRIPTION, return_X_y, names=names)


def _public_docstrings() -> dict[str, str]:
    """Map each distinct docstring to the first name that has it."""
    found: dict[str, str] = {}
    for module in map(importlib.import_module, _MODULES):
        # Going through vars() leaves out the names that warn or fail when they are looked up.
        for name, member in sorted(vars(module).items()):
            if name in module.__all__ and callable(member) and member.__doc__:
                found.setdefault(inspect.cleandoc(member.__doc__), f"{module.__name__}.{name}")
    return found


def _labelled_paragraphs(docstring: str) -> Iterator[tuple[str, str]]:
    docstring = _ARGUMENTS.sub(lambda match: ", ".join(sorted(match[0].split(", "))), docstring)
    parts = ["Summary", *_HEADING.split(docstring)]
    for heading, body in zip(parts[::2], parts[1::2]):
        for paragraph in re.split(r"\n\s*\n", body):
            if paragraph.strip():
                yield heading.title(), " ".join(paragraph.split())
