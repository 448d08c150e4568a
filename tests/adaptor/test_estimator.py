"""Input, parameters and fitted attributes."""

import itertools
import pickle
from collections import Counter

import nltk
import numpy as np
import pytest
from scipy import sparse

from skstruct import AdaptorGrammarSegmenter, Grammar
from skstruct._adaptor import _state, _summary
from skstruct._adaptor._summary import find_consensus
from skstruct.datasets import make_utterances
from skstruct.metrics import token_f

TEXTS = ["thedog", "thecat", "adog", "acat", "dog", "thedogsees", "acatsees"]


def fit(X=TEXTS, grammar="collocation", **parameters):
    return AdaptorGrammarSegmenter(grammar, **{"n_iter": 6, "random_state": 0} | parameters).fit(X)


@pytest.fixture(scope="module")
def model():
    return fit()


@pytest.mark.compiled
@pytest.mark.parametrize("grammar", ["unigram", "collocation"])
@pytest.mark.parametrize("seed", range(3))
def test_planted_words_are_recovered(grammar, seed):
    X, y = make_utterances(600, random_state=seed, return_X_y=True)
    model = fit(X[:500], grammar, n_iter=200)
    assert token_f(y[:500], model.labels_) > 0.95
    assert token_f(y[500:], model.predict(X[500:])) > 0.95


@pytest.mark.parametrize(
    "options", [{"init": "incremental"}, {"temperature": 1.0}, {"exact": False}]
)
def test_option_changes_the_chain(options):
    plain, other = fit(n_iter=12), fit(n_iter=12, **options)
    assert ["".join(segments) for segments in other.labels_] == TEXTS
    assert not np.array_equal(plain.trace_["log_joint"], other.trace_["log_joint"])


@pytest.mark.parametrize(("levels", "temperature"), [(1, 3.0), (2, 1.0)])
def test_only_shallow_grammars_anneal_by_default(levels, temperature):
    grammar = Grammar.collocations(levels)
    usual, given = (fit(grammar=grammar, n_iter=12, temperature=t) for t in ("auto", temperature))
    np.testing.assert_equal(usual.burn_in_trace_, given.burn_in_trace_)


def test_inexact_chain_accepts_everything():
    assert (fit(["abababab"] * 2, exact=False).trace_["acceptance"] == 1).all()


def test_trace_names_only_what_is_resampled():
    grammar = "S -> Colloc+\n@Colloc(discount=0.3) -> Word+\n@Word -> .+"
    traced = fit(grammar=grammar, concentration={"Word": 2.0, "Colloc": "auto"}).trace_
    names = {"log_joint", "n_tables", "acceptance", "concentration[Colloc]", "discount[Word]"}
    assert set(traced) == names


def test_grammars_own_value_comes_before_the_parameter():
    grammar = "S -> Word+\n@Word(discount=0.3, concentration=2) -> .+"
    expected = fit(grammar="S -> Word+\n@Word -> .+", discount=0.3, concentration=2).trace_
    np.testing.assert_equal(fit(grammar=grammar, discount=0.9, concentration=7).trace_, expected)


def test_lexicon_counts_the_last_draw():
    model = fit(keep_draws=True)
    words = Counter(word for segments in model.draws_[0][-1] for word in segments)
    assert model.lexicon_["Word"] == words
    assert list(model.lexicon_["Word"].values()) == sorted(words.values(), reverse=True)
    n_symbols = sum(len(colloc) * n for colloc, n in model.lexicon_["Colloc"].items())
    assert n_symbols == len("".join(TEXTS))


def assert_agrees_best(segments, draws):
    """No segmentation puts more symbols in the right segment, summed over the draws."""

    def spans(lengths):
        return [*itertools.pairwise(np.cumsum([0, *lengths]))]

    def agreement(lengths):
        return sum(counts[start, stop] * (stop - start) for start, stop in spans(lengths))

    counts, size = (
        Counter(s for draw in draws for s in spans(map(len, draw))),
        len("".join(segments)),
    )
    cuts = (c for n in range(size) for c in itertools.combinations(range(1, size), n))
    assert agreement(map(len, segments)) == max(agreement(np.diff([0, *c, size])) for c in cuts)


def test_labels_agree_best_with_the_draws_of_all_chains():
    model = fit(["abab", "ba", "abb"], n_iter=30, n_chains=2, keep_draws=True)
    for sample, segments in enumerate(model.labels_):
        assert_agrees_best(segments, [draw[sample] for chain in model.draws_ for draw in chain])


def test_draws_that_never_repeat_are_tiled():
    ends = ["010111", "011101", "110101"]  # none is ab|cd|ef, but each of those is in two
    draws = [np.packbits([int(bit) for bit in "1" + row]) for row in ends]
    is_end = find_consensus(draws, np.array([0, 1, 7]))
    assert is_end.astype(int).tolist() == [1, 0, 1, 0, 1, 0, 1]


