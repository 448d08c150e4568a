"""One chain: the start, sweeps over sentences, labels and hyperparameters, and its summary."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._consensus import DrawHistory
from skstruct._adaptor._derivations import flatten, list_nodes, segment_ends, table_references
from skstruct._adaptor._franchise import NODES, TABLES, Franchise
from skstruct._adaptor._frozen import Average
from skstruct._adaptor._hyperparameters import (
    count_seatings,
    log_rules,
    log_seating,
    resample_concentration,
    resample_discount,
)
from skstruct._adaptor._moves import UNDERIVABLE, new_scratch
from skstruct._adaptor._program import TOKENS_PER_NODE, Program, new_engines
from skstruct._adaptor._storage import Packed, Room, empty_packed, pack, running_total, unpack
from skstruct._adaptor._sweep import CURSOR, DONE, FULL, SENTENCE, Pass, run_pass
from skstruct._chains import checkpoint
from skstruct._ragged import batches

START_DISCOUNT, START_CONCENTRATION = 0.1, 100.0

# The burn-in tunes each sentence's chance of a cut towards this rate of acceptance. A long
# sentence is always cut, which bounds the length of windows.
_TARGET_ACCEPTANCE = 0.9
_LONG_SENTENCE = 64
_START_CUT_RATE, _MIN_CUT_RATE, _MAX_CUT_RATE = 0.1, 0.03, 0.5


class Corpus(NamedTuple):
    """Sentences, none of them empty, as terminals end to end."""

    terminals: np.ndarray
    offsets: np.ndarray
    samples: np.ndarray  # the sample that each sentence is part of


class Settings(NamedTuple):
    """The model and the options of a chain."""

    program: Program
    is_unit: np.ndarray
    # For each adapted nonterminal; None where it is resampled.
    discounts: dict[int, float | None]
    concentrations: dict[int, float | None]
    exact: bool
    init: str
    temperature: float


class Sampler:
    """Metropolis-Hastings over the trees of the sentences and the labels of the tables."""

    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        rng: np.random.Generator,
        saved: dict[str, Any] | None = None,
    ) -> None:
        self.corpus, self.settings, self.rng = corpus, settings, rng
        program = self.program = settings.program
        self.adapted = sorted(program.rule_set.adapted)
        lengths = np.diff(corpus.offsets)
        self.sentences = np.zeros(len(lengths), SENTENCE)
        self.sentences["text_start"], self.sentences["length"] = corpus.offsets[:-1], lengths

        longest = self._longest = int(lengths.max(initial=1))
        self._finite_state, self._cky, self._chart = new_engines(
            program, program.lexical_starts, longest
        )
        self._scratch = new_scratch(program, longest)
        self._rewritten = np.empty_like(self._scratch.after)
        self._cursor, self._queue = np.zeros(1, CURSOR), np.zeros(0, np.int32)
        self._max_rank = int(program.nonterminals["rank"].max())
        nesting = longest // 2 + 1 if program.nesting is None else program.nesting
        self._spare = Room(
            tables=2 * longest * self._max_rank,
            nodes=longest * nesting,
            tokens=longest * program.nodes_per_symbol * TOKENS_PER_NODE,
        )

        self.history = DrawHistory(len(corpus.terminals), saved and saved["history"])
        self.average = Average(program, saved and saved["average"])
        if saved is None:
            self._start()
        else:
            self.sentences["cut_rate"] = saved["cut_rates"]
            self._tallies = np.array(saved["tallies"])
            self._load(Packed(**saved["packed"]), saved["discounts"], saved["concentrations"])
        self._seatings = count_seatings(self.franchise, self.adapted)

    def sweep(self, burn_in_progress: float | None) -> None:
        """Resample each sentence, each table's label, and the hyperparameters."""
        power = 1.0
        if burn_in_progress is not None:  # the temperature is down to 1 by half way
            power = self.settings.temperature ** min(2.0 * burn_in_progress - 1.0, 0.0)
        self.resample_sentences(power)
        if burn_in_progress is not None:
            self._tune_cut_rates()
        self.relabel_tables(power)
        self.resample_hyperparameters()
        n_tables = sum(seating.n_tables for seating in self._seatings)
        if self.franchise.used[TABLES] > 3 * n_tables + 1000:
            self._repack()

    def resample_sentences(self, power: float = 1.0) -> None:
        """Make the move on each sentence."""
        self._cursor[0] = 0, len(self.sentences), 0, 0
        self._run(False, self.settings.exact, power)

    def relabel_tables(self, power: float = 1.0) -> None:
        """Make the move on the label of each table, longest yields first."""
        self._cursor[0] = 0, 0, self._longest, self._max_rank
        self._run(True, self.settings.exact, power)

    def resample_hyperparameters(self) -> None:
        """Slice-sample the discounts and concentrations that are not fixed."""
        self._seatings = count_seatings(self.franchise, self.adapted)
        for number, seating in zip(self.adapted, self._seatings):
            row = self.franchise.nonterminals[number]
            discount, concentration = float(row["discount"]), float(row["concentration"])
            if self.settings.discounts[number] is None:
                discount = resample_discount(self.rng, seating, discount, concentration)
            if self.settings.concentrations[number] is None:
                concentration = resample_concentration(self.rng, seating, discount, concentration)
            row["discount"], row["concentration"] = discount, concentration

    def statistics(self) -> dict[str, float]:
        """Return the values to trace. The log joint is given the hyperparameters."""
        n_proposed = self.sentences["n_proposed"].sum()
        values = {
            "log_joint": log_rules(self.franchise),
            "n_tables": float(sum(seating.n_tables for seating in self._seatings)),
            "acceptance": self.sentences["n_accepted"].sum() / n_proposed if n_proposed else 1.0,
        }
        for number, seating in zip(self.adapted, self._seatings):
            row, name = self.franchise.nonterminals[number], self.program.rule_set.names[number]
            discount, concentration = float(row["discount"]), float(row["concentration"])
            values["log_joint"] += log_seating(seating, discount, concentration)
            if self.settings.discounts[number] is None:
                values[f"discount[{name}]"] = discount
            if self.settings.concentrations[number] is None:
                values[f"concentration[{name}]"] = concentration
        return values

    def record(self) -> None:
        """Add the segmentation to the history and, now and then, the counts to the average."""
        self.history.offer(self.draw)
        self.average.offer(self.franchise)
        self._tallies[0] += self.sentences["n_accepted"]
        self._tallies[1] += self.sentences["n_proposed"]

    def draw(self) -> np.ndarray:
        """Return a bit for each symbol, set if a segment ends with it."""
        offsets = self.corpus.offsets
        is_end = np.zeros(len(self.corpus.terminals), bool)
        for first, stop, flat in self._flat_sentences():
            units = list_nodes(self.franchise, flat, self.settings.is_unit)
            length = offsets[stop] - offsets[first]
            is_end[offsets[first] : offsets[stop]] = segment_ends(units, length)
        is_end[offsets[1:] - 1] = True
        return np.packbits(is_end)

    def summary(self) -> dict[str, Any]:
        """Return the recorded segmentations, the averaged model and the last state's lexicon."""
        packed, _ = pack(self.franchise, self.sentences)
        return {
            "draws": self.history.draws,
            "average": self.average.save(),
            "tallies": self._tallies,
            "lexicon": (packed.nonterminals, packed.text_starts, packed.lengths),
            "occurrences": _count_occurrences(packed),
        }

    def save(self) -> dict[str, Any]:
        """Return the seating, the hyperparameters and what has been recorded."""
        rows = self.franchise.nonterminals[self.adapted]
        return {
            "packed": pack(self.franchise, self.sentences)[0]._asdict(),
            "discounts": rows["discount"].tolist(),
            "concentrations": rows["concentration"].tolist(),
            "cut_rates": self.sentences["cut_rate"].copy(),
            "tallies": self._tallies,
            "history": self.history.save(),
            "average": self.average.save(),
        }

    def _start(self) -> None:
        """Draw each sentence's first tree: from the prior, or given the sentences before it."""
        discounts, concentrations = (
            [default if given[number] is None else given[number] for number in self.adapted]
            for given, default in (
                (self.settings.discounts, START_DISCOUNT),
                (self.settings.concentrations, START_CONCENTRATION),
            )
        )
        self._tallies = np.zeros((2, len(self.sentences)), np.int64)
        self._load(empty_packed(len(self.sentences)), discounts, concentrations)
        prior = None
        if self.settings.init == "batch":
            prior = self.franchise
            self._load(empty_packed(len(self.sentences)), discounts, concentrations)
        self._cursor[0] = 0, len(self.sentences), 0, 0
        self._run(False, False, 1.0, prior)
        self.sentences["cut_rate"] = _START_CUT_RATE * (self.sentences["length"] > _LONG_SENTENCE)

    def _load(self, packed: Packed, discounts: list[Any], concentrations: list[Any]) -> None:
        rules, nonterminals = self.program.rules.copy(), self.program.nonterminals.copy()
        rules["count"] = np.bincount(packed.tokens[packed.tokens >= 0], minlength=len(rules))
        nonterminals["uses"] = np.bincount(rules["parent"], rules["count"])
        nonterminals["customers"] = np.bincount(
            packed.nonterminals, packed.customers, len(nonterminals)
        )
        nonterminals["discount"][self.adapted] = discounts
        nonterminals["concentration"][self.adapted] = concentrations
        self._unpack(packed, rules, nonterminals, int(packed.lengths.sum()))

    def _unpack(
        self, packed: Packed, rules: np.ndarray, nonterminals: np.ndarray, max_nodes: int
    ) -> None:
        max_nodes = min(max_nodes, int(packed.lengths.sum()))
        room = Room(
            tables=2 * len(packed.lengths) + self._spare.tables + 1000,
            nodes=max_nodes // 2 + self._spare.nodes + 1000,
            tokens=2 * len(packed.tokens) + self._spare.tokens + 1000,
        )
        self.franchise: Franchise = unpack(
            packed,
            rules,
            self.program.lexical_starts,
            nonterminals,
            self.corpus.terminals,
            self._longest,
            max_nodes,
            room,
        )
        n_tables = len(packed.lengths)
        self.sentences["label_start"] = running_total(packed.label_sizes)[n_tables:-1]
        self.sentences["label_size"] = packed.label_sizes[n_tables:]
        self._queue = np.zeros(len(self.franchise.tables), np.int32)

    def _repack(self, n_queued: int = 0) -> None:
        packed, numbers = pack(self.franchise, self.sentences)
        queued = numbers[self._queue[:n_queued]]
        rules, nonterminals = self.franchise.rules, self.franchise.nonterminals
        max_nodes = int(self.franchise.used[NODES])
        del self.franchise  # so that the two never take memory together
        self._unpack(packed, rules, nonterminals, max_nodes)
        self._queue[:n_queued] = queued

    def _run(
        self, relabels: bool, is_exact: bool, power: float, proposer: Franchise | None = None
    ) -> None:
        budget = self.program.slice_length(self._longest)
        job = Pass(relabels, bool(is_exact), float(power), budget, self._max_rank, *self._spare)
        while True:
            checkpoint()
            reason = run_pass(
                self.rng,
                self._finite_state,
                self._cky,
                self.franchise,
                proposer or self.franchise,
                self._chart,
                self._scratch,
                self.corpus.terminals,
                self.sentences,
                self._cursor,
                self._queue,
                self._rewritten,
                job,
            )
            if reason == DONE:
                return
            if reason == FULL:
                self._repack(int(self._cursor[0]["stop"]) if relabels else 0)
            elif reason < 0:
                raise self._failure(int(self._cursor[0]["index"]), reason)

    def _failure(self, sentence: int, reason: int) -> ValueError:
        sample, names = self.corpus.samples[sentence], self.program.rule_set.terminals
        text = self.corpus.terminals[slice(*self.corpus.offsets[sentence : sentence + 2])]
        if reason != UNDERIVABLE:
            return self.program.too_long(sample, len(text))
        symbols = [names[terminal] for terminal in text[:40]]
        shown = ("" if max(map(len, symbols)) == 1 else " ").join(symbols) + "..." * (
            len(text) > 40
        )
        unknown = text[np.diff(self.program.lexical_starts)[text] == 0]
        cause = f": no rule gives the symbol {names[unknown[0]]!r}" if len(unknown) else ""
        return ValueError(f"The grammar cannot derive {shown!r}, in sample {sample}{cause}.")

    def _tune_cut_rates(self) -> None:
        sentences = self.sentences
        shortfall = _TARGET_ACCEPTANCE - sentences["n_accepted"] / sentences["n_proposed"]
        lowest = _MIN_CUT_RATE * (sentences["length"] > _LONG_SENTENCE)
        rates = sentences["cut_rate"] + 0.2 * shortfall
        sentences["cut_rate"] = np.minimum(np.maximum(rates, lowest), _MAX_CUT_RATE)

    def _flat_sentences(self) -> Iterator[tuple[int, int, np.ndarray]]:
        offsets, per_symbol = self.corpus.offsets, self.program.nodes_per_symbol
        for first, stop in batches(offsets, 2**22 // per_symbol):
            checkpoint()
            rows, bound = self.sentences[first:stop], (offsets[stop] - offsets[first]) * per_symbol
            starts, sizes = rows["label_start"], rows["label_size"]
            yield (
                first,
                stop,
                flatten(self.franchise, self.franchise.tokens, starts, sizes, bound)[0],
            )


def _count_occurrences(packed: Packed) -> np.ndarray:
    """Count how often each table's subtree occurs in the corpus, within other tables too."""
    n_tables = len(packed.lengths)
    positions, children = table_references(packed.tokens)
    owners = np.searchsorted(running_total(packed.label_sizes), positions, "right")
    owners[owners > n_tables] = 0
    # One level down at a time, from the sentences, which stand in row 0.
    level: np.ndarray = np.zeros(n_tables + 1)
    total = np.zeros(n_tables + 1)
    level[0] = 1.0
    while level.any():
        level = np.bincount(children, level[owners], n_tables + 1)
        total += level
    return total[1:].astype(np.int64)
