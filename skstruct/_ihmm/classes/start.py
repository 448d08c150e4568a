"""A start for words: classes of whole words, from a model with flat transition priors."""

import numpy as np

from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.chain.transitions import count_transitions
from skstruct._ihmm.classes.family import Word, WordPrior
from skstruct._ihmm.classes.moves import Bigrams, make_lexicon, move_entries
from skstruct._ihmm.emissions.family import EmissionOptions, Family
from skstruct._numba.lanes import padded


def without_spelling(family: Family) -> Word:
    """Return the family's symbols as words of which only the neighbours tell."""
    words = Word(family.rows, Word.learn(family.rows, EmissionOptions()), is_training=True)
    words.known = family.known
    return words


def cluster_words(family: Word, n_classes: int, rng: np.random.Generator) -> np.ndarray:
    """Return a class for each row. A word has one, unless it is known to have several."""
    labels = _random_classes(family, n_classes, rng)
    n_classes = max(n_classes, labels.max() + 1)
    if n_classes == 1:
        return labels
    width, is_start = padded(n_classes), family.rows.is_start
    transitions = count_transitions(labels, is_start, width)
    is_open = np.arange(width) < n_classes
    rows = transitions + is_open / 2  # Jeffreys' prior
    bigrams = Bigrams(labels, is_start, is_open, rows, rows[:-1].T.copy(), rows.sum(axis=1))
    counts = family.count(labels, width, None)
    naming = None if family.known is None else family.known.naming(labels, width)
    lexicon = make_lexicon(family, counts, WordPrior())._replace(state_cost=0.0)
    for _ in range(int(TUNING.word_passes.passes(len(labels)))):
        move_entries(bigrams, lexicon, naming, rng)
    return labels


def _random_classes(family: Word, n_classes: int, rng: np.random.Generator) -> np.ndarray:
    """Deal out the words. Each name has classes of its own, for the words that are known in it."""
    words, known = family.rows.values, family.known
    classes = rng.integers(n_classes, size=family.n_symbols + 1, dtype=np.int32)
    if known is None:
        return classes[words]
    n_names = known.n_names
    votes = np.zeros((len(classes), n_names), np.int32)
    np.add.at(votes, (words[known.positions], known.rows[known.positions]), 1)
    firsts = rng.integers(max(n_classes // n_names, 1), size=len(classes)) * n_names
    classes = np.where(votes.any(axis=1), firsts + votes.argmax(axis=1), classes)
    labels = classes[words].astype(np.int32)
    labels[known.positions] = firsts[words[known.positions]] + known.rows[known.positions]
    return labels
