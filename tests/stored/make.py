"""Writes small models in the present format: `python -m tests.stored`.

Run it with the lowest dependency versions allowed, so that the files open under all of them. It
writes only the files that are missing: those of a released version never change.
"""

import json
import pickle
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import skops.io
from sklearn.feature_extraction.text import CountVectorizer

from skstruct import Grammar, datasets
from skstruct._core import fitting
from tests.cases import CASES, plain
from tests.ihmm.emissions.regimes.helpers import rhythms, staircase
from tests.ihmm.emissions.waits import Waits

_READINGS = datasets.make_sequences(3, length=20, n_states=2, n_channels=2, random_state=0).data
_READINGS[0][3, 1] = np.nan
_COUNTS = [np.round(np.abs(np.nan_to_num(readings))) for readings in _READINGS]
_ROUNDED = np.round(np.concatenate(_READINGS * 2))
_NESTED = "S -> Word+\n@Word -> Symbol Word Symbol | Symbol | Symbol Symbol\nSymbol -> ."
_AFFIXED = "S -> Word+\n@Word -> Stem Suffix?\n@Stem -> .+\n@Suffix -> 's' | 'e' 'd' | .+"
_PROSE = [
    f"{city} lies on the coast. Smith et al. (2019) cite Acme Inc. v. State, No. 5. Its port "
    f"ships {goods}. The port's trade grew. Summers are {weather}. Winters there are {weather} too."
    for city, goods, weather in [
        ("İzmir", "figs", "dry"),
        ("Málaga", "wine", "warm"),
        ("Bergen", "fish", "wet"),
        ("Cork", "butter", "mild"),
    ]
]
_WRAPPED = [text.replace(" Summers", "\nSummers").replace(" ships", "\nships") for text in _PROSE]
_VECTORS = [staircase(5 * np.eye(3), 2, seed) for seed in range(6)]
_STEPS = staircase([0, 8, 0], 20)
_TABLE = pd.DataFrame(
    {"pump": list("ab" * 30), "flow": _STEPS, "is_on": _STEPS > 4, "faults": np.arange(60) % 3}
)
_WORDS = ["unkindly", "kindness", "sadly", "sadness", "unhappy"]


def count_vowels(texts):
    """An embedder. Stored models name it, so it must stay here."""
    return np.array([[text.count(vowel) for vowel in "aeiou"] for text in texts], float)


class Recipe(NamedTuple):
    case: str
    parameters: dict
    data: object = None
    n_fits: int = 1
    given: dict | None = None


def _series(data, **parameters):
    return Recipe("ihmm", {"layout": "series"} | parameters, data)


