"""Stored models: their migration from earlier formats, and the checks of their arrays."""

from typing import Any

import numpy as np

from skstruct._core.stored import check_array, require
from skstruct._ihmm.chain.names import usual_names
from skstruct._ihmm.chain.settings import SAMPLERS
from skstruct._ihmm.chain.state import MAX_STATES
from skstruct._ihmm.chain.summary import N_CANDIDATES
from skstruct._ihmm.chain.transitions import HIGHEST_CONCENTRATION
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.emissions.latents import Latents
from skstruct._numba.lanes import LANES


def migrate(state: dict[str, Any], version: int) -> dict[str, Any]:
    """Return a fitted state of format 1 in format 2."""
    state = state | {"_group_by_": None, "_labels_of_columns_": {}}
    if state["emission_"] == "autoregressive":
        state["lags_"] = np.array([1])
        state["_emission_setup_"] = state["_emission_setup_"] | {"lags": np.array([1])}
    state["names_"] = usual_names([None] * len(state["transmat_"]))
    for chain in state["_saved_"]["chains"] if state["_saved_"] else ():
        saved = chain["sampler"]
        saved["known"] = saved["numbers"] = None
        summary = saved["posterior"]
        summary["ages"] = summary["sums"].pop("n_alive") * summary["n_sweeps"] / summary["n_draws"]
    return state


def check_fitted(state: dict[str, Any], family: type[Family]) -> None:
    """Refuse a loaded model whose attributes or saved chains do not fit together."""
    n_states = len(state["transmat_"])
    require(n_states > 0, "transmat_ is empty")
    # Users may have set these by hand, so they need not sum to one exactly.
    check_array("transmat_", state["transmat_"], "float", (n_states, n_states), lowest=0)
    check_array("startprob_", state["startprob_"], "float", (n_states,), lowest=0)
    require(np.shape(state["names_"]) == (n_states,), "names_ has not one name for each state")
    if "endprob_" in state:
        check_array("endprob_", state["endprob_"], "float", (n_states,), 0, 1)
        require(0 <= state["_empty_prob_"] <= 1, "the chance of an empty sequence is out of range")
    n_columns = len(state["_symbols_"]) if family.reads == "symbols" else state["_n_channels_"]
    family.check_stored(state["_emission_setup_"], state, n_columns)
    for chain in state["_saved_"]["chains"] if state["_saved_"] else ():
        _check_chain(chain["sampler"])


def _check_chain(saved: dict[str, Any]) -> None:
    require(saved["sampler"] in SAMPLERS, "a chain names no known sampler")
    chain = saved["chain"]
    weights, labels = chain["weights"], chain["labels"]
    check_array("a chain's weights", weights, "float", (None,), 0, 1)
    require(0 < len(weights) <= MAX_STATES, "a chain has too few or too many states")
    check_array("a chain's states", labels, "int", (None,), 0, len(weights) - 1)
    is_used = np.bincount(labels, minlength=len(weights)) > 0
    require(np.array_equal(is_used, weights > 0), "a chain's weights are not those of its states")
    require(0 < chain["rest"] <= 1, "a chain's weight for new states is not a probability")
    check_array("a chain's window", np.array(chain["window"]), "int", (), 1, 2 * MAX_STATES)
    concentrations = np.array(chain["concentrations"])
    check_array("a chain's concentrations", concentrations, "float", (3,), 0, HIGHEST_CONCENTRATION)
    require(concentrations[::2].all(), "a chain's alpha or gamma is zero")
    _check_summary(saved["posterior"], len(labels))
    if (numbers := saved["numbers"]) is not None:
        width = len(saved["posterior"]["ages"])
        check_array("a chain's state numbers", numbers, "int", (width,), 0, width - 1)


def _check_summary(saved: dict[str, Any], n_rows: int) -> None:
    sums, shape = saved["sums"], (n_rows, N_CANDIDATES)
    width = len(sums["sizes"])
    check_array("a chain's candidates", saved["candidates"], "int", shape, -1, width - 1)
    check_array("a chain's votes", saved["votes"], "int", shape, 0, saved["n_sweeps"])
    require(0 < saved["n_draws"] <= saved["n_sweeps"], "a chain's number of draws is wrong")
    check_array("a chain's summed transitions", sums["rows"], "float", (width, width), lowest=0)
    for name in ("first_row", "sizes"):
        check_array(f"a chain's summed {name}", sums[name], "float", (width,), lowest=0)
    check_array("a chain's ages", saved["ages"], "float", (width,), 0, saved["n_sweeps"])
    counts = sums["counts"]
    check_array("a chain's summed counts", counts, "float", (width, *np.shape(counts)[1:]))


def check_resumable(saved: dict[str, Any], latents: Latents) -> None:
    """Make the checks of a saved chain that need its data, which a stored model does not hold."""
    labels, family = saved["chain"]["labels"], latents.family
    check_array("a chain's states", labels, "int", (len(family.rows.values),))
    counts = family.count(np.zeros(len(labels), np.int32), LANES, latents)
    summed = saved["posterior"]["sums"]["counts"]
    check_array("a chain's summed counts", summed, "float", (None, *counts.shape[1:]))
    require(family.are_possible(summed, latents), "a chain's summed counts are impossible")
