"""The word classes of `InfiniteHMM(emission="word")`: their quality, their number, and their names.

Run `python -m benchmarks.word_classes`, or a part of it with `--only`.
"""

import argparse
from collections import Counter, defaultdict

import numpy as np

from benchmarks._measure import clocked
from benchmarks._report import print_table
from skstruct import InfiniteHMM
from skstruct.datasets import fetch_ud_english
from skstruct.metrics import many_to_one, v_measure
from tests.ihmm.planted import planted_words

SEEDS = range(3)


def quality():
    english = fetch_ud_english(lowercase=False)

    def scores(X, **parameters):
        model = InfiniteHMM(random_state=0, **parameters)
        _, seconds = clocked(lambda: model.fit(X))
        measures = (measure(english.target, model.labels_) for measure in (v_measure, many_to_one))
        return *measures, model.n_states_, round(seconds)

    def rows():
        yield "the default", *scores(english.data)
        yield "categorical, lower-cased", *scores(fetch_ud_english().data, emission="categorical")

    header = ["settings", "V-measure", "many-to-one", "classes", "seconds"]
    print_table("ud_english", header, rows())


def planted():
    def row(n_classes):
        X, classes = planted_words(n_classes, 0)
        model = InfiniteHMM(emission="word", random_state=0).fit(X)
        return n_classes, model.n_states_, many_to_one(classes, model.labels_)

    print_table("20,000 planted words", ["planted", "found", "many-to-one"], map(row, (5, 40)))


def commonest_tags(sentences, known):
    """Give each word its commonest known tag, and an unseen word that of the words seen once."""
    counts = defaultdict(Counter)
    for sentence, tags in zip(sentences, known):
        for word, tag in zip(sentence, () if tags is None else tags):
            counts[word.lower()][tag] += 1
    best = {word: tags.most_common(1)[0][0] for word, tags in counts.items()}
    usual = Counter(best[word] for word in best if counts[word].total() == 1).most_common(1)[0][0]
    return [[best.get(word.lower(), usual) for word in sentence] for sentence in sentences]


def known_tags():
    english = fetch_ud_english(lowercase=False)
    tags = [np.array(english.target_names)[codes] for codes in english.target]

    def accuracies(n_given, seed):
        given = set(np.random.default_rng(seed).choice(len(tags), n_given, replace=False))
        known = [own if number in given else None for number, own in enumerate(tags)]
        model = InfiniteHMM(emission="word", random_state=seed).fit(english.data, known=known)
        found = [model.names_[labels] for labels in model.labels_]
        for guess in (found, commonest_tags(english.data, known)):
            scored = [own == guess[n] for n, own in enumerate(tags) if n not in given]
            yield np.concatenate(scored).mean()

    rows = [(100, *np.mean([list(accuracies(100, seed)) for seed in SEEDS], 0))]
    header = ["tagged sentences", "InfiniteHMM", "each word's commonest tag"]
    print_table("ud_english, accuracy on the other sentences", header, rows)


PARTS = {part.__name__: part for part in (quality, planted, known_tags)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    for name in parser.parse_args().only:
        PARTS[name]()
