"""What the hidden Markov model found, in a series or in sequences."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from skstruct.report._findings import (
    N_EXAMPLES,
    N_UNUSUAL,
    N_WORDS,
    Findings,
    Link,
    Signal,
    Terms,
    counted,
    first_segments,
    list_kinds,
    named_samples,
    tabulate,
)

_MAX_CHANNELS = 16
# Surprising steps come in bursts. Those that are listed lie this far apart, as a share of all.
_APART = 0.01


def find_states(model: Any, X: Any) -> Findings:
    """Describe the runs of states."""
    is_series = model.layout == "series"
    if is_series:
        runs = tabulate(model, X)
        names, tables, surprises = _subjects(model, _as_table(X), runs, model.surprise(X))
    else:
        names, X = _sequences(X)
        runs, samples = tabulate(model, X), X.to_numpy() if hasattr(X, "to_numpy") else X
        runs["sample"], filled = pd.factorize(runs["sample"])  # an empty sequence has no run
        names, tables, surprises = (
            [each[sample] for sample in filled] for each in (names, samples, model.surprise(X))
        )
    if "first_time" in runs:
        runs["when"] = runs["first_time"].astype(str) + " to " + runs["last_time"].astype(str)
    signals: list[Signal] = []
    channels: list[str] = []
    if "text" in runs:
        words = {
            label: [word for word, _ in Counter(" ".join(texts).split()).most_common(N_WORDS)]
            for label, texts in runs.groupby("label")["text"]
        }
    else:
        tables = list(map(_as_table, tables))
        channels, signals = _signals(tables, "when" in runs)
        words = _readings(runs, channels, signals)
    if is_series:
        terms = Terms("recording", "run", "regime", "row")
        unusual = _surprising_steps(runs, names, tables, surprises)
        meaning = "The moments that the model found hardest to predict from what came before."
    else:
        terms = Terms("sequence", "run", "state", "step")
        unusual = _surprising_sequences(runs, names, surprises)
        meaning = "The sequences that the model finds hardest to predict, for their length."
    if model.emission_ in ("pattern", "level", "trend"):
        meaning += " Lone spikes are not among them: to find those, use the emission gaussian."
    kinds = list_kinds(runs, words, _longest(runs, names, terms))
    heading = "Regimes" if is_series else "States"
    return Findings(heading, terms, names, runs, kinds, unusual, meaning, False, channels, signals)


def _as_table(sample: Any) -> pd.DataFrame:
    if hasattr(sample, "columns") and not hasattr(sample, "iloc"):
        return pd.DataFrame({name: sample[name].to_numpy() for name in sample.columns})
    return pd.DataFrame(sample)


def _subjects(
    model: Any, table: pd.DataFrame, runs: pd.DataFrame, surprise: np.ndarray
) -> tuple[list[str], list[Any], list[np.ndarray]]:
    """Part a series by subject, and make `runs` count samples and rows as the parts do."""
    by = [] if model.group_by is None else np.ravel(np.array(model.group_by, object)).tolist()
    by = [table.columns[key] if isinstance(key, int) and key not in table else key for key in by]
    runs["sample"], keys = pd.factorize(runs["sample"])
    if not by or not all(key in table or key in table.index.names for key in by):
        return ["All rows"], [table], [surprise[: len(table)]]
    # Both pandas and the model list subjects as they first appear.
    numbers = table.groupby(by, sort=False, observed=True).ngroup().reset_index(drop=True)
    groups = list(numbers.groupby(numbers).indices.values())
    within = numbers.groupby(numbers).cumcount().to_numpy()
    runs["start"], runs["stop"] = within[runs["start"]], within[runs["stop"] - 1] + 1
    readings = table.drop(columns=by, errors="ignore")
    return list(map(str, keys)), [readings.iloc[g] for g in groups], [surprise[g] for g in groups]


def _sequences(X: Any) -> tuple[list[str], Any]:
    """Return the names of the sequences, and these in a form that `to_frame` numbers."""
    if not (hasattr(X, "ngroup") or hasattr(X, "maintain_order")):
        return named_samples(X)
    by = X.keys if hasattr(X, "ngroup") else X.df.select(*X.by).columns
    by = [getattr(key, "name", key) for key in (by if isinstance(by, list) else [by])]
    groups = {", ".join(map(str, key)) if isinstance(key, tuple) else str(key): g for key, g in X}
    names = list(groups) if hasattr(X, "ngroup") else sorted(groups)  # polars has no fixed order
    return names, [_as_table(groups[name]).drop(columns=by, errors="ignore") for name in names]


def _signals(tables: list[pd.DataFrame], has_times: bool) -> tuple[list[str], list[Signal]]:
    whole = pd.concat([table.iloc[:, :_MAX_CHANNELS] for table in tables], ignore_index=True)
    channels, columns = [], []
    for name, column in whole.items():
        channels.append(f"channel {name}" if isinstance(name, int) else str(name))
        try:
            columns.append(column.astype("Float64").to_numpy(float, na_value=np.nan))
        except (TypeError, ValueError):
            codes, labels = pd.factorize(column)
            columns.append(np.where(codes < 0, np.nan, codes))
            channels[-1] += f" ({', '.join(f'{n} = {text}' for n, text in enumerate(labels[:6]))})"
    if tables[0].shape[1] > _MAX_CHANNELS:
        channels[-1] += f" ({tables[0].shape[1] - _MAX_CHANNELS:,} more are not shown)"
    parts = np.split(np.column_stack(columns), np.cumsum(list(map(len, tables)))[:-1])
    return channels, [
        Signal(values, [_time(table, step) for step in (0, -1)] if has_times else [])
        for values, table in zip(parts, tables)
    ]


def _time(table: pd.DataFrame, step: int) -> str:
    return str(table.index[step])


def _readings(runs: pd.DataFrame, channels: list[str], signals: list[Signal]) -> dict[int, Any]:
    """Return each state's mean and standard deviation of each channel."""
    labels = np.repeat(runs["label"].to_numpy(), runs["stop"] - runs["start"])
    by_state = pd.DataFrame(np.concatenate([signal.values for signal in signals])).groupby(labels)
    means, spreads = by_state.mean(), by_state.std(ddof=0)
    return {
        label: [
            f"{channel}: {_figure(mean, 4)} \N{PLUS-MINUS SIGN} {_figure(spread, 2)}"
            for channel, mean, spread in zip(channels, means.loc[label], spreads.loc[label])
            if not np.isnan(mean)
        ]
        for label in means.index
    }


