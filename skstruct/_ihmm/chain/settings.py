"""The constants that tune the HMM's results, each with its reason."""

from typing import NamedTuple


class Budget(NamedTuple):
    """As many passes over the data as come to `steps` steps in all, within limits."""

    steps: float
    fewest: float
    most: float

    def passes(self, n_steps: float) -> float:
        return min(max(self.steps / n_steps, self.fewest), self.most)


class Tuning(NamedTuple):
    """`benchmarks.ihmm_constants` measures them. Limits and buffer sizes are not here."""

    # The chain, its search and its summary.

    # Merges are cheaper to find than splits, so a chain starts with many states.
    start_states: int = 20
    # Text uses more states the longer it is: the root of its steps over this many, up to a limit.
    start_steps: int = 16
    most_start_states: int = 124
    # One reading shows nothing of its dynamics, so "autoregressive" starts from stretches of steps.
    start_stretch: int = 16
    # Default sweeps. Symbols need more, and theirs are cheaper.
    reading_sweeps: Budget = Budget(4e7, 200, 600)
    symbol_sweeps: Budget = Budget(2e8, 200, 2000)
    # Symbols get at most this many for each state at the start. Long text needs them to add more.
    sweeps_per_state: int = 50
    # From this many steps on, one draw pins the parameters down, and further ones only steady the
    # vote on each step. So one round of trials is enough, and a default chain stops at this
    # effective number of draws or, if it mixes slowly, at ten times as many.
    long_steps: int = 40_000
    enough_draws: int = 20
    # Long data is first searched on this share of it, in stretches. Its sweeps then only refine
    # the states, and on millions of steps few are needed.
    pilot_share: float = 0.1
    pilot_stretches: int = 64
    piloted_sweeps: Budget = Budget(2e8, 40, 2000)
    # A sweep may add this many states to those in use.
    spare_states: int = 3
    # Metropolis rounds for alpha and stickiness, by the size of the transition matrix. With one,
    # default chains on a few clear regimes do not converge.
    walk_rounds: Budget = Budget(1000, 1, 6)
    # Beyond this many states or symbols, Gibbs sweeps mix better per second than blocked ones.
    most_blocked_states: int = 29
    most_blocked_symbols: int = 100
    # States from a random start look alike at first, and would all be merged.
    first_trial: float = 0.25
    # What the search may spend for each sweep of the burn-in. At half a sweep, a short fit of small
    # data ends before its first split.
    search_sweeps: Budget = Budget(50_000, 0.5, 6)
    # The search rests after this many trials that set no record. Its evidence is noisy and leans
    # to few states, so an endless one wears them away.
    patience: int = 16
    # Faint structure in small data shows only many sweeps after a split or a restart.
    repair_sweeps: Budget = Budget(5e5, 16, 64)
    # The sweeps after a round of merges, which is also about what it costs to weigh a chain.
    settling_sweeps: int = 3
    # With this many symbols per state, most are best moved as a whole, like words.
    symbols_per_state: int = 10
    # If this share of those occurs only once, they are language, and "auto" takes "word".
    single_share: float = 0.25
    # In fewer words than this, too few classes pay for a lexicon of their own.
    fewest_words: int = 4000
    # Whole words move so fast that more sweeps find no better classes, except in a small text.
    word_sweeps: Budget = Budget(2.5e6, 100, 600)
    # Whole words are first clustered in this many passes.
    word_passes: Budget = Budget(1.5e7, 8, 300)
    # Symbols that all occur once would otherwise leave the seen ones no probability.
    most_unseen_share: float = 0.5
    # How much of a word's ending tells of its class.
    ending_letters: int = 3
    # A word class must explain this many nats per step of the corpus. Language would otherwise
    # support ever finer ones.
    class_gain: float = 0.003
    # What a word pays in nats for each further class, or frequent ones split by their contexts.
    entry_cost: float = 5.0

    # The numeric families.

    # A covariance's prior is worth this many steps: the documented default of `emission_prior`.
    prior_steps: float = 4.0
    # A mean's prior is worth this many. At 1, a rare level far from the others gets too wide.
    mean_prior_steps: float = 0.01
    # A rate's prior is worth this many events, as Jeffreys' is.
    prior_events: float = 0.5
    # The prior's deviation is at most `spread_over_noise` times the typical change over `noise_lag`
    # steps, or close levels merge beside a distant one. A lag of 1 would take the smoothness of a
    # recording for its noise.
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
SAMPLERS = ("gibbs", "beam", "blocked")
