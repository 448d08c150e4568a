"""The kinds of regime that were found, and the densities and the path that they give to steps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skstruct._ihmm.regimes.dynamics.labelling import Labels
from skstruct._ihmm.regimes.dynamics.path import best_path
from skstruct._ihmm.regimes.dynamics.regression import add_log_densities, restart_cost
from skstruct._ihmm.regimes.dynamics.track import FORMS, Track


class Kinds(NamedTuple):
    """The channels that tell the kinds apart, each with its form and a law per kind."""

    channels: list[int]
    forms: list[int]
    laws: list[np.ndarray]
    change_cost: float
    shortest: int

    @property
    def n_kinds(self) -> int:
        return len(self.laws[0]) if self.laws else 1

    def without(self, kind: int) -> "Kinds":
        return self._replace(laws=[np.delete(laws, kind, axis=0) for laws in self.laws])

    def decode(self, track: Track) -> Labels:
        """Return the most probable labels. Kinds that get no step lose their number."""
        if self.n_kinds == 1:
            return Labels(track, np.zeros(track.n_steps, np.int64))
        restarts = np.zeros(self.n_kinds)
        for channel, form, laws in zip(self.channels, self.forms, self.laws):
            restarts += bool(FORMS[form].span) * track.weights[channel] * restart_cost(laws)

        def densities(steps: np.ndarray, is_backward: bool) -> np.ndarray:
            return self._sum(
                track, steps, lambda c, f: track.design(c, FORMS[f], steps, is_backward)
            )

        path = best_path(densities, track.is_start, self.change_cost, restarts, self.shortest)
        return Labels(track, path)

    def log_densities(self, labels: Labels) -> np.ndarray:
        """Return each step's under each kind, in the direction that these labels give it."""
        steps = np.arange(len(labels.kinds))
        return self._sum(labels.track, steps, lambda c, form: labels.design(c, form, steps))

    def evidence(self, track: Track) -> np.ndarray:
        """Return each step's log density under each kind, given the best path for the others."""
        labels, steps = self.decode(track), np.arange(track.n_steps)
        sums = self._sum(track, steps, lambda c, form: labels.design_across(c, form, steps))
        if any(FORMS[form].span for form in self.forms):
            own = steps, labels.given[labels.kinds]
            sums[own] = self.log_densities(labels)[own]
        return sums

    def _sum(
        self, track: Track, steps: np.ndarray, design: Callable[[int, int], np.ndarray]
    ) -> np.ndarray:
        sums = np.zeros((len(steps), self.n_kinds))
        for channel, form, laws in zip(self.channels, self.forms, self.laws):
            rows = design(channel, form)
            add_log_densities(rows, laws, track.blur[channel], track.weights[channel], sums)
        return sums
