"""Propose runs at several time scales, group them into kinds, and keep the cheapest labelling.

The cost is a description length: the nats of the readings under their kinds' regressions, of
those regressions, and of the labels. One regime is always among the rivals.
"""

from typing import NamedTuple

import numpy as np

from skstruct._ihmm.regimes.blocks import even_edges
from skstruct._ihmm.regimes.dynamics.kinds import Kinds
from skstruct._ihmm.regimes.dynamics.labelling import Channel, Labels, log_choices
from skstruct._ihmm.regimes.dynamics.merging import Groups
from skstruct._ihmm.regimes.dynamics.regression import DOF
from skstruct._ihmm.regimes.dynamics.track import FORMS, LEVEL, Form, Track, lags_within

# The steps in a block, at each time scale.
_BLOCKS = (256, 64, 16, 4)
_MOST_ROUNDS = 4
# A third or later kind must gain this many nats, since some of so many always gain a little.
_FURTHER_KIND = 3.0
# A squared scale below this is that of readings without noise.
_EXACT = 1e-5


class Fit(NamedTuple):
    """Labels, each channel's regression under them, and the cost of all."""

    labels: Labels
    channels: list[Channel]
    cost: float


class Start(NamedTuple):
    """A first fit, and the runs that it was grouped from."""

    fit: Fit
    runs: Labels


