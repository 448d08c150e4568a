"""`means_` and `covars_`, for the emissions that have none of their own."""

from typing import Any

import numpy as np

from skstruct._ihmm.fitted.readings.density import Density
from skstruct._ihmm.reading.corpus import Corpus, places_in_sequences


def describe_states(
    density: Density, steps: Corpus, labels: np.ndarray, attributes: dict[str, Any]
) -> dict[str, np.ndarray]:
    """Return the moments that the attributes lack. Columns of labels have NaN."""
    means = density.centres + density.scales * density.coefs[:, :, 0, 0]
    errors = steps.values - means[labels]
    if "slopes_" in attributes:
        lines = attributes["slopes_"][labels] * places_in_sequences(steps)[:, None]
        errors = steps.values - attributes["means_"][labels] - lines
    covariances = np.empty((len(means), *2 * means.shape[1:]))
    for state, covariance in enumerate(covariances):
        own = errors[labels == state]
        # One more step, at the density's own spread, keeps each matrix positive definite.
        spread = density.scales * np.where(
            np.isnan(own).all(axis=0), 1, density.deviations[state, :, 0]
        )
        sizes = np.sqrt((~np.isnan(own)).sum(axis=0) + 1)
        own = np.vstack((np.nan_to_num(own), np.diag(spread))) / sizes
        covariance[:] = own.T @ own
    blank = np.where(density.are_numbers, 1.0, np.nan)
    found = {"means_": means * blank, "covars_": covariances * np.outer(blank, blank)}
    return {name: value for name, value in found.items() if name not in attributes}
