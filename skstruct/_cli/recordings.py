"""The jobs on a recording."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import skstruct
from skstruct._cli import examples
from skstruct._cli.job import Job, Result, shares
from skstruct._input.files.corrections import read_corrections
from skstruct._input.files.options import Format
from skstruct._input.files.recordings import read_recording

_MAX_EVENTS_TOLD = 5


def regimes(job: Job) -> Result:
    """Fit the hidden Markov model to one table."""
    table = _read(job, job.form)
    return _regimes_of(_fit(job, table), table, job)


def apply(job: Job) -> Result:
    """Find a stored model's regimes in a new table."""
    if job.model is None:
        table, week = examples.recording(), 7 * 24
        model = skstruct.InfiniteHMM(layout="series", random_state=0).fit(table[:-week])
        return _regimes_of(model, table[-week:], job)
    return _regimes_of(job.model, _read_new(job, job.model, job.form), job)


def anomalies(job: Job) -> Result:
    """List the events of a table, beside a normal one, a stored model or itself."""
    if normal := job.given["normal"]:
        model = _fit(job, _read(job, job.form, normal))
        table = _read_new(job, model, dataclasses.replace(job.memo.form, sheet=job.form.sheet))
    else:
        model, table = _model_and_table(job)
    events = model.anomalies(table, job.given["rate"])
    places = (
        events["first_time"] if "first_time" in events else "row " + events["start"].astype(str)
    )
    lines = [
        f"  {place}  {channel}, surprise {surprise:,.0f}"
        for place, channel, surprise in zip(places, events["channel"], events["surprise"])
    ]
    more = ["  ..."] if len(lines) > _MAX_EVENTS_TOLD else []
    head = f"{_how_modelled(model, table, job)}Events: {len(events):,}."
    summary = "\n".join([head, *lines[:_MAX_EVENTS_TOLD], *more])
    return Result(model, table, events, summary, {"anomalies": events})


def forecast(job: Job) -> Result:
    """Continue a table."""
    model, table = _model_and_table(job)
    ahead = model.forecast(table, job.given["steps"], random_state=job.given["random_state"])
    *keys, time = ahead.index.names
    frame = ahead.rename_axis([*keys, time or "step"]).reset_index(allow_duplicates=True)
    times = ahead.index.get_level_values(-1)
    summary = f"Steps ahead: {job.given['steps']:,}, from {times[0]} to {times[-1]}."
    return Result(
        model,
        table,
        frame,
        _how_modelled(model, table, job) + summary,
        {"forecast": ahead},
    )


def _model_and_table(job: Job) -> tuple[Any, pd.DataFrame]:
    if job.model is None:
        table = _read(job, job.form)
        return _fit(job, table), table
    if not isinstance(job.model, skstruct.InfiniteHMM):
        raise ValueError(f"The model in {job.given['model']} is not of a recording. Use apply.")
    if any(job.given[name] for name in ("group", "columns", "ignore")):
        raise click.UsageError("A stored model has its own --group, --column and --ignore.")
    return job.model, _read_new(job, job.model, job.form)


def _read(job: Job, form: Format, path: Path | None = None) -> pd.DataFrame:
    if path or job.sources:
        table = read_recording(path or job.sources[0], form, job.found)
    else:
        with tempfile.TemporaryDirectory() as folder:
            examples.recording().to_csv(path := Path(folder, "example.csv"))
            table = read_recording(path, form, job.found)
    if form.order == "time":
        table = table.sort_index(kind="stable")
    table.attrs = {"readings": list(form.columns), "keep_order": form.order == "file"}
    return table


def _read_new(job: Job, model: Any, form: Format) -> pd.DataFrame:
    """Read the columns that the model was given, and no others."""
    channels = [str(name) for name in getattr(model, "feature_names_in_", ())]
    channels = [name for name in channels if name != model.group_by]
    if not form.fitted_columns:
        form = dataclasses.replace(form, group=model.group_by, columns=tuple(channels))
    table = _read(job, form)
    if missing := [name for name in channels if name not in table]:
        raise ValueError(f"The model reads {missing[0]!r}, but the data have no such column.")
    return table


def _fit(job: Job, table: pd.DataFrame) -> Any:
    group = job.form.group
    if group and group in table and table[group].is_unique:
        raise ValueError(
            f"{group!r} differs in every row, but --group takes a column that names each "
            "row's subject, such as its machine. For one recording, leave --group out."
        )
    job.remember(list(table))
    settings = job.settings("emission", "window", "min_duration")
    model = skstruct.InfiniteHMM(layout="series", group_by=group, **settings)
    return model.fit(table, known=_known_rows(job, table) if job.given.get("known") else None)


def _known_rows(job: Job, table: pd.DataFrame) -> np.ndarray:
    """Name the rows. Between a run's start and stop may lie rows of other subjects."""
    subjects = table[job.form.group] if job.form.group else pd.Series(0, table.index)
    sizes = dict.fromkeys(subjects.unique().tolist(), len(table))
    known = np.full(len(table), None)
    for subject, names in read_corrections(job.given["known"], sizes, "rows").items():
        is_own = (subjects == subject).to_numpy()
        known[is_own] = names[is_own]
    return known


def _how_modelled(model: Any, table: pd.DataFrame, job: Job) -> str:
    """Say what was read. The model's notes are of the table that it was fitted on."""
    channels = [
        name for name in getattr(model, "feature_names_in_", table) if name != model.group_by
    ]
    is_its_own = not (job.model or job.given.get("normal"))
    time = f"column {' '.join(job.form.time) or table.index.name!r}"
    notes = [note.replace("the index", time) for note in model.input_notes_]
    lines = [f"Rows: {len(table):,}. Readings: {', '.join(channels)}.", *notes * is_its_own]
    return "".join(f"{line}\n" for line in [*lines, model.choice_] if line)


def _regimes_of(model: Any, table: pd.DataFrame, job: Job) -> Result:
    frame = model.to_frame(table)
    summary = f"{_how_modelled(model, table, job)}Runs: {len(frame):,}. "
    summary += shares(frame, _n_rows(frame, table, model.group_by))
    return Result(model, table, frame, summary, {"segments": frame})


def _n_rows(frame: pd.DataFrame, table: pd.DataFrame, group: str | None) -> pd.Series:
    """Count each run's rows, which are those of its subject between its start and its stop."""
    if not group:
        return frame["stop"] - frame["start"]
    ranks = table.groupby(group, observed=True).cumcount().to_numpy()
    return pd.Series(ranks[frame["stop"] - 1] - ranks[frame["start"]] + 1, frame.index)
