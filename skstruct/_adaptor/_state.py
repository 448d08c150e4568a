"""The trees of one chain, with the memory that the kernels need to change them."""

from collections.abc import Iterator

import numpy as np

from skstruct._adaptor._corpus import Corpus
from skstruct._adaptor._engines.program import Program, new_engines
from skstruct._adaptor._franchise.counting import count_trees
from skstruct._adaptor._franchise.derivations import TOKENS_PER_NODE, flatten
from skstruct._adaptor._franchise.packing import Packed, gather, pack, unpack
from skstruct._adaptor._franchise.records import NODES, TABLES, Franchise, Room
from skstruct._adaptor._moves.metropolis import UNDERIVABLE, Mover, new_scratch
from skstruct._adaptor._moves.passes import CURSOR, DONE, FULL, PAUSED, Pass, run_pass
from skstruct._adaptor._moves.sentences import SENTENCE
from skstruct._chains import checkpoint
from skstruct._ragged import batches, offsets_of

# Rows to allocate at the least, so that a tiny corpus is not repacked in every sweep.
_MIN_ROOM = 1_000


class State:
    """A franchise and the sentences whose trees it counts. `load` gives it its first trees."""

    franchise: Franchise

    def __init__(self, corpus: Corpus, program: Program, rng: np.random.Generator) -> None:
        self.corpus, self.program, self._rng = corpus, program, rng
        lengths = np.diff(corpus.offsets)
        self.sentences = np.zeros(len(lengths), SENTENCE)
        self.sentences["text_start"], self.sentences["length"] = corpus.offsets[:-1], lengths
        # Worker processes are handed read-only arrays, for which numba would compile again.
        self._terminals = np.require(corpus.terminals, np.int32, ["C", "W", "E"])
        self._lexical_starts = np.array(program.lexical_starts)

        longest = self._longest = int(lengths.max())
        self._engines = new_engines(program, self._lexical_starts, longest)
        is_adapted = program.nonterminals["rank"] > 0
        self._scratch = new_scratch(is_adapted, longest * program.nodes_per_symbol + 1)
        self._cursor = np.zeros(1, CURSOR)
        self._slice = program.slice_length(longest)
        self._max_rank = int(program.nonterminals["rank"].max())
        nesting = longest // 2 + 1 if program.nesting is None else program.nesting
        self._spare = Room(
            tables=2 * longest * self._max_rank,
            nodes=longest * nesting,
            tokens=longest * program.nodes_per_symbol * TOKENS_PER_NODE,
        )

    def load(self, packed: Packed, discounts: np.ndarray, concentrations: np.ndarray) -> None:
        """Take these trees, and these parameters of the adapted nonterminals."""
        rules, nonterminals = np.array(self.program.rules), np.array(self.program.nonterminals)
        rules["count"] = np.bincount(packed.tokens[packed.tokens >= 0], minlength=len(rules))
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

    def resample_sentences(
        self, is_exact: bool, inverse_temperature: float = 1.0, proposer: Franchise | None = None
    ) -> None:
        """Make the move on each sentence. One that has no tree gets one."""
        queue = np.arange(len(self.sentences), dtype=np.int32)
        self._cursor[0] = 0, len(queue), 0, 0
        while not self._run(queue, False, is_exact, inverse_temperature, proposer):
            self.repack()

    def try_sentences(self, chosen: np.ndarray, is_exact: bool) -> bool:
        """Make the move on some sentences, in order, and tell whether there was room for all."""
        self._cursor[0] = 0, len(chosen), 0, 0
        return self._run(chosen.astype(np.int32), False, is_exact, 1.0, None)

    def relabel_tables(self, is_exact: bool, inverse_temperature: float = 1.0) -> None:
        """Make the move on the label of each table, longest yields first."""
        self._cursor[0] = 0, 0, self._longest, self._max_rank
        while not self._run(self._queue, True, is_exact, inverse_temperature, None):
            queued = self._queue[: self._cursor[0]["stop"]]
            numbers = self.repack()
            self._queue[: len(queued)] = numbers[queued]

    def unseat(self, chosen: np.ndarray) -> np.ndarray:
        """Take some sentences' trees away, and return their tokens."""
        rows = self.sentences[chosen]
        tokens = gather(self.franchise.tokens, rows["label_start"], rows["label_size"])
        self._count(tokens, -1)
        self.sentences["label_size"][chosen] = 0
        return tokens

    def reseat(self, chosen: np.ndarray, rows: np.ndarray, tokens: np.ndarray) -> None:
        """Give unseated sentences their old rows and tokens back; not after a repack."""
        self.sentences[chosen] = rows
        self._count(tokens, 1)

    def flat_sentences(self, is_unit: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
        """Yield ranges of sentences, with their trees in rules alone down to the units."""
        offsets, per_symbol = self.corpus.offsets, self.program.nodes_per_symbol
        for first, stop in batches(offsets, 2**22 // per_symbol):
            checkpoint()
            rows, bound = self.sentences[first:stop], (offsets[stop] - offsets[first]) * per_symbol
            starts, sizes = rows["label_start"], rows["label_size"]
            flat, _ = flatten(self.franchise, self.franchise.tokens, starts, sizes, bound, is_unit)
            yield first, stop, flat

    def _count(self, tokens: np.ndarray, change: int) -> None:
        for first in range(0, len(tokens), self._slice):
            checkpoint()
            part = tokens[first : first + self._slice]
            count_trees(self.franchise, part, change, self._scratch.integers)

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
            packed,
            rules,
            self._lexical_starts,
            nonterminals,
            self._terminals,
            self._longest,
            max_nodes,
            room,
        )
        self.sentences["label_start"] = offsets_of(packed.label_sizes)[n_tables:-1]
        self.sentences["label_size"] = packed.label_sizes[n_tables:]
        self._queue = np.zeros(len(self.franchise.tables), np.int32)

    def _run(
        self,
        queue: np.ndarray,
        relabels: bool,
        is_exact: bool,
        inverse_temperature: float,
        proposer: Franchise | None,
    ) -> bool:
        """Go on with a pass, and tell whether it ended before the room did."""
        job = Pass(relabels, queue, self._cursor, self._max_rank, self._slice, self._spare)
        proposer = proposer or self.franchise
        mover = Mover(self._engines, self._scratch, proposer, is_exact, float(inverse_temperature))
        reason = PAUSED
        while reason == PAUSED:
            checkpoint()
            reason = run_pass(
                self._rng, self.franchise, mover, self._terminals, self.sentences, job
            )
        if reason not in (DONE, FULL):
            raise self._failure(queue[self._cursor[0]["index"]], reason)
        return reason == DONE

    def _failure(self, sentence: int, reason: int) -> ValueError:
        sample, names = self.corpus.samples[sentence], self.program.rule_set.terminals
        text = self._terminals[slice(*self.corpus.offsets[sentence : sentence + 2])]
        if reason != UNDERIVABLE:
            return self.program.too_long(sample, len(text))
        symbols = [names[terminal] for terminal in text[:40]]
        shown = ("" if max(map(len, symbols)) == 1 else " ").join(symbols)
        shown += "..." * (len(text) > len(symbols))
        unknown = text[np.diff(self._lexical_starts)[text] == 0]
        cause = f": no rule gives the symbol {names[unknown[0]]!r}" if len(unknown) else ""
        return ValueError(f"The grammar cannot derive {shown!r}, in sample {sample}{cause}.")
