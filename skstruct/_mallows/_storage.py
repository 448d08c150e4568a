"""Stored models: their migration from earlier formats, and the checks of their arrays."""

from typing import Any

import numpy as np

from skstruct._core.stored import check_array, require
from skstruct._mallows._hyperparameters import PRIOR_RANGE
from skstruct._mallows._names import name_topics
from skstruct._mallows._state import ON_PLAN, UNNAMED
from skstruct._mallows._text.splitting import SPLITS

_TINY = np.finfo(np.float64).smallest_subnormal


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """Return a fitted state of format 1 in format 2."""
    saved = state["_saved_"]
    if saved is not None:
        chains = [
            chain | {"sampler": _migrate_chain(chain["sampler"])} for chain in saved["chains"]
        ]
        saved = saved | {"chains": chains}
    n_topics, n_words = state["components_"].shape
    state = state | {
        "n_components_": n_topics,
        "digression_": 0.0,
        "_saved_": saved,
        "_is_format_1_": True,
        "_is_prose_": False,
        "_n_words_": n_words,
        "_projection_": np.zeros((0, 0)),
        "_power_": 1.0,
        "_vector_weight_": 1.0,
        "_topic_tokens_": state["weights_"].copy(),
        "_background_": np.zeros(n_words),
        "_function_words_": np.zeros(n_words, dtype=bool),
    }
    state |= dict.fromkeys(["_unit_size_", "_columns_", "_gaussians_", "_positions_", "_told_"])
    return state | {"names_": name_topics(state, [None] * n_topics)}


def _migrate_chain(saved: dict[str, Any]) -> dict[str, Any]:
    topic_prior, topic_word_prior, *dispersion = saved["sums"]
    sums = {
        "topic_prior": topic_prior,
        "topic_word_prior": topic_word_prior,
        "dispersion": np.append(dispersion, 0.0),
    }
    n_units, n_topics = saved["votes"].shape
    return saved | {
        "sums": sums,
        "names": np.full(n_topics, UNNAMED),
        "identities": np.arange(n_topics),
        "numbered": np.arange(n_topics),
        "digressions": np.full(n_units, ON_PLAN),
    }


def check_fitted(state: dict[str, Any]) -> None:
    """Refuse a loaded model whose attributes or saved chains do not fit together."""
    n_topics = len(state["weights_" if state["has_plan_"] else "names_"])
    require(n_topics > 0, "it has no topics")
    require(callable(state["split_"]) or state["split_"] in SPLITS, "split_ is unknown")
    require(state["_text_format_"] in (1, 2, 3), "its way of reading text is unknown")
    require(all(isinstance(name, str) for name in state["_outline_"]), "a heading is no string")
    check_array("the projection", state["_projection_"], "float", (None, None))
    for name in ("_document_lengths_", "_unit_lengths_"):
        check_array("a tally of lengths", state[name], "int", (2, None), 0)
        require(state[name][1].any(), "a tally of lengths is empty")
    for labels in state["labels_"]:
        check_array("labels_", labels, "int", (None,), 0, n_topics - 1)
    (_check_plan if state["has_plan_"] else _check_contents)(state, n_topics)


def _check_contents(state: dict[str, Any], n_topics: int) -> None:
    (values, columns, offsets), n_words = state["_contents_"], state["_n_words_"]
    require(state["n_components_"] == n_topics, "names_ and the topics differ")
    check_array("the topics' contents", values, "float", (None,), 0 if n_words else -np.inf)
    width = n_words or len(state["_projection_"])
    check_array("the topics' words", columns, "int", values.shape, 0, width - 1)
    check_array("the topics' offsets", offsets, "int", (n_topics + 1,), 0, len(values))
    is_whole = offsets[0] == 0 and offsets[-1] == len(values) and (np.diff(offsets) >= 0).all()
    require(is_whole, "the topics' offsets are out of order")


def _check_plan(state: dict[str, Any], n_topics: int) -> None:
    # Users may have set these by hand, so they need not sum to one exactly.
    check_array("weights_", state["weights_"], "float", (n_topics,), _TINY, 1)
    check_array(
        "components_", state["components_"], "float", (n_topics, state["_n_words_"]), _TINY, 1
    )
    if hasattr(state["vectorizer_"], "vocabulary_"):
        n_words = len(state["vectorizer_"].vocabulary_)
        require(state["_n_words_"] == n_words, "components_ and the vocabulary differ")
    _check_evidence(state, n_topics)
    _check_dispersion("dispersion_", state["dispersion_"], n_topics - 1)
    statistics = state["_segment_statistics_"]
    check_array("the segments' statistics", statistics, "float", (2, n_topics), 0)
    for chain in state["_saved_"]["chains"] if state["_saved_"] else ():
        _check_chain(chain["sampler"], n_topics)


def _check_evidence(state: dict[str, Any], n_topics: int) -> None:
    require(0 <= state["digression_"] < 1, "digression_ is no share")
    require(0 < state["_power_"] <= 1, "the power of the likelihood is out of range")
    power, cost = state["_length_prior_"]
    require(0 < power <= 1 and 0 <= cost < np.inf, "the prior of the lengths is out of range")
    if state["_sharpness_"] is not None:
        check_array("the topics' sharpness", state["_sharpness_"], "float", (n_topics,), _TINY, 100)
    if state["_gaussians_"] is not None:
        (means, whitener), size = state["_gaussians_"], state["_projection_"].shape[1]
        rank = np.linalg.matrix_rank(state["_projection_"]) if size else 0
        require(rank == size, "the projection's components are not distinct")
        check_array("the topics' vectors", means, "float", (n_topics, size))
        check_array("the vectors' covariance", whitener, "float", (size, size))
    if state["_positions_"] is not None:
        check_array("the topics' positions", state["_positions_"], "float", (None, n_topics))


def _check_dispersion(name: str, values: Any, size: int) -> None:
    require(isinstance(values, np.ndarray) and values.dtype.kind == "f", f"{name} has no floats")
    check_array(name, np.where(values == np.inf, 0.0, values), "float", (size,), 0)


def _check_chain(saved: dict[str, Any], n_topics: int) -> None:
    orders, lengths, votes = saved["orders"], saved["lengths"], saved["votes"]
    check_array("a chain's orders", orders, "int", (None, n_topics))
    require((np.sort(orders) == np.arange(n_topics)).all(), "a chain's order is no permutation")
    check_array("a chain's votes", votes, "int", (None, n_topics), 0, saved["n_draws"])
    require(saved["n_draws"] > 0, "a chain has no draws")
    require((votes.sum(axis=1) == saved["n_draws"]).all(), "a chain's votes miss its draws")
    check_array("a chain's lengths", lengths, "int", orders.shape, 0, len(votes))
    require(lengths.sum() == len(votes), "a chain's lengths do not add up to its units")
    check_array(
        "a chain's digressions", saved["digressions"], "int", (len(votes),), ON_PLAN, n_topics - 1
    )
    check_array("a chain's names", saved["names"], "int", (n_topics,), UNNAMED, n_topics - 1)
    for name in ("identities", "numbered"):
        require(sorted(saved[name]) == list(range(n_topics)), "a chain's topics are not distinct")
    check_array("a chain's numbers", saved["number_sums"], "float", (n_topics,), 0)
    for values, n_draws in ((saved, 1), (saved["sums"], saved["n_draws"])):
        _check_dispersion("a chain's dispersion", values["dispersion"], n_topics)
        for name in ("topic_prior", "topic_word_prior"):
            is_valid = 0 < values[name] / n_draws <= 2 * PRIOR_RANGE[1]
            require(is_valid, f"a chain's {name} is out of range")
