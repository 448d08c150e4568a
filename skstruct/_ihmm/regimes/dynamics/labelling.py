"""A kind for each step, the regression that suits each channel under it, and what they cost."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from skstruct._core.chains import checkpoint
from skstruct._ihmm.regimes.dynamics.regression import fill_errors, fit_student, restart_cost
from skstruct._ihmm.regimes.dynamics.track import FORMS, PIECE_STEPS, Track, code_of

# Beyond twice this many steps, a sample of this many shortlists the forms.
_SAMPLE_STEPS = 8000
# A line holds only at its own times. These nats per kind favour a slope, which can come back.
_LINE_CHARGE = 3.0
# What it costs to say which lags. Without it, a plain step passes for wander with an outlier.
_LAGS_CHARGE = 4.0
_GOLDEN_RATIO = 0.6180339887


class Channel(NamedTuple):
    """A form, a law per kind, the nats of the readings and of the laws, and each step's weight."""

    form: int
    laws: np.ndarray
    misfit: float
    charge: float
    weights: np.ndarray

    @property
    def cost(self) -> float:
        return self.misfit + self.charge


class Labels:
    """Kinds numbered from 0, the numbers that they were `given`, and their runs."""

    def __init__(self, track: Track, kinds: np.ndarray) -> None:
        self.track = track
        self.starts = np.flatnonzero(track.is_start[:-1] | (np.diff(kinds, prepend=-1) != 0))
        self.lengths = np.diff(self.starts, append=len(kinds))
        self.given, self.of_runs = np.unique(kinds[self.starts], return_inverse=True)
        self.kinds, self.n_kinds = self.of_runs.repeat(self.lengths), len(self.given)
        self.changes = self.starts[~track.is_start[self.starts]]
        self._pieces: dict[int, np.ndarray] = {}

    def agree_with(self, other: "Labels") -> bool:
        """Tell whether the two differ only in the numbers of their kinds."""
        if self.n_kinds != other.n_kinds or not np.array_equal(self.starts, other.starts):
            return False
        return len(np.unique(self.of_runs * self.n_kinds + other.of_runs)) == self.n_kinds

    def pieces(self, span: int, cells: "Labels | None" = None) -> np.ndarray:
        """Return the steps by kind, or by cell, read backward where a run has too short a past."""
        if cells is None and span in self._pieces:
            return self._pieces[span]
        turns = self.starts + np.minimum(span, self.lengths // 2)
        pieces = self.track.pieces(0, len(self.kinds), self.starts, turns, (cells or self).starts)
        pieces[:, 2] = pieces[:, 0] < turns[self.starts.searchsorted(pieces[:, 0], "right") - 1]
        pieces[:, 3] = (cells or self).kinds[pieces[:, 0]]
        return pieces if cells else self._pieces.setdefault(span, pieces)

    def pieces_across(self, span: int) -> np.ndarray:
        """Return the steps as a neighbouring run would read them, if it reached over the change."""
        reaches, stops = np.minimum(span, self.lengths // 2), self.starts + self.lengths
        opened = self.starts + reaches * self.track.is_start[self.starts]
        closing = stops - reaches * ~self.track.is_start[stops]
        pieces = self.track.pieces(0, len(self.kinds), self.starts, opened, closing)
        runs = self.starts.searchsorted(pieces[:, 0], "right") - 1
        pieces[:, 2] = (pieces[:, 0] < opened[runs]) | (pieces[:, 0] >= closing[runs])
        return pieces

    def cost(self) -> float:
        """Return the nats that say where the changes are, and each run's kind."""
        n_changes, n_kinds = len(self.changes), self.n_kinds
        places = log_choices(len(self.kinds), n_changes) + np.log1p(n_changes)
        firsts = (len(self.starts) - n_changes) * np.log(n_kinds)
        return places + firsts + n_changes * np.log(max(n_kinds - 1, 1)) - gammaln(n_kinds + 1)

    def change_cost(self) -> float:
        """Return what one more change would add to `cost`."""
        return np.log(len(self.kinds) / (len(self.changes) + 1) * max(self.n_kinds - 1, 1))

    def forms(self) -> list[int]:
        """Return the forms that the runs are long enough for."""
        length = np.average(self.lengths, weights=self.lengths)
        size = len(self.kinds) / self.n_kinds
        return [
            number
            for number, form in enumerate(FORMS)
            if 2 * form.span <= length and (form.width == 1 or 4 * form.width <= size)
        ]

    def fit(self, channel: int, forms: Sequence[int], weights: np.ndarray) -> Channel:
        """Return the cheapest of these forms. `weights` are the steps' in a similar fit."""
        share = _SAMPLE_STEPS / max(len(self.track.seen[channel]), 1)
        if len(forms) > 3 and share < 0.5 and _SAMPLE_STEPS > 50 * self.n_kinds:
            fits = (self._fit_form(channel, form, weights, share) for form in forms)
            ranked = sorted((fit.misfit + fit.charge / 2, fit.form) for fit in fits)
            forms = [form for _, form in ranked[:3]]
        fits = (self._fit_form(channel, form, weights) for form in forms)
        return min(fits, key=lambda fit: fit.cost)

    def errors(self, number: int, channel: Channel, steps: np.ndarray) -> np.ndarray:
        """Return a channel's errors at its first seen steps, in the scale of their kinds."""
        form, pieces = FORMS[channel.form], self.pieces(FORMS[channel.form].span)
        pieces = pieces[pieces[:, 0] <= steps[-1]]
        errors = np.empty((self.n_kinds, pieces[-1, 1]), np.float32)
        fill_errors(self.track.series[number], code_of(form), pieces, channel.laws, errors)
        return errors[self.kinds[steps], steps]

    def _fit_form(self, channel: int, form: int, start: np.ndarray, share: float = 1.0) -> Channel:
        checkpoint()
        track, pieces = self.track, self.pieces(FORMS[form].span)
        if share < 1:  # the same stretches for each form, in a pattern that follows no period
            pieces = pieces[pieces[:, 0] // PIECE_STEPS * _GOLDEN_RATIO % 1 < share]
        laws, weights = np.empty((self.n_kinds, FORMS[form].width + 1)), start.copy()
        misfit, charge = fit_student(
            track.series[channel], code_of(FORMS[form]), pieces, track.blur[channel], weights, laws
        )
        charge += _LAGS_CHARGE * bool(FORMS[form].span)
        n_sequences = len(self.starts) - len(self.changes)
        if n_sequences > 1 and FORMS[form].span > (1 if FORMS[form].drifts else 4):
            # A mean of many lags gives each sequence a level of its own, as a new kind would.
            charge += (n_sequences - 1) * 3 * restart_cost(laws).mean()
        charge += _LINE_CHARGE * FORMS[form].has_time * (self.n_kinds - 1)
        return Channel(form, laws, misfit, charge, weights)


def log_choices(n: float, k: float) -> float:
    """Return the log of the number of ways to choose k of n."""
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
