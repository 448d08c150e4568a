"""The quality of AdaptorGrammarSegmenter: python -m benchmarks.adaptor [--only PART ...]."""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks._report import print_table
from skstruct import AdaptorGrammarSegmenter, Grammar, datasets, metrics

VOWELS = "#%&()*3679AEILMOQRUaeiou~"
GRAMMARS = {
    "unigram": Grammar.unigram(),
    "collocation": Grammar.collocations(),
    "syllables": Grammar.syllables(VOWELS),
}
MEASURES = ["token F", "boundary F", "lexicon F"]


def _measure(truth: Any, found: Any) -> list[float]:
    return [f(truth, found) for f in (metrics.token_f, metrics.boundary_f, metrics.lexicon_f)]


def _fit(X: Any, **parameters: Any) -> AdaptorGrammarSegmenter:
    return AdaptorGrammarSegmenter(random_state=0, **parameters).fit(X)


def brent(options: argparse.Namespace) -> None:
    """Two chains of 2,000 sweeps on all utterances."""
    X, y = datasets.fetch_brent(return_X_y=True)

    def rows() -> Iterator[list[Any]]:
        for name in options.grammars:
            model = _fit(X, grammar=GRAMMARS[name], n_iter=2000, n_chains=2, n_jobs=options.jobs)
            yield [name, *_measure(y, model.labels_), metrics.token_f(y, model.predict(X))]

    header = ["grammar", *MEASURES, "token F of predict"]
    print_table("brent, 2 chains of 2,000 sweeps", header, rows())


def function_words(options: argparse.Namespace) -> None:
    """One chain of 300 sweeps on all utterances."""
    X, y = datasets.fetch_brent(return_X_y=True)
    model = _fit(X, grammar=Grammar.syllables(VOWELS, function_words=True), n_iter=300)
    print_table("brent, with function words", MEASURES, [_measure(y, model.labels_)])


def starts(options: argparse.Namespace) -> None:
    """Ways to start, with every tenth utterance held out."""
    X, y = datasets.fetch_brent(return_X_y=True)
    is_held_out = np.arange(len(X)) % 10 == 9
    X, y = np.array(X, dtype=object), np.fromiter(y, dtype=object)
    ways = {
        "default": {},
        "not annealed": {"temperature": 1.0},
        "incremental, not annealed": {"init": "incremental", "temperature": 1.0},
    }

    def rows() -> Iterator[list[Any]]:
        for name in options.grammars:
            for way, parameters in ways.items():
                model = _fit(X[~is_held_out], grammar=GRAMMARS[name], **parameters)
                yield [
                    name,
                    way,
                    metrics.token_f(y[~is_held_out], model.labels_),
                    metrics.token_f(y[is_held_out], model.predict(X[is_held_out])),
                    f"{model.score(X[is_held_out]):.2f}",
                    f"{model.trace_['log_joint'].mean():,.0f}",
                ]

    header = ["grammar", "start", "token F", "held-out token F", "held-out score", "log joint"]
    print_table("brent, 1 chain of 500 sweeps, every tenth utterance held out", header, rows())


def chinese(options: argparse.Namespace) -> None:
    """The preset "collocation" on all sentences."""
    X, y = datasets.fetch_ud_chinese(return_X_y=True)
    model = _fit(X, grammar="collocation")
    row = [*_measure(y, model.labels_), model.trace_["acceptance"].mean()]
    print_table('ud_chinese, "collocation"', [*MEASURES, "acceptance"], [row])


def correction(options: argparse.Namespace) -> None:
    """exact=False against exact=True, given the same processor time."""

    def rows() -> Iterator[list[Any]]:
        for name, fetch, n_iter in (
            ("brent", datasets.fetch_brent, 300),
            ("ud_chinese", datasets.fetch_ud_chinese, 100),
        ):
            X, y = fetch(return_X_y=True)
            for exact, model in _at_equal_time(X, n_iter, grammar="collocation"):
                acceptance = model.trace_["acceptance"].mean()
                yield [
                    name,
                    exact,
                    model.n_iter_,
                    acceptance,
                    metrics.token_f(y, model.labels_),
                    "",
                ]
        truth = _posterior_of_abab()
        # With such pseudo-counts the rule probabilities are fixed, and uniform.
        grammar = "S -> Word [1e12] | Word S [1e12]\n@Word -> Cs\n"
        grammar += "Cs -> C [1e12] | C Cs [1e12]\nC -> . [1e12]"
        fixed = {"discount": 0.0, "concentration": 1.0, "burn_in": 100, "keep_draws": True}
        for exact, model in _at_equal_time(["abab"], 20_000, grammar=grammar, **fixed):
            counts = Counter(tuple(draw[0]) for draw in model.draws_[0])
            distance = (
                sum(abs(counts[words] / counts.total() - p) for words, p in truth.items()) / 2
            )
            yield ["abab", exact, model.n_iter_, model.trace_["acceptance"].mean(), "", distance]

    header = ["corpus", "exact", "sweeps", "acceptance", "token F", "distance from the posterior"]
    print_table("The Metropolis-Hastings correction, at equal time", header, rows())


def _at_equal_time(X: Any, n_iter: int, **parameters: Any) -> Iterator[tuple[bool, Any]]:
    def timed(exact: bool, n_sweeps: int) -> tuple[float, Any]:
        start = time.process_time()
        model = _fit(X, exact=exact, n_iter=n_sweeps, **parameters)
        return time.process_time() - start, model

    _fit(["ab"], n_iter=20)  # loads the kernels
    exact_seconds, model = timed(True, n_iter)
    yield True, model
    yield False, timed(False, round(n_iter * exact_seconds / timed(False, n_iter)[0]))[1]


def _posterior_of_abab() -> dict[tuple[str, ...], float]:
    """Enumerate the segmentations under a Dirichlet process with concentration 1."""
    weights = {}
    for cuts in range(8):
        edges = [0, *(gap for gap in (1, 2, 3) if cuts >> (gap - 1) & 1), 4]
        words = tuple("abab"[start:stop] for start, stop in zip(edges, edges[1:]))
        weights[words] = np.prod(
            [
                (words[:n].count(word) + 0.25 ** len(word)) / (n + 1) / 2
                for n, word in enumerate(words)
            ]
        )
    return {words: weight / sum(weights.values()) for words, weight in weights.items()}


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    part.__name__: part for part in (brent, function_words, starts, chinese, correction)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--grammars", nargs="+", choices=GRAMMARS, default=list(GRAMMARS))
    parser.add_argument("--jobs", type=int, default=1, help="workers for the two chains on brent")
    options = parser.parse_args()
    for name in options.only:
        PARTS[name](options)


if __name__ == "__main__":
    main()
