"""Stored models: round trips, and the promise that every released format still opens."""

import csv
import io
import json
import pickle
import pickletools

import joblib
import numba
import numpy as np
import pandas as pd
import pytest
import skops.io
from click.testing import CliRunner

from skstruct import AdaptorGrammarSegmenter, InfiniteHMM
from skstruct._cli.commands import skstruct as command
from skstruct._core import fitting
from tests.cases import CASES, assert_same_fit, plain
from tests.stored import make


def through_pickle(model):
    return pickle.loads(pickle.dumps(model))


def through_joblib(model):
    joblib.dump(model, file := io.BytesIO())
    return joblib.load(io.BytesIO(file.getvalue()))


def through_skops(model):
    return skops.io.loads(skops.io.dumps(model), trusted=make.trusted(model))


@pytest.mark.parametrize("store", [through_pickle, through_joblib, through_skops])
@pytest.mark.parametrize("name", make.MODELS)
@pytest.mark.compiled
def test_a_model_survives_whole(name, store):
    model, X = make.fit(name)
    copy = store(model)
    assert make.results(copy, X) == make.results(model, X)
    assert vars(copy).keys() == vars(model).keys()
    given = make.given(name)
    np.testing.assert_equal(copy.fit(X, **given).trace_, model.fit(X, **given).trace_)


@pytest.mark.parametrize("columns", [["heat", "load", "valve"], [0, 1, 2]])
def test_skops_stores_a_group_of_several_columns(columns):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=columns[:2])
    table[columns[2]] = ["open", "shut"] * 10
    model = InfiniteHMM(layout="series", emission="gaussian", n_iter=2, random_state=0).fit(table)
    copy = through_skops(model)
    assert tuple(columns[:2]) in copy.emissions_
    np.testing.assert_equal(copy.emissions_, model.emissions_)
    np.testing.assert_equal(copy.score_samples(table), model.score_samples(table))


@pytest.mark.parametrize("entries", [{("a", "b"): 2}, {1: 2, "1": 3}, {False: 1}, {"__pairs__": 1}])
def test_skops_keeps_the_keys_of_a_parameter(entries):
    model = AdaptorGrammarSegmenter(lexicon={"Word": entries})
    assert through_skops(model).lexicon == {"Word": entries}


def test_an_unfitted_model_survives(case):
    assert_same_fit(through_pickle(case.model()).fit(case.texts), case.fit())


@pytest.mark.compiled
def test_a_memory_mapped_model_predicts_and_resumes(case, tmp_path):
    model = case.fit(warm_start=True)
    joblib.dump(model, tmp_path / "model")
    copy = joblib.load(tmp_path / "model", mmap_mode="r")
    assert plain(copy.predict(case.texts)) == plain(model.predict(case.texts))
    assert_same_fit(copy.fit(case.texts), model.fit(case.texts))


def test_fitted_state_names_none_of_our_classes(case):
    state = case.fit(warm_start=True, keep_draws=True, n_chains=2).__getstate__()
    names = {argument for _, argument, _ in pickletools.genops(pickle.dumps(state, protocol=2))}
    assert any("numpy" in str(name) for name in names)
    assert not any("skstruct" in str(name) for name in names)


def test_a_newer_format_is_refused_by_name(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "FORMAT_VERSION", 99)
        stored = pickle.dumps(CASES["ihmm"].fit())
    with pytest.raises(ValueError, match="InfiniteHMM was stored in format version 99"):
        pickle.loads(stored)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("suffix", [".pickle", pytest.param(".skops", marks=pytest.mark.compiled)])
@pytest.mark.parametrize("path", make.stored(), ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_format_gives_its_results_and_resumes(path, suffix):
    if "many_topics" in path.name and numba.config.DISABLE_JIT:
        pytest.skip("too much work without compilation")
    model, X = make.load(path, suffix)
    expected, found = json.loads(path.with_suffix(".json").read_text()), make.results(model, X)
    assert found.pop("scores") == pytest.approx(expected.pop("scores"), rel=1e-4)
    assert set(expected.pop("attributes")) <= set(found.pop("attributes"))
    assert found == expected

    if not getattr(model, "has_plan_", True):
        return  # it ran no chain
    trace, n_draws = model.trace_["log_joint"], len(model.draws_[0])
    model.set_params(n_iter=1).fit(X, **make.given(path.name))
    assert model.n_iter_ == expected["n_iter"] + 1
    assert [len(draws) for draws in model.draws_] == [n_draws + 1] * 2
    np.testing.assert_array_equal(model.trace_["log_joint"][:, :-1], trace)
    assert np.isfinite(model.score(X))


def stored_uses(pattern):
    paths = sorted(make.folder(1).parent.glob(f"format_*/{pattern}"))
    assert paths
    return [pytest.param(path, id=f"{path.parts[-3]}-{path.stem}") for path in paths]


@pytest.mark.parametrize("path", stored_uses("streams/*.pickle"))
def test_a_stored_stream_goes_on_as_it_did(path):
    stream, rows, expected = pickle.loads(path.read_bytes())
    for found, part in zip(pickle.loads(stream).update(rows), expected, strict=True):
        np.testing.assert_allclose(found, part, rtol=1e-3, atol=1e-5)


@pytest.mark.compiled
@pytest.mark.parametrize("place", stored_uses("saved/*"))
def test_a_model_that_the_command_saved_applies_as_it_did(place):
    (data,) = (path for path in place.iterdir() if path.suffix not in (".skops", ".out"))
    result = CliRunner().invoke(command, ["apply", str(place / "model.skops"), str(data)])
    assert result.exit_code == 0, result.stderr
    texts = result.stdout, (place / "applied.out").read_text()
    for found, expected in zip(*(csv.DictReader(t.splitlines()) for t in texts), strict=True):
        probability = float(expected.pop("probability", 1))
        assert float(found.get("probability", 1)) == pytest.approx(probability, abs=1e-3)
        assert expected.items() <= found.items()


def test_a_parameter_newer_than_the_file_gets_its_default(case):
    state = case.fit(warm_start=True).__getstate__()
    del state["n_chains"], state["_saved_"]["model"]["n_chains"]
    model = object.__new__(type(case.template))
    model.__setstate__(state)
    assert model.fit(case.texts).n_chains == 1
    with pytest.raises(ValueError, match="n_chains changed"):
        model.set_params(n_chains=2).fit(case.texts)
