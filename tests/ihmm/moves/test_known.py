"""Each sampler's draws against the exact posterior, restricted to what is known."""

import numpy as np
import pytest

from skstruct._ihmm.chain import state as _state
from tests.ihmm import oracle
from tests.ihmm.helpers import make_sampler
from tests.ihmm.moves.test_enumeration import FIXED, SAMPLERS, SYMBOLS, check, symbols_density

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", SAMPLERS)
def test_symbols_in_short_blocks(name, monkeypatch):
    monkeypatch.setattr(_state, "BLOCK_BYTES", 4 * 64)
    names = ["x", "x", None, "y", "x", None]
    known = [names[:4], names[4:]]
    sampler = make_sampler(SYMBOLS, 0, known, sampler=name, emission_prior=0.4, **FIXED)
    check(sampler, 14_000, [4, 2], oracle.restricted(symbols_density, names))


@pytest.mark.parametrize("name", ["gibbs", "blocked"])
def test_counts(name):
    counts, names = np.array([0, 1, 6, np.nan, 4]), [0, 1, 1, None, 1]
    options = {"emission": "poisson", "emission_prior": 2.0, "sampler": name}
    sampler = make_sampler([counts], 0, [names], **options, **FIXED)
    rate = sampler.chain.family.setup["prior"][1, 0]
    density = oracle.restricted(lambda t: oracle.counts_density(counts[t], 2.0, rate), names)
    check(sampler, 15_000, [5], density)
