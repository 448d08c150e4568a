"""What `emission="auto"` makes of measurements.

The regressions of "dynamics" come first, since they are a density of the readings and have one
regime among their rivals. They decide wherever their errors pass for noise. Where these do not,
the data are more than any regression says, and so is its evidence. Then "pattern" or "level"
decides, which weigh a change against what the signal does anyway.
"""

from typing import Any, NamedTuple

import numpy as np

from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.reading.corpus import Corpus, some_steps
from skstruct._ihmm.regimes.blocks import cut_blocks
from skstruct._ihmm.regimes.checks import (
    SLOW_SHARE,
    are_phases,
    are_plain_levels,
    could_be_chance,
    differ_in_swing,
    explained_shares,
    find_jumps,
    flickers,
    follow_jumps,
    n_witnesses,
    period_of,
    strain,
)
from skstruct._ihmm.regimes.dynamics.family import SHORTEST_RUN, describe_fit, search_of
from skstruct._ihmm.regimes.dynamics.labelling import Labels
from skstruct._ihmm.regimes.dynamics.search import Fit, Search, Start
from skstruct._ihmm.regimes.dynamics.track import FORMS
from skstruct._ihmm.regimes.family import check_window
from skstruct._ihmm.regimes.lines import Level
from skstruct._ihmm.regimes.pattern import Pattern, TooShort
from skstruct._ihmm.regimes.settings import REGIMES
from skstruct._ihmm.regimes.switching import has_short_past, switching_emission

# A first fit with more strain than this is not worth improving.
_HOPELESS_STRAIN = 4.0
# Runs of random length have few brief ones among them if they average this many steps.
_LONG_RUN = 80
# Mean squared moves of standardised readings.
_ROUGH, _JUMPY = 0.01, 0.5
# With more of its variance than this between windows, a signal has no look to speak of.
_SMOOTH_SHARE = 0.9
# Levels are the plainer answer, so looks must explain this many times as much.
_CLEAR_GAIN = 1.5
# Changes on which this many channels agree are regimes, unless a summary finds a fair share.
_MANY_WITNESSES, _FAIR_SHARE = 2.0, 0.2
# A lead of so many nats per reading says little, but a channel that gains so many in all is sure.
_SLIGHT_LEAD, _SURE_NATS = 0.01, 10.0
# Brief states leave no pattern this many steps on.
_FAR_LAG = 40
# Beyond this many steps, a sample tells whether an HMM suits them, and at what scale to search.
_MANY_STEPS, _SAMPLE_STEPS = 25_000, 6000

_TOO_SHORT = "The sequences are too short for regimes, so each step has a Gaussian state."
_SWITCHES = "The state changes every few steps, and of the emissions for that, {!r} fits best."
_REGRESSIONS = "The regimes differ in {}, and what they leave unexplained is noise."
_SWINGS = "The regimes are those of how the signal looks, since it swings wider or higher in some."
_SHIFTS = "The regimes differ in level, around which the readings wander."
_SUMMARIES = "No regression explains the readings, so the regimes are those of {}."
_WITNESSES = "The regimes differ in {}, and several channels change at once."
_NO_GAIN = "There is one regime: no change explains more than it costs to describe."
_NO_STANDOUT = "There is one regime: no change stands out from what the signal does anyway."
_RHYTHM = "There is one regime: what changes comes back every {} steps, so it is a rhythm."


class Choice(NamedTuple):
    """An emission, why it was chosen, and its setup if that has been learnt."""

    emission: str
    reason: str
    setup: dict[str, Any] | None = None


