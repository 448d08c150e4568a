"""From many short runs to few long ones, by taking out the weakest change again and again."""

import heapq
import math
from collections.abc import Callable

import numpy as np

from skstruct._core.chains import checkpoint

# A function of three edges: the change in the middle, and its neighbours.
OfChange = Callable[[int, int, int], float]


class Runs:
    """Runs of rows. The `fixed` edges, at which sequences start and end, never move or go."""

    def __init__(
        self, edges: np.ndarray, fixed: np.ndarray, strength: OfChange, best_place: OfChange
    ) -> None:
        self.strength, self.best_place = strength, best_place
        self.places: list[int] = edges.tolist()
        self.is_free: list[bool] = (~np.isin(edges, fixed)).tolist()
        self.is_kept = np.ones(len(edges), dtype=np.bool_)
        self.before, self.after = list(range(-1, len(edges))), list(range(1, len(edges) + 1))
        self.strengths = [math.inf] * len(edges)
        self.queue: list[tuple[float, int]] = []
        for change in range(len(edges)):
            self._weigh(change)

    @property
    def edges(self) -> np.ndarray:
        return np.array(self.places)[self.is_kept]

    def _weakest(self) -> float:
        """Return the strength of the weakest change, or infinity if none is left."""
        while self.queue and self.queue[0][0] != self.strengths[self.queue[0][1]]:
            heapq.heappop(self.queue)
        return self.queue[0][0] if self.queue else math.inf

    def merge_up_to(self, limit: float) -> None:
        """Take out changes until all are stronger than the limit."""
        while self._weakest() <= limit:
            checkpoint()
            change = self.queue[0][1]
            left, right = self.before[change], self.after[change]
            self.after[left], self.before[right] = right, left
            self.is_kept[change], self.strengths[change] = False, math.inf
            for other in (left, right):
                if self.is_free[other]:
                    self.places[other] = int(self.best_place(*self._around(other)))
            for other in (self.before[left], left, right, self.after[right]):
                if 0 <= other < len(self.places):
                    self._weigh(other)

    def _around(self, change: int) -> tuple[int, int, int]:
        places = self.places
        return places[self.before[change]], places[change], places[self.after[change]]

    def _weigh(self, change: int) -> None:
        if self.is_free[change]:
            self.strengths[change] = self.strength(*self._around(change))
            heapq.heappush(self.queue, (self.strengths[change], change))
