"""The exact posterior of a tiny infinite HMM, by brute force. It shares no code with skstruct."""

import functools
import itertools
import math
from collections import Counter

import numpy as np
from scipy import stats


def partitions(n_steps):
    """Yield every labelling in which states are numbered by first appearance."""
    if n_steps == 0:
        yield ()
        return
    for head in partitions(n_steps - 1):
        for state in range(max(head, default=-1) + 2):
            yield (*head, state)


def canonical(labels):
    numbers = {}
    return tuple(numbers.setdefault(label, len(numbers)) for label in labels)


@functools.cache
def stirling(n, k):
    """The ways to seat n customers at k round tables."""
    if n == 0 or k == 0:
        return int(n == k)
    return stirling(n - 1, k - 1) + (n - 1) * stirling(n - 1, k)


def rising(base, n):
    return math.prod(base + i for i in range(n))


def state_probability(labels, lengths, alpha, gamma, stickiness):
    """Sum over the seatings of the Chinese restaurant franchise."""
    starts = set(itertools.accumulate(lengths, initial=0))
    moves = Counter(("start" if t in starts else labels[t - 1], k) for t, k in enumerate(labels))
    # For each move, the weight of sending m tables to the top level.
    choices = []
    for (source, target), n in moves.items():
        bonus = stickiness * (source == target)
        weights = [
            alpha**m
            * sum(stirling(n, k) * math.comb(k, m) * bonus ** (k - m) for k in range(m, n + 1))
            for m in range(n + 1)
        ]
        choices.append([(target, m, weight) for m, weight in enumerate(weights) if weight])
    result = 0.0
    for seating in itertools.product(*choices):
        tables = Counter()
        for target, m, _ in seating:
            tables[target] += m
        top = math.prod(gamma * math.factorial(m - 1) for m in tables.values())
        result += top / rising(gamma, tables.total()) * math.prod(w for *_, w in seating)
    for source, n in Counter(source for source, _ in moves.elements()).items():
        result /= rising(alpha + stickiness * (source != "start"), n)
    return result


def symbols_density(symbols, n_symbols, prior):
    counts = Counter(symbol for symbol in symbols if symbol is not None)
    return math.prod(rising(prior, n) for n in counts.values()) / rising(
        n_symbols * prior, counts.total()
    )


def counts_density(counts, shape, rate):
    density = 1.0
    for count in counts[~np.isnan(counts)]:
        density *= stats.nbinom.pmf(count, shape, rate / (rate + 1))
        shape, rate = shape + count, rate + 1
    return density


def regression_density(inputs, outputs, precision, scale, degrees, blur=0.0):
    """Chain the Student predictives of a matrix-normal inverse-Wishart model with mean zero.

    Only the last row may have missing channels, since a Student's marginals are Student. Without
    any, each row may also weigh exp(-trace(blur / covariance) / 2), whose posterior mean is known.
    """
    weights, density = np.zeros((inputs.shape[1], outputs.shape[1])), 1.0
    for x, y in zip(inputs, outputs):
        seen = ~np.isnan(y)
        inflation, df = 1 + x @ np.linalg.solve(precision, x), degrees - len(y) + 1
        shape = scale[np.ix_(seen, seen)] * inflation / df
        density *= stats.multivariate_t((x @ weights)[seen], shape, df).pdf(y[seen])
        error = y - x @ weights
        precision = precision + np.outer(x, x)
        weights = weights + np.outer(np.linalg.solve(precision, x), error)
        scale, degrees = scale + np.outer(error, error) / inflation, degrees + 1
    if np.any(blur):
        blurred = scale + len(outputs) * np.diag(blur)
        density *= (np.linalg.det(scale) / np.linalg.det(blurred)) ** (degrees / 2)
    return density


def with_outliers(density, outlier_densities, rate):
    """Sum over which of a state's steps are outliers."""

    def mixed(steps):
        result = 0.0
        for flags in itertools.product((False, True), repeat=len(steps)):
            inliers = [step for step, flag in zip(steps, flags) if not flag]
            wild = math.prod(rate * outlier_densities[t] for t, flag in zip(steps, flags) if flag)
            result += density(inliers) * (1 - rate) ** len(inliers) * wild
        return result

    return mixed


def posterior(lengths, density, alpha, gamma, stickiness):
    """Return each labelling's probability. `density` takes the steps of one state."""
    cached = functools.cache(lambda steps: density(list(steps)))
    joint = {
        labels: state_probability(labels, lengths, alpha, gamma, stickiness)
        * math.prod(
            cached(tuple(t for t, label in enumerate(labels) if label == state))
            for state in set(labels)
        )
        for labels in partitions(sum(lengths))
    }
    return {labels: value / sum(joint.values()) for labels, value in joint.items()}


def z_score(draws, exact, n_batches=40):
    """Return the largest error, in standard errors, among the frequencies of some events.

    The events are each number of states, each pair of steps sharing one, and each likely labelling.
    The mean number of states counts as one more, since it shows a fault in their weight best.
    """
    index = {labels: number for number, labels in enumerate(exact)}
    table, probabilities = np.array(list(exact)), np.array(list(exact.values()))
    steps = range(table.shape[1])
    events = [table.max(axis=1) == k for k in steps]
    events += [table[:, a] == table[:, b] for a, b in itertools.combinations(steps, 2)]
    events = np.array([*events, table.max(axis=1), *np.eye(len(table))], dtype=float)
    events = events[events @ probabilities > 0.02]
    batches = np.array_split([index[canonical(draw)] for draw in draws], n_batches)
    shares = np.array([np.bincount(b, minlength=len(table)) / len(b) for b in batches]) @ events.T
    errors = shares.std(axis=0, ddof=1) / math.sqrt(n_batches)
    return np.abs((shares.mean(axis=0) - events @ probabilities) / errors).max()


def path_densities(startprob, transmat, densities):
    """Return the joint density of every path of a finite HMM, given each step's state densities."""
    return {
        path: startprob[path[0]]
        * math.prod(transmat[a, b] for a, b in itertools.pairwise(path))
        * math.prod(densities[t, state] for t, state in enumerate(path))
        for path in itertools.product(range(len(startprob)), repeat=len(densities))
    }


def restricted(density, names):
    """Return the density of a state's steps, or zero if they have different names."""
    return lambda steps: density(steps) * (len({names[t] for t in steps if names} - {None}) <= 1)
