"""One chain: the start, sweeps over sentences, labels and hyperparameters, and its summary."""

from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._canonical import Codec
from skstruct._adaptor._corpus import LEXICON, Corpus
from skstruct._adaptor._engines.program import Program
from skstruct._adaptor._engines.roles import compile_guided
from skstruct._adaptor._franchise.derivations import list_nodes, segment_ends
from skstruct._adaptor._franchise.packing import empty_packed, pack
from skstruct._adaptor._hyperparameters import (
    MEAN_DISCOUNT,
    count_seatings,
    log_joint,
    resample_concentration,
    resample_discount,
)
from skstruct._adaptor._search import Search
from skstruct._adaptor._settings import TUNING
from skstruct._adaptor._state import State
from skstruct._adaptor._storage import restore_average, restore_trees, store_average, store_trees
from skstruct._adaptor._summary import Average, DrawHistory, count_occurrences
from skstruct._core.warm_start import digest_data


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
    is_word_list: bool = False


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
        self._guided, self._known = None, ""
        if corpus.known is not None and corpus.are_guided().any():
            self._guided = compile_guided(settings.program, settings.is_unit)
            self._known = digest_data([corpus.known["starts"], corpus.known["unit"]])
        self.state = State(corpus, settings.program, self._guided, rng)
        self._search = Search(self.state, rng)
        self._adapted = sorted(settings.program.rule_set.adapted)
        self._names = [settings.program.rule_set.names[number] for number in self._adapted]
        self._history = DrawHistory(len(corpus.terminals))
        self._average = Average(settings.program)
        self._pilot_size = _pilot_size(corpus, settings.is_word_list)
        if saved is None:
            self._start()
        else:
            self._resume(saved)

    def sweep(self, burn_in_progress: float | None) -> None:
        """Resample each sentence, each table's label, and the hyperparameters.

        The first half of the burn-in anneals, and the second searches. Until it ends, the copies
        of a sentence only move together. Where a pilot was annealed, the whole is not.
        """
        self._sweep(burn_in_progress, 1.0 if self._pilot_size else self.settings.temperature)

    def _sweep(self, burn_in_progress: float | None, temperature: float) -> None:
        state, inverse_temperature = self.state, 1.0
        # Refusals would keep the long yields of the start, whose trees are slow to be accepted.
        is_exact = self.settings.exact and burn_in_progress is None
        if burn_in_progress is not None and burn_in_progress < 0.5:
            inverse_temperature = temperature ** (2.0 * burn_in_progress - 1.0)
        elif burn_in_progress is not None:
            self._search.step(is_exact)
        state.resample_sentences(is_exact, inverse_temperature)
        if burn_in_progress is None:
            state.resample_single_copies(is_exact)
        state.relabel_tables(is_exact, inverse_temperature)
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
        sentences = self.state.sentences.take(self.state.shown)  # indexing copies field by field
        rows = self.state.franchise.nonterminals
        values = {
            "log_joint": log_joint(self.state.franchise),
            "n_tables": float(rows["uses"][self._adapted].sum()),
            "acceptance": sentences["n_accepted"].sum() / max(1, sentences["n_proposed"].sum()),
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
        if self._history.n_recorded.bit_count() == 1:  # ever more seldom, so that it stays small
            self._average.add(self.state.franchise)

    def draw(self) -> np.ndarray:
        """Return a bit for each symbol, set if a segment ends with it."""
        offsets = self.state.corpus.offsets
        is_end = np.zeros(offsets[-1], bool)
        for first, stop, flat in self.state.flat_sentences(self.settings.is_unit):
            units = list_nodes(self.state.franchise, flat, self.settings.is_unit)
            length = offsets[stop] - offsets[first]
            is_end[offsets[first] : offsets[stop]] = segment_ends(units, length)
        is_end[offsets[1:] - 1] = True
        return np.packbits(self.state.corpus.postpone_ends(is_end))

    def summary(self) -> dict[str, Any]:
        """Return the recorded segmentations, the averaged model and the last state's lexicon."""
        packed, _ = pack(self.state.franchise, self.state.sentences)
        return {
            "draws": self._history.draws,
            "average": self._average.save(),
            "lexicon": (packed.nonterminals, packed.text_starts, packed.lengths),
            "occurrences": count_occurrences(packed),
        }

    def save(self) -> dict[str, Any]:
        """Return the seating, the hyperparameters and what has been recorded."""
        state, codec = self.state, Codec(self.settings.program)
        rows = state.franchise.nonterminals[self._adapted]
        return {
            "trees": store_trees(codec, pack(state.franchise, state.sentences)[0]),
            "discounts": dict(zip(self._names, rows["discount"].tolist())),
            "concentrations": dict(zip(self._names, rows["concentration"].tolist())),
            "known": self._known,
            "average": store_average(codec, self._average.save()),
        } | self._history.save()

    def _resume(self, saved: dict[str, Any]) -> None:
        codec = Codec(self.settings.program)
        discounts, concentrations = (
            np.array([saved[parameter][name] for name in self._names])
            for parameter in ("discounts", "concentrations")
        )
        # What was recorded, and the trees of guided sentences, hold only for what was known then.
        is_same, state = saved["known"] == self._known, self.state
        guided = self._guided if is_same else None
        trees = restore_trees(codec, saved["trees"], state.corpus, guided)
        state.load(trees, discounts, concentrations)
        if is_same:
            self._history.load(saved)
            self._average.load(restore_average(codec, saved["average"]))
        else:
            state.unseat(np.flatnonzero(state.is_guided[state.sentences["sentence"]]))
            state.draw_missing_trees()

    def _start(self) -> None:
        """Draw each sentence's first tree: from the prior, or given the sentences before it.

        In a large corpus only a pilot starts so. It is burnt in, and the others are drawn given it.
        """
        state, prior, rule_set = self.state, None, self.settings.program.rule_set
        rows = []
        for number in self._adapted:
            fixed = self.settings.discounts[number], self.settings.concentrations[number]
            initial = rule_set.initial.get(number, (None, None))
            choices = zip(fixed, initial, (MEAN_DISCOUNT, TUNING.start_concentration))
            rows.append([next(v for v in values if v is not None) for values in choices])
        discounts, concentrations = np.reshape(rows, (-1, 2)).T
        no_trees = empty_packed(state.corpus.all_copies())
        state.load(no_trees, discounts, concentrations)
        if self.settings.init == "batch":
            prior = state.franchise
            state.load(no_trees, discounts, concentrations)
        if self._pilot_size:
            state.is_active = _choose_pilot(self._rng, state.corpus, self._pilot_size)
        state.draw_missing_trees(prior)
        if self._pilot_size:
            for done in range(TUNING.pilot_sweeps):
                self._sweep(done / TUNING.pilot_sweeps, self.settings.temperature)
            state.is_active[:] = True
            state.draw_missing_trees()


def _are_told(corpus: Corpus) -> np.ndarray:
    return corpus.are_guided() | (corpus.samples == LEXICON)


def _pilot_size(corpus: Corpus, is_word_list: bool) -> int:
    """Return its symbols, or 0 if the corpus is small or a pilot would have to hold most of it."""
    most, size = TUNING.most_without_pilot, TUNING.pilot_symbols
    if is_word_list:
        most, size = TUNING.most_list_without_pilot, TUNING.list_pilot_symbols
    lengths = np.diff(corpus.offsets)
    n_held = lengths @ _are_told(corpus) + lengths.max()
    return size if len(corpus.terminals) > max(most, 2 * n_held) else 0


def _choose_pilot(rng: np.random.Generator, corpus: Corpus, size: int) -> np.ndarray:
    """Mark random sentences, and all that the user has told something about."""
    order = rng.permutation(len(corpus.samples))
    n_chosen = np.searchsorted(np.cumsum(np.diff(corpus.offsets)[order]), size) + 1
    is_chosen = _are_told(corpus)
    is_chosen[order[:n_chosen]] = True
    return is_chosen
