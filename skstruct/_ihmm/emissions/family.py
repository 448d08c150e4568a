"""A family of distributions: its prior, statistics, likelihood and sampling."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from skstruct._core.stored import check_array
from skstruct._ihmm.chain.arrays import along_path
from skstruct._ihmm.chain.constraint import Constraint
from skstruct._ihmm.emissions.latents import Latents
from skstruct._ihmm.reading.corpus import Corpus


class EmissionOptions(NamedTuple):
    """The estimator's parameters that concern emissions. None stands for "auto"."""

    prior: float | None = None
    sampler: str = "auto"
    diagonal: bool = False
    outlier_rate: float | None = None
    symbols: Sequence[Any] = ()  # by their codes, if the steps are symbols
    window: int | None = None
    min_duration: int | None = None
    lags: tuple[int, ...] | None = (1,)
    resolution: np.ndarray | None = None  # one for all channels, or one for each
    emission: Any = None  # a user's own, or a dict with that of each column
    known: np.ndarray | None = None  # the code of each step's name

    def resolution_of(self, channels: list[int], n_channels: int) -> np.ndarray | None:
        """Return the resolution of each of these channels."""
        if self.resolution is None:
            return None
        if self.resolution.shape not in ((), (n_channels,)):
            raise ValueError(
                f"resolution has {self.resolution.size} values, but X has {n_channels} channel(s)."
            )
        return np.broadcast_to(self.resolution, n_channels)[channels]


class Family(ABC):
    """A family, bound to one corpus. It never changes, so chains and threads share it.

    This is what a chain needs. `steps` is the user's corpus, and `rows` the one that gets a state
    per row. They differ only if a family replaces `rows` in its constructor.

    Four forms of data pass through it. `setup` is what `learn` takes from the training data, and
    `attributes` are the estimator's; both are stored, so they hold builtins and arrays. `counts`
    are statistics that are sufficient given a chain's `Latents`: one array with the states on
    its first axis, which adds up when states merge. `parameters` are whatever `log_likelihoods`
    reads: those of `draw` fill float32 blocks, and the others float64 ones.

    Five methods are abstract. The others' defaults suit a fixed prior, and parameters that are one
    attribute with a row per state and a column per channel.
    """

    reads: ClassVar[Literal["symbols", "readings", "counts"]] = "readings"
    attribute_names: tuple[str, ...]
    latents_type: type[Latents] = Latents
    # If the rows are codes, the number of symbols.
    n_symbols = 0
    # The rows that start in one state together.
    start_stretch = 1
    # What the user knows of the training rows. The estimator sets it before any chain starts.
    known: Constraint | None = None

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        self.steps = self.rows = steps
        self.setup = setup
        # The fewest rows that a run between two others may have in a result.
        self.shortest_run: int = setup.get("min_duration", 1)

    @abstractmethod
    def count(self, labels: np.ndarray, width: int, latents: Any) -> np.ndarray:
        """Return the counts of `width` states, some of which have no row."""

    @abstractmethod
    def draw(self, counts: np.ndarray, latents: Any, rng: np.random.Generator) -> Any:
        """Draw parameters from the posterior."""

    @abstractmethod
    def estimate(self, counts: np.ndarray, latents: Any) -> Any:
        """Return parameters at the centre of the posterior."""

    @abstractmethod
    def log_likelihoods(self, parameters: Any, start: int, out: np.ndarray) -> None:
        """Fill `out[i, k]` with the log density of row `start + i` in state k."""

    @abstractmethod
    def log_marginals(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        """Return the log density of each state's rows, with the parameters summed out."""

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        """Return the setup: the prior, scaled to the training data."""
        return {}

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        """Return the attributes, given the posterior means of the counts and of what is traced."""
        return {self.attribute_names[0]: self.estimate(counts, None)}

    def adopt(self, attributes: dict[str, Any], width: int) -> Any:
        """Return the parameters that the attributes stand for, padded to `width` states."""
        parameters = attributes[self.attribute_names[0]]
        return parameters[np.arange(width) % len(parameters)]  # zeros might not be valid

    @classmethod
    def check_stored(
        cls, setup: dict[str, Any], attributes: dict[str, Any], n_columns: int
    ) -> None:
        """Refuse a setup or attributes that do not suit this many channels or symbols."""
        shape = len(attributes["transmat_"]), n_columns
        for name in cls.attribute_names:
            check_array(name, attributes[name], "float", shape, lowest=0)

    def points(self, rng: np.random.Generator) -> np.ndarray:
        """Return floats for each row, such that those of one state tend to lie close.

        Only the starts and the search's splits use them, so they cannot change the posterior.
        """
        return np.nan_to_num(self.rows.values).astype(np.float32)

    def are_possible(self, counts: np.ndarray, latents: Any) -> bool:
        """Tell whether stored counts, which have the right shape, could be sums over steps."""
        return True

    def log_constants(self, parameters: Any = None) -> np.ndarray | float:
        """Return the part of each row's log density that is the same in all states.

        The methods above may leave it out. `parameters` are those of `adopt`, or None in training.
        """
        return 0.0

    def log_fit(self, labels: np.ndarray, counts: np.ndarray, latents: Any) -> float:
        """Return the log density under `estimate` of what `log_marginals` sums over.

        A family whose counts depend on latent variables of each row must override this.
        """
        fill = functools.partial(self.log_likelihoods, self.estimate(counts, latents))
        return float(along_path(fill, labels, len(counts), np.float64).sum())

    @staticmethod
    def n_earlier_steps(setup: dict[str, Any]) -> int:
        """Return how many steps back the density of a step looks."""
        return 0

    def doubts(self) -> Iterator[str]:
        """Yield warnings about the training data."""
        yield from ()
