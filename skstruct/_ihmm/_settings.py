"""The constants that tune the HMM's results, each with its reason."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Each stays because the benchmarks lose without it. Limits and buffer sizes are not here."""

    # The chain, its search and its summary.

    # Sweeps may add this many states to those in use.
    spare_states: int = 3

    # The numeric families.


TUNING = Tuning()
