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


def _plan(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a document's topics in order, and their shares of it.

    One that returns stands where it lasts longest.
    """
    topics, starts, stops = np.array(longest_runs(labels), dtype=np.int64).reshape(-1, 3).T
    return topics, (stops - starts) / max(len(labels), 1)


class Customs:
    """The sections that the training documents usually have, and the orders that they keep.

    Where the topics are `in_doubt`, the model itself misses short sections and finds stray ones,
    so a deviation must be larger than those that it commonly sees.
    """

    def __init__(
        self, structures: Iterable[np.ndarray], dispersion: np.ndarray, *, in_doubt: bool
    ) -> None:
        self.dispersion = np.append(dispersion, 0.0)
        plans = [_plan(labels) for labels in structures if len(labels)]
        leads = np.zeros((len(self.dispersion),) * 2)  # with itself, if it is present
        sizes = np.zeros((len(plans), len(leads)))
        for number, (plan, shares) in enumerate(plans):
            leads[np.ix_(plan, plan)] += np.tri(len(plan)).T
            sizes[number, plan] = shares
        presence = leads.diagonal() / len(plans)
        self.is_usual = presence > TUNING.usual_share
        self.usually_leads = leads > TUNING.usual_share * (leads + leads.T)
        self.log_odds = np.log((leads + 1) / (leads.T + 1)) * self.usually_leads
        self.common_disorder, self.scraps = 0.0, np.zeros(len(leads))
        if in_doubt:
            usual_sizes = sizes.sum(axis=0) / np.maximum(leads.diagonal(), 1)
            self.scraps = TUNING.scrap_share * usual_sizes
            is_absent, lengths = sizes <= self.scraps, usual_sizes * presence.sum()  # about 1
            absence = is_absent.mean(axis=0)
            self.is_usual &= absence < TUNING.common_absence * lengths
            # Many sections that are each seldom absent would still flag most documents.
            ranking = np.lexsort((absence / np.maximum(lengths, 1e-9), ~self.is_usual))
            flagged = np.logical_or.accumulate(is_absent[:, ranking], axis=1).mean(axis=0)
            self.is_usual[ranking[flagged > TUNING.most_incomplete]] = False
            disorders = [self._disorder(*plan) for plan in plans]
            self.common_disorder = float(np.quantile(disorders, TUNING.common_disorder))

    def compare(self, labels: np.ndarray) -> Deviations:
        """Return the deviations of a document with these topics."""
        plan, shares = _plan(labels)
        missing = np.setdiff1d(np.flatnonzero(self.is_usual), plan[shares > self.scraps[plan]])
        is_disordered = self._disorder(plan, shares) > self.common_disorder
        misplaced = self._misplaced(plan) if is_disordered else []
        return Deviations(missing.tolist(), misplaced, self._log_probability(plan))

    def _disorder(self, plan: np.ndarray, shares: np.ndarray) -> float:
        """Sum the pairs in the wrong order, weighed by their lengths and by how rare that is."""
        return float(np.sqrt(shares) @ np.tril(self.log_odds[np.ix_(plan, plan)]) @ np.sqrt(shares))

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
