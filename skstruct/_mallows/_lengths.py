"""The prior of the lengths of a document's segments."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from skstruct._mallows._settings import TUNING


class Lengths(NamedTuple):
    """The probability of the bag of topics is raised to a power, and each segment has a cost.

    Units that each draw a topic would give every long document every topic, in the usual shares.
    Writers choose whole sections, and vary their lengths far more.
    """

    power: float = 1.0
    cost: float = 0.0

    def weigh(self, lengths: np.ndarray) -> np.ndarray:
        """Return the log weights of segments of these lengths, but for those of their topics."""
        return -self.power * gammaln(lengths + 1) - self.cost * (lengths > 0)


def loosen_lengths(sizes: np.ndarray) -> Lengths:
    """Return the prior that suits prose documents of these numbers of units."""
    power = min(1.0, TUNING.independent_units / sizes[sizes > 0].mean())
    return Lengths(float(power), TUNING.segment_cost * math.log(1 / power))
