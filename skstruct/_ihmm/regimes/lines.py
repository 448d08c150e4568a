"""The emissions "level" and "trend": regimes of the readings' mean, and of a line over time."""

from typing import Any

import numpy as np

from skstruct._core.stored import check_array
from skstruct._ihmm.chain.arrays import pad_states
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.reading.corpus import Corpus, make_corpus, places_in_sequences
from skstruct._ihmm.regimes.blocks import block_means, cut_blocks, spread_runs
from skstruct._ihmm.regimes.family import (
    Regimes,
    check_shared_setup,
    check_window,
    describe_found,
)
from skstruct._ihmm.regimes.line_search import LineSearch
from skstruct._ihmm.regimes.readings import standardize, typical_jumps, without_spikes
from skstruct._ihmm.regimes.settings import MOST_AUTO_BLOCKS, REGIMES


class Level(Regimes):
    """A row is the mean of a block's readings."""

    attribute_names: tuple[str, ...] = ("means_", "window_")

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        self.readings = without_spikes(steps, setup["jumps"])
        super().__init__(steps, setup, is_training=is_training)

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        check_window(options.window, steps)
        if options.window is None:
            block = -(-len(steps.values) // MOST_AUTO_BLOCKS)
            window = block * (3 + cls.has_slopes)  # two more than a line has parameters
        else:
            window, block = options.window, max(1, options.window // REGIMES.blocks_per_window)
        shortest = -(-max(window, options.min_duration or 1) // block)
        jumps, blocks = typical_jumps(steps.values), cut_blocks(steps.offsets, block)
        means = block_means(without_spikes(steps, jumps), blocks.edges)
        centres, scales = standardize(means)

        times = places_in_sequences(make_corpus(means, blocks.offsets)) * float(cls.has_slopes)
        is_seen = np.isfinite(means).any(axis=1)
        offsets = np.append(0, is_seen.cumsum())[blocks.offsets]
        search = LineSearch(
            ((means - centres) / scales)[is_seen], times[is_seen], offsets, shortest
        )
        search.find_runs()
        prior_cost = REGIMES.prior_cost * np.log(len(means) + 1)
        variances = np.maximum(search.noise * search.cost / (2 * prior_cost), search.scatter)
        precision = min(variances.min(), 1.0)
        return {
            "window": window,
            "block": block,
            "shortest": window,
            "jumps": jumps,
            "centres": centres,
            "scales": scales * np.sqrt(variances),
            # A steep line that starts late has its intercept far from the readings.
            "prior_precisions": np.array([precision / (1 + times.max()) ** 2, precision]),
            **describe_found(spread_runs(search.edges, search.group_runs(), is_seen)),
        }

    def summarize(self, edges: np.ndarray) -> np.ndarray:
        means = block_means(self.readings[edges[0] : edges[-1]], edges - edges[0])
        return (means - self.setup["centres"]) / self.setup["scales"]

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        intercepts, slopes = self.estimate(counts, None).transpose(0, 2, 1) * self.setup["scales"]
        slopes = slopes / self.setup["block"]
        described = {
            "means_": self.setup["centres"] + intercepts - slopes * (self.setup["block"] - 1) / 2,
            "slopes_": slopes,
            "window_": self.setup["window"],
        }
        return {name: described[name] for name in self.attribute_names}

    def adopt(self, attributes: dict[str, Any], width: int) -> np.ndarray:
        slopes = attributes["slopes_"] if self.has_slopes else 0 * attributes["means_"]
        block = self.setup["block"]
        intercepts = attributes["means_"] + slopes * (block - 1) / 2 - self.setup["centres"]
        lines = np.stack((intercepts, slopes * block), axis=2) / self.setup["scales"][:, None]
        return np.ascontiguousarray(pad_states(lines, width).T)

    def fill(self, attributes: dict[str, Any], probabilities: np.ndarray) -> np.ndarray:
        expected = probabilities @ attributes["means_"]
        if self.has_slopes:
            times = places_in_sequences(self.steps)[:, None]
            expected += times * (probabilities @ attributes["slopes_"])
        return np.where(np.isnan(self.steps.values), expected, self.steps.values)

    @staticmethod
    def reach(setup: dict[str, Any]) -> int:
        """Return how many steps on either side of a block its row depends on."""
        return 2

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        check_shared_setup(setup, n_columns)
        check_array("the typical jumps", setup["jumps"], "float", (n_columns,), lowest=0)
        check_array(
            "means_", attributes["means_"], "float", (len(attributes["transmat_"]), n_columns)
        )


class Trend(Level):
    """Time counts from each sequence's first step, so a state is one line at the same times."""

    attribute_names = ("means_", "slopes_", "window_")
    has_slopes = True

    @staticmethod
    def check_stored(setup: dict[str, Any], attributes: dict[str, Any], n_columns: int) -> None:
        Level.check_stored(setup, attributes, n_columns)
        check_array("slopes_", attributes["slopes_"], "float", attributes["means_"].shape)
