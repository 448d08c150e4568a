"""scikit-learn's own checks. It runs few on text, so subclasses turn numeric rows into samples."""

import zlib

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import validate_data

from skstruct import AdaptorGrammarSegmenter, InfiniteHMM, MallowsTopicSegmenter

SERIES = InfiniteHMM(layout="series", n_iter=4, output="features")
ORDERED = dict.fromkeys(["check_fit1d", "check_fit2d_predict1d"], "a series may have one dimension")
ROW_BY_ROW = dict.fromkeys(
    ["check_methods_sample_order_invariance", "check_methods_subset_invariance"],
    "these emissions read each row with its neighbours",
)
TOO_SHORT = dict.fromkeys(
    ["check_n_features_in_after_fitting", "check_fit2d_1sample", "check_fit2d_1feature"],
    "the check has too few rows to show a pattern",
)
# The emissions that take any real numbers, which is all that the checks give.
FAILURES_BY_EMISSION = {
    "auto": ROW_BY_ROW,
    "gaussian": {},
    "student": {},
    "level": ROW_BY_ROW,
    "autoregressive": ROW_BY_ROW,
    "trend": ROW_BY_ROW,
    "pattern": ROW_BY_ROW | TOO_SHORT,
}


def checksums(ragged):
    """The checks compare results as numbers."""
    return np.array([zlib.crc32(repr(item).encode()) for item in ragged], dtype=float)


class FromRows:
    def _read(self, X, *, reset):
        rows = validate_data(self, X, reset=reset, dtype=np.float64)
        samples = [[f"w{value % 5:.0f}" for value in np.floor(row)] * 2 for row in rows]
        return super()._read(samples, reset=reset)

    def predict(self, X):
        return checksums(super().predict(X))

    def predict_proba(self, X):
        return checksums(super().predict_proba(X))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags = type(tags.input_tags)()
        return tags


class MallowsFromRows(FromRows, MallowsTopicSegmenter):
    pass


class HMMFromRows(FromRows, InfiniteHMM):
    pass


class AdaptorFromRows(FromRows, AdaptorGrammarSegmenter):
    pass


def expected_failures(estimator):
    if isinstance(estimator, AdaptorFromRows):
        reason = "weights give the posterior of the repeated data, but other draws from it"
        return {"check_sample_weight_equivalence_on_dense_data": reason}
    if getattr(estimator, "layout", None) == "series":
        return ORDERED | FAILURES_BY_EMISSION.get(estimator.emission, {})
    return {}


@pytest.mark.compiled
@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        MallowsTopicSegmenter(),
        InfiniteHMM(),
        AdaptorGrammarSegmenter(),
        MallowsFromRows(3, n_iter=4, output="features"),
        HMMFromRows(n_iter=4, output="features"),
        AdaptorFromRows(n_iter=4, output="features"),
        *(clone(SERIES).set_params(emission=emission) for emission in FAILURES_BY_EMISSION),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.compiled
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
def test_a_series_passes_the_checks_of_feature_names(check):
    check("InfiniteHMM", SERIES)