def _figure(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}'):,.12g}"


def _longest(runs: pd.DataFrame, names: list[str], terms: Terms) -> dict[int, list[Link]]:
    def link(row: int) -> Link:
        run = runs.loc[row]
        place = run.get("when", f"{terms.unit}s {run['start']:,} to {run['stop'] - 1:,}")
        subject = f"{names[run['sample']]}: " * (len(names) > 1)
        size = counted(run["stop"] - run["start"], terms.unit)
        return Link(run.get("text", f"{subject}{place}"), row, f"({size})")

    return {
        label: list(map(link, sizes.nlargest(N_EXAMPLES).index))
        for label, sizes in (runs["stop"] - runs["start"]).groupby(runs["label"])
    }


def _surprising_steps(
    runs: pd.DataFrame, names: list[str], tables: list[Any], surprises: list[np.ndarray]
) -> list[Link]:
    flat, offsets = np.concatenate(surprises), np.cumsum([0, *map(len, surprises)])
    starts = offsets[runs["sample"]] + runs["start"].to_numpy()
    rest, reach, usual = flat.copy(), int(_APART * len(flat)), np.median(flat)
    links: list[Link] = []
    while len(links) < N_UNUSUAL and rest.max() > usual:
        peak = int(rest.argmax())
        rest[max(peak - reach, 0) : peak + reach + 1] = -np.inf
        row = int(starts.searchsorted(peak, "right")) - 1
        sample = runs["sample"][row]
        step = int(peak - offsets[sample])
        place = _time(tables[sample], step) if "when" in runs else f"row {step:,}"
        remark = (
            f"Its surprise is {_figure(flat[peak], 3)} nats, where {_figure(usual, 3)} is usual."
        )
        links.append(Link(f"{names[sample]}: " * (len(names) > 1) + place, row, remark, step))
    return links


def _surprising_sequences(
    runs: pd.DataFrame, names: list[str], surprises: list[np.ndarray]
) -> list[Link]:
    means, firsts = np.array(list(map(np.mean, surprises))), first_segments(runs)
    return [
        Link(f"Sequence {names[sample]}", firsts[sample], f"{means[sample]:.1f} nats a step.")
        for sample in np.argsort(-means, kind="stable")[:N_UNUSUAL]
    ]