def choose_for_readings(steps: Corpus, options: EmissionOptions) -> Choice:
    """Return the emission that suits these measurements."""
    if np.diff(steps.offsets).max() < 2 * SHORTEST_RUN <= len(steps.values) // 2:
        return Choice("gaussian", _TOO_SHORT)
    if options.window:
        check_window(options.window, steps)
    survey = _Survey(
        steps if len(steps.values) <= _MANY_STEPS else some_steps(steps, _SAMPLE_STEPS), options
    )
    if switching := _by_switching(survey):
        return switching
    if survey.steps is not steps:
        survey = _Survey(steps, options, survey.useful_blocks)
    search, fit = survey.search, survey.fit
    if survey.period:
        return survey.regressions(search.steady, _RHYTHM.format(survey.period))
    if survey.holds:
        reason = _REGRESSIONS if fit.labels.n_kinds > 1 else _NO_GAIN
        overlooked = _by_swings(search, fit, steps, options) or _by_shifts(survey)
        return overlooked or survey.regressions(fit, reason)
    choice, found = _by_summaries(search, steps, options)
    if n_witnesses(search, fit) >= _MANY_WITNESSES and not are_phases(search, fit):
        gain = search.steady.cost - search.fit(found).cost
        if gain < _FAIR_SHARE * (search.steady.cost - fit.cost):
            return survey.regressions(search.finish([*survey.starts.values()]), _WITNESSES)
    period = period_of(found.kinds, steps.offsets)
    if found.n_kinds > 1 and not period:
        return choice
    return survey.regressions(search.steady, _RHYTHM.format(period) if period else _NO_STANDOUT)


class _Survey:
    """The cheapest `fit` of regressions, whether it `holds`, and the `period` of its changes."""

    def __init__(
        self, steps: Corpus, options: EmissionOptions, blocks: list[int] | None = None
    ) -> None:
        self.steps, self.options = steps, options
        self.search = search = search_of(steps, options)
        self.starts: dict[int, Start] = {}
        fit = self._best_fit(blocks)
        self.fit = fit = search.steady if could_be_chance(fit.labels) else fit
        self.holds = not flickers(search, fit) and (
            are_plain_levels(fit.labels)
            or (strain(search, fit) <= 1 and not are_phases(search, fit))
        )
        self.period = period_of(fit.labels.kinds, steps.offsets) if self.holds else 0

    @property
    def useful_blocks(self) -> list[int]:
        """The shortest blocks that improved on longer ones, if any did."""
        costs = {block: start.fit.cost for block, start in self.starts.items()}
        least = min([self.search.steady.cost - 1, *costs.values()])
        return [block for block, cost in costs.items() if cost < least + 1][:1]

    def _best_fit(self, useful: list[int] | None) -> Fit:
        search, blocks, hopeful, hopeless = self.search, self.search.blocks(), [], []
        if useful is not None:
            blocks = [block for block in blocks if block in (blocks[0], *useful)]
        elif _has_long_past(search) and len(blocks) > 1:
            blocks.pop()  # runs that only the shortest blocks could find leave no use for that
        for block in blocks:
            self.starts[block] = start = search.start(block)
            fit = start.fit
            if fit.labels.n_kinds == 1:
                continue
            pattern = strain(search, fit)
            is_strained = pattern >= _HOPELESS_STRAIN and not are_plain_levels(fit.labels)
            # Many changes leave spare kinds at first, which go if the levels explain the readings.
            are_levels = pattern <= 1 and not any(FORMS[own.form].span for own in fit.channels)
            is_restless = flickers(search, fit) and not are_levels
            if not (is_strained or is_restless):
                hopeful.append(start)
                continue
            hopeless.append(fit)
            if is_strained and is_restless:  # shorter blocks would only cut it finer
                break
        return min([search.finish(hopeful), *hopeless], key=lambda fit: fit.cost)

    def regressions(self, fit: Fit, reason: str) -> Choice:
        """Return the choice of "dynamics". The reason may have a place for the differences."""
        reason = reason.format(_differences(self.search, fit))
        return Choice("dynamics", reason, describe_fit(self.search, fit, self.options))


def _has_long_past(search: Search) -> bool:
    """Tell whether every channel gains by many lags, as an oscillation does."""
    return all(FORMS[channel.form].width > 5 for channel in search.steady.channels)


def _by_switching(survey: _Survey) -> Choice | None:
    """Return an HMM's emission, if the readings are rough, regimes short or none, and one fits."""
    search, labels, track = survey.search, survey.fit.labels, survey.search.track
    has_regimes = survey.holds and labels.n_kinds > 1
    if survey.period or search.shortest > SHORTEST_RUN or track.n_steps < 10 * SHORTEST_RUN:
        return None
    if has_regimes and labels.lengths.mean() > _LONG_RUN:
        return None
    moves = [np.mean(np.diff(row[seen]) ** 2) for row, seen in zip(track.values, track.seen)]
    # States in a cycle leave a long past of use, as an oscillation does, but they jump.
    is_rough = max(moves, default=0) > (_ROUGH if has_short_past(search) else _JUMPY)
    if not is_rough or strain(search, survey.fit, _FAR_LAG) > 1:
        return None
    name = switching_emission(survey.steps, survey.options, search, has_regimes)
    return Choice(name, _SWITCHES.format(name)) if name else None


