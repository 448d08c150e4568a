"""The trees of one chain, with the memory that the kernels need to change them."""

from collections.abc import Iterator

import numpy as np

from skstruct._adaptor._corpus import ANY_UNIT, ANYTHING, UNKNOWN, Corpus
from skstruct._adaptor._engines.guide import OUTSIDE
from skstruct._adaptor._engines.program import Program, new_engines
from skstruct._adaptor._engines.roles import GuidedProgram, new_guided, no_guide
from skstruct._adaptor._failures import explain_failure
from skstruct._adaptor._franchise.counting import count_sentences
from skstruct._adaptor._franchise.derivations import TOKENS_PER_NODE, flatten
from skstruct._adaptor._franchise.packing import Packed, pack, unpack
from skstruct._adaptor._franchise.records import NODES, TABLES, TOKENS, Franchise, Room
from skstruct._adaptor._moves.copies import choose_copies, merge_back, split_off
from skstruct._adaptor._moves.labels import find_pinned, next_tables
from skstruct._adaptor._moves.metropolis import CHART_TOO_SMALL, Mover, new_scratch
from skstruct._adaptor._moves.passes import DONE, FULL, PAUSED, Pass, run_pass
from skstruct._adaptor._moves.sentences import SENTENCE
from skstruct._adaptor._settings import TUNING
from skstruct._core.chains import checkpoint
from skstruct._core.ragged import batches, offsets_of

# Rows to allocate at the least, so that a tiny corpus is not repacked in every sweep.
_MIN_ROOM = 1_000
# Draws of a first tree, before giving up on one that leaves the right symbols under no unit.
MAX_FIRST_DRAWS = 1_000
# Symbols of wholly known sentences that a sweep revisits. Any number is exact. Each is checked
# against all tables that match it, so that without a bound the time grows with their square.
MOST_KNOWN_PER_SWEEP = 4_000


