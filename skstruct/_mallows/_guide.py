"""What is believed of the topics before sampling: from the corpus, keywords and known units."""

import graphlib
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from skstruct._core.ragged import offsets_of, runs, split_flat
from skstruct._core.warn import warn
from skstruct._input.known import UNKNOWN, Known
from skstruct._input.symbols import normalize_text
from skstruct._mallows._corpus import Corpus, relative_positions
from skstruct._mallows._lengths import Lengths
from skstruct._mallows._likelihood.vectors import VectorLikelihood, weigh_components
from skstruct._mallows._settings import TUNING
from skstruct._mallows._start import longest_runs, precedences
from skstruct._mallows._state import UNNAMED, Guide
from skstruct.exceptions import ParameterWarning

_POSITION_BINS = 50
_DECISIVE = 30  # times the weight of all the documents
_MAX_COUNT = np.iinfo(np.int32).max


def read_keywords(keywords: Mapping[Any, Any] | None) -> dict[str, list[str]]:
    """Return each name's words. A string stands for the words in it."""
    return {
        normalize_text(str(name)).strip(): [
            normalize_text(word) for word in ([words] if isinstance(words, str) else words)
        ]
        for name, words in (keywords or {}).items()
    }


def join_names(
    known: Known | None, keywords: Mapping[str, list[str]], n_units: int
) -> tuple[np.ndarray, list[str]]:
    """Return each unit's code, and the names of `known` followed by those of `keywords` alone."""
    codes, names = known or (np.full(n_units, UNKNOWN, dtype=np.int32), [])
    return codes, list(dict.fromkeys([*names, *keywords]))


