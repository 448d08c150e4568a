"""Words: each state has a lexicon of its own, which its words' spelling tends to share.

A state draws its words from a Pitman-Yor process in which a word has at most one table, its
entry. A new entry walks down the tree of `spelling`, by a Dirichlet distribution at each node
that is centred on the vocabulary's shares, and is then any word of its leaf. So a word pays for
each further state, and a state only for its own words.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from skstruct._core.random import slice_sample
from skstruct._core.stored import check_array, require
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.classes.spelling import grow_tree
from skstruct._ihmm.emissions.categorical import count_symbols
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.latents import Latents
from skstruct._ihmm.emissions.symbols import Symbols
from skstruct._ihmm.reading.corpus import Corpus

_LOG_RANGE = math.log(1e8)


class WordPrior(NamedTuple):
    """The Pitman-Yor process's two parameters, and the concentration at the tree's nodes."""

    discount: float = 0.5
    concentration: float = 1.0
    spelling: float = 1.0


class Tallies(NamedTuple):
    """What the marginal density needs of the counts. `cells` has each entry's state and count."""

    sizes: np.ndarray
    n_entries: np.ndarray
    entry_states: np.ndarray
    entry_counts: np.ndarray
    nodes: sparse.coo_array
    log_choices: np.ndarray


class Lexicons(Latents):
    """The discount is uniform, and either concentration x has the density 1 / (1 + x)^2."""

    def __init__(self, family: Any, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        super().__init__(family, rng, saved)
        self.prior = WordPrior()
        if saved is not None:
            check_array("a chain's word prior", np.array(saved["prior"]), "float", (3,), lowest=0)
            self.prior = WordPrior(*saved["prior"])
            require(all(self.prior) and self.prior.discount < 1, "a chain's word prior is wrong")

    def redraw_shared(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        tallies = self.family.tally(counts)
        discount, concentration, spelling = self.prior

        def seating(discount: float, concentration: float) -> float:
            return log_seatings(tallies, discount, concentration).sum()

        def spelt(strength: float) -> float:
            return self.family.log_spellings(tallies, strength).sum()

        discount = slice_sample(rng, lambda d: seating(d, concentration), discount, 0.1, 0.0, 1.0)
        concentration = _redraw_positive(lambda c: seating(discount, c), concentration, rng)
        spelling = _redraw_positive(spelt, spelling, rng)
        self.prior = WordPrior(discount, concentration, spelling)
        first_entries = self.family.entry_cost * self.family.n_symbols  # are free
        return float(seating(discount, concentration) + spelt(spelling) + first_entries)

    def traced(self) -> dict[str, float]:
        return {f"word_{name}": value for name, value in self.prior._asdict().items()}

    def save(self) -> dict[str, Any]:
        return {"prior": list(self.prior)}


def _redraw_positive(log_likelihood: Any, value: float, rng: np.random.Generator) -> float:
    def log_density(log_value: float) -> float:
        value = math.exp(log_value)
        return log_likelihood(value) + log_value - 2 * math.log1p(value)

    return math.exp(slice_sample(rng, log_density, math.log(value), 1.0, -_LOG_RANGE, _LOG_RANGE))


def log_seatings(tallies: Tallies, discount: float, concentration: float) -> np.ndarray:
    """Return the log probability of how each state's steps fall into entries."""
    ratio, n_entries = concentration / discount, tallies.n_entries
    within = gammaln(tallies.entry_counts - discount) - gammaln(1 - discount)
    result = np.bincount(tallies.entry_states, within, len(n_entries))
    result = result + n_entries * math.log(discount) + gammaln(ratio + n_entries) - gammaln(ratio)
    return result + gammaln(concentration) - gammaln(concentration + tallies.sizes)


class Word(Symbols):
    """Rows hold words, not their written forms; an unseen word is `n_symbols` + its leaf.

    Counts and parameters are laid out as `Categorical`'s, with a column for each word.
    """

    attribute_names = ("emissionprob_", "_unseen_leaves_")
    latents_type = Lexicons

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        self.leaves, self.parents = setup["leaves"], setup["parents"]
        self.state_cost, self.entry_cost = setup["costs"].tolist()
        self.n_symbols, n_nodes = len(self.leaves), len(self.parents)
        codes = np.concatenate((setup["words"], self.n_symbols + np.arange(n_nodes), [-1]))
        self.rows = steps._replace(values=codes.astype(np.int32)[steps.values])
        if is_training:
            self._index_tree()
            rows = np.argsort(self.rows.values, kind="stable").astype(np.int32)
            self.word_offsets = self.rows.values[rows].searchsorted(np.arange(self.n_symbols + 1))
            self.rows_by_word = rows

    def _index_tree(self) -> None:
        """Find the nodes above each node, and the share of its parent's words that it has."""
        n_nodes = len(self.parents)
        edges = np.ones(n_nodes - 1), (np.arange(1, n_nodes), self.parents[1:])
        step = sparse.csr_array(edges, (n_nodes, n_nodes))
        self.paths = above = sparse.eye_array(n_nodes, format="csr")
        while above.nnz:
            above = above @ step
            self.paths = self.paths + above
        self.is_leaf = np.bincount(self.parents[1:], minlength=n_nodes) == 0
        self.leaf_sizes = np.bincount(self.leaves, minlength=n_nodes)
        # A leaf with no word keeps room for unseen ones.
        sizes = self.paths.T @ np.maximum(self.leaf_sizes, self.is_leaf)
        self.shares = sizes / sizes[np.maximum(self.parents, 0)]
        self.word_paths = self.paths[self.leaves]

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        symbols = options.symbols or range(steps.values.max() + 1)
        tree = grow_tree(symbols, steps)
        uses = np.bincount(steps.values[steps.values >= 0], minlength=len(symbols))
        weights = np.maximum(uses, 1)  # with `end_state`, a symbol may occur only as a last one
        forms = weights / np.bincount(tree["words"], weights)[tree["words"]]
        state_cost = (options.prior or TUNING.class_gain) * uses.sum()
        return tree | {"forms": forms, "costs": np.array([state_cost, TUNING.entry_cost])}

    def count(self, labels: np.ndarray, width: int, latents: Any) -> np.ndarray:
        return count_symbols(self.rows.values, labels, self.n_symbols, width)

    def tally(self, counts: np.ndarray) -> Tallies:
        n_states, flat = len(counts), counts.T.ravel()
        cells = np.flatnonzero(flat > 0)
        words, states = np.divmod(cells, n_states)
        entries = sparse.csr_array((np.ones(len(cells)), (states, words)), counts.shape)
        is_repeated = flat[cells] > 1
        n_entries = np.bincount(states, minlength=n_states)
        costs = self.state_cost * (n_entries > 0) + self.entry_cost * n_entries
        return Tallies(
            np.bincount(states, flat[cells], n_states),
            n_entries,
            states[is_repeated],
            flat[cells[is_repeated]],
            (entries @ self.word_paths).tocoo(),
            -(entries @ np.log(self.leaf_sizes[self.leaves])) - costs,
        )

    def log_spellings(self, tallies: Tallies, strength: float) -> np.ndarray:
        """Return the log probability that each state's entries are these words."""
        states, nodes, counts = tallies.nodes.row, tallies.nodes.col, tallies.nodes.data
        masses = strength * self.shares
        chosen = gammaln(counts + masses[nodes]) - gammaln(masses)[nodes]
        choices = gammaln(np.arange(counts.max(initial=0) + 1) + strength) - gammaln(strength)
        logs = chosen * (nodes > 0) - choices[counts.astype(int)] * ~self.is_leaf[nodes]
        return np.bincount(states, logs, len(tallies.sizes)) + tallies.log_choices

    def log_marginals(self, counts: np.ndarray, latents: Lexicons) -> np.ndarray:
        tallies, (discount, concentration, spelling) = self.tally(counts), latents.prior
        return log_seatings(tallies, discount, concentration) + self.log_spellings(
            tallies, spelling
        )

    def _predict(self, counts: np.ndarray, prior: WordPrior) -> tuple[np.ndarray, np.ndarray]:
        """Return by state the probability of each old entry, and of a new one at each leaf."""
        entries = np.minimum(counts.T, 1)
        nodes = self.word_paths.T @ entries
        branches = nodes + prior.spelling * self.shares[:, None]
        branches /= nodes[np.maximum(self.parents, 0)] + prior.spelling
        leaves = np.exp(self.paths @ np.log(branches)) * self.is_leaf[:, None]
        totals = counts.sum(axis=1) + prior.concentration
        fresh = prior.concentration + prior.discount * nodes[0]
        return (counts.T - prior.discount * entries) / totals, leaves * (fresh / totals)

    def _spread(self, leaves: np.ndarray) -> np.ndarray:
        return leaves[self.leaves] / self.leaf_sizes[self.leaves, None]

    def draw(self, counts: np.ndarray, latents: Any, rng: np.random.Generator) -> Any:
        return None  # the sweeps sum the parameters out

    def estimate(self, counts: np.ndarray, latents: Lexicons) -> np.ndarray:
        old, new = self._predict(counts, latents.prior)
        return np.log(
            np.vstack((old + self._spread(new) * math.exp(-self.entry_cost), np.ones(len(counts))))
        )

    def log_constants(self, parameters: Any = None) -> np.ndarray:
        logs = np.concatenate((np.log(self.setup["forms"]), np.zeros(len(self.parents) + 1)))
        return logs[self.steps.values]

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        prior = WordPrior(*(traced[f"word_{name}"] for name in WordPrior._fields))
        old, new = self._predict(counts, prior)
        # A new entry is a seen word about as often as the entries so far were.
        n_entries = max(np.minimum(counts, 1).sum(), self.n_symbols)
        unseen_share = self.n_symbols / (n_entries + 1)
        seen = old + (1 - unseen_share) * self._spread(new)
        written = seen[self.setup["words"]] * self.setup["forms"][:, None]
        table = np.vstack((written, unseen_share * new.sum(axis=0)))
        return {
            "emissionprob_": np.ascontiguousarray((table / table.sum(axis=0)).T),
            "_unseen_leaves_": np.ascontiguousarray((new / new.sum(axis=0)).T),
        }

    def adopt(self, attributes: dict[str, Any], width: int) -> np.ndarray:
        written = attributes["emissionprob_"].T
        table = np.zeros((self.n_symbols + len(self.parents) + 1, written.shape[1]))
        np.add.at(table, self.setup["words"], written[:-1])
        table[self.n_symbols : -1] = attributes["_unseen_leaves_"].T * written[-1]
        table[-1] = 1.0
        return np.pad(np.log(np.maximum(table, 1e-300)), ((0, 0), (0, width - written.shape[1])))

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        n_states, n_nodes, parents = (
            len(attributes["transmat_"]),
            len(setup["keys"]),
            setup["parents"],
        )
        check_array("the spelling tree", parents, "int", (n_nodes,), -1, n_nodes - 1)
        is_tree = (parents < np.arange(n_nodes)).all() and (parents[1:] >= 0).all()
        require(is_tree and n_nodes > 1, "the spelling tree is no tree")
        check_array("the words' leaves", setup["leaves"], "int", (None,), 1, n_nodes - 1)
        n_words = len(setup["leaves"])
        check_array("the symbols' words", setup["words"], "int", (n_columns,), 0, n_words - 1)
        check_array("the symbols' shares", setup["forms"], "float", (n_columns,), 1e-300, 1)
        check_array("the costs of states and entries", setup["costs"], "float", (2,), lowest=0)
        for name, size in (("emissionprob_", n_columns + 1), ("_unseen_leaves_", n_nodes)):
            check_array(name, attributes[name], "float", (n_states, size), lowest=0)