class State:
    """A franchise and the sentences whose trees it counts. `load` gives it its first trees.

    `sentences` has a row for each distinct tree among a sentence's copies, in the corpus's order.
    `shown` is the row that stands for each sentence: that of the copy that moved last.
    Only the start leaves sentences out of `is_active`, and those have no trees yet.
    """

    franchise: Franchise
    sentences: np.ndarray
    shown: np.ndarray

    def __init__(
        self,
        corpus: Corpus,
        program: Program,
        guided: GuidedProgram | None,
        rng: np.random.Generator,
    ) -> None:
        self.corpus, self.program, self._rng = corpus, program, rng
        self._copies, self.is_guided = corpus.all_copies(), corpus.are_guided()
        self.is_active = np.ones(len(self._copies), bool)
        # Worker processes are handed read-only arrays, for which numba would compile again.
        self._terminals = np.require(corpus.terminals, np.int32, ["C", "W", "E"])
        self._lexical_starts = np.array(program.lexical_starts)

        lengths = np.diff(corpus.offsets)
        self._is_settled = self.is_guided & _are_wholly_known(corpus)
        self._settled_chance = MOST_KNOWN_PER_SWEEP / max(1, lengths @ self._is_settled)
        longest = int(lengths.max())
        is_adapted = program.nonterminals["rank"] > 0
        scratch = new_scratch(is_adapted, longest * program.nodes_per_symbol + 1)
        self._scratch, self._cursor = scratch, np.zeros(1, np.int64)
        free_guide = None if guided is None else no_guide()
        self._free = self._guided = new_engines(program, self._lexical_starts, longest), free_guide
        self._has_gaps = guided is not None and guided.has_gaps
        self._slice = program.slice_length(longest)
        self._is_outside = np.zeros(len(is_adapted), bool)
        if guided is not None and corpus.known is not None:
            length = int(lengths[self.is_guided].max())
            self._guided = new_guided(guided, corpus.known, self._lexical_starts, length)
            self._slice = min(self._slice, guided.program.slice_length(length))
            self._is_outside[guided.roles["nonterminal"][guided.roles["unit"] == OUTSIDE]] = True
        nesting = longest // 2 + 1 if program.nesting is None else program.nesting
        self._spare = Room(
            tables=2 * longest * int(program.nonterminals["rank"].max()),
            nodes=longest * nesting,
            tokens=longest * program.nodes_per_symbol * TOKENS_PER_NODE,
        )

    def load(self, packed: Packed, discounts: np.ndarray, concentrations: np.ndarray) -> None:
        """Take these trees, and these parameters of the adapted nonterminals."""
        rows = self.sentences = np.zeros(len(packed.sentences), SENTENCE)
        rows["sentence"], rows["copies"] = packed.sentences, packed.copies
        rows["text_start"] = self.corpus.offsets[packed.sentences]
        rows["length"] = np.diff(self.corpus.offsets)[packed.sentences]
        rows["root"] = self.corpus.all_roots()[packed.sentences]
        # Whether a gap between units agrees with what is known cannot be told from a window.
        is_whole = self.is_guided[packed.sentences] & self._has_gaps
        rows["cut_rate"] = TUNING.cut_rate * ((rows["length"] > TUNING.longest_uncut) & ~is_whole)
        self.shown = np.flatnonzero(np.diff(packed.sentences, prepend=-1))

        rules, nonterminals = np.array(self.program.rules), np.array(self.program.nonterminals)
        is_rule = packed.tokens >= 0
        weights = packed.token_copies()[is_rule]
        rules["count"] = np.bincount(packed.tokens[is_rule], weights, len(rules))
        nonterminals["uses"] = np.bincount(rules["parent"], rules["count"])
        nonterminals["customers"] = np.bincount(
            packed.nonterminals, packed.customers, len(nonterminals)
        )
        nonterminals["discount"][nonterminals["rank"] > 0] = discounts
        nonterminals["concentration"][nonterminals["rank"] > 0] = concentrations
        self._unpack(packed, rules, nonterminals, int(packed.lengths.sum()))

    def repack(self) -> np.ndarray:
        """Clear out the empty tables and make room; return the new number of each table."""
        packed, numbers = pack(self.franchise, self.sentences)
        rules, nonterminals = self.franchise.rules, self.franchise.nonterminals
        max_nodes = min(int(self.franchise.used[NODES]), int(packed.lengths.sum()))
        del self.franchise  # so that the old and the new never take memory together
        self._unpack(packed, rules, nonterminals, max_nodes)
        return numbers

    def tidy(self) -> None:
        """Repack if most tables are empty, as after a batch start: they slow every search."""
        rows = self.franchise.nonterminals
        if self.franchise.used[TABLES] > 3 * rows["uses"][rows["rank"] > 0].sum() + _MIN_ROOM:
            self.repack()

    def draw_missing_trees(self, proposer: Franchise | None = None) -> None:
        """Give a tree to each active sentence that has none, or say why one can have none."""
        mover = self._mover(False)._replace(proposer=proposer)
        engines, guide = self._guided
        # A tree with all known segments under units is never refused.
        if guide is not None and guide.has_gaps:
            strict = guide.known.copy()
            is_told = (strict["unit"] == ANYTHING) & (strict["starts"] != UNKNOWN)
            strict["unit"][is_told] = ANY_UNIT
            self._guided = engines, guide._replace(known=strict)
            self._move(self._missing(), mover)
            self._guided = engines, guide
        self._move(self._missing(), mover)
        for row in self._missing():
            sentence = self.sentences["sentence"][row]
            for _ in range(MAX_FIRST_DRAWS * (self._has_gaps and self.is_guided[sentence])):
                if self.sentences["label_size"][row] == 0:
                    self._move(np.array([row]), mover)
            if self.sentences["label_size"][row] == 0:
                raise explain_failure(self.corpus, self.program, sentence)

    def choose_due(self) -> np.ndarray:
        """Mark the active sentences, but only a random share of many that are wholly known."""
        if self._settled_chance >= 1.0:
            return self.is_active
        is_lucky = self._rng.random(len(self.is_active)) < self._settled_chance
        return self.is_active & (is_lucky | ~self._is_settled)

    def resample_sentences(self, is_exact: bool, inverse_temperature: float = 1.0) -> None:
        """Make the move on each sentence that is due, and whose copies all have one tree."""
        rows = self.sentences
        is_whole = rows["copies"] == self._copies[rows["sentence"]]
        chosen = np.flatnonzero(is_whole & self.choose_due()[rows["sentence"]])
        self._move(chosen, self._mover(is_exact, inverse_temperature))

    def resample_single_copies(self, is_exact: bool) -> None:
        """Make the move on one copy of each sentence that has several."""
        if self.corpus.copies is None:
            return
        chosen = choose_copies(self._rng, self.sentences, self._copies)
        needed = self.sentences["label_size"][chosen].sum()
        if self.franchise.used[TOKENS] + needed > len(self.franchise.tokens):
            self.repack()
        self.sentences, singles = split_off(self.franchise, self.sentences, chosen)
        self._move(singles, self._mover(is_exact))
        self.sentences, self.shown = merge_back(self.franchise, self.sentences, singles)

    def try_sentences(self, chosen: np.ndarray, is_exact: bool) -> bool:
        """Make the move on some rows, and tell whether all had room and have a tree."""
        has_room = all(self._run(*job) for job in self._passes(chosen, self._mover(is_exact)))
        return has_room and bool(self.sentences["label_size"][chosen].all())

    def relabel_tables(self, is_exact: bool, inverse_temperature: float = 1.0) -> None:
        """Make the move on the label of each table that is shared, outermost first."""
        mover, (tables, stage) = (
            self._mover(is_exact, inverse_temperature),
            self._to_relabel(np.inf),
        )
        while stage > 0:
            queue, self._cursor[0] = self._rng.permutation(tables).astype(np.int32), 0
            while not self._run(queue, mover, relabels=True):
                queue = self.repack()[queue]
            tables, stage = self._to_relabel(stage)

    def unseat(self, chosen: np.ndarray) -> None:
        """Take the trees of some rows away."""
        self._count(self.sentences.take(chosen), -1)
        self.sentences["label_size"][chosen] = 0

    def reseat(self, chosen: np.ndarray, rows: np.ndarray) -> None:
        """Make unseated rows what they were; not after a repack."""
        self.sentences[chosen] = rows
        self._count(rows, 1)

    def flat_sentences(self, is_unit: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
        """Yield ranges of sentences, with their trees in rules alone down to the units."""
        offsets, per_symbol = self.corpus.offsets, self.program.nodes_per_symbol
        for first, stop in batches(offsets, 2**22 // per_symbol):
            checkpoint()
            rows = self.sentences.take(self.shown[first:stop])
            bound = (offsets[stop] - offsets[first]) * per_symbol
            starts, sizes = rows["label_start"], rows["label_size"]
            flat, _ = flatten(self.franchise, self.franchise.tokens, starts, sizes, bound, is_unit)
            yield first, stop, flat

    def _to_relabel(self, done: float) -> tuple[np.ndarray, float]:
        tables, stage = next_tables(self.franchise, done)
        if self._is_outside[self.franchise.tables["nonterminal"][tables]].any():
            rows = self.sentences[self.is_guided[self.sentences["sentence"]]]
            tables = tables[~find_pinned(self.franchise, rows, self._is_outside)[tables]]
        return tables, stage

    def _missing(self) -> np.ndarray:
        rows = self.sentences
        return np.flatnonzero((rows["label_size"] == 0) & self.is_active[rows["sentence"]])

    def _count(self, rows: np.ndarray, sign: int) -> None:
        for first, stop in batches(offsets_of(rows["label_size"]), self._slice):
            checkpoint()
            count_sentences(self.franchise, rows[first:stop], sign, self._scratch.integers)

    def _unpack(
        self, packed: Packed, rules: np.ndarray, nonterminals: np.ndarray, max_nodes: int
    ) -> None:
        n_tables = len(packed.lengths)
        room = Room(
            tables=2 * n_tables + self._spare.tables + _MIN_ROOM,
            nodes=max_nodes // 2 + self._spare.nodes + _MIN_ROOM,
            tokens=2 * len(packed.tokens) + self._spare.tokens + _MIN_ROOM,
        )
        self.franchise = unpack(
            packed, rules, self._lexical_starts, nonterminals, self._terminals, max_nodes, room
        )
        self.sentences["label_start"] = offsets_of(packed.label_sizes)[n_tables:-1]
        self.sentences["label_size"] = packed.label_sizes[n_tables:]

    def _mover(self, is_exact: bool, inverse_temperature: float = 1.0) -> Mover:
        return Mover(*self._free, self._scratch, None, is_exact, float(inverse_temperature))

    def _passes(self, chosen: np.ndarray, mover: Mover) -> Iterator[tuple[np.ndarray, Mover]]:
        """Set the cursor for the guided rows among these, and then for the free ones."""
        is_guided = self.is_guided[self.sentences["sentence"][chosen]]
        for rows, (engines, guide) in (
            (chosen[is_guided], self._guided),
            (chosen[~is_guided], self._free),
        ):
            if len(rows):
                self._cursor[0] = 0
                yield rows.astype(np.int32), mover._replace(engines=engines, guide=guide)

    def _move(self, chosen: np.ndarray, mover: Mover) -> None:
        for job in self._passes(chosen, mover):
            while not self._run(*job):
                self.repack()

    def _run(self, queue: np.ndarray, mover: Mover, relabels: bool = False) -> bool:
        """Go on with a pass, and tell whether it ended before the room did."""
        cursor = self._cursor
        job = Pass(relabels, queue, cursor, self._slice, self._spare)
        mover = mover._replace(proposer=mover.proposer or self.franchise)
        while True:
            checkpoint()
            reason = run_pass(
                self._rng, self.franchise, mover, self._terminals, self.sentences, job
            )
            if reason in (DONE, FULL):
                return reason == DONE
            if reason == CHART_TOO_SMALL:
                row = self.sentences[queue[cursor[0]]]
                raise self.program.too_long(self.corpus.samples[row["sentence"]], row["length"])
            cursor[0] += reason != PAUSED  # a sentence is left with no tree


def _are_wholly_known(corpus: Corpus) -> np.ndarray:
    if corpus.known is None:
        return np.zeros(len(corpus.samples), bool)
    return np.logical_and.reduceat(corpus.known["starts"] != UNKNOWN, corpus.offsets[:-1])
