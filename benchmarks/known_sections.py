"""MallowsTopicSegmenter with a few labelled documents, beside logistic regression."""

import argparse
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks import _documents
from benchmarks._report import print_table
from skstruct import MallowsTopicSegmenter
from skstruct._core.ragged import offsets_of
from skstruct._mallows._corpus import relative_positions

# Takes a corpus's name, `known`, whether to use vectors and a seed, and names all the units.
Method = Callable[[str, list[Any], bool, int], np.ndarray]


def _mallows(name: str, known: list[Any], has_vectors: bool, seed: int) -> np.ndarray:
    embedder = _documents.embedder(name) if has_vectors else None
    model = MallowsTopicSegmenter(embedder=embedder, random_state=seed)
    labels = model.fit_predict(_documents.load(name)[0], known=known)
    return model.names_[np.concatenate(labels)]


def _regression(name: str, known: list[Any], has_vectors: bool, seed: int) -> np.ndarray:
    documents = _documents.load(name)[0]
    units, sizes = list(chain.from_iterable(documents)), list(map(len, documents))
    encode = _documents.embedder(name) if has_vectors else TfidfVectorizer().fit_transform
    positions = relative_positions(offsets_of(sizes))[:, None]
    features = sparse.hstack((sparse.csr_array(encode(units)), positions), format="csr")
    is_known = np.repeat([names is not None for names in known], sizes)
    names = np.concatenate([names for names in known if names is not None]).astype(str)
    if len(set(names)) == 1:
        return np.full(len(units), names[0])
    return LogisticRegression(C=10, max_iter=500).fit(features[is_known], names).predict(features)


METHODS: dict[str, Method] = {"skstruct": _mallows, "logistic regression": _regression}


def choose_known(target: Any, size: int, seed: int) -> list[Any]:
    """Return the headings of some documents, and None for the others."""
    chosen = np.random.default_rng(seed).choice(len(target), size, replace=False)
    return [names if n in chosen else None for n, names in enumerate(target)]


def accuracy(method: Method, name: str, size: int, has_vectors: bool, seed: int) -> float:
    """Return the share of the other documents' units that get their own heading."""
    target = _documents.load(name)[1]
    known = choose_known(target, size, seed)
    is_scored = np.repeat([names is None for names in known], list(map(len, target)))
    is_right = method(name, known, has_vectors, seed) == np.concatenate(target).astype(str)
    return float(is_right[is_scored].mean())


def rows(
    names: list[str], sizes: list[int], n_seeds: int, has_vectors: bool
) -> Iterator[list[Any]]:
    """Yield the corpus, the method and its accuracy at each size."""
    for name in names:
        results = {
            label: np.array(
                [
                    [accuracy(method, name, n, has_vectors, seed) for n in sizes]
                    for seed in range(n_seeds)
                ]
            )
            for label, method in METHODS.items()
        }
        for label, own in results.items():
            yield [name, label, *own.mean(axis=0), (own - results["logistic regression"]).min()]


def main() -> None:
    """Print the topic model's table of docs/use_what_you_know.md."""
    names = list(_documents.N_TOPICS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=names, default=names)
    parser.add_argument("--seeds", type=int, default=6, help="runs to average")
    parser.add_argument("--vectors", action="store_true", help=f"use {_documents.MODEL}")
    parser.add_argument("--sizes", nargs="+", type=int, default=[5], help="labelled documents")
    arguments = parser.parse_args()
    table = rows(arguments.corpora, arguments.sizes, arguments.seeds, arguments.vectors)
    header = ["corpus", "method", *map(str, arguments.sizes), "the worst draw against regression"]
    print_table("Accuracy by labelled documents", header, table)


if __name__ == "__main__":
    main()
