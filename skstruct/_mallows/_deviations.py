"""How a document departs from the plan that the training documents usually follow."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from skstruct._mallows._orders.inversions import count_inversions, log_normalizer
from skstruct._mallows._settings import TUNING
from skstruct._mallows._start import longest_runs


class Deviations(NamedTuple):
    """How one document departs from the usual plan."""

    missing: list[int]
    misplaced: list[int]
    log_probability: float


def _plan(labels: np.ndarray) -> np.ndarray:
    """Return a document's topics in order. One that returns stands where it lasts longest."""
    return np.array([topic for topic, _, _ in longest_runs(labels)], dtype=np.int64)


class Customs:
    """The sections that the training documents usually have, and the orders that they keep."""

    def __init__(self, structures: Iterable[np.ndarray], dispersion: np.ndarray) -> None:
        self.dispersion = np.append(dispersion, 0.0)
        plans = [_plan(labels) for labels in structures if len(labels)]
        leads = np.zeros((len(self.dispersion),) * 2)  # with itself, if it is present
        for plan in plans:
            leads[np.ix_(plan, plan)] += np.tri(len(plan)).T
        self.is_usual = leads.diagonal() > TUNING.usual_share * len(plans)
        self.usually_leads = leads > TUNING.usual_share * (leads + leads.T)

    def compare(self, labels: np.ndarray) -> Deviations:
        """Return the deviations of a document with these topics."""
        plan = _plan(labels)
        missing = np.setdiff1d(np.flatnonzero(self.is_usual), plan)
        return Deviations(missing.tolist(), self._misplaced(plan), self._log_probability(plan))

    def _misplaced(self, plan: np.ndarray) -> list[int]:
        """Blame the topics in the most wrong pairs. Of two that swap, either may have moved."""
        wrong = np.tril(self.usually_leads[np.ix_(plan, plan)])
        wrong, is_blamed = wrong | wrong.T, np.zeros(len(plan), dtype=bool)
        while (n_wrong := (wrong & ~is_blamed).sum(axis=1) * ~is_blamed).any():
            is_blamed |= n_wrong == n_wrong.max()
        return sorted(plan[is_blamed].tolist())

    def _log_probability(self, plan: np.ndarray) -> float:
        """Return that of the order under the Mallows distribution over the topics present."""
        if len(plan) < 2:
            return 0.0
        inversions = count_inversions(plan.argsort().argsort()[None])[0]
        dispersion = self.dispersion[np.sort(plan)[:-1]]
        penalty = dispersion[inversions > 0] @ inversions[inversions > 0]
        return float(-penalty - log_normalizer(dispersion, np.arange(len(plan), 1, -1)).sum())
