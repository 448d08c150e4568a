"""A kind for each step, the regression that suits each channel under it, and what they cost."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from skstruct._core.chains import checkpoint
from skstruct._ihmm.regimes.dynamics.regression import DOF, fit_student, restart_cost
from skstruct._ihmm.regimes.dynamics.track import FORMS, Track

# Beyond twice this many steps, a sample of this many shortlists the forms.
_SAMPLE_STEPS = 3000
# A line holds only at its own times. These nats per kind favour a slope, which can come back.
_LINE_CHARGE = 3.0
# What it costs to say which lags. Without it, a plain step passes for wander with an outlier.
_LAGS_CHARGE = 4.0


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

    @functools.cached_property
    def _pasts(self) -> np.ndarray:
        """Each step's number of earlier steps in its run, or infinity if it has no more later."""
        ages = np.arange(len(self.kinds)) - self.starts.repeat(self.lengths)
        return np.where(2 * ages + 1 < self.lengths.repeat(self.lengths), ages, np.inf)

    def design(self, channel: int, form: int, steps: np.ndarray) -> np.ndarray:
        """Return the rows of these steps, read backward where their run has too short a past."""
        return self.track.design(channel, FORMS[form], steps, self._pasts[steps] < FORMS[form].span)

    def design_across(self, channel: int, form: int, steps: np.ndarray) -> np.ndarray:
        """Return the rows as a neighbouring run would read them, if it reached over the change."""
        span, track = FORMS[form].span, self.track
        ages = steps - self.starts.repeat(self.lengths)[steps]
        rests = self.lengths.repeat(self.lengths)[steps] - 1 - ages
        is_opening = (ages == track.before[steps]) & (self._pasts[steps] < span)
        is_closing = (rests < track.after[steps]) & (rests < np.minimum(span, ages))
        return track.design(channel, FORMS[form], steps, is_opening | is_closing)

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
        """Return the cheapest of these forms. `weights` are the seen steps' in a similar fit."""
        seen = self.track.seen[channel]
        if len(forms) > 2 and len(seen) > 2 * _SAMPLE_STEPS > 100 * self.n_kinds:
            few = np.unique(np.random.default_rng(0).integers(len(seen), size=_SAMPLE_STEPS))
            fits = [self._fit_form(channel, form, seen[few], weights[few]) for form in forms]
            forms = [fit.form for fit in sorted(fits, key=lambda f: f.misfit + f.charge / 2)[:3]]
        fits = [self._fit_form(channel, form, seen, weights) for form in forms]
        return min(fits, key=lambda fit: fit.cost)

    def _fit_form(self, channel: int, form: int, steps: np.ndarray, start: np.ndarray) -> Channel:
        checkpoint()
        rows, kinds = self.design(channel, form, steps), self.kinds[steps]
        laws, weights = np.empty((self.n_kinds, rows.shape[1])), start.copy()
        counts = np.bincount(kinds, minlength=self.n_kinds).astype(float)
        grams, blur = np.empty((*laws.shape, rows.shape[1])), self.track.blur[channel]
        misfit, charge = fit_student(rows, kinds, counts, blur, weights, grams, laws)
        charge += _LAGS_CHARGE * bool(FORMS[form].span)
        if FORMS[form].span > 4 or (FORMS[form].drifts and FORMS[form].span > 1):
            # A mean of many lags gives each sequence a level of its own, as a new kind would.
            n_sequences = len(self.starts) - len(self.changes)
            charge += (n_sequences - 1) * 3 * restart_cost(laws).mean()
        charge += _LINE_CHARGE * FORMS[form].has_time * (self.n_kinds - 1)
        if FORMS[form].span and len(self.changes) and len(steps):
            firsts = self.changes[np.isin(self.changes, steps, kind="table")]
            # What a run's further lags tell of it, a forward reading would have had to pay for.
            further = grams.diagonal(axis1=1, axis2=2)[:, 3:-1].T / (counts + 1) / laws[:, -1]
            misfit += (
                0.5 * np.log(np.maximum(further / 10, 1)).sum(axis=0)[self.kinds[firsts]].sum()
            )
            misfit += self._jump_costs(channel, form, laws[self.kinds[firsts]], firsts).sum()
        return Channel(form, laws, misfit, charge, weights)

    def _jump_costs(self, channel: int, form: int, laws: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Charge a run's first step by the worse direction, or a change would hide any jump."""
        falls = []
        for is_backward in (False, True):
            rows = self.track.design(channel, FORMS[form], at, is_backward)
            squares = (rows[:, -1] - (rows * laws)[:, :-1].sum(axis=1)) ** 2
            falls.append(np.log1p((squares + self.track.blur[channel]) / (DOF * laws[:, -1])))
        return np.clip(0.5 * (DOF + 1) * (falls[0] - falls[1]), 0, restart_cost(laws))


def log_choices(n: float, k: float) -> float:
    """Return the log of the number of ways to choose k of n."""
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
