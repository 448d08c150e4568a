"""From the draws after burn-in to one finite HMM."""

from typing import Any

import numpy as np

from skstruct._core.ragged import to_ragged
from skstruct._core.threads import cut, run_pieces
from skstruct._ihmm.chain.arrays import pad_states
from skstruct._ihmm.chain.constraint import Naming
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.fitted.predictive import FrozenModel
from skstruct._input.known import UNKNOWN
from skstruct._numba.jit import kernel

N_CANDIDATES = 4


class Summary:
    """A vote on each step's state, and sums of the counts over draws, slot by slot."""

    def __init__(self, n_steps: int, saved: dict[str, Any] | None) -> None:
        shape = n_steps, N_CANDIDATES
        self.candidates = np.array(saved["candidates"]) if saved else np.full(shape, -1, np.int16)
        self.votes = np.array(saved["votes"]) if saved else np.zeros(shape, np.int32)
        self.n_sweeps: int = saved["n_sweeps"] if saved else 0
        self.n_draws: int = saved["n_draws"] if saved else 0
        # The sweeps for which each slot's present state has lived, since slots are reused.
        self.ages = np.array(saved["ages"]) if saved else np.zeros(0)
        self.traced: dict[str, float] = dict(saved["traced"]) if saved else {}
        # Each has the slots on its first axis; "rows" on its second too.
        self.sums = {k: np.array(v) for k, v in saved["sums"].items()} if saved else {}

    def add(self, chain: Chain) -> None:
        """Add a draw."""
        run_pieces(
            lambda rows: _vote(chain.labels[rows], self.candidates[rows], self.votes[rows]),
            cut(len(self.votes)),
            chain.latents.n_threads,
        )
        width = max(len(self.ages), chain.width)
        self.ages = (pad_states(self.ages, width) + 1) * pad_states(chain.weights > 0, width)
        self.n_sweeps += 1
        rows = chain.expected_rows()
        draw = {
            "rows": rows[:-1],
            "first_row": rows[-1],
            "sizes": chain.transitions.sum(axis=0),
            "counts": chain.counts,
        }
        for name, value in draw.items():
            if name not in self.sums:
                self.sums[name] = np.zeros_like(value, dtype=np.float64)
            elif len(self.sums[name]) < chain.width:
                wider = pad_states(self.sums[name], chain.width)
                self.sums[name] = pad_states(wider.T, chain.width).T if name == "rows" else wider
            self.sums[name][tuple(map(slice, value.shape))] += value
        for name, number in chain.latents.traced().items():
            self.traced[name] = self.traced.get(name, 0.0) + number
        self.n_draws += 1

    def save(self) -> dict[str, Any]:
        return dict(vars(self))

    def freeze(self, family: Family, is_series: bool, naming: Naming | None) -> dict[str, Any]:
        """Return the labels, their states' attributes and names, and each slot's state number.

        `naming` is that of the last draw.
        """
        labels = self._elect(family, is_series, naming)
        uses = np.bincount(labels)
        slots = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
        numbers = self._numbers(slots)
        attributes = self._attributes(family, slots, is_series)
        names: list[str | None] = [None] * len(slots)
        if naming is not None and family.known is not None:
            codes = family.known.naming(numbers[labels], len(slots)).of_states
            names = [None if code == UNKNOWN else family.known.names[code] for code in codes]
        return {
            "attributes": attributes,
            "row_labels": numbers[labels],
            "numbers": numbers,
            "names": names,
        }

    def _find_lasting(self, shortest_run: int) -> np.ndarray:
        """Tell which states lived through all draws, or are heirs to the rows of one that died.

        A new state can take over a whole run. It is told from a brief one by the run's length, so
        there are no heirs where a run may be a single row.
        """
        is_lasting = self.ages == self.ages.max()
        if shortest_run == 1:
            return is_lasting
        kept = (self.votes * is_lasting[self.candidates]).sum(axis=1)
        is_orphan = 2 * kept < self.votes.sum(axis=1)
        candidates = self.candidates[is_orphan]
        votes = self.votes[is_orphan] * ((self.ages > 0) & ~is_lasting)[candidates]
        heirs = candidates[np.arange(len(votes)), votes.argmax(axis=1)][votes.any(axis=1)]
        return is_lasting | (np.bincount(heirs, minlength=len(self.ages)) >= shortest_run)

    def _elect(self, family: Family, is_series: bool, naming: Naming | None) -> np.ndarray:
        """Return each row's most frequent slot among the lasting states that it may take.

        If it has no vote for any, it gets its state on the Viterbi path through them.
        """
        is_lasting = self._find_lasting(family.shortest_run)
        votes = self.votes.copy()
        if naming is not None:
            names = pad_states(naming.of_states, len(self.ages), UNKNOWN)
            for name in range(naming.n_names):
                is_lasting[np.argmax(self.ages * (names == name))] = True
            of_rows = naming.of_rows[:, None]
            votes *= (of_rows == UNKNOWN) | (of_rows == names[self.candidates])
        votes *= is_lasting[self.candidates]
        labels = np.take_along_axis(self.candidates, votes.argmax(axis=1)[:, None], 1)[:, 0]
        has_vote = votes.any(axis=1)
        if has_vote.all():
            return labels
        slots = np.flatnonzero(is_lasting)
        model = FrozenModel.from_attributes(family, self._attributes(family, slots, is_series))
        if naming is not None:
            model.naming = naming._replace(of_states=pad_states(names[slots], model.width, UNKNOWN))
        return np.where(has_vote, labels, slots[model.best_path()])

    def _attributes(self, family: Family, slots: np.ndarray, is_series: bool) -> dict[str, Any]:
        rows = self.sums["rows"][np.ix_(slots, slots)]
        first_row = self.sums["sizes" if is_series else "first_row"][slots]
        traced = {name: value / self.n_draws for name, value in self.traced.items()}
        return {
            "startprob_": first_row / first_row.sum(),
            "transmat_": rows / rows.sum(axis=1, keepdims=True),
            **family.describe(self.sums["counts"][slots] / self.n_draws, traced),
        }

    def _numbers(self, slots: np.ndarray) -> np.ndarray:
        """Return each slot's state number: first these slots, then the others by falling use."""
        others = np.argsort(-self.sums["sizes"], kind="stable")
        return np.argsort(np.append(slots, others[~np.isin(others, slots)]))


