"""The three samplers, and the choice between them."""

from skstruct._ihmm.chain.moves.beam import sweep_beam
from skstruct._ihmm.chain.moves.blocked import sweep_blocked
from skstruct._ihmm.chain.moves.gibbs import sweep_gibbs
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.classes.family import Word
from skstruct._ihmm.classes.moves import sweep_words

SWEEPS = {"gibbs": sweep_gibbs, "beam": sweep_beam, "blocked": sweep_blocked}


def sweep(chain: Chain, sampler: str) -> None:
    """Update the states and all that depends on them, once."""
    if sampler == "gibbs" and isinstance(chain.family, Word):
        sweep_words(chain)
    else:
        SWEEPS[sampler](chain)


def quickest_sampler(chain: Chain) -> str:
    """Return the sampler that mixes best per second.

    A blocked sweep mixes far better, but its cost grows with the square of the number of states,
    and it draws a probability for every state and symbol. Gibbs sums those out.
    """
    if isinstance(chain.family, Word):
        return "gibbs"
    if chain.latents.dirichlet is None:
        return "blocked"
    has_few_states = chain.n_states <= TUNING.most_blocked_states
    has_few_symbols = chain.counts.shape[1] <= TUNING.most_blocked_symbols
    return "blocked" if has_few_states and has_few_symbols else "gibbs"
