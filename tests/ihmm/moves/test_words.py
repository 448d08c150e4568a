"""The moves of words against the exact posterior."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from skstruct._ihmm.chain.state import Chain
from skstruct._ihmm.classes import moves as words
from skstruct._ihmm.classes.family import Lexicons, WordPrior
from tests.ihmm import oracle
from tests.ihmm.helpers import assert_consistent, make_sampler
from tests.ihmm.moves.test_enumeration import FIXED, LIMIT, draws_of

PRIOR, STATE_COST, ENTRY_COST = WordPrior(0.4, 1.5, 0.7), 0.3, -1.0
# Each branch that a word takes in the tree of {the, cats, dogs}, with its share. The root also has
# a leaf for unseen shapes, and the words in -s share theirs.
BRANCHES = {
    "the": [("root", "lower", 3 / 4), ("lower", "the", 1 / 3)],
    "cats": [("root", "lower", 3 / 4), ("lower", "-s", 2 / 3)],
    "dogs": [("root", "lower", 3 / 4), ("lower", "-s", 2 / 3)],
}


def words_density(tokens, prior=PRIOR):
    """Generate one state's words in turn."""
    (discount, concentration, spelling), seen, visits = prior, Counter(), Counter()
    density = math.exp(-STATE_COST) if any(tokens) else 1.0
    for word in filter(None, tokens):
        weight = seen[word] - discount
        if not seen[word]:
            weight = (concentration + discount * len(seen)) * math.exp(-ENTRY_COST)
            weight /= 1 if word == "the" else 2
            for node, child, share in BRANCHES[word]:
                weight *= (visits[node, child] + spelling * share) / (visits[node] + spelling)
                visits.update([node, (node, child)])
        density *= weight / (concentration + seen.total())
        seen[word] += 1
    return density


def word_sampler(X, **parameters):
    sampler = make_sampler(X, emission="word", init_states=1, **FIXED, **parameters)
    family = sampler.chain.family
    family.state_cost, family.entry_cost, sampler.chain.latents.prior = (
        STATE_COST,
        ENTRY_COST,
        PRIOR,
    )
    return sampler


def test_marginals_and_bookkeeping():
    X = [["the", "cats", "cats", None, "dogs"], [], ["dogs", "the", "the", "cats"]]
    sampler, tokens = word_sampler(X, known=[None, None, ["a", "b", None, "a"]]), X[0] + X[2]
    for _ in range(10):
        sampler.sweep(None)
        chain = sampler.chain
        assert_consistent(chain)
        exact = [
            words_density(
                [w for w, k in zip(tokens, chain.labels) if k == state], chain.latents.prior
            )
            for state in range(chain.width)
        ]
        found = chain.family.log_marginals(chain.counts, chain.latents)
        np.testing.assert_allclose(found, np.log(exact), atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("names", "window"), [(None, 2), (("a", None, "b", None, "a", "b"), 6)])
def test_draws_follow_the_enumerated_posterior(names, window, monkeypatch):
    monkeypatch.setattr(Lexicons, "redraw_shared", lambda *_: 0.0)
    monkeypatch.setattr(Chain, "fit_window", lambda chain: setattr(chain, "window", window))
    tokens = ["the", "cats", "cats", None, "dogs", "the"]
    sampler = word_sampler([tokens[:4], tokens[4:]], known=names and [names[:4], names[4:]])

    def exact(fault):
        def density(steps):
            return fault * words_density([tokens[step] for step in steps])

        return oracle.posterior([4, 2], oracle.restricted(density, names), **FIXED)

    draws = list(draws_of(sampler, 15_000))
    assert oracle.z_score(draws, exact(1.0)) < LIMIT < oracle.z_score(draws, exact(1.2))


@pytest.mark.compiled
def test_frequent_words_move_by_their_exact_densities():
    """Heat makes all classes likely, so that the large counts' terms are seen to be right."""
    rng, power, mass = np.random.default_rng(0), 0.15, 0.6
    tokens = rng.choice(sorted(BRANCHES), 45).tolist()
    chain = word_sampler([tokens]).chain
    codes, is_open = chain.family.rows.values, np.arange(chain.width) < 2

    def joint(classes):
        labels = np.array(classes)[codes].tolist()
        moves = Counter(itertools.pairwise(["start", *labels]))
        density = math.prod(oracle.rising(mass, n) for n in moves.values())
        density /= math.prod(oracle.rising(2 * mass, labels[:-1].count(k)) for k in range(2))
        groups = ([w for w, label in zip(tokens, labels) if label == k] for k in range(2))
        return density * math.prod(map(words_density, groups))

    rows = chain.transitions + mass * is_open
    arrays = is_open, rows, rows[:-1].T.copy(), rows.sum(axis=1)
    bigrams = words.Bigrams(chain.labels, chain.is_start, *arrays)
    lexicon, found = words.make_lexicon(chain.family, chain.counts, PRIOR), Counter()
    for sweep in range(30_000):
        words.move_entries(bigrams, lexicon, None, rng, power)
        found[tuple(lexicon.counts.argmax(axis=1))] += sweep % 3 == 0
    cases = list(itertools.product(range(2), repeat=3))

    def p_value(power):
        expected = np.array([joint(case) ** power for case in cases])
        return stats.chisquare(
            [found[case] for case in cases], 1e4 * expected / sum(expected)
        ).pvalue

    assert p_value(1.2 * power) < 1e-4 < p_value(power)


@pytest.mark.slow
def test_the_priors_parameters_follow_their_posterior():
    tokens = ["the"] * 6 + ["cats", "cats", "dogs"]
    chain, rng, trace = word_sampler([tokens]).chain, np.random.default_rng(0), []
    for _ in range(4000):
        chain.latents.redraw_shared(chain.counts, rng)
        trace.append(chain.latents.prior)
    # Each of these is uniform under the prior.
    shares = np.array([(d, c / (1 + c), s / (1 + s)) for d, c, s in trace])
    grid = np.array(list(itertools.product((np.arange(24) + 0.5) / 24, repeat=3)))
    weights = [words_density(tokens, (d, c / (1 - c), s / (1 - s))) for d, c, s in grid]
    np.testing.assert_allclose(shares.mean(axis=0), np.average(grid, 0, weights), atol=0.02)
