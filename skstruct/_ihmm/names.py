"""Names for states of measurements, which say what sets each apart: "heat high, load low"."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from skstruct._ihmm.reading.corpus import Corpus

_MOST_STEPS, _MOST_RUNS, _MOST_TRAITS = 4096, 20, 3
# A rhythm or a line describes a run if it holds this share of its variance.
_CLEAR_SHARE = 0.4
_WORDS = {
    "level": (("low", "high"), ("low", "middle", "high"), "near {:.{}g}"),
    "spread": (("calm", "noisy"), ("calm", "uneven", "noisy"), "noise {:.{}g}"),
}


class _Trait(NamedTuple):
    """Something of one channel: how clearly it parts the states, and each state's words for it."""

    strength: float
    channel: int
    words: list[str]


def describe_states(
    steps: Corpus,
    labels: np.ndarray,
    n_states: int,
    channels: Sequence[Any],
    symbols: dict[int, list[Any]],
) -> list[str]:
    """Return a distinct name for each state. `symbols` are those of the channels of labels."""
    if n_states == 1:
        return ["steady"]
    runs = _longest_runs(steps, labels, n_states)
    traits: list[_Trait] = []
    for channel, column in enumerate(steps.values.T):
        states = [[column[run][~np.isnan(column[run])] for run in own] for own in runs]
        if all(any(map(len, own)) for own in states):
            is_label = channel in symbols
            traits += (
                [_label(channel, states, symbols[channel])]
                if is_label
                else _traits(channel, states)
            )
    chosen: list[_Trait] = []
    for trait in sorted(traits, key=lambda trait: -trait.strength):
        before, after = (len(set(zip(*(t.words for t in c)))) for c in (chosen, [*chosen, trait]))
        is_second = len(chosen) == 1 and trait.channel != chosen[0].channel and trait.strength > 2
        if (
            len(chosen) < _MOST_TRAITS
            and len(set(trait.words)) > 1
            and (after > before or is_second)
        ):
            chosen.append(trait)
    chosen.sort(key=lambda trait: trait.channel)
    names = [
        ", ".join(_phrase(channels, trait.channel, trait.words[state]) for trait in chosen)
        for state in range(n_states)
    ]
    return [
        name if names.count(name) == 1 else f"{name} ({state})" if name else f"state{state}"
        for state, name in enumerate(names)
    ]


def _phrase(channels: Sequence[Any], channel: int, words: str) -> str:
    name = channels[channel]
    if not isinstance(name, str):
        if len(channels) == 1:
            return words
        name = f"channel {name}"
    return f"{name}: {words}" if words.startswith("period") else f"{name} {words}"


def _longest_runs(steps: Corpus, labels: np.ndarray, n_states: int) -> list[list[slice]]:
    starts = np.flatnonzero(steps.is_start[:-1] | (np.diff(labels, prepend=-1) != 0))
    lengths = np.minimum(np.diff(starts, append=len(labels)), _MOST_STEPS)
    order = np.argsort(-lengths, kind="stable")
    return [
        [slice(starts[run], starts[run] + lengths[run]) for run in own[:_MOST_RUNS]]
        for own in (order[labels[starts[order]] == state] for state in range(n_states))
    ]


def _label(channel: int, states: list[list[np.ndarray]], symbols: list[Any]) -> _Trait:
    counts = [np.bincount(np.concatenate(runs).astype(np.int64)) for runs in states]
    purity = min(own.max() / own.sum() for own in counts)
    return _Trait(10 * (purity - 0.5), channel, [str(symbols[own.argmax()]) for own in counts])


def _traits(channel: int, states: list[list[np.ndarray]]) -> Iterator[_Trait]:
    pooled = [np.concatenate(runs) for runs in states]
    unit = np.abs(np.concatenate(pooled)).max() or 1.0  # so that no square overflows
    low, levels, high = np.array([np.quantile(own / unit, (0.16, 0.5, 0.84)) for own in pooled]).T
    widths = (high - low) / 2 + 1e-9
    yield _graded(channel, "level", levels, widths, levels * unit)
    moves = [np.concatenate([np.diff(run / unit) for run in runs]) for runs in states]
    noise = np.array([np.abs(own - own.mean()).mean() if len(own) > 3 else np.nan for own in moves])
    if np.isfinite(noise).all():
        floor = 1e-3 * noise.max() + 1e-9
        trait = _graded(
            channel, "spread", np.log(noise + floor), np.full(len(noise), 0.3), noise * unit
        )
        yield trait._replace(strength=min(trait.strength, 3.0))
    shapes = [_shape(max(runs, key=len) / unit) for runs in states]
    periods = np.array([period for period, _ in shapes])
    if periods.any():
        groups = _groups(np.log(periods + 1e-9), np.full(len(periods), 0.08))
        usual = [np.median(periods[groups == group]) for group in groups]
        yield _Trait(
            4.0, channel, [f"period {p:.{p < 10:d}f}" if p else "no rhythm" for p in usual]
        )
    slopes = np.array([slope for _, slope in shapes])
    if slopes.any():
        words = [("flat", "rising", "falling")[int(np.sign(slope))] for slope in slopes]
        rates = [f"{w} by {abs(s) * unit:.2g}" if s else w for w, s in zip(words, slopes)]
        yield _Trait(3.5, channel, words if len(set(words)) == len(words) else rates)


def _groups(values: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Number the values from the lowest up. Neighbours within their mean width share a number."""
    order = np.argsort(values, kind="stable")
    is_apart = np.diff(values[order]) > (widths[order][1:] + widths[order][:-1]) / 2
    return np.append(0, is_apart.cumsum())[np.argsort(order)]


def _graded(
    channel: int, what: str, values: np.ndarray, widths: np.ndarray, shown: np.ndarray
) -> _Trait:
    groups, (two, three, pattern) = _groups(values, widths), _WORDS[what]
    words: Sequence[str] = two if groups.max() < 2 else three
    if groups.max() > 2:
        usual = [np.median(shown[groups == group]) for group in range(groups.max() + 1)]
        spellings = ([pattern.format(value, digits) for value in usual] for digits in range(3, 18))
        words = next((own for own in spellings if len(set(own)) == len(own)), list(map(str, usual)))
    strength = np.ptp(values) / (widths.max() + np.median(widths)) * 2
    return _Trait(float(strength), channel, [words[group] for group in groups])


def _shape(run: np.ndarray) -> tuple[float, float]:
    """Return a run's period in steps and its slope per step. Either is 0 unless it is clear."""
    if len(run) < 10 or np.ptp(run) < 1e-9:
        return 0.0, 0.0
    times, run = np.arange(len(run)) - (len(run) - 1) / 2, run - run.mean()
    slope = run @ times / (times @ times)
    if slope**2 * (times @ times) > 2 * _CLEAR_SHARE * (run @ run):
        return 0.0, slope
    powers = np.abs(np.fft.rfft(run, 8 * len(run))) ** 2
    peak, needed = powers.argmax(), _CLEAR_SHARE + 8 / len(run)
    is_clear = peak >= 8 * 2.5 and 2 * powers[peak] / len(run) > needed * (run @ run)
    return (8 * len(run) / peak if is_clear else 0.0), 0.0
