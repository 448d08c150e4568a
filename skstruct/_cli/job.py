"""What every job starts from, and what it hands back."""

import dataclasses
import sys
from typing import Any, NamedTuple

import pandas as pd

from skstruct._cli.models import Memo
from skstruct._input.files.options import Findings, Format

Options = dict[str, Any]

_MAX_NAMES_TOLD = 12


class Result(NamedTuple):
    """A model, its input, and what it found: a table, or the segments of each line."""

    model: Any
    X: Any
    found: pd.DataFrame | list[list[str]]
    summary: str
    for_report: Options = {}


class Job:
    """The options, the stored model if there is one, and how the files are read."""

    def __init__(self, given: Options, model: Any = None, memo: Memo | None = None) -> None:
        self.given, self.model, self.memo = given, model, memo or Memo()
        self.sources = given["sources"]
        self.found = Findings()
        names = (field.name for field in dataclasses.fields(Format))
        chosen = {name: given[name] for name in names if given.get(name) not in (None, ())}
        self.form = dataclasses.replace(self.memo.form, **chosen)

    def settings(self, *names: str) -> Options:
        """Return an estimator's parameters. Progress bars would fill a log."""
        names = ("random_state", "n_iter", "n_chains", *names)
        chosen = {name: self.given[name] for name in names if name in self.given}
        return chosen | {"verbose": int(not self.given["quiet"] and sys.stderr.isatty())}

    def remember(self, columns: list[str]) -> None:
        """Keep how the training data were read, for the files that the model meets later."""
        # Another file has its titles in the same lines, but not its totals.
        titles = tuple(lines for lines in self.form.drop_lines if lines[0] == 1 and columns)
        usual = self.found.spellings | ({"sep": self.form.sep} if self.form.sep else {})
        form = dataclasses.replace(
            self.form, drop_lines=titles, sep=None, sheet=None, counts=None, usual=usual
        )
        self.memo = Memo(dataclasses.replace(form, fitted_columns=tuple(columns)))

    def how_read(self) -> str:
        """Return a line for the summary, unless the file was as plain as can be."""
        notes = list(dict.fromkeys(self.found.notes))
        notes += [] if self.form.encoding == "utf-8" else [f"text in {self.form.encoding}"]
        return f"Read with: {'; '.join(notes)}.\n" if notes else ""


def shares(frame: pd.DataFrame, lengths: pd.Series) -> str:
    """List the kinds of segment, each with its share of the segments' lengths."""
    sizes = lengths.groupby(frame["name"]).sum() / lengths.sum()
    labels = frame.groupby("name")["label"].min().sort_values()
    lines = [f"{label:4} {sizes[name]:4.0%}  {name}" for name, label in labels.items()]
    more = ["     ..."] if len(lines) > _MAX_NAMES_TOLD else []
    return "\n".join([f"Kinds: {len(lines)}.", *lines[:_MAX_NAMES_TOLD], *more])
