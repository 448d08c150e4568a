"""Channels on which a Gaussian's density would be unbounded: equal, constant or rounded ones."""

import numpy as np

from skstruct._ihmm.emissions.linear.gaps import Gaps

# Not a seed that users choose, or the jitter would equal the noise of their simulated data.
_JITTER_SEED = 0x6C3F_91D2_A7E4_508B_1F9A_D364_E2C7_B805


def add_jitter(readings: np.ndarray, gaps: Gaps, jitter: np.ndarray) -> None:
    """Add noise to training readings along the directions in which they never vary."""
    if len(jitter):
        noise = np.random.default_rng(_JITTER_SEED).standard_normal((len(readings), len(jitter)))
        readings += np.where(gaps.is_missing, 0.0, noise @ jitter)


class Blur:
    """In training, each log density is averaged over added noise that stands for rounding.

    A state could otherwise shrink onto one value of a rounded channel. The average stays
    conjugate: it adds to the counts' diagonal, and lowers the peaks of narrow states.
    """

    def __init__(self, variances: np.ndarray, gaps: Gaps) -> None:
        # It is charged at every counted step, so a channel with gaps gets its share.
        self.variances = variances * (~gaps.is_missing).sum(axis=0)
        self.variances /= max(1, np.count_nonzero(gaps.is_observed))
        self.is_needed = bool(self.variances.any())

    def add_to(self, counts: np.ndarray) -> None:
        if self.is_needed:
            readings = np.arange(-len(self.variances), 0)
            counts[:, readings, readings] += counts[:, 0, :1] * self.variances

    def costs(self, whitening: np.ndarray) -> np.ndarray | float:
        """Return what each state's log densities lose."""
        if not self.is_needed:
            return 0.0
        return self.variances @ (whitening[:, -len(self.variances) :] ** 2).sum(axis=0) / 2


class IdleChannels:
    """Channels that were constant in training, taken out of new readings and scored on their own.

    One that has woken would otherwise swamp all the others.
    """

    def __init__(self, readings: np.ndarray, is_idle: np.ndarray) -> None:
        self.channels = np.flatnonzero(is_idle)
        self.columns = self.channels - len(is_idle)
        self.readings = readings[:, self.channels]
        readings[:, self.channels] = 0.0

    def squares(self, whitening: np.ndarray) -> np.ndarray:
        """Return each step's squared distance, which is the same in all states."""
        return ((self.readings * whitening[self.channels, self.columns, 0]) ** 2).sum(axis=1)
