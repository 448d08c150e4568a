"""What the hidden Markov model found, in a series or in sequences."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from skstruct.report._findings import N_WORDS, Findings, Terms, tabulate
from skstruct.report._recordings import Recording, as_table, list_sequences, split_series
from skstruct.report._signal import describe_kinds, lay_out

_ANOMALIES_ARE = (
    "Moments that are more surprising than nearly all of the data on which the model was fitted, "
    "the most surprising first."
)


def find_states(model: Any, X: Any, anomalies: Any, forecast: Any) -> Findings:
    """Describe the runs of states."""
    if is_series := model.layout == "series":
        recordings = split_series(model, X)
        keys, terms = list(recordings), Terms("recording", "run", "regime", "row")
    else:
        keys, X = list_sequences(X)
        terms = Terms("sequence", "run", "state", "step")
    runs, meaning = tabulate(model, X), _ANOMALIES_ARE
    is_keyed = is_series or anomalies is not None
    try:
        events = model.anomalies(X) if anomalies is None else anomalies.copy()
    except ValueError as error:  # the fit had too few steps to know what is usual
        events, meaning = runs[:0].assign(surprise=0.0, channel=0), str(error)
    numbers = {key: number for number, key in enumerate(keys)}
    for frame in [runs] * is_series + [events] * is_keyed:
        frame["sample"] = [numbers[key] for key in frame["sample"]]

    heading = "Regimes" if is_series else "States"
    if "text" in runs:
        words = {
            name: {"words": [w for w, _ in Counter(" ".join(texts).split()).most_common(N_WORDS)]}
            for name, texts in runs.groupby("name")["text"]
        }
        runs["text"] = [[text] for text in runs["text"]]
        return Findings(heading, "symbols", terms, keys, runs, words, _listed(events), meaning)

    surprise = model.surprise(X)
    if is_series:
        samples = list(recordings.values())
        surprises = [np.asarray(surprise)[rows] for _, rows in samples]
    else:
        tables = map(as_table, X.to_numpy() if hasattr(X, "to_numpy") else X)
        samples, surprises = [Recording(t, np.arange(len(t))) for t in tables], list(surprise)

    def fill() -> list[pd.DataFrame]:
        filled = model.impute(X)
        if is_series:
            return [table for table, _ in split_series(model, filled).values()]
        return list(map(as_table, filled))

    signal, runs, events = lay_out(model, fill, samples, surprises, runs, events, forecast)
    details = describe_kinds(signal, runs)
    return Findings(heading, "signal", terms, keys, runs, details, _listed(events), meaning, signal)


def _listed(events: pd.DataFrame) -> list[dict[str, Any]]:
    spans = events[["sample", "start", "stop"]].to_dict("records")
    return [
        span | {"remark": f"surprise {surprise:,.1f}" + f", in {name}" * isinstance(name, str)}
        for span, surprise, name in zip(spans, events["surprise"], events["channel"])
    ]
