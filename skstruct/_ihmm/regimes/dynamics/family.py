"""The emission "dynamics": regimes of the readings' level, spread, slope, rhythm or volatility."""

from typing import Any

import numpy as np
from scipy.special import expit, logsumexp

from skstruct._core.stored import check_array, require
from skstruct._ihmm.chain.arrays import pad_states
from skstruct._ihmm.emissions.family import EmissionOptions, Family
from skstruct._ihmm.reading.corpus import Corpus, make_corpus
from skstruct._ihmm.regimes.dynamics.kinds import Kinds
from skstruct._ihmm.regimes.dynamics.labelling import Labels
from skstruct._ihmm.regimes.dynamics.search import Fit, Search
from skstruct._ihmm.regimes.dynamics.track import FORMS, Track, learn_channels
from skstruct._ihmm.regimes.dynamics.transitions import without_transitions
from skstruct._ihmm.regimes.family import check_window, describe_found
from skstruct._input.known import UNKNOWN

# Fewer steps in a row are outliers, or a state of the HMM proper.
SHORTEST_RUN = 5
# The costs are themselves estimates, so this many nats of them count as one.
_NATS_PER_ODDS = 1.5
_LEAST_LIKELY = -1e3


class Dynamics(Family):
    """A state has one of the kinds that the search found, each with the same prior probability.

    A row holds a step's log density under each kind. Counts are sums of rows, and parameters are
    the states' kinds.
    """

    attribute_names = ("window_", "_kinds_")

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        kinds = Kinds(**setup["kinds"])
        self.shortest_run, rows = kinds.shortest, np.zeros((len(steps.values), kinds.n_kinds))
        if kinds.n_kinds > 1 and len(rows):
            rows = kinds.evidence(Track(steps, setup["channels"]))
            rows -= rows.max(axis=1, keepdims=True)
        self.rows = make_corpus(np.maximum(rows, _LEAST_LIKELY, out=rows), steps.offsets)

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        check_window(options.window, steps)
        search = search_of(steps, options)
        fit = search.finish([search.start(block) for block in search.blocks()])
        return describe_fit(search, fit, options)

    def count(self, labels: np.ndarray, width: int, latents: Any) -> np.ndarray:
        starts = np.flatnonzero(np.diff(labels, prepend=-1))
        counts = np.zeros((width, self.rows.values.shape[1]))
        np.add.at(counts, labels[starts], np.add.reduceat(self.rows.values, starts))
        return counts

    def draw(self, counts: np.ndarray, latents: Any, rng: np.random.Generator) -> np.ndarray:
        return (counts + rng.gumbel(size=counts.shape)).argmax(axis=1)

    def estimate(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        return counts.argmax(axis=1)

    def log_likelihoods(self, parameters: np.ndarray, start: int, out: np.ndarray) -> None:
        out[:] = self.rows.values[start : start + len(out)].take(parameters, axis=1)

    def log_marginals(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        return logsumexp(counts, axis=1) - np.log(counts.shape[1])

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        return {"window_": self.setup["window"], "_kinds_": self.estimate(counts, None)}

    def adopt(self, attributes: dict[str, Any], width: int) -> np.ndarray:
        return pad_states(attributes["_kinds_"], width)

    def label_steps(self, labels: np.ndarray, parameters: Any = None) -> np.ndarray:
        """Return the labels, since a row is a step."""
        return labels

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        kinds, channels = Kinds(**setup["kinds"]), setup["channels"]
        shape = (len(channels["columns"]),)
        check_array("the channels", channels["columns"], "int", shape, 0, n_columns - 1)
        check_array("the channels' centres", channels["center"], "float", shape)
        for name in ("scale", "blur", "weights"):
            check_array(f"the channels' {name}", channels[name], "float", shape, 1e-300)
        require(kinds.channels == list(range(len(kinds.forms))), "a channel has no form")
        require(len(kinds.forms) == len(kinds.laws) == shape[0], "a channel has no laws")
        for form, laws in zip(kinds.forms, kinds.laws):
            check_array("the laws", laws, "float", (kinds.n_kinds, FORMS[form].width + 1))
            require(laws[:, -1].min() > 0, "a law has no scale")
        require(isinstance(kinds.shortest, int) and kinds.shortest > 0, "a run has no length")
        require(0 <= setup["hazard"] < 1e9, "changes have no rate")
        require(0 <= kinds.change_cost < 1e3, "a change has no cost")
        check_array("the doubts", setup["doubts"], "float", (kinds.n_kinds,) * 2, 0, 1)
        shape = (len(attributes["transmat_"]),)
        check_array("the states' kinds", attributes["_kinds_"], "int", shape, 0, kinds.n_kinds - 1)


def search_of(steps: Corpus, options: EmissionOptions) -> Search:
    """Return the search of these steps, with its fit of one regime."""
    shortest = max(options.min_duration or SHORTEST_RUN, (options.window or 0) // 2)
    return Search(Track(steps, learn_channels(steps, options)), shortest)


def describe_fit(search: Search, fit: Fit, options: EmissionOptions) -> dict[str, Any]:
    """Return the setup of a fit, after parting the kinds that hold steps of several known names."""
    if (settled := without_transitions(fit.labels)).n_kinds < fit.labels.n_kinds:
        fit = search.fit(settled)
    track, doubts = search.track, np.zeros((fit.labels.n_kinds,) * 2)
    if (parted := _parted(fit.labels, options.known)).n_kinds > fit.labels.n_kinds:
        fit, doubts = search.fit(parted), np.zeros((parted.n_kinds,) * 2)
    elif fit.labels.n_kinds > 1:
        weakest, fewer = search.without_weakest(fit)
        own = fit.labels.kinds == weakest
        is_heir = fewer.labels.kinds == np.bincount(fewer.labels.kinds[own]).argmax()
        others = np.bincount(fit.labels.kinds[is_heir & ~own], minlength=len(doubts))
        others[weakest] = -1
        heir, doubt = others.argmax(), expit((fit.cost - fewer.cost) / _NATS_PER_ODDS)
        doubts[weakest, heir] = doubts[heir, weakest] = min(doubt, 0.49)
    kinds = search.kinds(fit)
    return {
        "window": options.window or search.shortest,
        "channels": {name: values[kinds.channels] for name, values in track.channels.items()},
        "kinds": kinds._replace(channels=list(range(len(kinds.channels))))._asdict(),
        "doubts": doubts,
        "hazard": (len(fit.labels.changes) + 1) / max([1, *map(len, track.seen)]),
        **describe_found(fit.labels.kinds),
    }


def _parted(labels: Labels, known: np.ndarray | None) -> Labels:
    """Give the steps that are known by another name than most of their kind a kind of their own."""
    if known is None:
        return labels
    steps = np.flatnonzero(known != UNKNOWN)
    votes = np.zeros((labels.n_kinds, known.max() + 1))
    np.add.at(votes, (labels.kinds[steps], known[steps]), 1)
    leaders = np.where(votes.any(axis=1), votes.argmax(axis=1), UNKNOWN)
    steps = steps[leaders[labels.kinds[steps]] != known[steps]]
    # A name that leads some kind has its laws already.
    steps = steps[~np.isin(known[steps], leaders)]
    kinds = labels.kinds.copy()
    kinds[steps] = labels.n_kinds + known[steps]
    return Labels(labels.track, kinds)
