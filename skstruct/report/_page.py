"""The page, from its template, its style and its script."""

import base64
import hashlib
from collections.abc import Sequence
from importlib import resources
from typing import Any

import jinja2
import numpy as np

import skstruct
from skstruct import diagnostics
from skstruct.report._findings import Findings, counted, shortened
from skstruct.report._lines import find_segments
from skstruct.report._packing import pack
from skstruct.report._sections import find_sections
from skstruct.report._states import find_states

_TRACE_POINTS = 200


def make_page(
    model: Any, X: Any, title: str | None, notes: Sequence[str], segments: Any | None
) -> str:
    """Do the work of `render`."""
    findings = _find(model, X, segments)
    data, loss = pack(findings)
    style, script = _asset("page.css"), _asset("signal.js") + _asset("page.js")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"counted": counted, "shortened": shortened}
    probabilities = findings.segments["probability"]
    page = environment.from_string(_asset("page.html")).render(
        found=findings,
        terms=findings.terms,
        title=title,
        n_units=int((findings.segments["stop"] - findings.segments["start"]).sum()),
        n_doubtful=int((~(probabilities.round(2) >= 0.5)).sum()),
        summary=diagnostics.summary(model),
        traces=_trace_lines(model),
        n_sweeps=model.n_iter_,
        notes=[notes] if isinstance(notes, str) else notes,
        model_name=type(model).__name__,
        version=skstruct.__version__,
        data=data,
        loss=loss,
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; "
        f"script-src {_hash(script)}; base-uri 'none'; form-action 'none'",
    )
    return page.encode(errors="replace").decode()  # a lone surrogate could not be saved


def _find(model: Any, X: Any, segments: Any | None) -> Findings:
    if isinstance(model, skstruct.AdaptorGrammarSegmenter):
        return find_segments(model, X, segments)
    if segments is not None:
        raise ValueError("segments is only for an AdaptorGrammarSegmenter.")
    if isinstance(model, skstruct.MallowsTopicSegmenter):
        return find_sections(model, X)
    if isinstance(model, skstruct.InfiniteHMM):
        return find_states(model, X)
    raise TypeError(f"A report is on one of skstruct's estimators, not a {type(model).__name__}.")


def _asset(name: str) -> str:
    return (resources.files("skstruct.report") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _trace_lines(model: Any) -> list[str]:
    """Return each chain's log joint after the burn-in, as points in a square of side 100."""
    traces = model.trace_["log_joint"]
    if traces.shape[1] < 2:
        return []
    traces = traces[:, :: -(-traces.shape[1] // _TRACE_POINTS)]
    heights = 95 - 90 * (traces - traces.min()) / (np.ptp(traces) or 1)
    places = np.linspace(0, 100, traces.shape[1])
    return [" ".join(f"{x:.1f},{y:.1f}" for x, y in zip(places, chain)) for chain in heights]
