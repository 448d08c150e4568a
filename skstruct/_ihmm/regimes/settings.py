"""The constants of the regime emissions, each with its reason."""

from typing import NamedTuple


class RegimeTuning(NamedTuple):
    # A window has this many blocks, each of which gets one state.
    blocks_per_window: int = 10
    # The search has placed the regimes, so the sweeps have only their ends left to explore.
    n_sweeps: int = 20
    # Long data get fewer, down to 4, since each state's draws average over many changes.
    swept_rows: int = 2_000_000

    # A reading this many typical jumps from those around it is a spike, and is cut off there.
    spike_jumps: float = 3.0

    # "pattern"

    seed: int = 0
    n_kernels: int = 512
    # The degree of the polynomials that a kernel ignores. Poses may differ only in their level.
    orders: tuple[int, ...] = (0, 1, 1, 1, 1, 2, 2, 3)
    # Longer kernels blur the changes, and leave fewer kernels for the detail.
    longest_span: int = 50
    # "auto" fits at least this many windows into the data, or the noise could not be learnt.
    fewest_windows: int = 40
    # The window is this many times the longest scale that holds only noise.
    valley_windows: float = 1.7
    # The HMM may shorten a run to this share of a window, as it moves the run's ends.
    shortest_share: float = 0.5
    # The share of each neighbour in a block, so that a rhythm does not beat against the blocks.
    smoothing: float = 0.2
    # The features' spread counts as noise up to the scale at which it has risen by this factor.
    tolerated_rise: float = 1.5
    # The noise is that of sums of this many blocks. Longer ones take frequent changes for noise.
    noise_blocks: int = 2
    # Added to the noise in every direction, as a share of its mean: it is learnt from few rows.
    ridge: float = 0.5
    # The same for predicting a silent channel's features, where more would blur the regimes.
    filling_ridge: float = 0.05
    # Wander along a change counts this many times over, which tells a step from a drift.
    drift_weight: float = 17.0
    # Divided by their length in windows, this is added to the wander of short runs.
    short_run_wander: float = 1.0
    # A change must stand out from the wander by this factor. Steady signals stay below 1.35.
    least_standout: float = 1.5
    # Runs are one state below this standout: a regime never returns quite the same.
    recurrence: float = 1.6
    # The variance that the HMM gives a block, as a share of the noise in all directions.
    block_variance: float = 0.06

    # "level" and "trend"

    # A change costs this many times the noise and the log of the number of rows.
    change_cost: float = 3.0
    # Lines fitted to wander take up part of it, so what exceeds white noise counts this often.
    wander_weight: float = 2.0
    # The noise is at most this share of all the squared error, so that people's cuts of a smooth
    # curve into its main stretches are made.
    surest_share: float = 1 / 60
    # What the HMM's prior charges for a change to a new state, in logs of the number of rows.
    # The rows are scaled so that a change which the search only just kept gains as much.
    prior_cost: float = 2.0


REGIMES = RegimeTuning()
# "auto" lengthens the window rather than make more blocks than this, which bounds the memory.
MOST_AUTO_BLOCKS = 200_000
