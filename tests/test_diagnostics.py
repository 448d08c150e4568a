import re

import arviz
import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.base import BaseEstimator
from sklearn.preprocessing import StandardScaler

from skstruct import InfiniteHMM, diagnostics
from tests.ihmm.helpers import regimes


def autoregressive(memory, shape, seed=0):
    return lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=shape))


TRACES = {
    "independent": autoregressive(0, (4, 500)),
    "sticky": autoregressive(0.95, (4, 301)),
    "alternating": autoregressive(-0.7, (2, 200)),
    "apart": autoregressive(0.5, (3, 100)) + np.arange(3)[:, None] * 4,
    "spreads": autoregressive(0, (2, 400)) * [[1], [5]],
    "counts": np.round(autoregressive(0.8, (4, 250))),
    "short": autoregressive(0.3, (2, 5)),
}


@pytest.mark.parametrize("draws", TRACES.values(), ids=TRACES)
def test_statistics_equal_arviz(draws):
    assert diagnostics.split_rhat(draws) == pytest.approx(float(arviz.rhat(draws)))
    assert diagnostics.effective_sample_size(draws) == pytest.approx(float(arviz.ess(draws)))


def test_one_chain_is_compared_with_itself():
    assert diagnostics.split_rhat(np.arange(100.0)) > 2


def test_constant_traces():
    assert np.isnan(diagnostics.split_rhat(np.ones((2, 10))))
    assert diagnostics.split_rhat([[1] * 10, [2] * 10]) == np.inf
    assert diagnostics.effective_sample_size(np.ones((2, 10))) == 20


@pytest.mark.parametrize("draws", [[1, 2, 3], [1, 2, 3, np.nan], np.ones((2, 5, 2))])
def test_bad_draws_are_refused(draws):
    with pytest.raises(ValueError, match="draws must be finite"):
        diagnostics.split_rhat(draws)


class Traced(BaseEstimator):
    """Stands for a model whose chains had this log joint and found these structures."""

    def fit(self, log_joint, structures=None):
        self.trace_ = {"log_joint": log_joint, "n_states": np.ones_like(log_joint)}
        self.n_iter_ = 2 * log_joint.shape[1]
        alike = [[np.array([0, 0, 1])]] * len(log_joint)
        self._labels_by_chain_ = structures or (alike if len(log_joint) > 1 else [])
        return self


@pytest.mark.parametrize(
    ("log_joint", "verdict", "reason"),
    [
        (TRACES["independent"], "converged", "agree"),
        (TRACES["independent"][:1], "run more chains", "n_chains=4"),
        (TRACES["independent"] + np.linspace(0, 9, 500), "run longer", "still rising"),
        (TRACES["sticky"], "run longer", "too few independent draws"),
        (TRACES["independent"][:, :50], "run longer", "at least 400"),
        (TRACES["independent"][:, :3], "run longer", "Too few sweeps"),
        (TRACES["apart"], "different modes", "More chains"),
    ],
)
def test_verdicts(log_joint, verdict, reason):
    summary = diagnostics.summary(Traced().fit(log_joint))
    assert summary.verdict == verdict
    assert summary.converged == (verdict == "converged")
    assert reason in summary.advice
    assert f"Verdict: {verdict}." in str(summary)


def test_the_advised_run_has_enough_draws():
    def judge(n_draws):
        return diagnostics.summary(Traced().fit(np.random.default_rng(0).normal(size=(4, n_draws))))

    advised = int(re.search(r"n_iter=(\d+)", judge(12).advice)[1])
    assert judge(advised // 2).converged  # half of a run is burn-in


def test_agreement_ignores_the_numbers_of_labels():
    structures = [[np.array([0, 0, 1])], [np.array([1, 1, 0])], [np.array([0, 0, 0])]]
    model = Traced().fit(TRACES["apart"], structures)
    assert diagnostics.chain_agreement(model) == pytest.approx(1 / 3)


def test_agreement_of_segments_is_token_f():
    model = Traced().fit(TRACES["spreads"], [[["the", "dog", "ran"]], [["the", "dogran"]]])
    assert diagnostics.chain_agreement(model) == pytest.approx(0.4)


def test_agreement_needs_two_chains():
    with pytest.raises(ValueError, match="n_chains=2"):
        diagnostics.chain_agreement(Traced().fit(TRACES["independent"][:1]))


def test_other_estimators_are_refused():
    with pytest.raises(TypeError, match="has no chains"):
        diagnostics.summary(StandardScaler().fit([[1.0], [2.0]]))


@pytest.mark.compiled
@pytest.mark.parametrize("n_channels", [1, 2])
def test_default_chains_converge_on_clear_regimes(n_channels):
    model = InfiniteHMM(emission="gaussian", layout="series", n_chains=4, random_state=0)
    X = regimes(600, n_channels)[0]
    summary = diagnostics.summary(model.fit(X))
    assert np.nanmax(list(summary.rhat.values())) <= 1.05
    assert min(summary.effective_size.values()) >= 100
    # ArviZ's stricter bounds may need the longer run that the summary advises.
    assert diagnostics.summary(model.set_params(n_iter=4 * model.n_iter_).fit(X)).converged
