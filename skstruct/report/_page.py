"""The page, from its template, its style and its scripts."""

import base64
import hashlib
from collections.abc import Sequence
from importlib import resources
from typing import Any

import jinja2

import skstruct
from skstruct.report._findings import Findings, counted
from skstruct.report._packing import pack
from skstruct.report._trust import judge

# They share one scope, in this order.
_SCRIPTS = ("data", "parts", "corrections", "search", "chart", "sample", "views", "routes")


def make_page(model: Any, findings: Findings, title: str | None, notes: Sequence[str]) -> str:
    """Return the HTML."""
    data, loss = pack(findings)
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    libraries = _bokeh() if findings.signal else []
    hashes = " ".join(f"'sha256-{_hash(source)}'" for source in (*libraries, script))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["counted"] = counted
    page = environment.from_string(_asset("page.html")).render(
        found=findings,
        terms=findings.terms,
        title=title,
        trust=judge(model, findings),
        notes=[notes] if isinstance(notes, str) else notes,
        model=model,
        model_name=type(model).__name__,
        version=skstruct.__version__,
        data=data,
        key=_hash(data),
        loss=loss,
        style=_asset("page.css"),
        libraries=libraries,
        script=script,
        # Bokeh writes styles of its own. No style can load anything.
        policy=f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
        f"script-src {hashes}; base-uri 'none'; form-action 'none'",
    )
    return page.encode(errors="replace").decode()  # a lone surrogate could not be saved


def _bokeh() -> list[str]:
    from bokeh.resources import Resources  # a second's import, which texts do not need

    return Resources("inline", components=["bokeh", "bokeh-api"], log_level="warn").js_raw


def _asset(name: str) -> str:
    return (resources.files("skstruct.report") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
