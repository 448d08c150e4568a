"""Pictures of a fitted model's parameters and chains."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from skstruct._core.base import check_model
from skstruct._core.parameters import check_value, options
from skstruct.plot._style import INK, LITERAL, add_legend, colour, get_axes, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def top_words(model: Any, n: int = 8, *, max_rows: int = 30, ax: Axes | None = None) -> Axes:
    """List the top words of each topic or state, beside a bar for its share of the training data.

    Parameters
    ----------
    model : MallowsTopicSegmenter or InfiniteHMM
        Fitted; the hidden Markov model on symbols.
    n : int, default=8
        The words per row.
    max_rows : int, default=30
        How many topics or states to show, from the first.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    ax : Axes
        The Axes drawn on.
    """
    has_topics = hasattr(model, "top_words")
    check_model(model, "top_words" if has_topics else "top_symbols", "topics or states")
    words = (model.top_words(n) if has_topics else model.top_symbols(n))[:max_rows]
    labels = np.hstack(model.labels_)
    shares = np.bincount(labels, minlength=len(words))[: len(words)] / len(labels)
    texts = ["  ".join(map(printable, row)) for row in words]
    rows = range(len(words))

    ax = get_axes(ax, 3 + 0.08 * max(map(len, texts)), 0.9 + 0.26 * len(words))
    ax.barh(rows, shares, color=list(map(colour, rows)))
    ax.set(yticks=rows, ylim=(len(words) - 0.5, -0.5), xlabel="share")
    ax.set_ylabel("topic" if has_topics else "state")
    for row, text in enumerate(texts):
        ax.text(1.03, row, text, va="center", transform=ax.get_yaxis_transform(), **LITERAL)
    return ax


def dispersions(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how strictly each topic keeps ahead of the later ones.

    Parameters
    ----------
    model : MallowsTopicSegmenter
        Fitted. Learnt dispersions get a line for the middle 90% of the best chain's draws.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    ax : Axes
        The Axes drawn on.
    """
    check_model(model, "dispersion_", "dispersions")
    topics = range(len(model.dispersion_))
    is_finite = np.isfinite(model.dispersion_)
    ax = get_axes(ax, max(4.5, 1 + 0.3 * len(topics)), 3)
    ax.bar(topics, np.where(is_finite, model.dispersion_, 0), color=list(map(colour, topics)))
    best = model.trace_["log_joint"].mean(axis=1).argmax()
    for topic in topics:
        if not is_finite[topic]:
            ax.text(topic, 0, "\N{INFINITY}", ha="center", va="bottom", fontsize="x-large")
        elif (draws := model.trace_.get(f"dispersion[{topic}]")) is not None:
            ax.vlines(topic, *np.quantile(draws[best], [0.05, 0.95]), color=INK)
    ax.set(xticks=topics, xlabel="topic", ylabel="dispersion (higher is stricter)", ylim=(0, None))
    return ax


def transitions(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the transition matrix, on a square-root scale that shows rare moves too.

    Parameters
    ----------
    model : InfiniteHMM
        Fitted.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    ax : Axes
        The Axes drawn on.
    """
    check_model(model, "transmat_", "transitions")
    ax = get_axes(ax, 5.2, 4.2)
    from matplotlib.colors import PowerNorm

    image = ax.imshow(model.transmat_, cmap="Blues", norm=PowerNorm(0.5, vmin=0, vmax=1))
    ax.figure.colorbar(image, ax=ax, label="probability", ticks=[0, 0.01, 0.1, 0.25, 0.5, 1])
    ax.set(xlabel="to state", ylabel="from state")
    ax.locator_params(integer=True, min_n_ticks=1)
    return ax


def trace(
    model: Any, name: str = "log_joint", *, burn_in: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw one traced value against the sweep, with a line per chain.

    Parameters
    ----------
    model : estimator
        Any fitted skstruct estimator.
    name : str, default="log_joint"
        A key of `trace_`.
    burn_in : bool, default=True
        Also draw the burn-in, on a grey background. Its first sweeps may run off the scale.
    ax : Axes, default=None
        Where to draw.

    Returns
    -------
    ax : Axes
        The Axes drawn on.
    """
    check_model(model, "trace_", "chains")
    check_value("name", name, [options(*model.trace_)])
    early, kept = model.burn_in_trace_[name], model.trace_[name]
    n_early = early.shape[1]
    first = 0 if burn_in else n_early
    values = np.hstack((early, kept))[:, first:]

    ax = get_axes(ax, 7, 3)
    sweeps = first + 1 + np.arange(values.shape[1])
    lines = [ax.plot(sweeps, row, color=colour(n), lw=0.9)[0] for n, row in enumerate(values)]
    if first < n_early:
        ax.axvspan(0, n_early + 0.5, color="0.92", zorder=0)
        # The climb from a random start would flatten everything after it.
        settled = values[:, n_early // 5 :]
        margin = 0.1 * np.ptp(settled) or 1
        ax.set_ylim(settled.min() - margin, settled.max() + margin)
    ax.margins(x=0)
    ax.set_xlabel("sweep")
    ax.set_ylabel(printable(name), **LITERAL)
    if len(lines) > 1:
        add_legend(ax, lines, range(len(lines)), "chain")
    return ax
