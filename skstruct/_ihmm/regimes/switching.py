"""Short pilot chains, which tell whether the HMM proper suits readings, and with which emission."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from skstruct._ihmm.chain.sampler import Sampler, Settings
from skstruct._ihmm.chain.search.evidence import freeze, merge_gains, merge_pairs
from skstruct._ihmm.chain.state import Hyperprior
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.registry import STEP_FAMILIES
from skstruct._ihmm.fitted.predictive import FrozenModel
from skstruct._ihmm.reading.corpus import Corpus, some_steps
from skstruct._ihmm.regimes.checks import is_patterned, period_of
from skstruct._ihmm.regimes.dynamics.family import SHORTEST_RUN
from skstruct._ihmm.regimes.dynamics.regression import DOF
from skstruct._ihmm.regimes.dynamics.search import Search
from skstruct._ihmm.regimes.dynamics.track import FORMS, least_gap
from skstruct._ihmm.regimes.readings import standardize

PILOT_STEPS, _N_SWEEPS, _N_STATES = 2000, 24, 20
_HYPERPRIOR = Hyperprior(np.ones(3, np.bool_), np.ones(3), np.array([1.0, 0.1, 1.0, 100.0]))
# Regimes would mislabel the steps of brief runs, which matters from this share of them on.
_BRIEF_SHARE = 0.004
# In nats per step.
_CLEAR_LEAD, _OSCILLATION_LEAD = 0.01, 0.2
# States lie plainly apart if a reading alone tells its own with this probability.
_SURE = 0.95
# A richer emission is not needed at these degrees of freedom, or if a lag leaves this much error.
_LIGHT_DOF, _IDLE_LAG = 12, 0.98


class _Pilot(NamedTuple):
    emission: str
    evidence: float
    labels: np.ndarray
    are_ordered: bool
    are_apart: bool
    traced: dict[str, float]

    @property
    def is_real(self) -> bool:
        """Whether the states do more than shape the noise."""
        return self.are_ordered or self.are_apart


def switching_emission(
    steps: Corpus, options: EmissionOptions, search: Search, has_regimes: bool
) -> str | None:
    """Return the emission of an HMM whose states explain the steps, if there is one.

    If regimes explain them too, it must have runs that are too brief for those.
    """
    steps = some_steps(steps, PILOT_STEPS)
    if np.isnan(steps.values).all() or not (best := _best_pilot(steps, options)):
        return None
    # Several states can pose as one with a slope or more lags, or as the phases of an oscillation.
    lead = best.evidence / len(best.labels) - _steady_evidence(search) / search.track.n_steps
    if lead < (0 if has_short_past(search) else _OSCILLATION_LEAD) and not best.are_apart:
        return None
    starts = np.flatnonzero(steps.is_start[:-1] | (np.diff(best.labels, prepend=-1) != 0))
    lengths = np.diff(starts, append=len(best.labels))
    is_inner = ~steps.is_start[starts] & ~steps.is_start[starts + lengths]
    n_brief = lengths[is_inner & (lengths < SHORTEST_RUN)].sum()
    # The regressions would have found a few long runs, unless only the channels'
    # correlation changes.
    are_few = len(starts) < 10 and (steps.values.shape[1] == 1 or lead < _OSCILLATION_LEAD)
    if n_brief < max(_BRIEF_SHARE * len(best.labels), 4) and (has_regimes or are_few):
        return None
    errors = _errors(best, steps.values)
    for state in np.unique(best.labels):
        errors[best.labels == state] /= np.abs(errors[best.labels == state]).mean(axis=0) + 1e-300
    if period_of(best.labels, steps.offsets) or is_patterned(np.clip(errors, -2, 2).T):
        return None
    return best.emission


def _best_pilot(steps: Corpus, options: EmissionOptions) -> _Pilot | None:
    """Return the pilot with the best evidence, if its states are real, by its plainest emission."""
    seen = steps.values[~np.isnan(steps.values)]
    are_counts = seen.min() >= 0 and np.array_equal(seen, seen.round()) and seen.max() < 1e9
    if options.resolution is None and any(gaps := list(map(least_gap, steps.values.T))):
        options = options._replace(resolution=np.array(gaps))
    pilots = [
        _run_pilot(name, steps, options) for name in ("gaussian", "poisson")[: 1 + are_counts]
    ]
    lagged = _run_pilot("autoregressive", steps, options)
    errors = [_errors(p, steps.values) for p in (lagged, lagged._replace(emission="gaussian"))]
    if (errors[0].std(axis=0) < _IDLE_LAG * errors[1].std(axis=0)).any():
        pilots.append(lagged)
    best = max([p for p in pilots if p.is_real or p.labels.max() == 0] or pilots, key=_merit)
    if best.is_real:
        name = "negative_binomial" if are_counts else "student"
        wider = _run_pilot(name, steps, options, _without_rare(best.labels, steps.values))
        if wider.traced.get("inverse_dof", 1.0) < 1 / _LIGHT_DOF:
            wider = wider._replace(emission="gaussian")
        best = max(best, wider._replace(are_apart=best.are_apart), key=_merit)
    return best if best.is_real else None


def has_short_past(search: Search) -> bool:
    """Tell whether some channel has no use for more than a few lags, as one regime."""
    forms = [FORMS[channel.form] for channel in search.steady.channels]
    return any(form.span <= 4 or form.drifts for form in forms)


def _merit(pilot: _Pilot) -> float:
    """Return the evidence per step. A pilot is short, so a richer emission must win clearly."""
    is_plain = pilot.emission in ("gaussian", "poisson")
    return pilot.evidence / len(pilot.labels) + is_plain * _CLEAR_LEAD


def _steady_evidence(search: Search) -> float:
    """Return the log density of the readings under one regime, in their own units."""
    track, peak = search.track, stats.t.logpdf(0, DOF)
    constants = (peak - np.log(track.channels["scale"])) @ list(map(len, track.seen))
    return constants - sum(channel.cost for channel in search.steady.channels)


def _without_rare(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Give the steps of rare states, which may only hold the tails, to the nearest other state."""
    sizes, (centres, scales) = np.bincount(labels), standardize(values)
    rows = np.nan_to_num((values - centres) / scales)
    common = np.flatnonzero(3 * len(sizes) * sizes > len(labels))
    distances = [np.square(rows - rows[labels == state].mean(axis=0)).sum(1) for state in common]
    return np.where(np.isin(labels, common), labels, common[np.argmin(distances, axis=0)])


