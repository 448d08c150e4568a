"""Scores, parses and samples of the fitted model, against brute force and between engines."""

import functools
import itertools
import math
from collections import Counter

import numpy as np
import pytest

from skstruct import AdaptorGrammarSegmenter, Grammar
from skstruct._adaptor import _preparation
from skstruct._adaptor._engines import finite_state
from skstruct._adaptor._engines.chart import LINEAR, LOG
from skstruct._adaptor._engines.program import compile_program
from skstruct._adaptor._franchise.derivations import list_nodes
from skstruct._adaptor._predictive import Parser, freeze
from skstruct._core.ragged import offsets_of
from tests.adaptor import oracle
from tests.adaptor.chains import ENGINES, MODELS, NEED_CKY, named_rules


def fit_model(name, engine="auto"):
    rules, adapted, sentences = MODELS[name]
    unit = "W" if "W" in rules else "T"
    model = AdaptorGrammarSegmenter(
        oracle.grammar_text(rules, adapted), unit=unit, n_iter=16, burn_in=2, random_state=0
    )
    with pytest.MonkeyPatch.context() as patch:
        compile_for = functools.partial(compile_program, force_cky=engine == "cky")
        patch.setattr(_preparation, "compile_program", compile_for)
        return model.fit(sentences)


def brute_force(model, text):
    """Return (probability, boundaries) for each parse, from the weights that the model stores."""
    program, average = model._program_, model._pcfg_
    names, rules, subtrees = program.rule_set.names, {}, []
    for number, (parent, children) in named_rules(program).items():
        weight = average["rule_weights"][number] / average["n_terms"]
        rules.setdefault(parent, []).append((children, weight))
    labels = np.split(average["tokens"].astype(np.int32), offsets_of(average["sizes"])[1:-1])
    for owner, label, weight in zip(average["nonterminals"], labels, average["weights"]):
        terminals = program.rules["terminal"][label]
        spelling = "".join(program.rule_set.terminals[t] for t in terminals[terminals >= 0])
        spans = list_nodes(model._franchise_, label, model._is_unit_)[["start", "stop"]].tolist()
        subtrees.append((names[owner], spelling, weight / average["n_terms"], tuple(spans)))
    parses = oracle.frozen_parses(rules, subtrees, model.unit, names[0], text)
    return [(p, {edge for span in spans for edge in span} - {0, len(text)}) for p, spans in parses]


def strings(alphabet, *lengths):
    return ["".join(s) for n in lengths for s in itertools.product(alphabet, repeat=n)]


def inside(model, text, mode=LINEAR):
    parser = Parser(model._program_, model._franchise_, model._encode([text]).corpus)
    return parser.derive(0, 1, mode, 0, np.random.default_rng(0))[0][0]


@pytest.mark.parametrize("name", MODELS)
def test_engine_is_chosen_by_centre_embedding(name):
    assert fit_model(name).engine_ == ("cky" if name in NEED_CKY else "finite-state")


@pytest.mark.parametrize(("name", "engine"), ENGINES)
def test_score_sums_over_all_parses(name, engine):
    model = fit_model(name, engine)
    for text in [*MODELS[name][2], *strings("ab", 1, 3)]:
        total = sum(p for p, _ in brute_force(model, text))
        for mode in (LINEAR, LOG):
            assert math.exp(inside(model, text, mode)) == pytest.approx(total, rel=1e-9)


@pytest.mark.parametrize("engine", ["finite-state", "cky"])
def test_prediction_is_the_best_parse(engine):
    model = fit_model("left recursion", engine)
    model._pcfg_["weights"][:] = 1e-300  # so that no parse is a sum over cached subtrees
    model._franchise_ = freeze(model._program_, model._pcfg_)
    texts = strings("ab", 5)
    for text, segments in zip(texts, model.predict(texts)):
        parses, found = brute_force(model, text), set(np.cumsum([*map(len, segments)])[:-1])
        best = max(p for p, _ in parses)
        assert max(p for p, edges in parses if edges == found) == pytest.approx(best)


@pytest.mark.parametrize(
    ("name", "engine"), [("two levels", "finite-state"), ("left recursion", "cky")]
)
def test_boundary_probabilities_are_the_posteriors(name, engine):
    model, text = fit_model(name, engine), "abba"
    parses = brute_force(model, text)
    expected = [sum(p for p, edges in parses if gap in edges) for gap in (1, 2, 3)]
    expected = np.divide(expected, sum(p for p, _ in parses))
    vanished, gained, _ = model._doubt_
    expected = expected * (1 - vanished) + (1 - expected) * gained
    np.testing.assert_allclose(model.predict_proba([text])[0], expected, atol=0.05)