def test_labels_come_from_evenly_thinned_draws(monkeypatch):
    monkeypatch.setattr(_summary, "MAX_HISTORY_DRAWS", 4)
    model = fit(["abab", "ba", "abb"], n_iter=14, burn_in=0, keep_draws=True, warm_start=True)
    for sample, segments in enumerate(pickle.loads(pickle.dumps(model)).labels_):
        assert_agrees_best(segments, [draw[sample] for draw in model.draws_[0][::4]])


def test_chain_survives_running_out_of_room(monkeypatch):
    monkeypatch.setattr(_state, "_MIN_ROOM", 0)
    model = fit(["abab", "baab", "abba"] * 4, n_iter=16, concentration=1e4, keep_draws=True)
    words = Counter(word for segments in model.draws_[0][-1] for word in segments)
    assert model.lexicon_["Word"] == words


def test_warm_start_keeps_the_trees_and_the_draws():
    model = fit(n_iter=12, warm_start=True, keep_draws=True)
    model = pickle.loads(pickle.dumps(model)).set_params(n_iter=2).fit(TEXTS)
    assert len(model.draws_[0]) == 8
    before, after = model.trace_["log_joint"][0, -3:-1]
    assert after == pytest.approx(before, abs=30)


def test_prediction_agrees_with_parse(model):
    X = ["thedogseesacat", "zebra", "a"]
    for tree, segments in zip(model.parse(X), model.predict(X)):
        assert ["".join(word.leaves()) for word in tree.subtrees("Word")] == segments
        assert {child.label for child in tree.children} == {"Colloc"}


def test_runs_under_no_unit_are_segments():
    grammar = "S -> 'x' 'y' Word 'z' Other 'z'\nWord -> 'a' Word?\nOther -> 'b' 'b'"
    for unit, expected in [("Word", "xy aa zbbz"), (("Word", "Other"), "xy aa z bb z")]:
        model = fit(["xyaazbbz"], grammar, unit=unit)
        assert model.labels_[0] == model.predict(["xyaazbbz"])[0] == expected.split()
    assert str(model.parse(["xyaazbbz"])[0]) == "(S x y (Word a (Word a)) z (Other b b) z)"


def test_whitespace_splits_a_sample_into_sentences(model):
    whole, parts = ["the dog\tsees\r\n"], ["the", "dog", "sees"]
    assert model.predict(whole)[0] == [s for segments in model.predict(parts) for s in segments]
    spaces = 2 * np.log(0.5 / (len(TEXTS) + 1))  # no sample of TEXTS has one
    assert model.score(whole) == pytest.approx(model.score_samples(parts).sum() + spaces)
    assert model.parse(whole)[0].children == tuple(model.parse(parts))
    probabilities = model.predict_proba(whole)[0]
    assert probabilities.shape == (9,)
    assert probabilities[2] == probabilities[5] == 1


def test_whitespace_can_be_dropped(model):
    dropped = fit([" ".join(text) + "\u3000" for text in TEXTS], whitespace="drop")
    np.testing.assert_equal(dropped.trace_, model.trace_)
    assert dropped.parse(["the dog", " "]).tolist() == model.parse(["thedog", ""]).tolist()


def test_empty_samples_give_empty_results(model):
    X = ["", " ", []]
    assert model.predict(X).tolist() == [[], [], []]
    assert model.score_samples(X).tolist() == [0, 0, 0]
    assert [len(p) for p in model.predict_proba(X)] == [0, 0, 0]
    assert {str(tree) for tree in model.parse(X)} == {"(Sentence)"}


@pytest.mark.parametrize(
    "text", ["(a)#b", "'\"\\", "\U0001f469\u200d\U0001f4bbx", "e\u0301\u0301", "\0\ud800[.]"]
)
def test_awkward_characters_are_symbols(text):
    model = fit([text, text * 2])
    assert "".join(model.labels_[0]) == "".join(model.predict([text])[0]) == text
    assert len(nltk.Tree.fromstring(str(model.parse([text])[0])).leaves()) == len(text)


@pytest.mark.parametrize(
    ("X", "options"),
    [
        ([["New", "York", "!"], ["New", "York"]], {}),
        ([np.array(["New", "York", "!"]), ("New", "York")], {}),
        (["New York!", "New\nYork"], {"analyzer": "word"}),
        (["New-York-!", "New-York"], {"analyzer": lambda text: text.split("-")}),
    ],
)
def test_longer_symbols_are_joined_with_spaces(X, options):
    model = fit(X, **options)
    assert list(model.vocabulary_) == ["!", "New", "York"]
    assert " ".join(model.labels_[0]) == " ".join(model.predict(X)[0]) == "New York !"
    samples, structures = model.sample(3, random_state=0)
    assert [" ".join(sample) for sample in samples] == [" ".join(s) for s in structures]


