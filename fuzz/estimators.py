"""Fit generated inputs under generated parameters, and use each model in every way.

    NUMBA_BOUNDSCHECK=1 python fuzz/estimators.py ihmm --first 0 --count 1000

An input passes if skstruct itself refuses it, or gives results with no NaN and no warning from
NumPy. Each failure prints the seed that repeats it. A hang ends the run with a traceback.
"""

import argparse
import faulthandler
import pickle
import sys
import traceback
import warnings
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

import skstruct
from skstruct import AdaptorGrammarSegmenter, InfiniteHMM, MallowsTopicSegmenter

PIECES = [*"aabbc  1.", "ab", "Ab", "e\u0301", "\u00e9", "\u4e2d", "\u0130", "\U0001f44d\U0001f3fd"]
BREAKS = [" ", ". ", "\n", "\n\n", "\r\n", "\f"]
NAMES = [None, None, "x", "y", "z"]
GRAMMARS = [
    *["auto", "unigram", "collocation", "text", "morphemes"] * 2,
    "%unit Stem Suffix\nS -> Word+\n@Word -> Stem Suffix?\n@Stem -> .+\n@Suffix -> 'b' | .+",
    "S -> Word+\n@Word(initial_discount=0.1) -> \\p{L}+ | \\PL",
    "@Word -> Word Word | .",
]


def some(rng, **choices):
    """Set each parameter to one of its choices a third of the time."""
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < 1 / 3}


def text(rng, size):
    return "".join(rng.choices(PIECES, k=rng.randrange(size)))