def test_scores_sum_to_one_with_the_mass_for_unseen_symbols():
    model = AdaptorGrammarSegmenter("S -> Word | Word Word\n@Word -> . | . .", n_iter=20)
    model.set_params(n_chains=2, random_state=0).fit(["abab", "ab", "b", "ba"])
    X = strings("ab?", 1, 2, 3, 4)
    n_alike = [float(0x110000 ** text.count("?")) for text in X]
    assert np.exp(model.score_samples(X)) @ n_alike == pytest.approx(1.0)


@pytest.mark.parametrize("length", [40, pytest.param(700, marks=pytest.mark.compiled)])
def test_engines_agree_on_texts_that_need_scaling(length):
    text = "".join(np.random.default_rng(0).choice(list("abcdefghijklmnop"), length))
    scores = []
    for engine in ("finite-state", "cky"):
        with pytest.MonkeyPatch.context() as patch:
            compile_for = functools.partial(compile_program, force_cky=engine == "cky")
            patch.setattr(_preparation, "compile_program", compile_for)
            # Each sentence has one tree and one seating, so both engines fit the same weights.
            model = AdaptorGrammarSegmenter("unigram", discount=0.2, concentration=3.0, n_iter=2)
            model.fit(list("abcdefghijklmnop"))
        assert model.engine_ == engine
        scores += [inside(model, text, LINEAR), inside(model, text, LOG)]
    np.testing.assert_allclose(scores, scores[0], rtol=1e-10)


@pytest.mark.parametrize("recursion", ["", "\nA -> 'p' A 'q' [1e-30]"])
def test_weights_beyond_floats_are_summed_in_logs(recursion):
    """After 'x' only A is possible, which B outweighs by 1e20 a symbol."""
    grammar = "S -> 'x' A+ | 'y' B+\nA -> 'a' [1e-20] | 'b'\nB -> 'a'" + recursion
    model = AdaptorGrammarSegmenter(grammar, unit="A", n_iter=2).fit(["ya"])
    scores = model.score_samples(["x" + "a" * 35, "x" + "a" * 36])
    assert scores[1] - scores[0] == pytest.approx(math.log(1e-20 / 2))
    assert model.predict_proba(["x" + "a" * 12])[0].tolist() == [1.0] * 12


@pytest.mark.parametrize("collocations", [False, True])
def test_pruning_the_automaton_changes_no_score(collocations, monkeypatch):
    documents = Grammar.mark_documents([["a", "b", "a"], ["c", "a"], ["b", "b"]])
    grammar = Grammar.topics(2, 3, collocations=collocations)
    model = AdaptorGrammarSegmenter(grammar, unit="Topic_0", n_iter=6, random_state=0)
    monkeypatch.setattr(finite_state, "PRUNE_ABOVE", 0)
    pruned = model.fit(documents).score_samples(documents)
    monkeypatch.undo()
    np.testing.assert_allclose(model.score_samples(documents), pruned)


def test_a_document_sees_only_its_own_states():
    def width(n_documents):
        grammar, documents = Grammar.topics(5, n_documents), [["_0", "a", "b"]]
        model = AdaptorGrammarSegmenter(grammar, unit="Topic_0", n_iter=2).fit(documents)
        corpus = model._encode(documents).corpus
        parser = Parser(model._program_, model._franchise_, corpus)
        parser.score()
        return parser._engines[0].header["n_columns"][0]

    assert width(100) == width(200) < 12


@pytest.mark.parametrize("length", [None, 3])
@pytest.mark.parametrize("n_samples", [40, pytest.param(4000, marks=pytest.mark.compiled)])
def test_samples_follow_the_scores(length, n_samples):
    model = fit_model("adapted start")
    X, structures = model.sample(n_samples, length=length, random_state=0)
    assert ["".join(segments) for segments in structures] == list(X)
    texts = strings("ab", 3)
    expected = np.exp(model.score_samples(texts))
    expected /= expected.sum() if length else 1.0
    counts = Counter(X)
    for text, p in zip(texts, expected):
        assert abs(counts[text] - n_samples * p) < 1 + 4 * math.sqrt(n_samples * p * (1 - p))


@pytest.mark.parametrize("name", ["left recursion", "adapted right recursion", "centre embedding"])
@pytest.mark.parametrize("length", [None, 4])
def test_sampled_segments_are_those_of_some_parse(name, length):
    model = fit_model(name)
    for text, segments in zip(*model.sample(12, length=length, random_state=0)):
        if len(text) < 6:
            edges = set(np.cumsum([*map(len, segments)])[:-1])
            assert edges in [found for _, found in brute_force(model, text)]
