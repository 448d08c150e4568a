"""The estimators among the libraries that users have."""

import os

import arviz
import nltk
import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from skstruct import AdaptorGrammarSegmenter, InfiniteHMM, datasets, diagnostics, metrics
from tests.cases import CASES, assert_same_fit, plain

CLASSES = np.arange(12) % 2


@pytest.mark.compiled
def test_grid_search_needs_no_labels(case):
    search = GridSearchCV(case.model(), case.grid, cv=2, error_score="raise").fit(case.texts)
    scores = search.cv_results_["mean_test_score"]
    assert np.isfinite(scores).all()
    assert scores[0] != scores[1]
    assert len(search.predict(case.texts)) == 12


@pytest.mark.compiled
@pytest.mark.parametrize(
    "resource",
    [{"min_resources": 6}, {"resource": "n_iter", "min_resources": 2, "max_resources": 4}],
)
def test_halving_search(case, resource):
    search = HalvingGridSearchCV(
        case.model(), case.grid, cv=2, factor=2, error_score="raise", random_state=0, **resource
    )
    assert np.isfinite(search.fit(case.texts).best_score_)


@pytest.mark.parametrize(
    ("name", "measure", "sign"),
    [
        ("mallows", "pk", -1),
        ("mallows", "window_diff", -1),
        ("mallows", "alignment_f", 1),
        ("mallows", "boundary_f", 1),
        ("ihmm", "many_to_one", 1),
        ("ihmm", "v_measure", 1),
        ("ihmm", "hamming_error", -1),
        ("adaptor", "token_f", 1),
        ("adaptor", "boundary_f", 1),
        ("adaptor", "lexicon_f", 1),
    ],
)
def test_scorers_work_in_cross_validation(name, measure, sign):
    case, scorer = CASES[name], getattr(metrics, f"{measure}_scorer")
    scores = cross_val_score(case.model(), case.texts, case.target, scoring=scorer, cv=2)
    found = case.model().fit(case.texts[6:]).predict(case.texts[:6])
    assert scores[0] == sign * getattr(metrics, measure)(case.target[:6], found)


def test_the_ordering_scorer_takes_a_model_or_a_pipeline():
    case = CASES["mallows"]
    model, sections = case.fit(), [text.split("\n\n") for text in case.texts]
    truth = [range(5)] * 12
    expected = metrics.kendall_tau(truth, model.order(sections))
    for estimator in (model, make_pipeline(model), make_pipeline("passthrough", model)):
        assert metrics.kendall_tau_scorer(estimator, sections, truth) == expected


def test_a_pipeline_scores_under_metadata_routing(case):
    pipeline = make_pipeline(case.model()).fit(case.texts)
    with config_context(enable_metadata_routing=True):
        assert pipeline.score(case.texts) == case.fit().score(case.texts)


def test_a_weighted_score_is_that_of_the_repeated_samples(case):
    model, X = case.fit(), case.texts[:3]
    expected = pytest.approx(model.score([X[0], X[0], X[2]]))
    assert model.score(X, sample_weight={"a": 1, "b": 0, "c": 0.5}.values()) == expected
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(case.model().set_score_request(sample_weight=True))
        assert pipeline.fit(case.texts).score(X, sample_weight=[2, 0, 1]) == expected
    for weights in ([1, 1], [1, -1, 1], [0, 0, 0], [1, float("nan"), 1]):
        with pytest.raises(ValueError, match="sample_weight must"):
            model.score(X, sample_weight=weights)


def test_prediction_works_under_a_backend_that_cannot_pickle_closures(case):
    model = case.fit()
    expected = plain(model.predict(case.texts)), model.score(case.texts)
    model.set_params(n_jobs=2)
    with parallel_config(backend="multiprocessing"):
        assert (plain(model.predict(case.texts)), model.score(case.texts)) == expected


@pytest.mark.compiled
def test_cross_val_predict_keeps_the_order(case):
    structures = cross_val_predict(case.model(), case.texts, cv=2)
    assert plain(structures[6:]) == plain(case.model().fit(case.texts[:6]).predict(case.texts[6:]))


@pytest.mark.compiled
def test_features_feed_a_classifier(case):
    pipeline = make_pipeline(case.model(output="features"), LogisticRegression())
    pipeline.fit(case.texts, CLASSES)
    assert_same_fit(pipeline[0], case.fit())
    assert pipeline.predict(case.texts).shape == (12,)


