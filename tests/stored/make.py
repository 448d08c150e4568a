"""Writes small models in the present format: `python -m tests.stored.make`.

Run it once for each new format version, with the lowest dependency versions allowed, so that the
files open under all of them. The files of a released version never change.
"""

import json
import pickle
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from skstruct import Grammar, _base, datasets
from tests.cases import CASES, plain

_READINGS = datasets.make_sequences(3, length=20, n_states=2, n_channels=2, random_state=0).data
_READINGS[0][3, 1] = np.nan
_COUNTS = [np.round(np.abs(np.nan_to_num(readings))) for readings in _READINGS]
_NESTED = "S -> Word+\n@Word -> Symbol Word Symbol | Symbol | Symbol Symbol\nSymbol -> ."

# name: (case, parameters, data other than the case's)
MODELS = {
    "mallows": ("mallows", {}, None),
    "mallows_vectorizer": ("mallows", {"vectorizer": CountVectorizer(), "dispersion": 1.0}, None),
    "ihmm_categorical": ("ihmm", {}, None),
    "ihmm_gaussian": ("ihmm", {}, _READINGS),
    "ihmm_autoregressive": ("ihmm", {"emission": "autoregressive", "sampler": "beam"}, _READINGS),
    "ihmm_poisson": ("ihmm", {"emission": "poisson", "layout": "series"}, _COUNTS[0]),
    "adaptor": ("adaptor", {}, None),
    "adaptor_cky": ("adaptor", {"grammar": Grammar.from_string(_NESTED)}, ["abba", "aba", "abab"]),
}


def folder(version):
    return Path(__file__).parent / f"format_{version}"


def fit(name):
    case, parameters, X = MODELS[name]
    X = CASES[case].texts[:6] if X is None else X
    model = CASES[case].model(n_chains=2, warm_start=True, keep_draws=True, **parameters)
    return model.fit(X), X


def results(model, X):
    def listed(structures):
        rows = plain(structures if structures.dtype == object else [structures])
        return [[str(item) for item in row] for row in rows]

    return {
        "attributes": sorted(name for name in vars(model) if not name.startswith("_")),
        "n_iter": model.n_iter_,
        "labels": listed(model.labels_),
        "last_draw": listed(model.draws_[1][-1]),
        "predictions": listed(model.predict(X)),
        "scores": model.score_samples(X).tolist(),
    }


if __name__ == "__main__":
    target = folder(_base.FORMAT_VERSION)
    target.mkdir()
    for name in MODELS:
        model, X = fit(name)
        (target / f"{name}.pickle").write_bytes(pickle.dumps((model, X), protocol=5))
        (target / f"{name}.json").write_text(json.dumps(results(model, X)) + "\n")
