"""Segmented text as coloured HTML, for notebooks."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from skstruct import AdaptorGrammarSegmenter, InfiniteHMM, MallowsTopicSegmenter
from skstruct._input.samples import as_samples
from skstruct.plot._style import colour


class _Html(str):
    """A string of HTML that a notebook renders."""

    def _repr_html_(self) -> str:
        return str.__str__(self)


def html(model: Any, X: Any) -> str:
    """Show samples with their sections, states or segments in colour.

    Parameters
    ----------
    model : estimator
        Any fitted skstruct estimator.
    X : list, array or Series of shape (n_samples,)
        The texts to show. They are escaped, so that markup in them stays text.

    Returns
    -------
    html : str
        A fragment of HTML. As the last value of a notebook's cell it is rendered.
    """
    samples = as_samples(X)
    if isinstance(model, MallowsTopicSegmenter):
        blocks = _sections(model, samples)
    elif isinstance(model, InfiniteHMM) and model.layout == "sequences":
        blocks = _states(model, samples)
    elif isinstance(model, AdaptorGrammarSegmenter):
        blocks = _segments(model, samples)
    else:
        raise TypeError(f"html shows texts under a skstruct estimator; got {model!r:.80}.")
    return _Html("\n".join(f'<div style="margin:0 0 1em">{block}</div>' for block in blocks))


def _sections(model: Any, samples: list[Any]) -> Iterator[str]:
    names = [" ".join(map(str, words)) for words in model.top_words(4)]
    for sections in model.segment(samples):
        yield "".join(
            f'<div style="background:{_tint(section.topic)};padding:.4em .7em;'
            f'white-space:pre-wrap"><b>{section.topic}: {escape(names[section.topic])}</b>\n'
            f"{escape(section.text or '')}</div>"
            for section in sections
        )


def _states(model: Any, samples: list[Any]) -> Iterator[str]:
    analyze = model.build_analyzer()
    for sample, states in zip(samples, model.predict(samples)):
        symbols = analyze(sample) if isinstance(sample, str) else _steps(sample)
        yield _chips((symbol, state, f"state {state}") for symbol, state in zip(symbols, states))


def _steps(sample: Any) -> Iterable[Any]:
    if not hasattr(sample, "columns"):
        return sample
    return (" ".join(map(str, row)) for row in sample.to_numpy())


def _segments(model: Any, samples: list[Any]) -> Iterator[str]:
    for segments in model.predict(samples):
        yield _chips((text, number % 2, "") for number, text in enumerate(segments))


def _chips(items: Iterable[tuple[Any, int, str]]) -> str:
    return " ".join(
        f'<span title="{title}" style="background:{_tint(label)};padding:.1em .25em;'
        f'border-radius:.25em;line-height:1.9;white-space:pre-wrap">{escape(str(text))}</span>'
        for text, label, title in items
    )


def _tint(label: int) -> str:
    """Return a translucent colour, which suits light and dark themes alike."""
    return "rgba({},{},{},.35)".format(*(round(255 * part) for part in colour(label)))