class Search:
    """`steady` is the fit of one regime. No run between two others is under `shortest` steps."""

    def __init__(self, track: Track, shortest: int) -> None:
        self.track, self.shortest = track, shortest
        one = Labels(track, np.zeros(track.n_steps, np.int64))
        channels = [one.fit(c, one.forms(), _plain_weights(r)) for c, r in enumerate(track.values)]
        self.steady = Fit(one, channels, track.weights @ [channel.cost for channel in channels])

    def blocks(self) -> list[int]:
        """Return the time scales that the data have room for, the longest first."""
        longest = np.diff(self.track.offsets).max() if len(self.track.weights) else 0
        return [block for block in _BLOCKS if 2 * block <= longest and 4 * block > self.shortest]

    def start(self, block: int) -> Start:
        """Return the first fit at one time scale.

        The forms that suit the proposed runs need not tell their kinds apart. A regression on the
        past follows any level; a line suits one run alone; and a long past predicts several exact
        rhythms at once. So simpler forms are tried beside them.
        """
        runs = self._propose(block)
        fits, allowed = [self.fit(runs)], runs.forms()
        chosen = [(FORMS[own.form], np.median(own.laws[:, -1])) for own in fits[0].channels]
        for is_needed, is_simpler in (
            (
                any(form != LEVEL and form.width <= 3 for form, _ in chosen),
                lambda form: form == LEVEL,
            ),
            (any(form.has_time for form, _ in chosen), lambda form: form.drifts or form == LEVEL),
            (
                any(form.width > 3 and scale < _EXACT for form, scale in chosen),
                lambda f: f.width <= 3,
            ),
        ):
            if is_needed:
                fits.append(self.fit(runs, forms=[n for n in allowed if is_simpler(FORMS[n])]))
        return Start(_cheapest([self._settle(fit, runs) for fit in fits]), runs)

    def finish(self, starts: list[Start]) -> Fit:
        """Improve the two best starts that have a change, and return the cheapest fit."""
        cut = sorted((s for s in starts if s.fit.labels.n_kinds > 1), key=lambda s: s.fit.cost)
        if len(cut) > 1 and cut[0].fit.labels.agree_with(cut[1].fit.labels):
            del cut[1:]
        return _cheapest([self.steady, *(self._prune(self._improve(*start)) for start in cut[:2])])

    def fit(self, labels: Labels, like: Fit | None = None, forms: list[int] | None = None) -> Fit:
        """Fit each channel in the best of the forms. By default, those are its own in `like`."""
        if labels.n_kinds == 1:
            return self.steady
        if like and not forms and labels.agree_with(like.labels):
            return like
        forms = forms or (None if like else labels.forms())
        channels = [
            labels.fit(number, forms or [channel.form], channel.weights)
            for number, channel in enumerate((like or self.steady).channels)
        ]
        # A channel in which the kinds do not differ keeps its one law.
        own, steady = np.array([[c.cost for c in fit] for fit in (channels, self.steady.channels)])
        weights = self.track.weights
        which = log_choices(weights.sum(), weights[own < steady].sum())
        return Fit(labels, channels, weights @ np.minimum(own, steady) + which + labels.cost())

    def kinds(self, fit: Fit) -> Kinds:
        """Return the kinds, by the channels in which at least two of them are worth their laws."""
        share = min(2 / fit.labels.n_kinds, 1)
        pairs = list(enumerate(zip(fit.channels, self.steady.channels)))
        used = [n for n, (own, one) in pairs if own.misfit + share * own.charge < one.cost]
        used = (used or [number for number, _ in pairs]) if fit.labels.n_kinds > 1 else []
        forms, laws = [fit.channels[n].form for n in used], [fit.channels[n].laws for n in used]
        return Kinds(used, forms, laws, float(fit.labels.change_cost()), self.shortest)

    def step_gains(self, fit: Fit) -> np.ndarray:
        """Return each step's part in what a fit saves over one regime. All share the charges."""
        gains = np.zeros(self.track.n_steps)
        for own, one, weight in zip(fit.channels, self.steady.channels, self.track.weights):
            if own.cost < one.cost:
                is_seen = own.weights > 0
                scales = one.laws[0, -1] / own.laws[fit.labels.kinds[is_seen], -1]
                falls = own.weights[is_seen] / one.weights[is_seen]
                gains[is_seen] += weight * (np.log(scales) + (DOF + 1) * np.log(falls)) / 2
        return gains + (self.steady.cost - fit.cost - gains.sum()) / len(gains)

    def without_weakest(self, fit: Fit) -> tuple[int, Fit]:
        """Return the kind whose runs lose least under the others, and the fit that lacks it."""
        labels, kinds = fit.labels, self.kinds(fit)
        sums = np.add.reduceat(kinds.log_densities(labels), labels.starts, dtype=float)
        is_own = labels.of_runs[:, None] == np.arange(labels.n_kinds)
        losses = sums[is_own] - np.where(is_own, -np.inf, sums).max(axis=1)
        weakest = int(np.bincount(labels.of_runs, losses).argmin())
        return weakest, self._relabel(self.fit(kinds.without(weakest).decode(self.track), fit))

    def _propose(self, block: int) -> Labels:
        """Join blocks into runs, each of which is a kind of its own."""
        track, edges = self.track, even_edges(self.track.offsets, block)
        form = Form(lags_within(int(np.clip(block // 2 - 1, 1, 32))), has_time=True)
        sizes = np.full(len(track.weights), form.width + 1)
        groups = Groups(len(edges) - 1, sizes, track.blur, track.weights)
        blocks = np.arange(len(edges) - 1).repeat(np.diff(edges))
        pieces = self.steady.labels.pieces(form.span, Labels(track, blocks))
        for channel, (series, readings) in enumerate(zip(track.series, track.values)):
            groups.add(channel, series, form, pieces, _plain_weights(readings))
        return Labels(track, groups.runs(track.is_start[edges[:-1]]).cumsum()[blocks])

    def _settle(self, fit: Fit, cells: Labels) -> Fit:
        """Group the cells into kinds, in the forms of this fit, and then move the changes."""
        used = self.kinds(fit).channels
        if not used:
            return fit
        sizes = np.array([fit.channels[number].laws.shape[1] for number in used])
        groups = Groups(cells.n_kinds, sizes, self.track.blur[used], self.track.weights[used])
        for place, number in enumerate(used):
            form, weights = FORMS[fit.channels[number].form], fit.channels[number].weights
            pieces = fit.labels.pieces(form.span, cells)
            groups.add(place, self.track.series[number], form, pieces, weights)
        return self._relabel(self.fit(Labels(self.track, groups.kinds()[cells.kinds]), fit))

    def _relabel(self, fit: Fit) -> Fit:
        return self.fit(self.kinds(fit).decode(self.track), fit)

    def _improve(self, fit: Fit, runs: Labels) -> Fit:
        """Join kinds, or group the proposed runs anew, for as long as that gains."""
        for _ in range(_MOST_ROUNDS):
            fit = self.fit(fit.labels, fit, fit.labels.forms())
            cells = Labels(
                self.track, runs.kinds + np.append(0, np.diff(fit.labels.kinds) != 0).cumsum()
            )
            best = _cheapest([self._settle(fit, fit.labels), self._settle(fit, cells)])
            if best.cost > fit.cost - 1:
                break
            fit = best
        return fit

    def _prune(self, fit: Fit) -> Fit:
        while fit.labels.n_kinds > 1:
            fewer = self.without_weakest(fit)[1]
            if fewer.cost > fit.cost + _FURTHER_KIND * (fewer.labels.n_kinds > 1):
                break
            fit = fewer
        return fit


def _plain_weights(readings: np.ndarray) -> np.ndarray:
    return (~np.isnan(readings)).astype(np.float32)


def _cheapest(fits: list[Fit]) -> Fit:
    return min(fits, key=lambda fit: fit.cost)