def _run_pilot(
    emission: str, steps: Corpus, options: EmissionOptions, start: np.ndarray | None = None
) -> _Pilot:
    kind = STEP_FAMILIES[emission]
    family = kind(steps, kind.learn(steps, options._replace(emission=emission)), is_training=True)
    settings = Settings("blocked", _HYPERPRIOR, _N_STATES, True, False, 1)
    sampler = Sampler(family, settings, np.random.default_rng(0))
    if start is not None:
        sampler.chain.relabel(start.astype(np.int32))
    for done in range(_N_SWEEPS):
        # Merges alone will do, of all the search's trials, since it starts with states to spare.
        if done % 2 and done > 4:
            merge_pairs(sampler.chain, merge_gains(sampler.chain))
        sampler.sweep(None)
    for done in range(_N_SWEEPS if 2 * sampler.chain.n_states > _N_STATES else 0):
        sampler.sweep((done + 1) / _N_SWEEPS)  # it may lack some, which splits can find
    sampler.chain.compact()
    model = freeze(sampler.chain)
    shares = np.bincount(sampler.chain.labels) / len(steps.values)
    # The families' priors differ, so each parameter is charged alike, as by the BIC.
    (n_steps, size), n_states = steps.values.shape, len(shares)
    per_state = {"poisson": 1, "negative_binomial": 3, "autoregressive": 1.5 * (size + 1)}
    n_emitting = n_states * size * per_state.get(emission, (size + 3) / 2)
    charge = np.log(n_steps) / 2
    fit = model.filter().sum() - charge * n_states * max(n_states - 1, 2)
    evidence = fit + sampler.log_constant - charge * n_emitting
    plain_fit, are_apart = without_order(model, shares)
    traits = fit > plain_fit, are_apart and emission == "gaussian"
    return _Pilot(emission, evidence, model.best_path(), *traits, sampler.chain.latents.traced())


def without_order(model: FrozenModel, shares: np.ndarray) -> tuple[float, bool]:
    """Return the summed filter if states came at random, and whether they lie plainly apart."""
    mixture = FrozenModel(model.family, np.tile(shares, (len(shares) + 1, 1)), model.parameters)
    are_apart = len(shares) > 1 and shares.min() > 1 - _SURE
    return mixture.filter().sum(), are_apart and mixture.filtered().max(axis=1).mean() > _SURE


def _errors(pilot: _Pilot, values: np.ndarray) -> np.ndarray:
    """Return each channel's errors within the states. Those of rounding are 0."""
    values = np.nan_to_num(values - np.nanmedian(np.nan_to_num(values), axis=0))
    inputs = np.ones((len(values), 1))
    if pilot.emission == "autoregressive":
        inputs = np.hstack((inputs, np.roll(values, 1, axis=0)))
    errors = np.zeros_like(values)
    for state in np.unique(pilot.labels):
        own = pilot.labels == state
        errors[own] = values[own] - inputs[own] @ np.linalg.lstsq(inputs[own], values[own], None)[0]
    return errors * (np.abs(errors) > 1e-9 * np.abs(values).max(axis=0))