MODELS = {
    "mallows": Recipe("mallows", {}),
    "mallows_vectorizer": Recipe("mallows", {"vectorizer": CountVectorizer(), "dispersion": 1.0}),
    "mallows_continued": Recipe("mallows", {"topic_prior": "auto"}, n_fits=2),
    "mallows_sentences": Recipe("mallows", {}, _PROSE),
    "mallows_lines": Recipe("mallows", {}, _WRAPPED),
    "mallows_many_topics": Recipe("mallows", {"n_components": 20}),
    "mallows_auto": Recipe("mallows", {"n_components": "auto"}),
    "mallows_no_plan": Recipe(
        "mallows", {"n_components": "auto", "keep_draws": False}, [[*_PROSE, "# Ports", *_WRAPPED]]
    ),
    "mallows_headings": Recipe(
        "mallows",
        {"n_components": "auto"},
        ["# Port\n\n" + text.replace(" The port's", "\n\n# Life\n\nThe port's") for text in _PROSE],
    ),
    "mallows_vectors": Recipe("mallows", {}, _VECTORS),
    "mallows_embedder": Recipe("mallows", {"embedder": count_vowels}, _PROSE),
    "mallows_known": Recipe(
        "mallows",
        {"keywords": {"climate": ["summers", "winters"]}, "digression": 0.1},
        [text.split(". ")[-4:] for text in _PROSE],
        given={"known": [["trade", "trade", None, "climate"], None, None, None]},
    ),
    "ihmm_categorical": Recipe("ihmm", {}),
    "ihmm_gaussian": Recipe("ihmm", {"emission": "gaussian"}, _READINGS),
    "ihmm_autoregressive": Recipe(
        "ihmm", {"emission": "autoregressive", "sampler": "beam"}, _READINGS
    ),
    "ihmm_poisson": Recipe("ihmm", {"emission": "poisson", "layout": "series"}, _COUNTS[0]),
    "ihmm_continued": Recipe("ihmm", {"sampler": "gibbs"}, n_fits=2),
    "ihmm_rounded": Recipe(
        "ihmm",
        {
            "layout": "series",
            "emission": "gaussian",
            "covariance_type": "diag",
            "outlier_rate": 0.05,
        },
        _ROUNDED,
        n_fits=2,
    ),
    "ihmm_dynamics": _series(_STEPS),
    "ihmm_schedule": _series(staircase([0, 8] * 4, 70)),
    "ihmm_pattern": _series(rhythms([6, 16], 100), emission="pattern", window=30),
    "ihmm_level": _series(_STEPS, emission="level", min_duration=3),
    "ihmm_trend": _series(_STEPS.cumsum(), emission="trend"),
    "ihmm_student": _series(np.round(_STEPS), emission="student", resolution=1.0),
    "ihmm_lags": _series(_STEPS, emission="autoregressive", lags=[1, 3]),
    "ihmm_negative_binomial": Recipe("ihmm", {"emission": "negative_binomial"}, _COUNTS),
    "ihmm_word": Recipe("ihmm", {"emission": "word"}, _PROSE),
    "ihmm_own": _series(np.exp(_STEPS / 2), emission=Waits()),
    "ihmm_table": _series(_TABLE, emission={"faults": "poisson"}, group_by="pump"),
    "ihmm_columns": _series(
        _TABLE.assign(heat=_STEPS[::-1]).drop(columns="faults"), emission="gaussian"
    ),
    "ihmm_known": Recipe(
        "ihmm",
        {"end_state": True},
        ["a b a", "c d", "a b c d"],
        given={"known": [["x", "x", None], ["y", None], None]},
    ),
    "adaptor": Recipe("adaptor", {}),
    "adaptor_auto": Recipe("adaptor", {"grammar": "auto"}, _PROSE),
    "adaptor_cky": Recipe(
        "adaptor", {"grammar": Grammar.from_string(_NESTED)}, ["abba", "aba", "abab"]
    ),
    "adaptor_continued": Recipe("adaptor", {"grammar": "unigram"}, n_fits=2),
    "adaptor_affixes": Recipe(
        "adaptor",
        {"grammar": Grammar.from_string(_AFFIXED), "unit": ["Stem", "Suffix"]},
        ["walks walked", "talkstalked", "walktalk", "jumped", "jumps"],
        n_fits=2,
    ),
    "adaptor_text": Recipe(
        "adaptor",
        {"grammar": "text", "analyzer": "grapheme", "lexicon": {"Word": {"dog": 5}}},
        ["thedogran.", "adogbarked2x.", "café"],
    ),
    "adaptor_morphemes": Recipe(
        "adaptor",
        {"grammar": "morphemes"},
        _WORDS,
        given={"sample_weight": [1, 3, 2, 1, 9], "known": [["un", "kind", "ly"], *[None] * 4]},
    ),
}


def folder(version):
    return Path(__file__).parent / f"format_{version}"


def stored():
    """Return the path, less its suffix, of each stored model."""
    return sorted(path.with_suffix("") for path in Path(__file__).parent.glob("format_*/*.json"))


def trusted(model):
    return [type(model), Grammar, Waits, f"{__name__}.count_vowels"]


def given(name):
    """Return the arguments of `fit` beside X."""
    return MODELS[name].given or {}


def load(path, suffix=".pickle"):
    model, X = pickle.loads(path.with_suffix(".pickle").read_bytes())
    if suffix == ".skops":
        model = skops.io.load(path.with_suffix(suffix), trusted=trusted(model))
    return model, X


def fit(name):
    recipe = MODELS[name]
    X = CASES[recipe.case].texts[:6] if recipe.data is None else recipe.data
    model = CASES[recipe.case].model(
        **{"n_chains": 2, "warm_start": True, "keep_draws": True} | recipe.parameters
    )
    for _ in range(recipe.n_fits):
        model.fit(X, **given(name))
    return model, X


def results(model, X):
    def listed(structures):
        structures = np.asarray(structures)
        rows = plain(structures if structures.dtype == object else [structures])
        return [[str(item) for item in row] for row in rows]

    return {
        "attributes": sorted(name for name in vars(model) if not name.startswith("_")),
        "n_iter": model.n_iter_,
        "labels": listed(model.labels_),
        "last_draw": listed(model.draws_[1][-1]) if model.keep_draws else None,
        "predictions": listed(model.predict(X)),
        "scores": np.asarray(model.score_samples(X)).tolist(),
    }


def write(path):
    pickled, zipped = path.with_suffix(".pickle"), path.with_suffix(".skops")
    if not pickled.exists():
        model, X = fit(path.name)
        pickled.write_bytes(pickle.dumps((model, X), protocol=5))
        path.with_suffix(".json").write_text(json.dumps(results(model, X)) + "\n")
    if not zipped.exists():
        skops.io.dump(load(path)[0], zipped, compression=zipfile.ZIP_DEFLATED)


def write_all():
    target = folder(fitting.FORMAT_VERSION)
    target.mkdir(exist_ok=True)
    for name in MODELS:
        write(target / name)
