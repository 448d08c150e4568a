"""The model by brute force, from its definition. It shares nothing with the package."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np


def order_probability(order, dispersion):
    def weight(ordering):
        overtaken = [b for a, b in itertools.combinations(ordering, 2) if a > b]
        return math.exp(-sum(dispersion[topic] for topic in overtaken))

    return weight(order) / sum(map(weight, itertools.permutations(order)))


def layout_priors(n_units, dispersion, power=1.0, cost=0.0):
    """Yield (order, labels, P(order) times the number of draws that give that bag)."""
    topics = range(len(dispersion) + 1)
    for order in itertools.permutations(topics):
        probability = order_probability(order, dispersion)
        for labels in itertools.combinations_with_replacement(order, n_units):
            repeats = math.prod(map(math.factorial, Counter(labels).values()))
            bag = (math.factorial(n_units) / repeats) ** power
            yield order, labels, probability * bag * math.exp(-cost * len(set(labels)))


def label_priors(n_units, dispersion, *lengths):
    priors = defaultdict(float)
    for _, labels, weight in layout_priors(n_units, dispersion, *lengths):
        priors[labels] += weight
    return priors


def urn(draws, n_kinds, prior):
    """Return the probability of a sequence under a symmetric Dirichlet, draw by draw."""
    seen, probability = Counter(), 1.0
    for step, draw in enumerate(draws):
        probability *= (seen[draw] + prior) / (step + n_kinds * prior)
        seen[draw] += 1
    return probability


def words_probability(units, labels, word_prior):
    """`units` is a count matrix, with a row for each label."""
    tokens = defaultdict(list)
    for unit, topic in zip(units, labels):
        tokens[topic] += np.repeat(np.arange(len(unit)), unit).tolist()
    return math.prod(urn(words, len(units[0]), word_prior) for words in tokens.values())


def posterior(documents, dispersion, topic_prior, word_prior, fault=lambda labels: 1.0):
    """Return the probability of each labelling of all units; `fault` multiplies their weights."""
    units, weights = np.vstack(documents), {}
    for choice in itertools.product(*(label_priors(len(d), dispersion).items() for d in documents)):
        labels = sum((labels for labels, _ in choice), ())
        weights[labels] = (
            math.prod(prior for _, prior in choice)
            * urn(labels, len(dispersion) + 1, topic_prior)
            * words_probability(units, labels, word_prior)
            * fault(labels)
        )
    total = sum(weights.values())
    return {labels: weight / total for labels, weight in weights.items()}


def joint(documents, orders, labels, dispersion, topic_prior, word_prior):
    """Return the probability of the words, the labels and the orders together."""
    flat = np.concatenate(labels).tolist()
    probability = urn(flat, len(dispersion) + 1, topic_prior)
    for order, own in zip(orders, labels):
        repeats = math.prod(map(math.factorial, Counter(own).values()))
        probability *= order_probability(order, dispersion) * math.factorial(len(own)) / repeats
    return probability * words_probability(np.vstack(documents), flat, word_prior)


def fitted_layouts(document, components, weights, dispersion, power=1.0, cost=0.0):
    """Return (labels, probability with the words) for every order and bag, given parameters."""
    likelihoods = np.prod(components ** np.asarray(document)[:, None], axis=2) * weights**power
    return [
        (labels, prior * likelihoods[range(len(labels)), labels].prod())
        for _, labels, prior in layout_priors(len(document), dispersion, power, cost)
    ]


def log_evidence(document, components, weights, dispersion):
    """Sum over sets of topics in plain quadratic time, where enumeration is out of reach."""
    n_topics, n_units = len(weights), len(document)
    logs = np.cumsum(np.vstack((0 * weights, document @ np.log(components).T + np.log(weights))), 0)
    lengths = np.arange(n_units + 1) - np.arange(n_units + 1)[:, None]
    factorials = np.array([math.lgamma(n + 1) for n in range(n_units + 1)])
    penalties = np.where(lengths >= 0, factorials[abs(lengths)], np.inf)
    rows = {frozenset(): np.where(np.arange(n_units + 1) == 0, 0.0, -np.inf)}
    for _ in range(n_topics):
        reached = defaultdict(lambda: -np.inf)
        for placed, row in rows.items():
            for topic in set(range(n_topics)) - placed:
                cost = sum(dispersion[topic] for other in placed if other > topic)
                terms = (row - logs[:, topic])[:, None] - penalties
                extended = np.logaddexp.reduce(terms) + logs[:, topic] - cost
                reached[placed | {topic}] = np.logaddexp(reached[placed | {topic}], extended)
        rows = reached
    normalizer = sum(
        math.log(sum(math.exp(-rho * count) for count in range(n_topics - topic)))
        for topic, rho in enumerate(dispersion)
    )
    return rows[frozenset(range(n_topics))][-1] + factorials[-1] - normalizer


def vectors_probability(vectors, labels, weight):
    """Return the matrix t density of vectors that each count `weight` times, but for a constant."""
    n_units, size = vectors.shape
    covariance = np.eye(n_units) / weight + np.equal.outer(labels, labels)
    scatter = np.eye(size) + vectors.T @ np.linalg.solve(covariance, vectors)
    degrees = size + 2 + weight * n_units
    return np.linalg.det(covariance) ** (-size / 2) * np.linalg.det(scatter) ** (-degrees / 2)


def digressions(plan, n_topics, rate):
    """Yield (labels, the topics of the units that leave the plan, the chance that those leave)."""
    for choice in itertools.product([None, *range(n_topics)], repeat=len(plan)):
        left = tuple(topic for topic in choice if topic is not None)
        labels = tuple(own if topic is None else topic for own, topic in zip(plan, choice))
        yield labels, left, rate ** len(left) * (1 - rate) ** (len(plan) - len(left))


def digressing_posterior(documents, dispersion, topic_prior, word_prior, rate, power=1.0, cost=0.0):
    """Return `posterior` for units that leave their plan at this rate."""
    n_topics, weights = len(dispersion) + 1, defaultdict(float)
    priors = (label_priors(len(d), dispersion, power, cost).items() for d in documents)
    for choice in itertools.product(*priors):
        plan = sum((labels for labels, _ in choice), ())
        prior = math.prod(prior for _, prior in choice)
        for labels, left, chance in digressions(plan, n_topics, rate):
            shape = [topic_prior + power * plan.count(k) + left.count(k) for k in range(n_topics)]
            beta = math.prod(map(math.gamma, shape)) / math.gamma(sum(shape))
            weights[labels] += prior * chance * beta
    units = np.vstack(documents)
    return reweigh(weights, lambda labels: words_probability(units, labels, word_prior))


def reweigh(probabilities, factor):
    """Multiply the probability of each labelling by a factor, and normalise."""
    weights = {labels: p * factor(labels) for labels, p in probabilities.items()}
    total = sum(weights.values())
    return {labels: weight / total for labels, weight in weights.items() if weight}
