"""After a fit: do the states stand for regimes, or do they make up for the wrong emission?

States that cut a trend by level, or that share out skewed noise, are beaten by a simple rival or
leave telling residuals. A rival has few parameters, so data that fit leave it far behind.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, stats
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln

from skstruct._ihmm.chain.sampler import Sampler
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.columns import Columns
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.emissions.registry import STEP_FAMILIES
from skstruct._ihmm.fitted.predictive import FrozenModel
from skstruct._ihmm.reading.corpus import Corpus, make_corpus, places_in_sequences

# Only so many steps and readings are examined. Under `_FEWEST_STEPS`, nothing is clear.
_FEWEST_STEPS, _MOST_STEPS, _MOST_READINGS = 100, 20_000, 400_000
# What counts as clear: in standard errors, and in nats.
_CLEAR_ERRORS, _CLEAR_NATS = 5.0, 10.0
# The rivals' longest lag, and the steps over which their mean stands still.
_ORDER, _BLOCK = 8, 20

_ADVICE = {
    "trend": "The readings follow a trend, and the states cut it by level. Set emission='trend'.",
    "periodic": (
        "The readings are periodic or have a shape over time, and the states cut them by phase. "
        "Set emission='pattern'."
    ),
    "smooth": (
        "The readings are smooth, and the states cut them by level. Set emission='autoregressive' "
        "to model each step given the last, or emission='pattern' for regimes that last."
    ),
    "heavy": (
        "The noise has heavy tails, which states or outliers make up for. Set emission='student'."
    ),
    "skewed": (
        "The noise is skewed or otherwise far from Gaussian, and several states share it out. Set "
        "emission='pattern', or transform the readings, as with a logarithm."
    ),
    "overdispersed": (
        "The counts are overdispersed or mostly zero, and several states share them out. Set "
        "emission='negative_binomial'."
    ),
}


class _Fit(NamedTuple):
    """The first steps of the training data, their states, and their log density one by one."""

    steps: Corpus
    labels: np.ndarray
    scores: np.ndarray
    attributes: dict[str, Any]

    @property
    def continues(self) -> np.ndarray:
        """Whether each step but the first follows one of its own sequence."""
        return ~self.steps.is_start[1:-1]

    @property
    def n_states(self) -> int:
        return len(self.attributes["transmat_"])


def misfits(family: Family, attributes: dict[str, Any], labels: np.ndarray) -> Iterator[str]:
    """Yield a warning for each family of single steps that the training data do not fit."""
    if isinstance(family, Columns):
        chain = {name: attributes[name] for name in ("startprob_", "transmat_")}
        parts = zip(family.parts, family.setup["parts"], family.divide(family.setup, attributes))
        for part, setup, own in parts:
            for warning in misfits(part, own | chain, labels):
                yield f"Among {setup['name']!r:.80}: {warning}"
        return
    name = next((name for name, kind in STEP_FAMILIES.items() if type(family) is kind), None)
    values = family.steps.values
    if name is None or family.reads == "symbols" or len(values) < _FEWEST_STEPS:
        return
    size = max(_FEWEST_STEPS, min(_MOST_STEPS, _MOST_READINGS // values.shape[1]))
    steps = make_corpus(values[:size], np.unique(np.minimum(family.steps.offsets, size)))
    scores = FrozenModel.from_attributes(type(family)(steps, family.setup), attributes).scores()
    if fault := _diagnose(name, _Fit(steps, labels[:size], scores, attributes), family.setup):
        yield _ADVICE[fault]


def with_other_causes(misfit: str, family: Family, n_burn_in: int, min_duration: Any) -> str:
    """Add the settings that can leave the same signs on data that fit."""
    if n_burn_in < min(Sampler.usual_n_iter(family), TUNING.reading_sweeps.fewest) // 2:
        misfit = (
            f"The states fit badly, and a burn-in of {n_burn_in} sweeps may be too short to find "
            f"better ones. First try n_iter='auto' and burn_in=0.5. If that warns too: {misfit}"
        )
    if min_duration:
        misfit += f" Or lower min_duration, if real runs are under {min_duration} steps."
    return misfit


def _diagnose(name: str, fit: _Fit, setup: dict[str, Any]) -> str | None:
    if name in ("poisson", "negative_binomial"):
        if fit.n_states > 1 and name == "poisson" and _are_overdispersed(fit):
            return "overdispersed"
        return "periodic" if fit.n_states > 1 and _residuals_persist(fit) else None
    is_live = ~(setup["is_idle"] | setup["is_absent"])
    if not is_live.any():
        return None
    if fit.n_states > 1:
        shape, is_better = _best_rival(fit, is_live, setup)
        if name == "autoregressive":
            return (
                "periodic"
                if is_better and shape == "periodic" and len(setup["lags"]) == 1
                else None
            )
        if is_better or _residuals_persist(fit):
            return shape
    if name == "gaussian" and _has_heavy_tails(fit, is_live, setup):
        return _shape_of_noise(fit, is_live) or "heavy"
    noise = _shape_of_noise(fit, is_live) if name != "autoregressive" else None
    return None if name == "student" and noise == "heavy" else noise


def _residuals(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the readings less their state's median, in units of its mean deviation."""
    residuals = np.zeros_like(values)
    for state in np.unique(labels):
        own = np.ma.masked_invalid(values[labels == state])
        own -= np.ma.median(own, axis=0)
        residuals[labels == state] = (own / np.abs(own).mean(axis=0)).filled(0.0)
    return np.where(np.isnan(values), np.nan, residuals)


