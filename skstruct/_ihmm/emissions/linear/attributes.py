"""Between counts, the covariances that users read, and whitening matrices."""

from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from skstruct._core.stored import check_array, check_covariances
from skstruct._ihmm.chain.arrays import pad_states
from skstruct._ihmm.emissions.linear.regression import LOG_2PI, Parameters, symmetric


def regress(setup: dict[str, Any], counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each state's weights on the inputs, and its covariance in the data's units.

    The prior's scale is wide on purpose, and would inflate the covariances. So they are
    shrunk towards their pooled value instead.
    """
    n_channels = len(setup["scale"])
    inputs, readings = slice(-n_channels), slice(-n_channels, None)
    prior, counts = setup["prior"], symmetric(counts)
    posterior = counts + prior
    inverses = np.linalg.pinv(posterior[:, inputs, inputs], 1e-15, hermitian=True)
    weights = posterior[:, readings, inputs] @ inverses
    identity = np.broadcast_to(np.eye(n_channels), counts[:, readings, readings].shape)
    to_residual = np.concatenate((-weights, identity), axis=2)
    scatters = to_residual @ counts @ to_residual.transpose(0, 2, 1)
    # Far from the centre, rounding could leave a state of equal readings a negative scatter.
    scatters += 1e-12 * identity * counts[:, readings, readings]
    if setup["diagonal"]:
        scatters *= identity
    sizes, scale = counts[:, :1, :1], setup["prior_covariance"]
    variances = scatters.diagonal(axis1=1, axis2=2) / np.maximum(sizes[:, 0], 1.0)
    # A state of outliers must not set the pool, so it is clipped to the prior's size.
    ratios = np.maximum((variances / scale.diagonal()).max(axis=1), 1.0)[:, None, None]
    pooled = ((scatters / ratios).sum(axis=0) + scale) / (sizes.sum() + 1)
    strength = n_channels + 2.0  # the fewest steps for which an inverse Wishart has a mean
    covariances = (scatters + strength * pooled) / (sizes + strength)
    covariances = (covariances + covariances.transpose(0, 2, 1)) / 2
    # What the states learnt of an idle channel is jitter, which must not tell them apart.
    is_idle = setup["is_idle"]
    weights[:, is_idle] = covariances[:, is_idle] = covariances[:, :, is_idle] = 0.0
    covariances += identity * pooled * is_idle
    covariances += identity * covariances * 1e-9  # keeps them positive definite
    return weights, covariances * np.outer(setup["scale"], setup["scale"])


def whiten(
    setup: dict[str, Any], weights: np.ndarray, covariances: np.ndarray, width: int
) -> Parameters:
    """Undo `regress`."""
    factors = np.linalg.cholesky(covariances) / setup["scale"][:, None]
    n_channels = len(setup["scale"])
    to_residuals = (np.hstack((-rows, np.eye(n_channels))) for rows in weights)
    whitening = [solve_triangular(*pair, lower=True) for pair in zip(factors, to_residuals)]
    log_volumes = np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
    return Parameters(
        np.ascontiguousarray(pad_states(np.array(whitening), width).transpose(1, 2, 0)),
        pad_states(-log_volumes - n_channels * LOG_2PI / 2, width),
    )


def draw_noise(covariances: np.ndarray, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw centred Gaussian noise for each step."""
    noise = rng.standard_normal((len(states), covariances.shape[1]))
    for state in np.unique(states):
        noise[states == state] = noise[states == state] @ np.linalg.cholesky(covariances[state]).T
    return noise


def check_regression(
    setup: dict[str, Any], attributes: dict[str, Any], n_channels: int, n_inputs: int
) -> None:
    """Refuse a stored setup, means or covariances of the wrong shape or range."""
    side, n_states = n_inputs + n_channels, len(attributes["transmat_"])
    check_covariances("the prior", setup["prior"], (side, side))
    check_covariances("the prior's covariance", setup["prior_covariance"], (n_channels,) * 2)
    check_array("the jitter", setup["jitter"], "float", (None, n_channels))
    check_array("the channels' center", setup["center"], "float", (n_channels,))
    for name in ("scale", "blur", "degrees"):
        check_array(f"the channels' {name}", setup[name], "float", (n_channels,), lowest=0)
    for name in ("is_idle", "is_absent"):
        check_array(f"the channels' {name}", setup[name], "bool", (n_channels,))
    check_array("means_", attributes["means_"], "float", (n_states, n_channels))
    check_covariances("covars_", attributes["covars_"], (n_states, n_channels, n_channels))