def names(rng, size):
    runs = [
        name for name in rng.choices(NAMES, k=size) for _ in range(rng.randint(1, 1 + size // 3))
    ]
    return runs[:size]


def known_of(rng, samples):
    return [names(rng, len(sample)) if rng.random() < 0.5 else None for sample in samples]


def numbers(rng, n_rows, n_columns):
    """Return readings with steps, in awkward scales, some of them rounded, stuck or missing."""
    draws = np.random.default_rng(rng.getrandbits(32))
    levels = draws.integers(3, size=n_rows // 8 + 1).repeat(8)[:n_rows, None]
    values = levels * rng.choice([0, 5, 1e6]) + draws.normal(size=(n_rows, n_columns))
    values = rng.choice([np.copy, np.copy, np.round, np.sign, lambda v: v.cumsum(axis=0)])(values)
    values = values * rng.choice([1, 1, 1, 1e-30, 1e30]) + rng.choice([0, 0, 0, 1e9])
    for special in (np.nan, 0.0, 1e12):
        if rng.random() < 0.15:
            values[draws.random(values.shape) < rng.choice([0.02, 0.3, 0.9])] = special
    return values


def count_letters(texts):
    return [[unit.count("a") - 0.5, unit.count("b"), len(unit)] for unit in texts]


def mallows(rng):
    X = [
        [text(rng, 9) for _ in range(rng.choice([0, 1, 3, 6, 30]))]
        for _ in range(rng.randint(1, 7))
    ]
    X += X[: rng.choice([0, 0, 2])]
    given = {"known": known_of(rng, X)} if rng.random() < 0.4 else {}
    parameters = some(
        rng,
        n_components=[1, 2, 3, 5, 9, 17, "auto"],
        digression=[0, 1e-300, 0.3, 0.999],
        dispersion=[0.0, 1.0, 1e9, np.inf],
        topic_prior=["auto", 1e-10, 1e6],
        topic_word_prior=[1e-10, 0.1, 1e6],
    )
    if (form := rng.random()) < 0.15:
        n_columns = rng.choice([1, 3, 100])
        X = [np.nan_to_num(numbers(rng, len(units), n_columns)) - 0.25 for units in X]
    else:
        keywords = [{"x": ["a"], "other": ["b", "ab c"]}, {"y": ["\u4e2d"]}]
        parameters |= some(rng, embedder=[count_letters], keywords=keywords)
        if form < 0.45:
            X, given = [rng.choice(BREAKS).join(units) for units in X], {}
            parameters |= some(rng, split=["paragraph", "line", "sentence"])
    uses = {"deviations": (X,), "examples": (X,), "order": (X,), "top_words": (3, True)}
    return (
        MallowsTopicSegmenter(**{"n_components": rng.choice([4, "auto"])} | parameters),
        X,
        given,
        uses,
    )


def ihmm(rng):
    sizes = rng.choices([0, 1, 2, 5, 30, 30, 70, 200], k=rng.randint(1, 3))
    n_columns, form = (
        rng.choice([1, 1, 2, 5]),
        rng.choice("symbols counts floats floats table".split()),
    )
    parameters = some(
        rng,
        min_duration=[1, 3, 500],
        end_state=[True],
        init_states=[1, 3, 20],
        stickiness=[0.0, 100.0],
        sampler=["beam", "blocked"],
    )
    X = [numbers(rng, size, n_columns) for size in sizes]
    if form == "symbols":
        X = [[text(rng, 3) + "a" for _ in range(size)] for size in sizes]
        parameters |= some(rng, emission=["word"], sampler=["gibbs"], emission_prior=[1e-3, 10.0])
    elif form == "counts":
        X = [np.round(np.abs(values).clip(max=1e9)) for values in X]
        parameters["emission"] = rng.choice(["poisson", "negative_binomial"])
    elif form == "table":
        X = [
            pd.DataFrame(values, columns=list("vwxyz")[:n_columns]).assign(
                kind=names(rng, size), is_on=values[:, 0] > 0, n=np.arange(size) % 3
            )
            for values, size in zip(X, sizes)
        ]
        parameters |= some(rng, emission=[{"n": "poisson"}, {"v": "student"}, "level", "pattern"])
    else:
        emission = rng.choice(
            "auto auto dynamics gaussian student autoregressive pattern level trend".split()
        )
        parameters |= {"emission": emission} | some(
            rng,
            covariance_type=["diag"],
            resolution=[0, 1.0, 1e-3],
            window=[1, 2, 10, 1000],
            lags=[2, [1, 7], "auto", 100],
            outlier_rate=[0.0, 0.05],
        )
    known = known_of(rng, X)
    if rng.random() < 0.5:
        X, known, parameters["layout"] = X[0], known[0], "series"
        if form == "table" and rng.random() < 0.5:
            X, parameters["group_by"] = X.assign(pump=np.arange(len(X)) % 2), "pump"
    uses = dict.fromkeys(["surprise", "impute", "anomalies"], (X,))
    uses["forecast"] = X, rng.choice([1, 5])
    return InfiniteHMM(**parameters), X, {"known": known} if rng.random() < 0.3 else {}, uses


def adaptor(rng):
    X = [text(rng, rng.choice([3, 8, 16])) for _ in range(rng.randint(1, 8))]
    parameters = {"grammar": rng.choice(GRAMMARS)} | some(
        rng,
        analyzer=["grapheme", "word"],
        separator=["", "+"],
        lexicon=[{"Word": ["ab", "c"]}, {"Word": {"a": 10**6, "q": 1}}, {"Suffix": ["b"]}],
        whitespace=["drop"],
        discount=[0.0, 0.99],
        concentration=[1e-6, 1e6],
        exact=[False],
        init=["incremental"],
    )
    known = [rng.choice([None, sample.replace("b", "b ").split()]) for sample in X]
    given = some(rng, known=[known], sample_weight=[rng.choices([0, 1, 3, 1e6], k=len(X))])
    return AdaptorGrammarSegmenter(**parameters), X, given, {"parse": (X,), "to_tokenizer": ()}


def has_nan(result):
    if isinstance(result, pd.DataFrame):
        return any(has_nan(result[name].to_numpy()) for name in result.select_dtypes("float"))
    if isinstance(result, dict):
        return has_nan(list(result.values()))
    if isinstance(result, np.ndarray) and result.dtype != object:
        return result.dtype.kind == "f" and np.isnan(result).any()
    if isinstance(result, list | tuple | np.ndarray):
        return any(map(has_nan, result))
    return isinstance(result, float) and np.isnan(result)


def is_refusal(error):
    last = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = Path(skstruct.__file__).parent in Path(last.filename).parents
    return is_ours and last.line.startswith("raise ")


def try_out(generate, seed):
    """Return "fitted", or the start of the message with which the fit was refused."""
    rng = Random(seed)
    model, X, given, uses = generate(rng)
    model.set_params(n_iter=rng.choice([1, 4, 10]), random_state=seed, output="features")
    model.set_params(**some(rng, warm_start=[True], keep_draws=[True], n_chains=[2]))
    try:
        for _ in range(1 + model.warm_start):
            model.fit(X, **given)
    except ValueError as error:
        if not is_refusal(error):
            raise
        return str(error)[:40]
    assert not has_nan(model.trace_), "NaN in trace_"
    model = pickle.loads(pickle.dumps(model))
    must_work = ["predict", "predict_proba", "score_samples", "segment", "to_frame", "transform"]
    calls = uses | dict.fromkeys(must_work, (X,)) | {"sample": ()}
    for name in rng.sample(sorted(calls), 3):
        try:
            assert not has_nan(getattr(model, name)(*calls[name])), f"NaN from {name}"
        except ValueError as error:
            if name in must_work or not is_refusal(error):
                raise
    return "fitted"


def main():
    generators = {generate.__name__: generate for generate in (mallows, ihmm, adaptor)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=generators)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    arguments, outcomes = parser.parse_args(), Counter()
    warnings.simplefilter("ignore")
    warnings.simplefilter("error", RuntimeWarning)
    for seed in range(arguments.first, arguments.first + arguments.count):
        faulthandler.dump_traceback_later(300, exit=True)  # long enough to compile
        try:
            outcomes[try_out(generators[arguments.model], seed)] += 1
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(last.filename).name}:{last.lineno}"
            print(f"seed {seed}: {place}: {error!r}"[:300], flush=True)
            outcomes["failed"] += 1
    print(*(f"{count:7,} {outcome}" for outcome, count in outcomes.most_common()), sep="\n")
    sys.exit(outcomes["failed"] > 0)


if __name__ == "__main__":
    main()
