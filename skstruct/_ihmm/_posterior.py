"""From the draws after burn-in to one finite HMM."""

from typing import Any

import numpy as np

from skstruct._ihmm._chain import Chain
from skstruct._ihmm._emission import Emission, pad_states
from skstruct._ihmm._predictive import FrozenModel

_MAX_THINNING = 10
_ALIVE_SHARE = 0.9


class Posterior:
    """Sums of the counts over draws, slot by slot."""

    def __init__(self, saved: dict[str, Any] | None) -> None:
        self.n_sweeps: int = saved["n_sweeps"] if saved else 0
        self.n_draws: int = saved["n_draws"] if saved else 0
        self.traced: dict[str, float] = dict(saved["traced"]) if saved else {}
        # Each has the slots on its first axis; "rows" on its second too.
        self.sums = {k: v.copy(order="K") for k, v in saved["sums"].items()} if saved else {}

    def add(self, chain: Chain) -> None:
        """Add a draw, or skip it if the counts are large beside the data."""
        thinning = min(1 + chain.counts.size // len(chain.labels), _MAX_THINNING)
        self.n_sweeps += 1
        if (self.n_sweeps - 1) % thinning:
            return
        rows = chain.expected_rows()
        draw = {
            "rows": rows[:-1],
            "first_row": rows[-1],
            "sizes": chain.transitions.sum(axis=0),
            "n_alive": chain.weights > 0,
            "counts": chain.counts,
        }
        for name, value in draw.items():
            if name not in self.sums:
                self.sums[name] = np.zeros_like(value, dtype=np.float64)
            elif len(self.sums[name]) < chain.width:
                wider = pad_states(self.sums[name], chain.width)
                self.sums[name] = pad_states(wider.T, chain.width).T if name == "rows" else wider
            self.sums[name][tuple(map(slice, value.shape))] += value
        for name, number in chain.emission.traced().items():
            self.traced[name] = self.traced.get(name, 0.0) + number
        self.n_draws += 1

    def save(self) -> dict[str, Any]:
        return dict(vars(self))

    def freeze(self, emission: Emission, is_series: bool) -> dict[str, Any]:
        """Return the attributes of the states that matter, their slots, and the Viterbi labels.

        A state matters if it is alive in nearly all draws, and the labels use it.
        """
        n_alive = self.sums["n_alive"]
        slots = np.flatnonzero(n_alive >= _ALIVE_SHARE * n_alive.max())
        reader = type(emission)(emission.corpus, emission.setup)
        while True:
            attributes = self._attributes(emission, slots, is_series)
            labels = FrozenModel.from_attributes(reader, attributes).viterbi()
            uses = np.bincount(labels, minlength=len(slots))
            if uses.all():
                break
            slots = slots[uses > 0]
        order = np.argsort(-uses, kind="stable")
        return {
            "attributes": self._attributes(emission, slots[order], is_series),
            "labels": np.argsort(order)[labels],
            "numbers": self._numbers(slots[order]),
        }

    def _attributes(self, emission: Emission, slots: np.ndarray, is_series: bool) -> dict[str, Any]:
        rows = self.sums["rows"][np.ix_(slots, slots)]
        first_row = self.sums["sizes" if is_series else "first_row"][slots]
        traced = {name: value / self.n_draws for name, value in self.traced.items()}
        return {
            "startprob_": first_row / first_row.sum(),
            "transmat_": rows / rows.sum(axis=1, keepdims=True),
            **emission.describe(self.sums["counts"][slots] / self.n_draws, traced),
        }

    def _numbers(self, slots: np.ndarray) -> np.ndarray:
        """Return each slot's state number: first these slots, then the others by falling use."""
        others = np.argsort(-self.sums["sizes"], kind="stable")
        return np.argsort(np.append(slots, others[~np.isin(others, slots)]))