def _residuals_persist(fit: _Fit) -> bool:
    """Tell whether, within runs of one state, some channel's residual foretells its next one."""
    residuals = np.clip(_residuals(fit.steps.values, fit.labels), -4, 4)
    for state in np.unique(fit.labels):
        own = np.ma.masked_invalid(residuals[fit.labels == state])
        residuals[fit.labels == state] = (own - own.mean(axis=0)).filled(0.0)
    stays = fit.continues & (fit.labels[1:] == fit.labels[:-1])
    before, after = residuals[:-1][stays], residuals[1:][stays]
    sums = np.abs((before * after).sum(axis=0))
    errors = np.sqrt(((before * after) ** 2).sum(axis=0))
    return bool(((sums > _CLEAR_ERRORS * errors) & (4 * sums > (after**2).sum(axis=0))).any())


def _best_rival(fit: _Fit, is_live: np.ndarray, setup: dict[str, Any]) -> tuple[str, bool]:
    """Return the shape that one regression explains best, and whether it beats all the states."""
    values, places = fit.steps.values[:, is_live], places_in_sequences(fit.steps)
    is_whole = ~np.isnan(values).any(axis=1)
    rows = np.flatnonzero(is_whole & (places >= _ORDER))
    rows = rows[is_whole[rows[:, None] - np.arange(_ORDER + 1)].all(axis=1)]
    if len(rows) < max(_FEWEST_STEPS // 2, 2 * values.shape[1]):
        return "smooth", False
    scale = setup["scale"][is_live]
    values, times = (values - setup["center"][is_live]) / scale, places[rows, None] / len(places)
    floor = np.diag(setup["blur"][is_live] + 1e-12)

    def score(regressors: Any) -> float:
        inputs = [np.column_stack((times**0, regressors(column))) for column in values.T]
        errors = [y - x @ np.linalg.lstsq(x, y, None)[0] for x, y in zip(inputs, values[rows].T)]
        covariance = np.atleast_2d(np.cov(errors)) + floor
        covariance *= np.eye(len(scale)) if setup["diagonal"] else 1.0
        volume = np.linalg.slogdet(2 * np.pi * np.exp(1) * covariance)[1] / 2 + np.log(scale).sum()
        return -len(rows) * volume - inputs[0].shape[1] * len(scale) * np.log(len(rows)) / 2

    wave = _strongest_wave(np.nan_to_num(values))[rows]
    line, short = score(lambda _: times), score(lambda column: column[rows - 1])
    long = score(lambda column: column[rows[:, None] - np.arange(1, _ORDER + 1)])
    # A wave has a frequency too, and slow ones resemble a line.
    scores = {
        "trend": line,
        "smooth": short,
        "periodic": max(long, score(lambda _: wave)) - _CLEAR_NATS,
    }
    shape = max(scores, key=scores.__getitem__)
    # Akaike's charge: each state has a mean and a variance per channel.
    states = fit.scores[rows].sum() - 2 * len(scale) * fit.n_states
    constant = score(lambda _: times[:, :0]) + _CLEAR_NATS
    return shape, bool(scores[shape] > max(states, constant) and is_live.all())


def _strongest_wave(values: np.ndarray) -> np.ndarray:
    """Return the sine and the cosine of the frequency that holds most of the variance."""
    times, values = np.arange(len(values)), values - values.mean(axis=0)
    powers = (np.abs(np.fft.rfft(values, 4 * len(times), axis=0)) ** 2).sum(axis=1)
    turn = np.pi * times / (2 * len(times))
    peak = optimize.minimize_scalar(
        lambda place: -np.linalg.norm(np.exp(1j * place * turn) @ values),
        bounds=(powers.argmax() - 1, powers.argmax() + 1),
    )
    return np.column_stack((np.sin(peak.x * turn), np.cos(peak.x * turn)))


def _mixing(fit: _Fit) -> np.ndarray:
    """Tell for each pair of states whether they swap about as often as if by the toss of a coin."""
    moves = np.zeros((fit.n_states, fit.n_states))
    np.add.at(moves, (fit.labels[:-1][fit.continues], fit.labels[1:][fit.continues]), 1)
    swaps, stays = moves + moves.T, moves.diagonal()
    ends = 2 * stays[:, None] + swaps
    expected = ends * ends.T / np.maximum(ends + ends.T, 1)
    return (swaps > 2) & (2 * swaps > expected)


def _shape_of_noise(fit: _Fit, is_live: np.ndarray) -> str | None:
    """Name the shape of the largest group of states that overlap and swap at random, if any."""
    means = fit.attributes["means_"][:, is_live]
    deviations = np.sqrt(fit.attributes["covars_"].diagonal(axis1=1, axis2=2))[:, is_live]
    # Two Gaussians make one hump unless they lie further apart than their summed deviations.
    overlap = (np.abs(means[:, None] - means) < 1.25 * (deviations[:, None] + deviations)).all(
        axis=2
    )
    groups = connected_components(_mixing(fit) & overlap, directed=False)[1]
    sizes = np.bincount(groups[fit.labels], minlength=groups.max() + 1) * (np.bincount(groups) > 1)
    if sizes.max() < _FEWEST_STEPS // 2:
        return None
    is_member = groups[fit.labels] == sizes.argmax()
    if _remember(fit.labels, fit.continues & is_member[1:] & is_member[:-1]):
        return None
    own = np.ma.masked_invalid(fit.steps.values[is_member][:, is_live])
    low, below, middle, above, high = stats.mstats.mquantiles(
        own, [0.025, 0.25, 0.5, 0.75, 0.975], axis=0
    )
    is_skewed = np.abs(high + low - 2 * middle) > (0.1 + 3 / sizes.max() ** 0.5) * (high - low)
    # A Gaussian's outer range is 2.9 times its inner one.
    is_heavy = high - low > 2.9 * (above - below)
    return "heavy" if is_heavy.any() and not is_skewed.any() else "skewed"


def _remember(labels: np.ndarray, is_pair: np.ndarray) -> bool:
    """Tell whether, over these pairs of steps, a state says much about the next."""
    table = stats.contingency.crosstab(labels[:-1][is_pair], labels[1:][is_pair]).count
    information = (
        stats.entropy(table.sum(0)) + stats.entropy(table.sum(1)) - stats.entropy(table.ravel())
    )
    return bool(information > stats.entropy(table.sum(0)) / 10)


def _has_heavy_tails(fit: _Fit, is_live: np.ndarray, setup: dict[str, Any]) -> bool:
    """Tell whether a t around each state's mean beats a Gaussian with outliers, at any scale."""
    values = fit.steps.values[:, is_live]
    is_whole = ~np.isnan(values).any(axis=1)
    if setup["blur"].any() or len(setup["jitter"]) > np.count_nonzero(~is_live):
        return False
    values, labels, size = values[is_whole], fit.labels[is_whole], values.shape[1]
    # A t of several channels also gains where "diag" leaves out their correlation.
    residuals = _residuals(values, labels)
    if not ((residuals**4).sum(axis=0) * len(values) > 4 * (residuals**2).sum(axis=0) ** 2).any():
        return False
    squares, volumes = np.zeros((2, len(values)))
    for state in np.unique(labels):
        factor = np.linalg.cholesky(fit.attributes["covars_"][state][np.ix_(is_live, is_live)])
        errors = values[labels == state] - fit.attributes["means_"][state, is_live]
        squares[labels == state] = (np.linalg.solve(factor, errors.T) ** 2).sum(axis=0)
        volumes[labels == state] = np.log(factor.diagonal()).sum() + size * np.log(2 * np.pi) / 2
    variances = np.geomspace(0.2, 2, 16)[:, None]
    volumes, squares = volumes + size * np.log(variances) / 2, squares / variances
    rate = max(fit.attributes["outlier_rate_"], 1e-300)
    wild = stats.cauchy.logpdf(
        values, setup["center"][is_live], TUNING.outlier_scale * setup["scale"][is_live]
    )
    gaussian = np.logaddexp(
        np.log1p(-rate) - volumes - squares / 2, np.log(rate) + wild.sum(axis=1)
    )
    students = [
        gammaln((dof + size) / 2)
        - gammaln(dof / 2)
        - size * np.log(dof / 2) / 2
        - volumes
        - (dof + size) / 2 * np.log1p(squares / dof)
        for dof in (1, 2, 3, 5)
    ]
    return bool(np.sum(students, axis=2).max() > gaussian.sum(axis=1).max() + _CLEAR_ERRORS)


def _are_overdispersed(fit: _Fit) -> bool:
    """Tell whether states that swap at random do no better than one negative binomial each."""
    groups = connected_components(_mixing(fit), directed=False)[1][fit.labels]
    if len(np.unique(groups)) == len(np.unique(fit.labels)):
        return False
    moves = stats.contingency.crosstab(groups[:-1], groups[1:]).count
    rival = -moves.sum(axis=1) @ stats.entropy(moves, axis=1)
    for group in np.unique(groups):
        rival += sum(map(_best_negative_binomial, fit.steps.values[groups == group].T))
    # Regimes that share a state fall in one group, so let the mean move from block to block too.
    rival = max(rival, sum(map(_best_moving_mean, fit.steps.values.T)))
    # Akaike's charge, for the states' rates and their transitions.
    size = fit.n_states * (fit.steps.values.shape[1] + fit.n_states - 1)
    return bool(rival > fit.scores.sum() - size - _CLEAR_NATS)


def _best_negative_binomial(counts: np.ndarray) -> float:
    """Return the highest log likelihood of a zero-inflated negative binomial."""
    values, repeats = np.unique(counts[counts > 0], return_counts=True)
    if len(values) == 0:
        return 0.0
    outcomes = np.array([np.count_nonzero(counts == 0), repeats.sum()])

    def loss(logs: np.ndarray) -> float:
        shape, mean = np.exp(logs)
        model = shape, shape / (shape + mean)
        return repeats.sum() * stats.nbinom.logsf(0, *model) - repeats @ stats.nbinom.logpmf(
            values, *model
        )

    start = np.log([1.0, values @ repeats / repeats.sum()])
    best = optimize.minimize(loss, start, bounds=[(-5, 12), (-5, 30)])
    return float(-best.fun - outcomes.sum() * stats.entropy(outcomes))


def _best_moving_mean(counts: np.ndarray) -> float:
    """Return the log likelihood of negative binomials with a mean for each block, less Akaike's."""
    counts = counts[~np.isnan(counts)]
    blocks = np.arange(len(counts)) // _BLOCK
    means = np.bincount(blocks, counts) / np.bincount(blocks)
    shapes = 2.0 ** np.arange(-3, 9)[:, None]
    logs = stats.nbinom.logpmf(counts, shapes, shapes / (shapes + means[blocks]))
    return float(logs.sum(axis=1).max() - len(means))