def test_segments_feed_a_vectorizer():
    case = CASES["adaptor"]
    pipeline = make_pipeline(case.model(), TfidfVectorizer(analyzer=list), LinearSVC())
    pipeline.fit(case.texts, CLASSES)
    assert set(pipeline[1].vocabulary_) == set().union(*pipeline[0].predict(case.texts))


@pytest.mark.compiled
def test_unspaced_text_to_words_to_states_to_a_class():
    lexicon = datasets.make_utterances(1, n_words=16, random_state=0).lexicon
    rng, classes = np.random.default_rng(0), np.arange(300) % 2
    texts = ["".join(rng.choice(lexicon[kind::2], size=8)) for kind in classes]
    pipeline = make_pipeline(
        AdaptorGrammarSegmenter(n_iter=30, random_state=0),
        InfiniteHMM(n_iter=200, output="features", random_state=0),
        LogisticRegression(),
    )
    assert pipeline.fit(texts[:200], classes[:200]).score(texts[200:], classes[200:]) > 0.95


@pytest.mark.parametrize("column", ["text", ["text"]])
@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.compiled
def test_column_transformer(case, column, library):
    table = library.DataFrame({"text": case.texts, "year": range(12)})
    steps = [("found", case.model(output="features"), column), ("year", "passthrough", ["year"])]
    transformer = ColumnTransformer(steps).set_output(transform=library.__name__)
    result = transformer.fit_transform(table)
    expected = case.model(output="features").fit_transform(case.texts)
    assert list(result.columns) == list(transformer.get_feature_names_out())
    np.testing.assert_allclose(result.to_numpy()[:, :-1].astype(float), expected)


def test_feature_union(case):
    union = make_union(case.model(output="features"), TfidfVectorizer(analyzer="char"))
    assert union.fit_transform(case.texts).shape == (12, len(union.get_feature_names_out()))


def test_pandas_output_keeps_the_index(case):
    texts = pd.Series(case.texts, index=list("lkjihgfedcba"))
    model = clone(case.model(output="features").set_output(transform="pandas"))
    features = model.fit_transform(texts)
    assert list(features.index) == list(texts.index)
    assert list(features.columns) == list(model.get_feature_names_out())


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.compiled
def test_structures_stay_ragged_under_dataframe_output(case, library):
    with config_context(transform_output=library):
        structures = case.model().fit_transform(case.texts)
    assert isinstance(structures, np.ndarray)
    assert structures.shape == (12,)


@pytest.mark.compiled
def test_arviz_reads_the_trace_as_it_is(case):
    trace = case.fit(n_chains=2, n_iter=12).trace_
    table = arviz.summary(trace, round_to="none")
    assert set(table.index) == set(trace)
    assert table["r_hat"]["log_joint"] == pytest.approx(diagnostics.split_rhat(trace["log_joint"]))


def test_nltk_reads_the_trees():
    case = CASES["adaptor"]
    model = case.fit()
    for tree, words in zip(model.parse(case.texts), model.predict(case.texts)):
        found = nltk.Tree.fromstring(str(tree)).subtrees(lambda node: node.label() == "Word")
        assert ["".join(word.leaves()) for word in found] == words


@pytest.fixture(scope="module")
def dask_client():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.slow
def test_dask_gives_the_local_results(case, dask_client):
    from distributed import get_task_stream

    search = GridSearchCV(case.model(), case.grid, cv=2, error_score="raise")
    with parallel_config(backend="dask"), get_task_stream(dask_client) as stream:
        model = case.fit(n_chains=3, n_jobs=-1)
        scores = model.score_samples(case.texts)
        remote = clone(search).set_params(n_jobs=-1).fit(case.texts)
    assert any("_run_chain" in str(task["key"]) for task in stream.data)
    local = case.fit(n_chains=3)
    assert_same_fit(model, local)
    np.testing.assert_array_equal(scores, local.score_samples(case.texts))
    np.testing.assert_array_equal(
        remote.cv_results_["mean_test_score"], search.fit(case.texts).cv_results_["mean_test_score"]
    )


@pytest.mark.slow
def test_dask_predicts_over_partitions(case, dask_client):
    import dask.bag

    model = case.fit()
    corpus = dask.bag.from_sequence(case.texts, npartitions=3)
    found = corpus.map_partitions(
        lambda part, model: [(os.getpid(), item) for item in model.predict(list(part))],
        dask.delayed(model),
    )
    processes, structures = zip(*dask_client.compute(found).result())
    assert os.getpid() not in processes
    assert plain(structures) == plain(model.predict(case.texts))