def best_chain(summaries: list[dict[str, Any]]) -> int:
    """Return the chain whose set of states the search would prefer."""
    return int(np.argmax([summary.get("log_evidence", 0.0) for summary in summaries]))


def renumber_draws(
    draws: np.ndarray, family: Family, start: dict[str, Any], summary: dict[str, Any]
) -> list[np.ndarray]:
    """Return the draws from before a warm start, numbered as the states are numbered now."""
    is_series, earlier = draws[0].dtype != object, start["numbers"]
    if earlier is None:  # format 1 did not keep them
        recorded = Summary(len(family.rows.values), start["posterior"])
        earlier = recorded.freeze(family, is_series, None)["numbers"]
    # A summary that began anew, after a correction, may have fewer slots.
    numbers = np.append(summary["numbers"], np.arange(len(summary["numbers"]), len(earlier)))
    numbers = numbers[np.argsort(earlier)]
    return [numbers[d] if is_series else to_ragged([numbers[path] for path in d]) for d in draws]


@kernel
def _vote(labels: np.ndarray, candidates: np.ndarray, votes: np.ndarray) -> None:
    """Count one draw among each step's few candidates, as Misra and Gries find frequent items."""
    for step in range(len(labels)):
        place = -1
        for index in range(N_CANDIDATES):
            if candidates[step, index] == labels[step]:
                place = index
                break
            if place < 0 and votes[step, index] == 0:
                place = index
        if place >= 0:
            candidates[step, place] = labels[step]
            votes[step, place] += 1
        else:
            for index in range(N_CANDIDATES):
                votes[step, index] -= 1