def count_known(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the number of known units in each document."""
    return np.diff(offsets_of(codes != UNKNOWN)[offsets])


def find_keywords(
    keywords: Mapping[str, list[str]],
    names: Sequence[str],
    vectorizer: Any,
    columns: Sequence[str] | None,
    frequencies: np.ndarray,
) -> np.ndarray:
    """Return a (vocabulary, names) table that tells which words are whose keywords."""
    table = np.zeros((len(frequencies), len(names)), dtype=bool)
    if keywords and (len(frequencies) == 0 or (vectorizer is None and columns is None)):
        raise ValueError(
            "keywords needs texts, or DataFrames of counts whose columns are the words. For other "
            "matrices, name some units with fit(X, known=...)."
        )
    for name, words in keywords.items():
        own = table[:, names.index(name)]
        if vectorizer is None:
            own[:] = np.isin(np.array(columns), words)
        else:
            own[:] = sparse.csr_array(vectorizer.transform(words)).sum(axis=0) > 0
        if not frequencies[own].any():
            warn(
                f"None of the keywords of {name!r} is in X, so they cannot guide its topic.",
                ParameterWarning,
            )
    return table


def learn_digression(codes: np.ndarray, offsets: np.ndarray) -> float:
    """Return the share of units that lie outside the longest run of their name."""
    n_strays = n_units = 0
    for own in split_flat(codes, offsets):
        given = own[own != UNKNOWN]
        n_strays += len(given) - sum(stop - start for _, start, stop in longest_runs(given))
        n_units += len(own) if len(given) else 0
    return n_strays / max(n_units, 1)


def check_plans(codes: np.ndarray, offsets: np.ndarray, names: list[str], is_forced: bool) -> None:
    """Refuse known units that no layout without digressions could have."""
    for position, own in enumerate(split_flat(codes, offsets)):
        order = [code for code, _, _ in runs(own[own != UNKNOWN])]
        if len(set(order)) < len(order):
            name = names[next(code for code in order if order.count(code) > 1)]
            raise ValueError(
                f"In sample {position} the section {name!r} returns after another, which "
                "digression=0 forbids. Set digression='auto', or give each part its own name."
            )
    try:
        if is_forced:
            precedences(codes, offsets).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][1:]
        holders = [
            position
            for position, own in enumerate(split_flat(codes, offsets))
            if any(np.isin(pair, own).all() for pair in combinations(cycle, 2))
        ]
        raise ValueError(
            f"An infinite dispersion forces one order, but samples {holders[:8]} disagree on that "
            f"of {[names[code] for code in cycle]}. Set dispersion='auto'."
        ) from None


def tell_units(codes: np.ndarray, n_names: int) -> sparse.csr_array:
    """Return a (units, names) matrix with a 1 for each known unit."""
    units = np.flatnonzero(codes != UNKNOWN)
    return sparse.csr_array((np.ones(len(units)), (units, codes[units])), (len(codes), n_names))


def in_known_documents(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Tell which units are in a document of which most is known."""
    sizes = np.diff(offsets)
    return (2 * count_known(codes, offsets) > sizes).repeat(sizes)


def make_guide(
    corpus: Corpus,
    codes: np.ndarray,
    keywords: np.ndarray,
    n_topics: int,
    is_prose: bool,
    lengths: Lengths,
) -> Guide:
    """Return the guide. Unless the text is prose, only keywords change the paper's priors."""
    frequencies, n_names = corpus.counts.sum(axis=0), keywords.shape[1]
    word_counts = np.zeros((len(frequencies), n_names + 1))
    word_counts[:, :UNNAMED] = keywords * (1 + frequencies[:, None])
    guide = Guide(codes, word_counts, np.zeros(n_names + 1, dtype=np.int64))
    if is_prose:
        has_known = in_known_documents(codes, corpus.offsets).any()
        weight = TUNING.background_with_known if has_known else TUNING.background_weight
        if corpus.vectors.shape[1] > 0:
            weight = TUNING.background_with_vectors
        word_counts += weight * frequencies[:, None] / n_topics
        if has_known:
            guide = _trust_known(guide, corpus, n_topics)
    room = _MAX_COUNT - frequencies[:, None]
    word_counts = np.minimum(guide.word_counts.round(), room).astype(np.int32)
    return guide._replace(word_counts=word_counts, lengths=lengths)


def weigh_vectors(guide: Guide, vectors: np.ndarray) -> VectorLikelihood:
    """Return the likelihood of the units' vectors, among which the known ones count for more."""
    repeats = np.where(guide.codes == UNKNOWN, 1, guide.known_weight)
    return VectorLikelihood(vectors, guide.power * weigh_components(vectors.shape[1]) * repeats)


def _trust_known(guide: Guide, corpus: Corpus, n_topics: int) -> Guide:
    """Let a few known documents hold their own against all the others."""
    codes, n_names = guide.codes, guide.n_names
    n_known = np.count_nonzero(codes != UNKNOWN)
    weight = max(1, round(TUNING.known_share * (len(codes) - n_known) / n_known))
    word_counts = guide.word_counts.copy()
    word_counts[:, :UNNAMED] += (weight - 1) * (corpus.counts.T @ tell_units(codes, n_names))

    # Scattered known units say nothing of how long their sections are.
    is_telling = in_known_documents(codes, corpus.offsets)
    shares = np.eye(n_names + 1)[codes[is_telling]]
    shares[:, UNNAMED] /= max(n_topics - n_names, 1)
    # If the others had a say in the topics' weights, a name that grew would go on growing.
    usual = np.maximum(shares.sum(axis=0), 1) * _presence(codes, corpus.offsets, n_names)
    unit_counts = np.round(_DECISIVE * len(codes) * usual / usual.sum())
    positions = _weigh_positions(relative_positions(corpus.offsets)[is_telling], shares)
    return Guide(
        codes, word_counts, unit_counts.astype(np.int64), positions, weight, TUNING.known_power
    )


def _presence(codes: np.ndarray, offsets: np.ndarray, n_names: int) -> np.ndarray:
    """Return the share of the known documents that have each name, and last that of new names.

    A heading that one writer chose is seldom another's. New names are as likely as those that only
    one document has (Good and Turing), or as a unit that is unknown among the known.
    """
    sizes = np.diff(offsets)
    documents = np.arange(len(sizes)).repeat(sizes)
    is_telling = in_known_documents(codes, offsets)
    tally = np.zeros((len(sizes), n_names + 1))
    np.add.at(tally, (documents[is_telling], codes[is_telling]), 1)
    spread = np.maximum(np.count_nonzero(tally[:, :UNNAMED], axis=0), 1)
    n_new = 1 + tally[:, UNNAMED].sum() + tally[:, :UNNAMED][:, spread == 1].sum()
    return np.append(spread / tally.any(axis=1).sum(), n_new / (1 + tally.sum()))


def _weigh_positions(positions: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the weighted log density of each name's position, as a (bins, names + 1) table."""
    centres = (np.arange(_POSITION_BINS) + 0.5) / _POSITION_BINS
    bumps = np.exp(-0.5 * ((centres[:, None] - positions) / TUNING.position_width) ** 2)
    densities = 1 + bumps / bumps.mean(axis=0) @ shares  # one imagined unit may be anywhere
    return TUNING.position_weight * np.log(densities / densities.mean(axis=0))
