"""The three samplers, and the choice between them."""

from skstruct._ihmm._moves.beam import sweep_beam
from skstruct._ihmm._moves.blocked import sweep_blocked
from skstruct._ihmm._moves.gibbs import sweep_gibbs
from skstruct._ihmm._state import Chain

SWEEPS = {"gibbs": sweep_gibbs, "beam": sweep_beam, "blocked": sweep_blocked}
_MAX_BLOCKED_STATES = 29
_MAX_BLOCKED_SYMBOLS = 100


def quickest_sampler(chain: Chain) -> str:
    """Return the sampler that mixes best per second.

    A blocked sweep mixes far better, but its cost grows with the square of the number of states,
    and it draws a probability for every state and symbol. Gibbs sums those out.
    """
    if chain.latents.dirichlet is None:
        return "blocked"
    is_small = chain.n_states <= _MAX_BLOCKED_STATES
    return "blocked" if is_small and chain.counts.shape[1] <= _MAX_BLOCKED_SYMBOLS else "gibbs"
