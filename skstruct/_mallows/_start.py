"""Where a chain starts: an equal split, or layouts that agree with all that is known."""

import graphlib
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from skstruct._core.ragged import runs, split_flat
from skstruct._input.known import UNKNOWN
from skstruct._mallows._corpus import relative_positions
from skstruct._mallows._orders.inversions import FORBIDDEN
from skstruct._mallows._state import ON_PLAN, UNNAMED, Guide, Layouts, Settings, label_units


class Hints(NamedTuple):
    """What helps a guided chain to start."""

    places: np.ndarray = np.zeros(0)  # how far through a document each name lies
    mentions: np.ndarray = np.zeros((0, 0))  # (units, names): known, or with a keyword
    earlier: np.ndarray | None = None  # each unit's topic in a pilot, or in the fit that goes on
    is_settled: bool = False  # whether the burn-in goes without its search


def start_chain(
    rng: np.random.Generator, offsets: np.ndarray, settings: Settings, guide: Guide, hints: Hints
) -> dict[str, Any]:
    """Return a chain's start, in the form of a saved `State`."""
    n_topics = settings.n_topics
    dispersion = np.ones(n_topics - 1) if settings.dispersion is None else settings.dispersion
    names, digressions = np.full(n_topics, UNNAMED), None
    if guide.n_names == 0 and hints.earlier is None:
        sizes = np.diff(offsets)[:, None]
        edges = (
            sizes * np.arange(n_topics + 1) + rng.integers(n_topics, size=sizes.shape)
        ) // n_topics
        layouts = Layouts(np.tile(np.arange(n_topics), (len(sizes), 1)), np.diff(edges))
    else:
        is_forced = is_order_forced(settings)
        if hints.earlier is None or is_forced:
            names = _sort_names(hints.places, n_topics, guide.codes, offsets, settings)
            labels = _split_by_shares(offsets, 1 + guide.unit_counts[names])
        else:
            names, labels = _match_names(hints, n_topics), hints.earlier
        numbers = np.append(np.argsort(names)[n_topics - guide.n_names :], UNKNOWN)
        given = numbers[guide.codes]
        # A forced order may leave the known units no way but to digress.
        anchors = np.full_like(given, UNKNOWN) if is_forced and settings.digression else given
        layouts = _lay_out(labels, anchors, offsets, n_topics, is_forced)
        digressions = np.where(given == label_units(layouts), ON_PLAN, given)
    return layouts._asdict() | {
        "dispersion": np.append(np.where(dispersion < FORBIDDEN, dispersion, np.inf), 0.0),
        "topic_prior": settings.topic_prior or 1.0,
        "topic_word_prior": settings.topic_word_prior or 1.0,
        "names": names,
        "identities": np.arange(n_topics),
        "digressions": digressions,
    }


def is_order_forced(settings: Settings) -> bool:
    """Tell whether some topic may never fall behind the later ones."""
    return settings.dispersion is not None and bool((settings.dispersion >= FORBIDDEN).any())


def longest_runs(labels: np.ndarray) -> list[tuple[int, int, int]]:
    """Return (label, start, stop) of the longest run of each label, in their order."""
    longest = {run[0]: run for run in sorted(runs(labels), key=lambda run: run[2] - run[1])}
    return sorted(longest.values(), key=lambda run: run[1])


def precedences(codes: np.ndarray, offsets: np.ndarray) -> graphlib.TopologicalSorter:
    """Return the graph of the names that follow each other in the known units of a document."""
    graph: graphlib.TopologicalSorter = graphlib.TopologicalSorter()
    for own in split_flat(codes, offsets):
        for (before, *_), (after, *_) in pairwise(runs(own[own != UNKNOWN])):
            graph.add(after, before)
    return graph


def _sort_names(
    places: np.ndarray, n_topics: int, codes: np.ndarray, offsets: np.ndarray, settings: Settings
) -> np.ndarray:
    """Return the name of each topic: the names by their places, with the others spread between."""
    n_spare = n_topics - len(places)
    ranking = np.argsort(np.append(places, (np.arange(n_spare) + 0.5) / max(n_spare, 1)))
    names = np.where(ranking < len(places), ranking, UNNAMED)
    if is_order_forced(settings) and not settings.digression:
        graph, ready, ordered = precedences(codes, offsets), list[int](), []
        for name in range(len(places)):
            graph.add(name)
        graph.prepare()
        while graph.is_active():
            ready = sorted([*ready, *graph.get_ready()], key=places.__getitem__)
            ordered.append(ready.pop(0))
            graph.done(ordered[-1])
        names[names != UNNAMED] = ordered
    return names


def _split_by_shares(offsets: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.cumsum(shares) / shares.sum(), relative_positions(offsets))


def _match_names(hints: Hints, n_topics: int) -> np.ndarray:
    """Give each name to the earlier topic that had most of its units, or else lay nearest."""
    assert hints.earlier is not None
    overlap = np.zeros((n_topics, len(hints.places)))
    np.add.at(overlap, hints.earlier, hints.mentions)
    distance = np.abs(hints.places[:, None] - (np.arange(n_topics) + 0.5) / n_topics)
    named, topics = linear_sum_assignment(distance - overlap.T)
    names = np.full(n_topics, UNNAMED)
    names[topics] = named
    return names


def _lay_out(
    labels: np.ndarray, given: np.ndarray, offsets: np.ndarray, n_topics: int, is_forced: bool
) -> Layouts:
    """Grow the longest run of each given topic, or else of each label, into a segment."""
    orders = np.tile(np.arange(n_topics), (len(offsets) - 1, 1))
    lengths = np.zeros_like(orders)
    for document, (start, stop) in enumerate(pairwise(offsets.tolist())):
        units = np.flatnonzero(given[start:stop] != UNKNOWN)
        own = given[start + units] if len(units) else labels[start:stop]
        topics, firsts, _ = np.array(longest_runs(own)).T
        edges = units[firsts[1:]] if len(units) else firsts[1:]
        lengths[document, topics] = np.diff([0, *edges, stop - start])
        if not is_forced:
            orders[document, np.sort(topics)] = topics
    return Layouts(orders, lengths)
