"""Refuses, before the work is done, the files that cannot or must not be written."""

import os
import re
import sys
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from skstruct._cli.job import Options
from skstruct._cli.writing import identity, is_stream
from skstruct._input.files import documents
from skstruct._input.files.cells import read_cells
from skstruct._input.files.options import Findings, Format
from skstruct._input.files.text import STANDARD_INPUT, read_file, suffix_of

_OPTIONS = {"output": "-o", "report": "--report", "save": "--save"}
_USUAL_SUFFIXES = {"report": (".html", ".htm"), "save": (".skops",)}


def check_targets(given: Options, words: list[str]) -> None:
    """Refuse to write over anything that the run reads, or that was meant to be read."""
    others = (given.get(name) for name in ("known", "grammar", "model", "normal"))
    sources = [*given["sources"], *filter(None, others)]
    if sources.count(STANDARD_INPUT) > 1:
        raise click.UsageError("Only one file can be standard input.")
    read = set(map(identity, _files_read(sources, given.get("embedder")))) - {None}
    written: set[Any] = set()
    if not given["output"] and (redirected := identity(sys.stdout)):
        written.add(redirected)
        if redirected in read:
            raise click.UsageError("Standard output goes into a file that this command reads.")
    for name, option in _OPTIONS.items():
        if not (target := given.get(name)):
            continue
        if target == STANDARD_INPUT:
            raise click.UsageError("Only the result can go to standard output. Name a file.")
        if identity(target) in read:
            raise click.UsageError(f"{target} is read by this command, and would be overwritten.")
        if is_stream(target):
            continue
        path = Path(os.path.realpath(target))
        if (key := identity(target) or path) in written:
            raise click.UsageError(f"{target} is named twice, and would be overwritten.")
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise click.UsageError(f"{target} is in a folder that is missing or read-only.")
        written.add(key)
        is_in_doubt = _is_misnamed(name, target, given) or _leads_a_pattern(target, given, words)
        if (
            is_in_doubt
            and path.is_file()
            and path.stat().st_size
            and not _is_ours(name, path, given)
        ):
            raise click.UsageError(
                f"{target} is not what {option} writes, and would be overwritten. Is a name "
                f"missing after {option}? If you do mean this file, remove it first."
            )


def _files_read(sources: list[Path], embedder: str | None) -> Iterator[Any]:
    for source in sources:
        if source.is_dir():
            yield from (p for p in documents.files_in(source) if suffix_of(p) in documents.SUFFIXES)
        else:
            yield sys.stdin if source == STANDARD_INPUT else source
    if embedder:
        yield from Path(embedder).expanduser().rglob("*")


def _is_misnamed(name: str, target: Path, given: Options) -> bool:
    """Tell whether the suffix is not that of a report or a model, or is a document's."""
    if name in _USUAL_SUFFIXES:
        return suffix_of(target) not in _USUAL_SUFFIXES[name]
    return "n_components" in given and suffix_of(target) in documents.SUFFIXES


def _leads_a_pattern(target: Path, given: Options, words: list[str]) -> bool:
    """Tell whether a shell may have put this name here, as it does for `-o data/*.csv`."""
    for word, after in pairwise(words):
        if Path(word) == target and (source := Path(after)) in given["sources"]:
            is_before = word < after or word.casefold() < after.casefold()
            is_among = source.parent == target.parent and (
                given["sources"][1:] or source.parent.name
            )
            return (
                is_before and source.is_file() and bool(source.suffix == target.suffix or is_among)
            )
    return False


def _is_ours(name: str, path: Path, given: Options) -> bool:
    """Tell whether an earlier run wrote this file."""
    if name == "report":
        return documents.is_report(path)
    try:
        if name == "save":
            with zipfile.ZipFile(path) as archive:
                return "schema.json" in archive.namelist()
        file = read_file(path)
        is_empty = re.fullmatch(rb"\[\]\n|sample.start.stop.*\n", file.content)  # no events
        if is_empty or _spells_the_same(path, given["sources"]):
            return True
        first, *others = read_cells(file, Format(), Findings()).columns
    except (OSError, ValueError, zipfile.BadZipFile):
        return False
    is_forecast = any(other.endswith("_q0.95") for other in others)
    return is_forecast or (first == "sample" and (given.get("wide") or "stop" in others))


def _spells_the_same(path: Path, sources: list[Path]) -> bool:
    """Tell whether a file is the one source with other spaces, as segmented lines are."""
    if len(sources) != 1 or not sources[0].is_file():
        return False
    result, source = (re.sub(rb"\s", b"", file.read_bytes()) for file in (path, sources[0]))
    return result == source
