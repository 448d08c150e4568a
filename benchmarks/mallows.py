"""MallowsTopicSegmenter on segmentation, alignment and ordering, beside ablations and baselines."""

import argparse
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import v_measure_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from benchmarks._documents import N_TOPICS, embedder, load
from benchmarks._measure import clocked
from benchmarks._report import print_table
from skstruct import MallowsTopicSegmenter, datasets, metrics
from skstruct._core.ragged import offsets_of, runs, split_flat

DISPERSIONS = {"words": "auto", "`dispersion=0`": 0.0, "`dispersion=np.inf`": np.inf}
ARTICLES = ["wikicities", "wikielements"]
FIXED_NUMBERS = (4, 6, 9, 13, 20, 30)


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


def _timed_fits(name: str, n_components: Any, n_seeds: int) -> tuple[float, float, list[int]]:
    """Return the mean F, the processor time, and the numbers of topics."""
    documents, target = load(name)
    models = [MallowsTopicSegmenter(n_components, random_state=seed) for seed in range(n_seeds)]
    _, seconds = clocked(lambda: [model.fit(documents) for model in models])
    f = np.mean([metrics.alignment_f(target, model.labels_) for model in models])
    return float(f), seconds, [model.n_components_ for model in models]


def auto_rows(names: list[str], n_seeds: int) -> Iterator[list[Any]]:
    """Compare `n_components="auto"` with the fixed number that the headings show to be best."""
    for name in names:
        fixed = {n_topics: _timed_fits(name, n_topics, n_seeds) for n_topics in FIXED_NUMBERS}
        best = max(fixed, key=lambda n_topics: fixed[n_topics][0])
        f, seconds, chosen = _timed_fits(name, "auto", n_seeds)
        cost = f"{seconds / fixed[best][1]:.1f}"
        yield [name, best, fixed[best][0], ", ".join(map(str, chosen)), f, cost]


def _version(units: list[str], share: float, rng: np.random.Generator) -> list[str]:
    """Replace a share of the words by others from the same document."""
    words = " ".join(units).split()
    return [
        " ".join(words[rng.integers(len(words))] if rng.random() < share else w for w in u.split())
        for u in units
    ]


def copy_rows(n_seeds: int) -> Iterator[list[Any]]:
    """Add copies of one article until they are a quarter of the corpus, and score the others."""
    documents, target = load("wikielements")
    for size, n_topics in ((30, 8), (len(documents), 10)):
        results = []
        for seed in range(n_seeds):
            model = MallowsTopicSegmenter(n_topics, random_state=seed)
            rng = np.random.default_rng(seed)
            added = [[_version(documents[7], s, rng) for _ in range(size // 3)] for s in (0, 0.05)]
            fits = (model.fit_predict([*documents[:size], *more]) for more in [[], *added])
            results.append([metrics.alignment_f(target[:size], labels[:size]) for labels in fits])
        yield [size, n_topics, *np.mean(results, axis=0)]


def _count_named(change: str, seed: int) -> int:
    """Change a section in 10 of 100 planted documents, and count those that `deviations` names."""
    documents, target = datasets.make_documents(
        100, dispersion=3.0, random_state=seed, return_X_y=True
    )
    rng, changed = np.random.default_rng(seed), []
    for position in range(0, 100, 10):
        sections = [documents[position][start:stop] for _, start, stop in runs(target[position])]
        place = rng.integers(len(sections))
        changed.append(sections.pop(place))
        if change == "misplaced":
            sections.insert(rng.choice(np.delete(range(len(sections) + 1), place)), changed[-1])
        documents[position] = list(chain.from_iterable(sections))
    model = MallowsTopicSegmenter("auto", random_state=seed).fit(documents)
    pairs = zip(model.predict(changed), model.deviations(documents[::10]))
    return sum(labels[0] in getattr(found, change) for labels, found in pairs)


def deviation_rows(n_seeds: int) -> Iterator[list[Any]]:
    """Remove or move a section in a tenth of the documents."""
    for change in ("missing", "misplaced"):
        yield [change, sum(_count_named(change, seed) for seed in range(n_seeds)), 10 * n_seeds]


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
        (documents, target), n_topics = load(name), N_TOPICS[name]
        shuffles = (KFold(5, shuffle=True, random_state=seed) for seed in range(n_seeds))
        folds = [fold for shuffle in shuffles for fold in shuffle.split(documents)]
        for label in DISPERSIONS if others else ["words"]:
            results = []
            for seed, (train, test) in enumerate(folds):
                model = MallowsTopicSegmenter(n_topics, dispersion=DISPERSIONS[label])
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
    parts = ["training", "held-out", "auto", "choice", "copies", "deviations"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="tables to run")
    parser.add_argument("--corpora", nargs="+", choices=N_TOPICS, default=list(N_TOPICS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", type=int, default=3, help="runs to average")
    parser.add_argument("--default-only", action="store_true", help="no ablations or baselines")
    arguments = parser.parse_args()
    names, n_seeds = arguments.corpora, arguments.seeds

    header = ["corpus", "topics", "method", "Pk ↓", "F ↑", "V ↑"]
    if "training" in arguments.only:
        methods = ["words"] if arguments.default_only else arguments.methods
        print_table("Training documents", header, training_rows(names, n_seeds, methods))
    if "held-out" in arguments.only:
        articles = [name for name in names if name in ARTICLES]
        rows = held_out_rows(articles, n_seeds, not arguments.default_only)
        print_table("Held-out documents", [*header, "τ ↑"], rows)
    if "auto" in arguments.only:
        header = ["corpus", "best fixed number", "its F", "chosen", "F", "time, in fits"]
        print_table("The automatic number of topics", header, auto_rows(names, n_seeds))
    if "choice" in arguments.only:
        header = ["planted", "grid", "chosen, by seed"]
        print_table("A grid search for the number of topics", header, choice_rows(n_seeds))
    if "copies" in arguments.only:
        header = ["articles", "topics", "F alone", "with copies", "with versions"]
        print_table("Copies", header, copy_rows(n_seeds))
    if "deviations" in arguments.only:
        print_table("Deviations", ["a section is", "named", "of"], deviation_rows(n_seeds))


if __name__ == "__main__":
    main()
