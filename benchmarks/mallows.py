"""MallowsTopicSegmenter on segmentation, alignment and ordering, beside baselines."""

import argparse
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score, v_measure_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from benchmarks._documents import N_TOPICS, embedder, load
from benchmarks._report import print_table
from skstruct import MallowsTopicSegmenter, datasets, metrics
from skstruct._core.ragged import offsets_of, runs, split_flat

ARTICLES = ["wikicities", "wikielements"]
GRID = [2, 3, 5, 8, 12, 20, 32]


def _mallows(name: str, seed: int, **parameters: Any) -> Any:
    model = MallowsTopicSegmenter(N_TOPICS[name], random_state=seed).set_params(**parameters)
    return model.fit_predict(load(name)[0])


def _equal_split(name: str, seed: int) -> Any:
    return [np.arange(len(units)) * N_TOPICS[name] // len(units) for units in load(name)[0]]


def _by_unit(name: str, label: Callable[[list[str]], np.ndarray]) -> Any:
    documents = load(name)[0]
    return split_flat(label(list(chain.from_iterable(documents))), offsets_of(map(len, documents)))


def _k_means(name: str, seed: int) -> Any:
    model = KMeans(N_TOPICS[name], random_state=seed)
    return _by_unit(name, lambda units: model.fit_predict(embedder(name)(units)))


def _lda(name: str, seed: int) -> Any:
    model = make_pipeline(
        CountVectorizer(stop_words="english", min_df=5),
        LatentDirichletAllocation(N_TOPICS[name], random_state=seed),
    )
    return _by_unit(name, lambda units: model.fit_transform(units).argmax(axis=1))


# Each takes a corpus's name and a seed, and labels the units.
METHODS: dict[str, Callable[[str, int], Any]] = {
    "words": _mallows,
    "words and vectors": lambda name, seed: _mallows(name, seed, embedder=embedder(name)),
    "equal split": _equal_split,
    "LDA": _lda,
    "k-means on vectors": _k_means,
}


def _measure(target: Any, labels: Any) -> list[float]:
    v_measure = v_measure_score(np.concatenate(target), np.concatenate(labels))
    return [metrics.pk(target, labels), metrics.alignment_f(target, labels), v_measure]


def training_rows(names: list[str], n_seeds: int, methods: list[str]) -> Iterator[list[Any]]:
    """Segment and align the documents that were fitted."""
    for name in names:
        for label in methods:
            scores = [
                _measure(load(name)[1], METHODS[label](name, seed)) for seed in range(n_seeds)
            ]
            yield [name, N_TOPICS[name], label, *np.mean(scores, axis=0)]


def auto_rows(names: list[str], n_seeds: int) -> Iterator[list[Any]]:
    """Fit with no options. Set each name beside the commonest heading of its topic."""
    for name in names:
        documents, target = load(name)
        models = [MallowsTopicSegmenter(random_state=s).fit(documents) for s in range(n_seeds)]
        scores = np.mean([_measure(target, model.labels_) for model in models], axis=0)
        table = pd.crosstab(np.concatenate(models[0].labels_), np.concatenate(target))
        pairs = (
            f"{models[0].names_[n]} ({heading})" for n, heading in table.idxmax(axis=1).items()
        )
        yield [name, ", ".join(str(m.n_components_) for m in models), *scores, "; ".join(pairs)]


def grid_rows(names: list[str]) -> Iterator[list[Any]]:
    """Set the number of topics that `score` chooses beside the best by the held-out headings."""

    def rand(model: Any, documents: Any, target: Any) -> float:
        return adjusted_rand_score(*map(np.concatenate, (target, model.predict(documents))))

    scoring = {"score": lambda model, documents, target: model.score(documents), "rand": rand}
    grid, folds = {"n_components": GRID}, KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(MallowsTopicSegmenter(random_state=0), grid, scoring=scoring, cv=folds)
    for name in names:
        results = search.set_params(refit=False).fit(*load(name)).cv_results_
        rands, chosen = results["mean_test_rand"], results["mean_test_score"].argmax()
        yield [name, GRID[chosen], rands[chosen], GRID[rands.argmax()], rands.max()]


def _ordering_tau(model: Any, documents: Any, target: Any, rng: np.random.Generator) -> float:
    """Shuffle each document's true sections, and have the model put them back."""
    shuffled, truth = [], []
    for units, headings in zip(documents, target):
        sections = [" ".join(units[start:stop]) for _, start, stop in runs(headings)]
        shuffle = rng.permutation(len(sections))
        shuffled.append([sections[index] for index in shuffle])
        truth.append(np.argsort(shuffle))
    return metrics.kendall_tau(truth, model.order(shuffled))


def held_out_rows(names: list[str]) -> Iterator[list[Any]]:
    """Hold out each fifth of the documents in turn."""
    for name in names:
        (documents, target), results = load(name), []
        for seed, (train, test) in enumerate(
            KFold(5, shuffle=True, random_state=0).split(documents)
        ):
            model = MallowsTopicSegmenter(random_state=seed).fit([documents[n] for n in train])
            new, truth = [documents[n] for n in test], [target[n] for n in test]
            tau = _ordering_tau(model, new, truth, np.random.default_rng(seed))
            results.append([*_measure(truth, model.predict(new)), tau])
        yield [name, *np.mean(results, axis=0)]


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
    parts = ["training", "held-out", "auto", "grid", "choice"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="tables to run")
    parser.add_argument("--corpora", nargs="+", choices=N_TOPICS, default=list(N_TOPICS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", type=int, default=3, help="runs to average")
    arguments = parser.parse_args()
    names, n_seeds = arguments.corpora, arguments.seeds

    measures = ["Pk ↓", "F ↑", "V ↑"]
    if "training" in arguments.only:
        rows = training_rows(names, n_seeds, arguments.methods)
        print_table("Training documents", ["corpus", "topics", "method", *measures], rows)
    if "held-out" in arguments.only:
        rows = held_out_rows([name for name in names if name in ARTICLES])
        print_table("Held-out documents", ["corpus", *measures, "τ ↑"], rows)
    if "auto" in arguments.only:
        header = ["corpus", "topics", *measures, "names (commonest headings)"]
        print_table("No options", header, auto_rows(names, n_seeds))
    if "grid" in arguments.only:
        header = ["corpus", "chosen", "its adjusted Rand index", "best", "its index"]
        print_table("A grid search on real documents", header, grid_rows(names))
    if "choice" in arguments.only:
        header = ["planted", "grid", "chosen, by seed"]
        print_table("A grid search for the number of topics", header, choice_rows(n_seeds))


if __name__ == "__main__":
    main()
