"""Whether the probabilities and the deviations of MallowsTopicSegmenter mean what they say."""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import chain, combinations, groupby
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks._documents import N_TOPICS, load
from benchmarks._report import print_table
from benchmarks.known_sections import choose_known
from skstruct import MallowsTopicSegmenter

PLANNED = ["wikicities", "wikielements", "peps"]


def calibration(name: str, seed: int) -> list[float]:
    """Return the accuracy, confidence, calibration error and the surest fifth's accuracy."""
    documents, target = load(name)
    known = choose_known(target, 5, seed)
    model = MallowsTopicSegmenter(random_state=seed).fit(documents, known=known)
    rest = [n for n, names in enumerate(known) if names is None]
    table = np.concatenate(model.predict_proba([documents[n] for n in rest]))
    truth, sureness = np.concatenate([target[n] for n in rest]).astype(str), table.max(axis=1)
    is_right = model.names_[table.argmax(axis=1)] == truth
    gaps = np.bincount(np.minimum(10 * sureness, 9).astype(int), sureness - is_right)
    surest = is_right[sureness >= np.quantile(sureness, 0.8)]
    return [is_right.mean(), sureness.mean(), np.abs(gaps).sum() / len(truth), surest.mean()]


def agreement(name: str, n_seeds: int) -> list[float]:
    """Return the share of the units given 0.9, and of those on which another fit agrees."""
    documents = load(name)[0]
    models = [MallowsTopicSegmenter(random_state=s).fit(documents) for s in range(max(n_seeds, 2))]
    sure, agreed = [], []
    for model, other in zip(models, [*models[1:], models[0]]):
        table, others = map(np.concatenate, (model.predict_proba(documents), other.labels_))
        overlap = np.zeros((max(model.n_components_, other.n_components_),) * 2)
        np.add.at(overlap, (table.argmax(axis=1), others), 1)
        agreed.append(linear_sum_assignment(-overlap)[1][table.argmax(axis=1)] == others)
        sure.append(table.max(axis=1) >= 0.9)
    n_sure = np.sum(sure)
    return [
        float(np.mean(sure)),
        np.sum(np.logical_and(agreed, sure)) / n_sure if n_sure else np.nan,
    ]


def _versions(name: str) -> Iterator[list[list[str]]]:
    """Yield each document that follows the plan: whole, with a section removed, and two swapped."""
    documents, target = load(name)
    counts = Counter(heading for headings in target for heading in set(headings))
    usual, common = ({h for h, n in counts.items() if 3 * n > k * len(target)} for k in (2, 1))
    orders = [[h for h in dict.fromkeys(headings) if h in common] for headings in target]
    leads = Counter(pair for order in orders for pair in combinations(order, 2))
    for units, headings, order in zip(documents, target, orders):
        pairs = combinations(order, 2)
        if usual <= set(order) and all(leads[b, a] <= 2 * leads[a, b] for a, b in pairs):
            groups = groupby(zip(headings, units), key=lambda pair: pair[0])
            names, sections = zip(*((h, [unit for _, unit in own]) for h, own in groups))
            ranks = [(h in usual, h in common, len(own)) for h, own in zip(names, sections)]
            first, second, *_ = sorted(range(len(ranks)), key=ranks.__getitem__, reverse=True)
            swapped = list(sections)
            swapped[first], swapped[second] = sections[second], sections[first]
            removed = sections[:first] + sections[first + 1 :]
            yield [list(units), list(chain(*removed)), list(chain(*swapped))]


def flagged(name: str, n_known: int, seed: int) -> list[Any]:
    """Return the share of each kind of version that has a deviation."""
    documents, target = load(name)
    model = MallowsTopicSegmenter(random_state=seed)
    model.fit(documents, known=choose_known(target, n_known, seed))
    return [
        np.mean([bool(found.missing or found.misplaced) for found in model.deviations(list(kind))])
        for kind in zip(*_versions(name))
    ]


def main() -> None:
    """Print the tables of docs/mallows.md on probabilities and deviations."""
    parts = ["known", "agreement", "deviations"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="tables to run")
    parser.add_argument("--corpora", nargs="+", choices=N_TOPICS, default=list(N_TOPICS))
    parser.add_argument("--seeds", type=int, default=3, help="runs to average")
    arguments = parser.parse_args()
    names, seeds = arguments.corpora, range(arguments.seeds)
    if "known" in arguments.only:
        header = ["corpus", "accuracy", "confidence", "calibration error", "surest fifth"]
        rows = ([n, *np.mean([calibration(n, s) for s in seeds], axis=0)] for n in names)
        print_table("Five known documents", header, rows)
    if "agreement" in arguments.only:
        rows = ([name, *agreement(name, len(seeds))] for name in names)
        print_table("No labels", ["corpus", "given 0.9", "found again"], rows)
    if "deviations" in arguments.only:
        cases = [(name, size) for name in names if name in PLANNED for size in (0, 5)]
        rows = ([*case, *np.mean([flagged(*case, s) for s in seeds], axis=0)] for case in cases)
        print_table("Flagged", ["corpus", "known", "whole", "removed", "swapped"], rows)


if __name__ == "__main__":
    main()
