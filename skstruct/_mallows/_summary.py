"""The posterior's summary: the segmentation that agrees with the most draws, unit by unit."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from skstruct._input.known import UNKNOWN
from skstruct._mallows._likelihood.vectors import VectorLikelihood
from skstruct._mallows._state import State
from skstruct._numba.jit import kernel

AVERAGED = ("topic_prior", "topic_word_prior", "dispersion")


class Summary:
    """The votes of the draws so far, and the sums of their hyperparameters."""

    def __init__(
        self, state: State, vectors: VectorLikelihood | None, saved: dict[str, Any] | None
    ) -> None:
        self.state, self.vectors = state, vectors
        self.identities = state.identities.copy()  # of the columns of `votes`
        shape = state.corpus.unit_offsets[-1], state.settings.n_topics
        self.votes: np.ndarray = saved["votes"] if saved else np.zeros(shape, dtype=np.int32)
        self.number_sums: np.ndarray = saved["number_sums"] if saved else np.zeros(shape[1])
        self.sums: dict[str, Any] = saved["sums"] if saved else dict.fromkeys(AVERAGED, 0.0)
        self.n_draws: int = saved["n_draws"] if saved else 0

    def record(self) -> None:
        """Let the present state vote for each unit's topic."""
        labels = self.state.labels()
        if self.state.guide.n_names:
            former = np.argsort(self.identities)[self.state.identities]
            self.identities = self.state.identities.copy()
        else:
            former = match_topics(self.votes, labels)
        self.votes = self.votes.take(former, axis=1)
        self.votes[np.arange(len(labels)), labels] += 1
        self.number_sums = self.number_sums[former] + np.arange(len(former))
        self.sums = {name: total + getattr(self.state, name) for name, total in self.sums.items()}
        self.n_draws += 1

    def result(self) -> dict[str, Any]:
        """Return the consensus labels, and the posterior means that the fitted model needs."""
        state, fixed = self.state, self.state.settings.dispersion
        ranking = self._ranking()
        votes, names = self.votes.take(ranking, axis=1), state.names[ranking]
        means = {name: total / self.n_draws for name, total in self.sums.items()}
        shares = votes / self.n_draws
        bag = shares.sum(axis=0) + state.guide.unit_counts[names] + means["topic_prior"]
        return {
            "labels": self._labels(votes, ranking),
            "shares": shares,
            "weights": bag / bag.sum(),
            "topic_word_prior": means["topic_word_prior"],
            "dispersion": means["dispersion"][:-1] if fixed is None else fixed,
            "gaussians": self.vectors and self.vectors.posterior(shares).mean(),
            "names": names,
            "identities": state.identities[ranking],
        }

    def _ranking(self) -> np.ndarray:
        """Order the topics by their mean numbers, unless that could break a forced order."""
        is_forced = np.isinf(self.state.dispersion).any()
        return np.argsort(self.number_sums * (not is_forced), kind="stable")

    def _labels(self, votes: np.ndarray, ranking: np.ndarray) -> np.ndarray:
        state = self.state
        if state.settings.digression:
            return votes.argmax(axis=1)
        # The draws agree on a known unit, and no number of other units may outvote it.
        votes = votes * np.where(state.guide.codes == UNKNOWN, 1, len(votes))[:, None]
        orders = np.argsort(ranking).astype(np.int32)[state.layouts.orders]
        return find_consensus(votes, state.corpus.unit_offsets, orders)

    def save(self) -> dict[str, Any]:
        """Return what `__init__` resumes from."""
        saved = {name: getattr(self, name) for name in ("votes", "number_sums", "sums", "n_draws")}
        return saved | {"numbered": self.state.identities[self._ranking()]}


def match_topics(votes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the column of `votes` that is each topic of a draw; topics swap their numbers."""
    n_units, n_topics = votes.shape
    ballots = sparse.csc_array(
        (np.ones(n_units), labels, np.arange(n_units + 1)), shape=(n_topics, n_units)
    )
    return linear_sum_assignment(ballots @ votes, maximize=True)[1]


@kernel
def _find_consensus(
    unit_offsets: np.ndarray, orders: np.ndarray, totals: np.ndarray, labels: np.ndarray
) -> None:
    for document, order in enumerate(orders):
        start, stop = unit_offsets[document], unit_offsets[document + 1]
        # Turn each unit's votes into the most that the units so far can get by each topic.
        for unit in range(start, stop):
            best = 0
            for topic in order:
                best = max(
                    best, totals[unit, topic] + (totals[unit - 1, topic] if unit > start else 0)
                )
                totals[unit, topic] = best
        place = len(order) - 1
        for unit in range(stop - 1, start - 1, -1):
            while place > 0 and totals[unit, order[place - 1]] == totals[unit, order[place]]:
                place -= 1
            labels[unit] = order[place]


def find_consensus(votes: np.ndarray, unit_offsets: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Return the labels with the most votes, among the layouts of each document in its order."""
    labels = np.empty(len(votes), dtype=np.int64)
    _find_consensus(unit_offsets, orders, votes.astype(np.int64), labels)
    return labels
