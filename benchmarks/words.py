"""The presets "text" and "morphemes" beside peers: python -m benchmarks.words [--only PART ...].

The peers need `pip install morfessor sentencepiece`, and the morphs a folder `morphemes` in
$SKSTRUCT_DATA with the files of the SIGMORPHON 2022 shared task on morpheme segmentation.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks._measure import isolated, show_bytes, show_time
from benchmarks._report import print_table
from benchmarks._word_corpora import (
    Gold,
    chinese_text,
    czech_words,
    english_text,
    english_words,
    identifiers,
    planted_words,
)
from benchmarks._word_peers import run_morfessor, run_sentencepiece, vary_morfessor
from skstruct import AdaptorGrammarSegmenter, metrics

VOCAB_SIZES = (500, 2000, 8000)
N_KNOWN_SENTENCES = 200


def _fit(grammar: str, corpus: Gold, known: Any = None, seed: int = 0, **parameters: Any) -> Any:
    model = AdaptorGrammarSegmenter(grammar, random_state=seed, **parameters)
    return model.fit(corpus.X, sample_weight=corpus.counts, known=known)


def _compare(title: str, corpora: dict[str, Gold], measure: Any) -> None:
    def rows() -> Iterator[list[Any]]:
        for name, corpus in corpora.items():
            start = time.process_time()
            model = _fit("auto", corpus)
            seconds = time.process_time() - start
            pieces = (run_sentencepiece(corpus, size) for size in VOCAB_SIZES)
            runs = [model.labels_], [model.predict(corpus.X)], vary_morfessor(corpus), pieces
            best = [max(corpus.score(found, measure) for found in tries) for tries in runs]
            yield [name, *best, corpus.excess(model.labels_), show_time(seconds)]

    header = ["corpus", "labels_", "predict", "Morfessor", "SentencePiece"]
    header += ["our segments per gold one", "our fit"]
    print_table(title, header, rows())


def text() -> None:
    """Words in text without spaces."""
    corpora = {"ud_chinese": chinese_text(), "ud_english": english_text(), "names": identifiers()}
    _compare("Words: token F", corpora, metrics.token_f)


def morphemes() -> None:
    """Morphs in lists of words."""
    corpora = {"Czech": czech_words(), "English, with counts": english_words()}
    corpora["English, without"] = english_words()._replace(counts=None)
    _compare("Morphs: boundary F", corpora, metrics.boundary_f)


def known_sentences() -> None:
    """The first sentences are known, and the others scored."""
    corpus = chinese_text()
    known = corpus.y[:N_KNOWN_SENTENCES] + [None] * (len(corpus.X) - N_KNOWN_SENTENCES)
    rows = (
        [n, corpus.score(_fit("text", corpus, given).labels_, metrics.token_f, N_KNOWN_SENTENCES)]
        for n, given in ((0, None), (N_KNOWN_SENTENCES, known))
    )
    print_table("ud_chinese after its known sentences", ["known", "token F"], rows)


def known_words() -> None:
    """Words of the training file are known, and the test file is scored."""
    corpus, training = czech_words(), czech_words("train")
    scored = set(corpus.X)
    pool = [(x, y) for x, y in zip(training.X, training.y) if y and x not in scored]

    def scores(n_known: int, seed: int) -> list[float]:
        chosen = np.random.default_rng(seed).choice(len(pool), n_known, replace=False)
        given = dict(pool[number] for number in chosen)
        both = Gold(corpus.X + list(given), corpus.y + [None] * n_known)
        model = _fit("morphemes", both, [*map(given.get, both.X)], seed)
        return [both.score(model.labels_), both.score(run_morfessor(both, given))]

    rows = ([n, *np.mean([scores(n, seed) for seed in range(3)], axis=0)] for n in (100, 1000))
    print_table("Czech morphs, seeds 0 to 2: boundary F", ["known", "ours", "Morfessor"], rows)


def _timed(program: str, name: str) -> tuple[int, float, float]:
    if name == "planted":
        corpus = planted_words(350_000)
    else:
        training, test = czech_words("train"), czech_words()
        corpus = Gold(training.X + test.X, training.y + test.y)
    _fit("morphemes", Gold(["warm"], [None]), n_iter=4)  # loads the kernels
    start = time.process_time()
    found = run_morfessor(corpus) if program == "Morfessor" else _fit("morphemes", corpus).labels_
    return len(corpus.X), time.process_time() - start, corpus.score(found)


def _compare_costs(name: str) -> None:
    def rows() -> Iterator[list[Any]]:
        for program in ("skstruct", "Morfessor"):
            (n_words, seconds, score), peak = isolated(_timed, program, name)
            yield [program, f"{n_words:,}", show_time(seconds), show_bytes(peak), score]

    header = ["program", "words", "time", "peak memory", "boundary F"]
    print_table(f"A long list of {name} words", header, rows())


def all_czech() -> None:
    """The Czech words of both files."""
    _compare_costs("Czech")


def planted() -> None:
    """A list ten times as long."""
    _compare_costs("planted")


PARTS: dict[str, Callable[[], None]] = {
    part.__name__: part
    for part in (text, morphemes, known_sentences, known_words, all_czech, planted)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    for name in parser.parse_args().only:
        PARTS[name]()


if __name__ == "__main__":
    main()
