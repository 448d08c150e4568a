"""The density's parameters, and the one step of prediction that all its uses share."""

from typing import Any, NamedTuple

import numpy as np

from skstruct._core.stored import check_array, require
from skstruct._numba.jit import subkernel

# The lag of a term that a channel does not have. No sequence is this long.
NEVER = 2**40
# In standard deviations. Later steps regress on no reading beyond it.
FARTHEST = 1e6
N_QUANTILES = 256


class Density(NamedTuple):
    """In each state, each standardised channel regresses on its own past, with Student's t noise.

    A term is the mean of the readings from one lag to another. There is a regression on the first
    j terms for each j, so a step that has little past, in its sequence or its run, is scored too.
    The shapes are in states K, channels D, terms P, parents M and labels V.
    """

    # (K + 1, K): the transitions from step to step, and then the first state's probabilities.
    moves: np.ndarray
    # (D,): a channel's readings are `centres + scales * standardised`.
    centres: np.ndarray
    scales: np.ndarray
    # (D,): whether it had no reading in training, and so is ignored.
    are_absent: np.ndarray
    # (D, P, 2): each term's first and last lag, by rising last lag.
    terms: np.ndarray
    # (K, D, P + 1, P + 1): for each number of terms, the intercept and their coefficients.
    coefs: np.ndarray
    # (K, D, P + 1): the standard deviations of those regressions' errors.
    deviations: np.ndarray
    # (K, D, 2): the lowest and highest mean. A channel that has a level is not expected to stay
    # where it never was, so a fault goes on being surprising.
    ranges: np.ndarray
    # (D,): whether a change of state cuts a channel off from its past, as a jump in level does.
    forgets: np.ndarray
    # (D,): whether it has no level to return to, and by what factor new data may spread wider.
    wanders: np.ndarray
    leeways: np.ndarray
    # (D,): the doubt about its pull to that level, which counts the more the further it strays.
    pull_doubts: np.ndarray
    # (D,): the share by which its range and its leeway widen with each step, if it wanders.
    growths: np.ndarray
    # (D, M) and (K, D, M + 1): the earlier channels, or -1, on whose standardised errors a
    # channel's depends; their weights, and last the standard deviation that they leave.
    parents: np.ndarray
    links: np.ndarray
    # (D, 3): the t's degrees of freedom, its scale, and its log density at 0.
    tails: np.ndarray
    # (2, D, any): futures are drawn from these quantiles of what the parents leave: of each step
    # within its spell, and of the spells' sizes.
    noise: np.ndarray
    # (D, 2): the standardised floor and ceiling. (D,): whether all readings are whole numbers.
    bounds: np.ndarray
    are_whole: np.ndarray
    # (D,) and (D, any): the period, or 0, and the standardised mean at each of its phases.
    periods: np.ndarray
    seasons: np.ndarray
    # (D + 1,) and (K, V): the columns of a channel of labels, the last of which is for unseen
    # ones, and their log probabilities. A channel of numbers has no columns.
    label_offsets: np.ndarray
    label_logs: np.ndarray

    @property
    def reach(self) -> int:
        """The longest lag."""
        return int(self.terms[self.terms < NEVER].max(initial=1))

    @property
    def are_numbers(self) -> np.ndarray:
        return np.diff(self.label_offsets) == 0

    def standardize(self, values: np.ndarray) -> np.ndarray:
        readings = np.clip((values - self.centres) / self.scales, -1e100, 1e100)
        return np.where(self.are_absent, np.nan, readings)

    def log_units(self, values: np.ndarray) -> np.ndarray:
        """Return by how much standardising raises each step's log density."""
        return ~np.isnan(values) @ np.log(self.scales)

    def widened_to(self, readings: np.ndarray) -> "Density":
        """Return the density without the floors and ceilings that these readings pass."""
        is_passed = (readings < self.bounds[:, 0]).any(0), (readings > self.bounds[:, 1]).any(0)
        return self._replace(
            bounds=np.where(np.transpose(is_passed), [-FARTHEST, FARTHEST], self.bounds)
        )

    def without(self, are_barred: np.ndarray) -> "Density":
        """Return the density in which no step enters these states."""
        return self._replace(moves=self.moves * ~are_barred)

    def label_probabilities(self, channel: int | np.integer) -> np.ndarray:
        return np.exp(self.label_logs[:, slice(*self.label_offsets[channel : channel + 2])])


def check_density(stored: dict[str, Any], n_states: int, sizes: list[int]) -> None:
    """Refuse a stored density that does not suit channels with this many columns of labels."""
    density, width = Density(**stored), len(sizes)
    check_array("the density's terms", density.terms, "int", (width, None, 2), 1, NEVER)
    check_array("the density's parents", density.parents, "int", (width, None), -1, width - 1)
    require(density.reach < 10_000, "the density's lags are too long")
    require((np.diff(density.terms) >= 0).all(), "the density's terms run backwards")
    require((np.diff(density.terms[..., 1]) >= 0).all(), "the density's lags do not rise")
    require(np.array_equal(density.label_offsets, np.cumsum([0, *sizes])), "labels are missing")
    side, tiny = density.terms.shape[1] + 1, 1e-300
    for name, kind, shape, *bounds in (
        ("moves", "float", (n_states + 1, n_states), tiny, 1),
        ("centres", "float", (width,)),
        ("scales", "float", (width,), tiny),
        ("coefs", "float", (n_states, width, side, side)),
        ("deviations", "float", (n_states, width, side), tiny),
        ("ranges", "float", (n_states, width, 2)),
        ("are_absent", "bool", (width,)),
        ("forgets", "bool", (width,)),
        ("wanders", "bool", (width,)),
        ("leeways", "float", (width,), 1),
        ("pull_doubts", "float", (width,), 0),
        ("growths", "float", (width,), 0),
        ("links", "float", (n_states, width, density.parents.shape[1] + 1)),
        ("tails", "float", (width, 3)),
        ("noise", "float", (2, width, N_QUANTILES)),
        ("bounds", "float", (width, 2)),
        ("are_whole", "bool", (width,)),
        ("seasons", "float", (width, None)),
        ("periods", "int", (width,), 0, density.seasons.shape[-1]),
        ("label_logs", "float", (n_states, sum(sizes)), -np.inf, 0),
    ):
        check_array(f"the density's {name}", stored[name], kind, shape, *bounds)
    are_labels = np.array(sizes) > 0
    are_codes = (density.centres == 0) & (density.scales == 1)
    require(are_codes[are_labels].all(), "the density rescales a column of labels")
    is_positive = (density.tails[:, :2] > 0).all() and (density.links[..., -1] > 0).all()
    require(is_positive, "the density's noise has no spread")


@subkernel(inline=True)
def count_terms(terms: np.ndarray, channel: int, n_earlier: int) -> int:
    """Return how many of a channel's terms this many earlier steps provide."""
    count = 0
    while count < terms.shape[1] and terms[channel, count, 1] <= n_earlier:
        count += 1
    return count


@subkernel(inline=True)
def term_at(past: np.ndarray, step: int, terms: np.ndarray, channel: int, term: int) -> float:
    """Return a term's value at a step."""
    first, last, total = terms[channel, term, 0], terms[channel, term, 1], 0.0
    for lag in range(first, last + 1):
        total += past[step - lag, channel]
    return total / (last + 1 - first)
