"""Measures that compare a found structure with a known one, and scorers for `scoring=`.

Each measure is a function of `(y_true, y_pred)`, both with one structure per sample. A flat array
of labels counts as one sample. Each has a scorer, such as `pk_scorer` for `pk`. Scorers of errors
return the negated error, since scikit-learn takes higher to be better.
"""

from sklearn.metrics import make_scorer

from skstruct.metrics._labels import alignment_f, hamming_error, many_to_one, v_measure
from skstruct.metrics._orderings import kendall_tau, kendall_tau_scorer
from skstruct.metrics._segments import boundary_f, lexicon_f, token_f
from skstruct.metrics._windows import pk, window_diff

alignment_f_scorer = make_scorer(alignment_f)
boundary_f_scorer = make_scorer(boundary_f)
hamming_error_scorer = make_scorer(hamming_error, greater_is_better=False)
lexicon_f_scorer = make_scorer(lexicon_f)
many_to_one_scorer = make_scorer(many_to_one)
pk_scorer = make_scorer(pk, greater_is_better=False)
token_f_scorer = make_scorer(token_f)
v_measure_scorer = make_scorer(v_measure)
window_diff_scorer = make_scorer(window_diff, greater_is_better=False)

__all__ = [
    "alignment_f",
    "alignment_f_scorer",
    "boundary_f",
    "boundary_f_scorer",
    "hamming_error",
    "hamming_error_scorer",
    "kendall_tau",
    "kendall_tau_scorer",
    "lexicon_f",
    "lexicon_f_scorer",
    "many_to_one",
    "many_to_one_scorer",
    "pk",
    "pk_scorer",
    "token_f",
    "token_f_scorer",
    "v_measure",
    "v_measure_scorer",
    "window_diff",
    "window_diff_scorer",
]
