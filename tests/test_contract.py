"""What the three estimators have in common."""

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.exceptions import NotFittedError

from skstruct import diagnostics
from tests.cases import assert_same_fit, plain


def test_structures_are_ragged_even_if_all_have_one_length(case):
    model = case.fit()
    for structures, n_samples in ((model.labels_, 12), (model.predict(case.texts[:1] * 3), 3)):
        assert structures.shape == (n_samples,)
        assert structures.dtype == object


def test_transform_gives_the_structure_by_default(case):
    model = case.fit()
    assert plain(model.transform(case.texts)) == plain(model.predict(case.texts))


def test_features_have_a_row_per_sample_and_a_name_per_column(case):
    model = case.fit(output="features")
    names = model.get_feature_names_out()
    assert model.transform(case.texts).shape == (12, len(names))
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("output", ["structure", "features"])
@pytest.mark.compiled
def test_fit_transform_is_fit_then_transform(case, output):
    expected = case.fit(output=output).transform(case.texts)
    assert plain(case.model(output=output).fit_transform(iter(case.texts))) == plain(expected)


def test_fit_predict_is_labels_and_ignores_y(case):
    assert plain(case.model().fit_predict(case.texts, range(12))) == plain(case.fit().labels_)


def test_results_do_not_depend_on_the_other_samples(case):
    model = case.fit()
    scores = model.score_samples(case.texts)
    assert plain(model.predict(case.texts)) == [list(model.predict([x])[0]) for x in case.texts]
    assert scores == pytest.approx([model.score_samples([text])[0] for text in case.texts])
    assert model.score(case.texts) == pytest.approx(np.mean([model.score([x]) for x in case.texts]))


def test_unseen_symbols_get_a_structure_and_a_finite_score(case):
    model = case.fit()
    texts = ["Ωμέγα\n\n🙂", f"{case.texts[0]} ✗"]
    assert np.isfinite(model.score_samples(texts)).all()
    assert all(len(structure) >= 2 for structure in model.predict(texts))


@pytest.mark.parametrize(("burn_in", "n_discarded"), [(0, 0), (2, 2), (0.0, 0), (0.5, 3)])
@pytest.mark.compiled
def test_traces_are_split_at_the_burn_in(case, burn_in, n_discarded):
    model = case.fit(n_chains=2, burn_in=burn_in)
    assert model.n_iter_ == 6
    assert "log_joint" in model.trace_
    for name, values in model.trace_.items():
        assert values.shape == (2, 6 - n_discarded)
        assert model.burn_in_trace_[name].shape == (2, n_discarded)
        assert np.isfinite(values).all()


def test_one_sweep_is_enough_for_a_result(case):
    assert np.isfinite(case.fit(n_iter=1).score(case.texts))


def test_draws_have_the_form_of_labels(case):
    model = case.fit(n_chains=2, keep_draws=True)
    assert [chain.shape for chain in model.draws_] == [(3,), (3,)]
    draw = model.draws_[1][0]
    assert draw.shape == model.labels_.shape
    assert type(draw[0]) is type(model.labels_[0])
    assert not hasattr(model.set_params(keep_draws=False).fit(case.texts), "draws_")


def test_keeping_draws_changes_no_result(case):
    assert_same_fit(case.fit(keep_draws=True), case.fit())


def test_draws_that_would_fill_the_memory_are_refused(case):
    with pytest.raises(ValueError, match="keep_draws=True would take about .* GiB"):
        case.fit(keep_draws=True, n_iter=100_000_000)


@pytest.mark.compiled
def test_chains_and_seeds_differ(case):
    first, second = case.fit(n_chains=2).trace_["log_joint"]
    assert not np.array_equal(first, second)
    assert not np.array_equal(first, case.fit(random_state=1).trace_["log_joint"][0])


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng, np.int64])
@pytest.mark.compiled
def test_every_kind_of_random_state_repeats(case, make):
    assert_same_fit(case.fit(random_state=make(3)), case.fit(random_state=make(3)))


@pytest.mark.parametrize("backend", ["threading", pytest.param("loky", marks=pytest.mark.compiled)])
def test_workers_change_no_result(case, backend):
    serial = case.fit(n_chains=3)
    with parallel_config(backend=backend):
        parallel = case.fit(n_chains=3, n_jobs=2)
        structures, scores = parallel.predict(case.texts), parallel.score_samples(case.texts)
    assert_same_fit(parallel, serial)
    assert plain(structures) == plain(serial.predict(case.texts))
    np.testing.assert_array_equal(scores, serial.score_samples(case.texts))


def test_generated_samples_can_be_scored(case):
    model = case.fit()
    X, structures = model.sample(4, random_state=0)
    assert len(X) == len(structures) == 4
    assert np.isfinite(model.score_samples(X)).all()
    assert plain(model.sample(4, random_state=0)[1]) == plain(structures)


def test_verbose_shows_a_bar_per_chain(case, capsys):
    case.fit(n_chains=2)
    assert capsys.readouterr() == ("", "")
    case.fit(n_chains=2, verbose=1)
    shown = capsys.readouterr().err
    assert all(part in shown for part in ("chain 0", "chain 1", "6/6", "log_joint="))


@pytest.mark.compiled
def test_diagnostics_read_a_fitted_model(case):
    model = case.fit(n_chains=2, n_iter=10)
    summary = diagnostics.summary(model)
    assert summary.rhat.keys() == model.trace_.keys()
    assert 0 <= summary.agreement <= 1


@pytest.mark.parametrize("method", ["predict", "transform", "score", "predict_proba"])
def test_an_unfitted_model_says_so(case, method):
    with pytest.raises(NotFittedError):
        getattr(case.model(), method)(case.texts)


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("n_iter", 0, "'auto' or an int from 1"),
        ("n_iter", 10.0, "an int"),
        ("burn_in", 1.0, r"a float in \[0, 1\)"),
        ("burn_in", 6, "below n_iter"),
        ("n_chains", True, "an int from 1"),
        ("n_jobs", 0, "other than 0"),
        ("random_state", "seed", "RandomState or Generator"),
        ("output", "labels", "'structure', 'features'"),
        ("keep_draws", "yes", "True or False"),
    ],
)
def test_a_bad_parameter_is_named_with_its_allowed_values(case, name, value, allowed):
    with pytest.raises(ValueError, match=f"{name}.*{allowed}"):
        case.fit(**{name: value})


def test_every_parameter_is_checked(case):
    for name in case.model().get_params(deep=False):
        with pytest.raises((ValueError, TypeError), match=name):
            case.fit(**{name: object()})


def test_parameters_set_after_fit_do_not_reach_the_fitted_model(case):
    model = case.fit()
    expected = model.score_samples(case.texts)
    for name, values in case.grid.items():
        np.testing.assert_array_equal(
            model.set_params(**{name: values[0]}).score_samples(case.texts), expected
        )
