"""What the user knows: rows of different names never share a state.

The posterior is the usual one, restricted to the labellings that keep to this.
"""

from typing import NamedTuple

import numpy as np

from skstruct._ihmm.chain.messages import CLOSED
from skstruct._input.known import UNKNOWN, Known


class Naming(NamedTuple):
    """The name of each row and of each slot, and how many known rows each slot holds."""

    of_rows: np.ndarray
    of_states: np.ndarray
    counts: np.ndarray
    n_names: int

    def close_other_names(self, start: int, block: np.ndarray) -> None:
        """Rule out, in a block of log likelihoods, the states that its known rows cannot take."""
        names = self.of_rows[start : start + len(block)]
        rows = np.flatnonzero(names != UNKNOWN)
        block[rows] = np.where(names[rows, None] == self.of_states, block[rows], CLOSED)

    def accepts(
        self, start: int, before: np.ndarray, labels: np.ndarray, rng: np.random.Generator
    ) -> bool:
        """Judge a block of states that was drawn given a random name for each nameless state.

        Those names make the rows' constraints independent, at the price of a factor `n_names`
        for each state that holds a known row. This Metropolis step takes the factor out.
        """
        names = self.of_rows[start : start + len(before)]
        rows = np.flatnonzero(names != UNKNOWN)
        old, new = before[rows], labels[start + rows]
        if (self.of_states[new] != names[rows]).any():  # the sweeps raise zeros a little
            return False
        width = len(self.counts)
        counts = self.counts + np.bincount(new, minlength=width) - np.bincount(old, minlength=width)
        n_lost = np.count_nonzero(self.counts) - np.count_nonzero(counts)
        if n_lost > 0 and rng.random() > float(self.n_names) ** -n_lost:
            return False
        self.counts[:] = counts
        return True


class Constraint:
    """The name of each of the user's steps, and of each of the family's rows.

    A row that stands for steps of several names gets the one that is rarest among the steps.
    """

    def __init__(self, known: Known, row_of_steps: np.ndarray, n_rows: int) -> None:
        self.steps, self.names, self.n_names = known.codes, known.names, len(known.names)
        self.row_of_steps, self.rows = row_of_steps, np.full(n_rows, UNKNOWN, np.int32)
        for name in np.argsort(-np.bincount(self.steps[self.steps != UNKNOWN]), kind="stable"):
            self.rows[row_of_steps[self.steps == name]] = name
        self.positions = np.flatnonzero(self.rows != UNKNOWN)
        if lost := sorted(set(range(self.n_names)) - set(np.unique(self.rows))):
            raise ValueError(
                f"The steps known as {self.names[lost[0]]!r} lie closer to those of other names "
                "than the model's time scale. Lower window, or name longer stretches."
            )

    def naming(
        self, labels: np.ndarray, width: int, rng: np.random.Generator | None = None
    ) -> Naming:
        """Name the states after their known rows. The others are `UNKNOWN`, or random."""
        states = labels[self.positions]
        of_states = np.full(width, UNKNOWN) if rng is None else rng.integers(0, self.n_names, width)
        of_states[states] = self.rows[self.positions]
        return Naming(self.rows, of_states, np.bincount(states, minlength=width), self.n_names)

    def separate(self, labels: np.ndarray) -> np.ndarray:
        """Leave each state its commonest name, and move the others to a new state for each."""
        states, names = labels[self.positions].astype(np.int64), self.rows[self.positions]
        n_slots = int(labels.max()) + 1
        table = np.bincount(states * self.n_names + names, minlength=n_slots * self.n_names)
        is_misplaced = table.reshape(n_slots, -1).argmax(axis=1)[states] != names
        separated = labels.copy()
        new_states = np.unique(names[is_misplaced], return_inverse=True)[1]
        separated[self.positions[is_misplaced]] = n_slots + new_states
        return separated

    def restore_steps(self, step_labels: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Give each known step that has lost its name the state of the nearest row with it."""
        of_states = self.naming(labels, max(labels.max(), step_labels.max()) + 1).of_states
        wrong = np.flatnonzero((self.steps != UNKNOWN) & (of_states[step_labels] != self.steps))
        restored = step_labels.copy()
        for name in np.unique(self.steps[wrong]):
            steps, rows = wrong[self.steps[wrong] == name], np.flatnonzero(self.rows == name)
            nearest = np.searchsorted((rows[1:] + rows[:-1]) / 2, self.row_of_steps[steps])
            restored[steps] = labels[rows[nearest]]
        return restored
