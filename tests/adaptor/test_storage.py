"""Stored trees are canonical: they outlive a change of engine, and damage to them is found."""

import copy
import functools
import json
import pickle

import numpy as np
import pytest

from skstruct import AdaptorGrammarSegmenter
from skstruct._adaptor import _preparation
from skstruct._adaptor._engines import automaton
from skstruct._adaptor._engines.program import compile_program
from skstruct._adaptor._franchise.packing import pack
from skstruct._adaptor._sampler import Sampler
from tests.adaptor import oracle
from tests.adaptor.chains import ENGINES, MODELS, model_sampler
from tests.stored import make

RELEASED = [path for path in make.stored() if path.name.startswith("adaptor")]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("max_transitions", [1, 10**9])
@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_released_model_outlives_a_change_of_engine(path, max_transitions, monkeypatch):
    monkeypatch.setattr(automaton, "MAX_TRANSITIONS", max_transitions)
    model, X = make.load(path, ".pickle")
    assert (model.engine_ == "cky") == (max_transitions == 1 or "cky" in path.name)
    expected, found = json.loads(path.with_suffix(".json").read_text()), make.results(model, X)
    assert found.pop("scores") == pytest.approx(expected.pop("scores"), rel=1e-4)
    del expected["attributes"], found["attributes"]
    assert found == expected
    model.set_params(n_iter=2).fit(X, **make.given(path.name))
    assert np.isfinite(model.trace_["log_joint"]).all()


@pytest.mark.parametrize("name", ["two levels", "left recursion", "adapted right recursion"])
def test_a_model_of_cky_goes_on_in_the_finite_state_engine(name, monkeypatch):
    rules, adapted, X = MODELS[name]
    model = AdaptorGrammarSegmenter(
        oracle.grammar_text(rules, adapted), unit="W", n_iter=4, warm_start=True, random_state=0
    )
    with monkeypatch.context() as patch:
        patch.setattr(
            _preparation, "compile_program", functools.partial(compile_program, force_cky=True)
        )
        stored = pickle.dumps(model.fit(X))
    loaded = pickle.loads(stored)
    assert (model.engine_, loaded.engine_) == ("cky", "finite-state")
    assert loaded.parse(X).tolist() == model.parse(X).tolist()
    assert loaded.score(X) == pytest.approx(model.score(X))
    possible = np.array([*oracle.log_joints(rules, adapted, X).values()])
    for value in loaded.fit(X).trace_["log_joint"][0]:
        assert np.isclose(value, possible).any()


@pytest.mark.parametrize(("name", "engine"), ENGINES)
def test_a_saved_chain_comes_back_token_for_token(name, engine):
    sampler = model_sampler(name, engine=engine)
    for _ in range(3):
        sampler.sweep(None)
        sampler.record()
        rng = np.random.default_rng(0)
        resumed = Sampler(sampler.state.corpus, sampler.settings, rng, sampler.save())
        before, after = (pack(s.state.franchise, s.state.sentences)[0] for s in (sampler, resumed))
        np.testing.assert_equal(tuple(after), tuple(before))
        np.testing.assert_equal(resumed.summary()["average"], sampler.summary()["average"])


@pytest.mark.parametrize("part", ["average", "trees"])
def test_any_change_to_one_node_is_found_or_harmless(part):
    X = ["abab", "abb", "ba"]
    model = AdaptorGrammarSegmenter("collocation", n_iter=2, warm_start=True, random_state=0).fit(X)
    rng, n_found = np.random.default_rng(0), 0
    for _ in range(25):
        state = copy.deepcopy(model.__getstate__())
        chain = state["_saved_"]["chains"][0]["sampler"]
        nodes = state["_average_"]["nodes"] if part == "average" else chain["trees"]["nodes"]
        nodes[rng.integers(len(nodes))] = rng.choice(nodes)
        damaged = object.__new__(AdaptorGrammarSegmenter)
        try:
            damaged.__setstate__(state)
            assert ["".join(segments) for segments in damaged.predict(X)] == X
            assert np.isfinite(damaged.fit(X).score(X))
        except ValueError as error:
            assert "is damaged" in str(error)  # noqa: PT017
            n_found += 1
    assert n_found > 15


@pytest.mark.parametrize(
    "damage",
    [
        np.zeros_like,
        lambda draws: draws[1:],
        lambda draws: draws | 1,
        lambda draws: np.vstack([draws[1:], draws[:1] & 0xEF]),
    ],
)
def test_damaged_draws_are_refused(damage):
    model = AdaptorGrammarSegmenter("unigram", n_iter=4, warm_start=True, random_state=0)
    state = model.fit(["abab", "abb"]).__getstate__()
    chain = state["_saved_"]["chains"][0]["sampler"]
    chain["draws"] = damage(chain["draws"])
    with pytest.raises(ValueError, match=r"is damaged.*draw"):
        object.__new__(AdaptorGrammarSegmenter).__setstate__(state)
