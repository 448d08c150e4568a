"""The kinds of regime that were found, and the densities and the path that they give to steps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._ihmm.regimes.dynamics.labelling import Labels
from skstruct._ihmm.regimes.dynamics.path import best_path
from skstruct._ihmm.regimes.dynamics.regression import fill_errors, log_densities, restart_cost
from skstruct._ihmm.regimes.dynamics.track import FORMS, Track, code_of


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

        def densities(first: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
            pieces = track.pieces(first, stop)
            forward = self._sum(track, lambda _: pieces)
            if not any(FORMS[form].span for form in self.forms):
                return forward, forward
            pieces[:, 2] = 1
            return self._sum(track, lambda _: pieces), forward

        path = best_path(densities, track.is_start, self.change_cost, restarts, self.shortest)
        return Labels(track, path)

    def log_densities(self, labels: Labels) -> np.ndarray:
        """Return each step's under each kind, in the direction that these labels give it."""
        return self._sum(labels.track, labels.pieces)

    def evidence(self, track: Track) -> np.ndarray:
        """Return each step's log density under each kind, given the best path for the others."""
        labels = self.decode(track)
        sums = self._sum(track, labels.pieces_across)
        if any(FORMS[form].span for form in self.forms):
            own = np.arange(track.n_steps), labels.given[labels.kinds]
            sums[own] = self.log_densities(labels)[own]
        return np.ascontiguousarray(sums, np.float64)

    def _sum(self, track: Track, pieces_for: Callable[[int], np.ndarray]) -> np.ndarray:
        steps = slice(pieces_for(0)[0, 0], pieces_for(0)[-1, 1])
        sums, errors = np.zeros((2, self.n_kinds, steps.stop - steps.start), np.float32)
        for channel, form, laws in zip(self.channels, self.forms, self.laws):
            checkpoint()
            pieces = pieces_for(FORMS[form].span)
            fill_errors(track.series[channel], code_of(FORMS[form]), pieces, laws, errors)
            logs = log_densities(errors, laws, track.blur[channel])
            logs *= np.float32(track.weights[channel]) * ~np.isnan(track.values[channel, steps])
            sums += logs
        return sums.T
