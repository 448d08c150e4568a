"""The segments of one document, under priors that are learnt from it."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, gammaln

from skstruct._core.ragged import offsets_of
from skstruct._mallows._cutting.evidence import Content, changes_subject, read_evidence
from skstruct._mallows._cutting.lattice import Evidence, Lattice, Sums, build_lattice, sum_cuts

# A word's pseudo-count follows this power of its frequency, so no list of stop words is needed.
_FREQUENCY_POWER = 0.75
# The mean pseudo-count is the likeliest power of two among these.
_EXPONENTS = range(-6, 4)
# In a document of n words, a boundary has even odds beside units of this times n**0.25 words.
_WORDS_PER_CUT = 10.0
# That guess weighs as much as this many boundaries.
_PRIOR_CUTS = 20.0
_N_UPDATES = 4
# A subject also drifts inside a segment, so where changes are clear a slight one is no boundary.
# It costs this share of what the usual boundary gains, within this range of nats.
_DRIFT, _CLEAR = 0.25, (1.0, 60.0)
# The log odds of a boundary before a heading, and against one after it.
_HEADING = 5.0
# So few paragraphs cannot show whether they have one subject, so their lengths decide.
_FEW = 12
# Words are not independent, so for probabilities the weight of a cut is raised to this power.
_CONFIDENCE = 0.5
_NEGLIGIBLE = 1e-7
_FORBIDDEN = -1e7


class Cut(NamedTuple):
    """The likeliest segments of a document."""

    edges: np.ndarray  # where they start, followed by the number of units
    shares: sparse.csr_array  # (units, segments): the probability that a unit belongs to each
    log_probability: float
    gain: float = 0.0  # of that, over the document left whole

    @property
    def labels(self) -> np.ndarray:
        """The segment of each unit."""
        return np.arange(len(self.edges) - 1).repeat(np.diff(self.edges))


def cut_document(content: Content) -> Cut:
    """Cut a document where its subject changes. A unit that says nothing joins the one before."""
    is_kept = (np.diff(content.counts.indptr) > 0) | np.isfinite(content.vectors).any(axis=1)
    n_units, kept = len(is_kept), np.flatnonzero(is_kept)
    if len(kept) < 2:
        edges = np.unique([0, n_units])
        return Cut(edges, sparse.csr_array(np.ones((n_units, len(edges) - 1))), 0.0)
    edges, shares, *scores = _cut(content.select(kept))
    sources = np.maximum(np.cumsum(is_kept) - 1, 0)
    return Cut(np.r_[0, kept[edges[1:-1]], n_units], shares[sources], *scores)


def _cut(content: Content) -> Cut:
    evidence, log_odds = read_evidence(content), _prior_log_odds(content)
    (pseudo_counts, lattice), shift = _learn_pseudo_counts(evidence, log_odds), 0.0
    for _ in range(_N_UPDATES):  # the fixed point is the posterior mode of the odds
        sums = sum_cuts(lattice, log_odds)
        n_found, n_expected = sums.shares.sum() - 1, expit(log_odds[1:]).sum()
        step = math.log((n_found + _PRIOR_CUTS) / (n_expected + _PRIOR_CUTS * math.exp(shift)))
        log_odds[1:] += step
        shift += step
    sums = sum_cuts(lattice, log_odds)
    log_probability = sums.log_total - np.logaddexp(0, log_odds[1:]).sum()
    log_odds[1:] -= _DRIFT * (np.clip(_usual_gain(lattice, sums.best), *_CLEAR) - _CLEAR[0])
    sums = sum_cuts(lattice, log_odds)
    is_few = len(log_odds) <= _FEW and np.median(log_odds[1:]) > 0
    is_varied = is_few or content.find_headings()[1:].any() or changes_subject(content, sums.best)
    edges = sums.best if is_varied else np.array([0, len(log_odds)])
    frequencies = evidence.counts.sum(axis=0)
    constant = frequencies @ np.log(_pseudo_counts(evidence, 0) / max(len(frequencies), 1))
    doubtful = sum_cuts(
        lattice._replace(scores=_CONFIDENCE * lattice.scores), _CONFIDENCE * log_odds
    )
    shares = _share_out(lattice, doubtful, edges)
    totals = np.array([pseudo_counts.sum() + frequencies.sum(), pseudo_counts.sum()]).clip(1e-9)
    whole = (gammaln(pseudo_counts + frequencies) - gammaln(pseudo_counts)).sum()
    whole += np.diff(gammaln(totals)).item()
    log_probability += constant
    return Cut(edges, shares, log_probability, log_probability - whole if len(edges) > 2 else 0.0)


def _usual_gain(lattice: Lattice, edges: np.ndarray) -> float:
    """Return the median of the log likelihoods that the boundaries add, each beside the others."""

    def score(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        is_asked = lattice.starts[stops - 1] == starts[:, None]
        return np.asarray(lattice.scores[stops - 1].max(axis=1, where=is_asked, initial=-np.inf))

    apart = score(edges[:-1], edges[1:])
    gains = np.sort(apart[:-1] + apart[1:] - score(edges[:-2], edges[2:]))
    return max(float(gains[(len(gains) - 1) // 2]), 0.0) if len(gains) else 0.0


def _prior_log_odds(content: Content) -> np.ndarray:
    """Return those of a boundary before each unit. One is a little likelier between long units."""
    n_words = content.counts.sum(axis=1)
    if not n_words.any():
        n_words = np.full(len(n_words), 25.0)  # a vector stands for a sentence
    odds = (n_words[1:] + n_words[:-1] + 2) ** 0.25
    odds *= n_words.mean() / odds.mean() / (_WORDS_PER_CUT * n_words.sum() ** 0.25)
    is_heading = content.find_headings()
    cues = np.where(is_heading[:-1], -_HEADING, _HEADING * is_heading[1:])
    return np.r_[0.0, np.log(odds) + cues]


def _pseudo_counts(evidence: Evidence, exponent: int) -> np.ndarray:
    weights = evidence.counts.sum(axis=0) ** _FREQUENCY_POWER
    return 2.0**exponent * weights * len(weights) / max(weights.sum(), 1)


def _learn_pseudo_counts(evidence: Evidence, log_odds: np.ndarray) -> tuple[np.ndarray, Lattice]:
    """Climb to the pseudo-counts under which the words are likeliest, with the cuts summed out."""

    def weigh(exponent: int) -> tuple[float, int, Lattice]:
        anywhere = np.zeros(len(log_odds), np.int64)
        lattice = build_lattice(evidence, _pseudo_counts(evidence, exponent), log_odds, anywhere)
        return sum_cuts(lattice, log_odds).log_total, exponent, lattice

    best = weigh(0)
    for step in (-1, 1):
        while best[1] + step in _EXPONENTS and (other := weigh(best[1] + step))[0] > best[0]:
            best = other
        if best[1]:
            break
    return _pseudo_counts(evidence, best[1]), best[2]


def _share_out(lattice: Lattice, sums: Sums, edges: np.ndarray) -> sparse.csr_array:
    """Count each possible segment towards the chosen one that holds its middle."""
    lasts, places = np.nonzero(sums.shares > _NEGLIGIBLE)
    starts, shares = lattice.starts[lasts, places], sums.shares[lasts, places]
    owners = np.searchsorted(edges, (starts + lasts) // 2, "right") - 1
    by_owner, units, values = np.argsort(owners, kind="stable"), [], []
    for first, stop in pairwise(offsets_of(np.bincount(owners, minlength=len(edges) - 1))):
        own = by_owner[first:stop]
        low = starts[own].min(initial=edges[-1])
        ends = np.r_[starts[own], lasts[own] + 1] - low
        values.append(np.bincount(ends, np.r_[shares[own], -shares[own]]).cumsum()[:-1].clip(0))
        units.append(low + np.arange(len(values[-1])))
    cells = np.concatenate(values), np.concatenate(units), offsets_of(map(len, units))
    table = sparse.csc_array(cells, shape=(edges[-1], len(edges) - 1)).tocsr()
    return sparse.csr_array(table / table.sum(axis=1)[:, None])


def cut_to_size(content: Content, sizes: np.ndarray, edges: np.ndarray, limit: int) -> np.ndarray:
    """Add the best boundaries inside those segments whose units' sizes exceed the limit."""
    ends, lengths = offsets_of(sizes), np.diff(edges)
    is_long = np.diff(ends[edges]) > limit
    evidence, log_odds = read_evidence(content), _prior_log_odds(content)
    pseudo_counts = _learn_pseudo_counts(evidence, log_odds)[0]
    log_odds -= np.median(log_odds[1:]) + math.log(limit)
    log_odds[~is_long.repeat(lengths) | (np.diff(content.counts.indptr) == 0)] = _FORBIDDEN
    log_odds[edges[:-1]] = 0
    fitting = np.minimum(np.searchsorted(ends, ends[1:] - limit), np.arange(len(sizes)))
    earliest = np.maximum(fitting, edges[:-1].repeat(lengths))
    starts, scores = build_lattice(evidence, pseudo_counts, log_odds, earliest)
    # A scrap costs the likelihood least, and serves a reader worst.
    scores += 3 * np.log((ends[1:, None] - ends[starts] + 1) / limit)
    return sum_cuts(Lattice(starts, scores), log_odds).best
