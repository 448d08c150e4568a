"""MallowsTopicSegmenter on segmentation, alignment and ordering, beside ablations and baselines."""

import argparse
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from benchmarks._report import print_table
from skstruct import MallowsTopicSegmenter, datasets, metrics
from skstruct._ragged import offsets_of, runs, split_flat

CORPORA = {
    "wikicities": (datasets.fetch_wikicities, 20),
    "wikielements": (datasets.fetch_wikielements, 10),
    "docstrings": (datasets.load_docstrings, 10),
}
VARIANTS = {"default": "auto", "`dispersion=0`": 0.0, "`dispersion=np.inf`": np.inf}
# Takes the documents, the number of topics and a seed, and labels the units.
Method = Callable[[Any, int, int], Any]


def _mallows(dispersion: Any) -> Method:
    return lambda documents, n_topics, seed: MallowsTopicSegmenter(
        n_topics, dispersion=dispersion, random_state=seed
    ).fit_predict(documents)


def _equal_split(documents: Any, n_topics: int, seed: int) -> Any:
    return [np.arange(len(units)) * n_topics // len(units) for units in documents]


def _k_means(documents: Any, n_topics: int, seed: int) -> Any:
    model = make_pipeline(
        TfidfVectorizer(stop_words="english", min_df=5), KMeans(n_topics, random_state=seed)
    )
    labels = model.fit_predict(list(chain.from_iterable(documents)))
    return split_flat(labels, offsets_of(map(len, documents)))


def _lda(documents: Any, n_topics: int, seed: int) -> Any:
    model = make_pipeline(
        CountVectorizer(stop_words="english", min_df=5),
        LatentDirichletAllocation(n_topics, random_state=seed),
    )
    labels = model.fit_transform(list(chain.from_iterable(documents))).argmax(axis=1)
    return split_flat(labels, offsets_of(map(len, documents)))


def _measure(target: Any, labels: Any) -> list[float]:
    return [metrics.pk(target, labels), metrics.alignment_f(target, labels)]


def training_rows(names: list[str], n_seeds: int, others: bool) -> Iterator[list[Any]]:
    """Segment and align the documents that were fitted."""
    methods = {name: _mallows(dispersion) for name, dispersion in VARIANTS.items()}
    methods |= {"equal split": _equal_split, "TF-IDF and k-means": _k_means, "LDA": _lda}
    for name in names:
        load, n_topics = CORPORA[name]
        documents, target = load(return_X_y=True)
        for label in methods if others else ["default"]:
            results = [
                _measure(target, methods[label](documents, n_topics, seed))
                for seed in range(n_seeds)
            ]
            yield [name, n_topics, label, *np.mean(results, axis=0)]


def _ordering_tau(model: Any, documents: Any, target: Any, rng: np.random.Generator) -> float:
    """Shuffle each document's true sections, and have the model put them back."""
    shuffled, truth = [], []
    for units, headings in zip(documents, target):
        sections = [" ".join(units[start:stop]) for _, start, stop in runs(headings)]
        shuffle = rng.permutation(len(sections))
        shuffled.append([sections[index] for index in shuffle])
        truth.append(np.argsort(shuffle))
    return metrics.kendall_tau(truth, model.order(shuffled))


def held_out_rows(names: list[str], n_seeds: int, others: bool) -> Iterator[list[Any]]:
    """Hold out each fifth of the documents in turn, shuffled afresh for each seed."""
    for name in names:
        load, n_topics = CORPORA[name]
        documents, target = load(return_X_y=True)
        shuffles = (KFold(5, shuffle=True, random_state=seed) for seed in range(n_seeds))
        folds = [fold for shuffle in shuffles for fold in shuffle.split(documents)]
        for label in VARIANTS if others else ["default"]:
            results = []
            for seed, (train, test) in enumerate(folds):
                model = MallowsTopicSegmenter(n_topics, dispersion=VARIANTS[label])
                model.set_params(random_state=seed).fit([documents[n] for n in train])
                new, truth = [documents[n] for n in test], [target[n] for n in test]
                tau = _ordering_tau(model, new, truth, np.random.default_rng(seed))
                results.append([*_measure(truth, model.predict(new)), tau])
            yield [name, n_topics, label, *np.mean(results, axis=0)]


def choice_rows(n_seeds: int) -> Iterator[list[Any]]:
    """Let a grid search without labels choose the number of topics of planted documents."""
    for planted in (4, 8, 14):
        grid = {"n_components": [planted + step for step in (-2, -1, 0, 1, 2, 4)]}
        chosen = []
        for seed in range(n_seeds):
            corpus = datasets.make_documents(
                45, n_topics=planted, n_units=2 * planted + 6, random_state=seed
            )
            model = MallowsTopicSegmenter(random_state=seed)
            search = GridSearchCV(model, grid, cv=3, refit=False).fit(corpus.data)
            chosen.append(search.best_params_["n_components"])
        yield [planted, *(", ".join(map(str, row)) for row in (grid["n_components"], chosen))]


def main() -> None:
    """Print the tables of docs/mallows.md."""
    parts = ["training", "held-out", "choice"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="tables to run")
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--seeds", type=int, default=5, help="runs to average")
    parser.add_argument("--default-only", action="store_true", help="no ablations or baselines")
    arguments = parser.parse_args()
    selection = arguments.corpora, arguments.seeds, not arguments.default_only

    header = ["corpus", "topics", "method", "Pk ↓", "F ↑"]
    if "training" in arguments.only:
        print_table("Training documents", header, training_rows(*selection))
    if "held-out" in arguments.only:
        print_table("Held-out documents", [*header, "τ ↑"], held_out_rows(*selection))
    if "choice" in arguments.only:
        header = ["planted", "grid", "chosen, by seed"]
        print_table("Choosing the number of topics", header, choice_rows(arguments.seeds))


if __name__ == "__main__":
    main()