def test_numbers_are_symbols():
    model = fit(np.array([[1, 2, 10**9], [1, 2, -5]]))
    assert " ".join(model.labels_[1]) == "1 2 -5"


@pytest.mark.parametrize("options", [{}, {"analyzer": list}])
def test_lists_of_characters_are_strings(model, options):
    listed = fit(TEXTS if options else [list(text) for text in TEXTS], **options)
    assert listed.labels_.tolist() == model.labels_.tolist()
    assert listed.predict([list("a dog")])[0] == model.predict(["a dog"])[0]


def test_features_count_segments():
    model = fit(output="features")
    counts, names = model.transform([*TEXTS, "zzz"]), model.get_feature_names_out()
    assert sparse.issparse(counts)
    for row, segments in zip(counts.toarray(), model.predict(TEXTS)):
        assert {name: n for name, n in zip(names, row) if n} == Counter(segments)
    dense = model.set_params(sparse_output=False).transform([*TEXTS, "zzz"])
    np.testing.assert_array_equal(dense, counts.toarray())
    assert not dense[-1].any()


def test_stored_model_gives_the_same_parses(model):
    loaded = pickle.loads(pickle.dumps(model))
    assert loaded.grammar_ == Grammar.collocations()
    assert loaded.parse(TEXTS).tolist() == model.parse(TEXTS).tolist()


@pytest.mark.parametrize("grammar", ["S -> Word+\n@Word -> 'a' 'b'", "@Word -> 'a' Word? 'b'"])
def test_underivable_new_sentence_falls_back(grammar):
    model, X = fit(["ab"], grammar), ["ab", "ba ab", "xyz"]
    with pytest.warns(UserWarning, match="cannot derive 2 of the samples.* sample 1"):
        results = model.predict(X), model.score_samples(X), model.parse(X), model.predict_proba(X)
    segments, scores, trees, probabilities = results
    assert segments.tolist() == [["ab"], ["ba", "ab"], ["xyz"]]
    assert scores[2] == pytest.approx(3 * np.log(1 / 6 / 0x110000))
    assert trees[2].children == ("x", "y", "z")
    assert probabilities[1].tolist() == [0, 1, 0]


@pytest.mark.parametrize("grammar", ["S -> Word+\n@Word -> 'a' 'b'", "@Word -> 'a' Word? 'b'"])
def test_underivable_training_sentence_is_named(grammar):
    with pytest.raises(ValueError, match=r"cannot derive 'ba', in sample 2\.$"):
        fit(["ab ab", "", "ab ba"], grammar)
    with pytest.raises(ValueError, match="'abc', in sample 1: no rule gives the symbol 'c'"):
        fit(["ab", "abc"], grammar)


def test_terminal_of_several_characters_is_pointed_out():
    with pytest.warns(UserWarning, match="'ing' can never match.* Write 'i' 'n' 'g'"):
        fit(["going"], "Word -> .+ 'ing'?")


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (["", " "], "no symbols"),
        ([["ab"], ["ab", None]], "Symbol 1 of sample 1 is missing"),
        ([[1.0, np.nan]], "Symbol 1 of sample 0 is missing"),
    ],
)
def test_bad_input_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        fit(X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unit": "Morph"}, "unit 'Morph' is not in the grammar. Choose from Sentence, Colloc"),
        ({"unit": "Word+"}, "not in the grammar"),
        ({"unit": ()}, "unit must be"),
        ({"grammar": "S -> .+\nWord -> 'a'"}, "unit 'Word' cannot be reached"),
        ({"grammar": "bigram"}, "grammar must be"),
        ({"discount": 1.0}, r"discount must be 'auto' or a float in \[0, 1\)"),
        ({"discount": {"Word": 2}}, r"discount\['Word'\] must be"),
        ({"concentration": 0.0}, "concentration must be"),
        ({"concentration": {"Symbol": 1.0}}, "'Symbol', which is not an adapted nonterminal"),
        ({"whitespace": "keep"}, "whitespace must be 'split', 'drop'"),
        ({"analyzer": "char_wb"}, "analyzer must be"),
        ({"init": "random"}, "init must be"),
        ({"temperature": 0.5}, "temperature must be"),
    ],
)
def test_bad_parameter_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        fit(**options)


def test_a_model_of_characters_spells_segments_alike_beside_a_longer_symbol():
    model = fit(["a b c d", "b c a d"] * 3, analyzer=str.split)
    assert "".join(model.predict(["a b c d ee"])[0]) == "abcdee"


def test_new_text_with_no_known_symbol_warns(model):
    with pytest.warns(UserWarning, match="No symbol of X"):
        model.predict([text.upper() for text in TEXTS])
