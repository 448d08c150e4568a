"""One chain: the start, sweeps over sentences, labels and hyperparameters, and its summary."""

from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._consensus import DrawHistory
from skstruct._adaptor._derivations import list_nodes, segment_ends, table_references
from skstruct._adaptor._frozen import Average
from skstruct._adaptor._hyperparameters import (
    count_seatings,
    log_joint,
    resample_concentration,
    resample_discount,
)
from skstruct._adaptor._program import Program
from skstruct._adaptor._search import Search
from skstruct._adaptor._state import Corpus, State
from skstruct._adaptor._storage import Packed, empty_packed, pack
from skstruct._ragged import offsets_of

START_DISCOUNT, START_CONCENTRATION = 0.1, 100.0

# The burn-in tunes each sentence's chance of a cut towards this rate of acceptance. A long
# sentence is always cut, which bounds the length of windows.
_TARGET_ACCEPTANCE = 0.9
_LONG_SENTENCE = 64
_START_CUT_RATE, _MIN_CUT_RATE, _MAX_CUT_RATE = 0.1, 0.03, 0.5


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
        self.settings, self._rng = settings, rng
        self.state = State(corpus, settings.program, rng)
        self._search = Search(self.state, rng)
        self._adapted = sorted(settings.program.rule_set.adapted)
        self._history = DrawHistory(len(corpus.terminals), saved and saved["history"])
        self._average = Average(settings.program, saved and saved["average"])
        if saved is None:
            self._tallies = np.zeros((2, len(self.state.sentences)), np.int64)
            self._start()
        else:
            self._tallies = np.array(saved["tallies"])
            self.state.load(Packed(**saved["packed"]), saved["discounts"], saved["concentrations"])
            self.state.sentences["cut_rate"] = saved["cut_rates"]

    def sweep(self, burn_in_progress: float | None) -> None:
        """Resample each sentence, each table's label, and the hyperparameters.

        The first half of the burn-in anneals, and the second searches.
        """
        state, is_exact, power = self.state, self.settings.exact, 1.0
        if burn_in_progress is not None and burn_in_progress < 0.5:
            power = self.settings.temperature ** (2.0 * burn_in_progress - 1.0)
        elif burn_in_progress is not None:
            self._search.step(is_exact)
        state.resample_sentences(is_exact, power)
        if burn_in_progress is not None:
            self._tune_cut_rates()
        state.relabel_tables(is_exact, power)
        self.resample_hyperparameters()
        state.tidy()

    def resample_hyperparameters(self) -> None:
        """Slice-sample the discounts and concentrations that are not fixed."""
        for number, seating in count_seatings(self.state.franchise).items():
            row = self.state.franchise.nonterminals[number]
            discount, concentration = float(row["discount"]), float(row["concentration"])
            if self.settings.discounts[number] is None:
                discount = resample_discount(self._rng, seating, discount, concentration)
            if self.settings.concentrations[number] is None:
                concentration = resample_concentration(self._rng, seating, discount, concentration)
            row["discount"], row["concentration"] = discount, concentration

    def statistics(self) -> dict[str, float]:
        """Return the values to trace. The log joint is given the hyperparameters."""
        sentences, rows = self.state.sentences, self.state.franchise.nonterminals
        values = {
            "log_joint": log_joint(self.state.franchise),
            "n_tables": float(rows["uses"][self._adapted].sum()),
            "acceptance": sentences["n_accepted"].sum() / sentences["n_proposed"].sum(),
        }
        for number in self._adapted:
            name = self.settings.program.rule_set.names[number]
            if self.settings.discounts[number] is None:
                values[f"discount[{name}]"] = rows["discount"][number]
            if self.settings.concentrations[number] is None:
                values[f"concentration[{name}]"] = rows["concentration"][number]
        return values

    def record(self) -> None:
        """Add the segmentation to the history and, now and then, the counts to the average."""
        self._history.offer(self.draw)
        self._average.offer(self.state.franchise)
        self._tallies[0] += self.state.sentences["n_accepted"]
        self._tallies[1] += self.state.sentences["n_proposed"]

    def draw(self) -> np.ndarray:
        """Return a bit for each symbol, set if a segment ends with it."""
        offsets = self.state.corpus.offsets
        is_end = np.zeros(offsets[-1], bool)
        for first, stop, flat in self.state.flat_sentences(self.settings.is_unit):
            units = list_nodes(self.state.franchise, flat, self.settings.is_unit)
            length = offsets[stop] - offsets[first]
            is_end[offsets[first] : offsets[stop]] = segment_ends(units, length)
        is_end[offsets[1:] - 1] = True
        return np.packbits(is_end)

    def summary(self) -> dict[str, Any]:
        """Return the recorded segmentations, the averaged model and the last state's lexicon."""
        packed, _ = pack(self.state.franchise, self.state.sentences)
        return {
            "draws": self._history.draws,
            "average": self._average.save(),
            "tallies": self._tallies,
            "lexicon": (packed.nonterminals, packed.text_starts, packed.lengths),
            "occurrences": _count_occurrences(packed),
        }

    def save(self) -> dict[str, Any]:
        """Return the seating, the hyperparameters and what has been recorded."""
        rows = self.state.franchise.nonterminals
        return {
            "packed": pack(self.state.franchise, self.state.sentences)[0]._asdict(),
            "discounts": rows["discount"][self._adapted],
            "concentrations": rows["concentration"][self._adapted],
            "cut_rates": self.state.sentences["cut_rate"].copy(),
            "tallies": self._tallies,
            "history": self._history.save(),
            "average": self._average.save(),
        }

    def _start(self) -> None:
        """Draw each sentence's first tree: from the prior, or given the sentences before it."""
        state, prior = self.state, None
        discounts, concentrations = (
            np.array([default if given[n] is None else given[n] for n in self._adapted])
            for given, default in (
                (self.settings.discounts, START_DISCOUNT),
                (self.settings.concentrations, START_CONCENTRATION),
            )
        )
        state.load(empty_packed(len(state.sentences)), discounts, concentrations)
        if self.settings.init == "batch":
            prior = state.franchise
            state.load(empty_packed(len(state.sentences)), discounts, concentrations)
        state.resample_sentences(False, proposer=prior)
        state.sentences["cut_rate"] = _START_CUT_RATE * (state.sentences["length"] > _LONG_SENTENCE)

    def _tune_cut_rates(self) -> None:
        sentences = self.state.sentences
        shortfall = _TARGET_ACCEPTANCE - sentences["n_accepted"] / sentences["n_proposed"]
        lowest = _MIN_CUT_RATE * (sentences["length"] > _LONG_SENTENCE)
        rates = sentences["cut_rate"] + 0.2 * shortfall
        sentences["cut_rate"] = np.minimum(np.maximum(rates, lowest), _MAX_CUT_RATE)


def _count_occurrences(packed: Packed) -> np.ndarray:
    """Count how often each table's subtree occurs in the corpus, within other tables too."""
    n_tables = len(packed.lengths)
    positions, children = table_references(packed.tokens)
    owners = np.searchsorted(offsets_of(packed.label_sizes), positions, "right")
    owners[owners > n_tables] = 0
    # One level down at a time, from the sentences, which stand in row 0.
    level: np.ndarray = np.zeros(n_tables + 1)
    total = np.zeros(n_tables + 1)
    level[0] = 1.0
    while level.any():
        level = np.bincount(children, level[owners], n_tables + 1)
        total += level
    return total[1:].astype(np.int64)