def _by_pattern(search: Search, steps: Corpus, options: EmissionOptions) -> tuple[Choice, Labels]:
    """Return the choice of "pattern", and the states that its search found."""
    choice = Choice("pattern", _SUMMARIES.format("how the signal looks"))
    try:
        setup = Pattern.learn(steps, options)
    except TooShort:
        return choice, search.steady.labels
    return choice._replace(setup=setup), _found(search, setup)


def _by_swings(search: Search, fit: Fit, steps: Corpus, options: EmissionOptions) -> Choice | None:
    """Return "pattern" if it finds changes in the size of a rhythm that the labels miss."""
    if all(FORMS[channel.form].width <= 2 for channel in fit.channels):
        return None
    choice, looks = _by_pattern(search, steps, options)
    windows = _windows(steps)
    if differ_in_swing(search, looks, windows) and not differ_in_swing(search, fit.labels, windows):
        return choice._replace(reason=_SWINGS)
    return None


def _by_shifts(survey: _Survey) -> Choice | None:
    """Return "level" if it finds shifts that regressions on the past only follow.

    To those, a shift is one outlier or a few large errors, and costs less than a change would. So
    the shifts count if they are such outliers, or if the regressions hardly beat them.
    """
    search, fit = survey.search, survey.fit
    forms, slight = search.kinds(fit).forms, _SLIGHT_LEAD * search.track.values.size
    is_weak = bool(forms) and search.steady.cost - fit.cost < 2 * slight
    is_weak &= all(FORMS[form].span and not FORMS[form].drifts for form in forms)
    jumps = find_jumps(search, fit)
    if not (is_weak or jumps):
        return None
    setup = Level.learn(survey.steps, survey.options)
    levels = _found(search, setup)
    if levels.n_kinds == 1 or period_of(levels.kinds, survey.steps.offsets):
        return None
    if not follow_jumps(levels, jumps):
        own = search.fit(levels)
        gain = max(one.cost - two.cost for one, two in zip(search.steady.channels, own.channels))
        if not is_weak or gain < _SURE_NATS or own.cost > fit.cost + slight:
            return None
    return Choice("level", _SHIFTS, setup)


def _by_summaries(search: Search, steps: Corpus, options: EmissionOptions) -> tuple[Choice, Labels]:
    """Return the choice of "pattern" or "level", and the states that its search found."""
    pattern, looks = _by_pattern(search, steps, options)
    slow_share = explained_shares(search.track, _windows(steps)).mean()
    oscillates = looks.n_kinds > 1 and _has_long_past(search) and slow_share < _SMOOTH_SHARE
    if pattern.setup and (slow_share < SLOW_SHARE or oscillates):
        return pattern, looks
    setup = Level.learn(steps, options)
    levels = search.fit(_found(search, setup))
    gains = [search.steady.cost - fit.cost for fit in (search.fit(looks), levels)]
    is_moot = levels.labels.n_kinds == 1 or flickers(search, levels) or are_phases(search, levels)
    if is_moot or gains[0] > _CLEAR_GAIN * max(gains[1], 0):
        return pattern, looks
    return Choice("level", _SUMMARIES.format("their level"), setup), levels.labels


def _windows(steps: Corpus) -> np.ndarray:
    """Return the number of each step's window, at the longest that "pattern" would take."""
    size = max(int(np.diff(steps.offsets).max()) // REGIMES.fewest_windows, 2)
    sizes = cut_blocks(steps.offsets, size).sizes
    return np.arange(len(sizes)).repeat(sizes)


def _found(search: Search, setup: dict[str, Any]) -> Labels:
    rows = setup["found_states"].repeat(setup["found_lengths"])
    return Labels(search.track, rows.repeat(cut_blocks(search.track.offsets, setup["block"]).sizes))


def _differences(search: Search, fit: Fit) -> str:
    forms = [FORMS[form] for form in search.kinds(fit).forms]
    words = [
        "slope or roughness"
        if f.drifts or f.has_time
        else "rhythm or roughness"
        if f.span > 1
        else "level or spread"
        for f in forms
    ]
    return max(sorted(set(words)), key=words.count, default="")
