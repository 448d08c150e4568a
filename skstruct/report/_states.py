"""What the hidden Markov model found, in a series or in sequences."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from skstruct._input.subjects import is_grouped
from skstruct.report._findings import N_WORDS, Findings, Terms, keyed_samples, tabulate
from skstruct.report._signal import describe_kinds, in_steps, lay_out

_ANOMALIES_ARE = (
    "Moments that are more surprising than nearly all of the data on which the model was fitted, "
    "the most surprising first."
)


def find_states(model: Any, X: Any, runs: Any, anomalies: Any, forecast: Any) -> Findings:
    """Describe the runs of states."""
    keys = None
    if is_series := model.layout == "series":
        heading, terms = "Regimes", Terms("recording", "run", "regime", "row")
    else:
        heading, terms = "States", Terms("sequence", "run", "state", "step")
        keys, X = (None, X) if is_grouped(X) else keyed_samples(X)
    frames = [runs, anomalies]
    runs, meaning = tabulate(model, X) if runs is None else runs.copy(), _ANOMALIES_ARE
    try:
        events = model.anomalies(X) if anomalies is None else anomalies.copy()
    except ValueError as error:  # the fit had too few steps to know what is usual
        events, meaning = runs[:0].assign(surprise=0.0, channel=0), str(error)
    table = model._read(X, reset=False)
    numbers = {key: number for number, key in enumerate(keys or table.keys or [0])}
    for frame, given in zip((runs, events), frames):
        if keys is None or given is not None:  # or else it is of samples that have only numbers
            frame["sample"] = [numbers[key] for key in frame["sample"]]
    keys = keys or list(numbers)

    if "text" in runs:
        words = {
            name: {"words": [w for w, _ in Counter(" ".join(texts).split()).most_common(N_WORDS)]}
            for name, texts in runs.groupby("name")["text"]
        }
        runs["text"] = [[text] for text in runs["text"]]
        return Findings(heading, "symbols", terms, keys, runs, words, _listed(events), meaning)

    surprise = model.surprise(X)
    if not is_series:  # a sequence's end may have an entry too
        lengths = np.diff(table.timeline.row_offsets)
        surprise = np.concatenate([np.asarray(own)[:n] for own, n in zip(surprise, lengths)])
    signal = lay_out(table, model._encode(table).values, np.asarray(surprise), forecast)
    runs = in_steps(runs, table, signal).sort_values(["sample", "start"], kind="stable")
    details, unusual = describe_kinds(signal, runs), _listed(in_steps(events, table, signal))
    return Findings(heading, "signal", terms, keys, runs, details, unusual, meaning, signal)


def _listed(events: pd.DataFrame) -> list[dict[str, Any]]:
    spans = events[["sample", "start", "stop"]].to_dict("records")
    return [
        span | {"remark": f"surprise {surprise:,.1f}" + f", in {name}" * isinstance(name, str)}
        for span, surprise, name in zip(spans, events["surprise"], events["channel"])
    ]
