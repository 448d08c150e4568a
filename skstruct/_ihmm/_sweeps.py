"""The three samplers, and the choice between them."""

from skstruct._ihmm._beam import sweep_beam
from skstruct._ihmm._blocked import sweep_blocked
from skstruct._ihmm._categorical import Categorical
from skstruct._ihmm._chain import Chain
from skstruct._ihmm._gibbs import sweep_gibbs

SWEEPS = {"gibbs": sweep_gibbs, "beam": sweep_beam, "blocked": sweep_blocked}
_MAX_BLOCKED_STATES = 29
_MAX_BLOCKED_SYMBOLS = 100


def quickest_sampler(chain: Chain) -> str:
    """Return the sampler that mixes best per second.

    A blocked sweep mixes far better, but its cost grows with the square of the number of states,
    and it draws a probability for every state and symbol. Gibbs sums those out.
    """
    if not isinstance(chain.emission, Categorical):
        return "blocked"
    is_small = chain.n_states <= _MAX_BLOCKED_STATES
    return "blocked" if is_small and chain.emission.n_symbols <= _MAX_BLOCKED_SYMBOLS else "gibbs"
