"""The constants that tune the HMM's results, each with its reason."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Each stays because the benchmarks lose without it. Limits and buffer sizes are not here."""

    # The chain, its search and its summary.

    # Sweeps may add this many states to those in use.
    spare_states: int = 3

    # The numeric families.

    # A covariance's prior is worth this many steps. At 1, mocap6's error rises from .31 to .33.
    prior_steps: float = 4.0
    # A mean's prior is worth this many. At 1, close levels merge beside a distant one.
    mean_prior_steps: float = 0.01
    # A rate's prior is worth this many events, as Jeffreys' is.
    prior_events: float = 0.5
    # The prior's deviation is at most `spread_over_noise` times the typical change over `noise_lag`
    # steps, or close levels merge beside a distant one. With 1 for either, smooth recordings are
    # cut so finely that their held-out likelihood falls by nats per step.
    spread_over_noise: float = 3.0
    noise_lag: int = 10
    # This share of a channel's highest and lowest readings cannot set its scale. Without it, two
    # readings of -1e9 hide all level shifts.
    wild_share: float = 0.005
    # A channel is rounded if blips are this share of its small moves. Exact levels have a few too.
    blip_share: float = 0.15
    # Noise for directions in which nothing varies, in deviations. Their likelihood is unbounded.
    jitter: float = 0.01
    # The Beta prior of the outlier rate, whose mean is where the search starts it.
    outlier_prior: tuple[float, float] = (1.0, 99.0)
    # The outliers' scale, in the data's deviations. The scores of stored models depend on it.
    outlier_scale: float = 2.0


TUNING = Tuning()
