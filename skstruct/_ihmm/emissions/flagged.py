"""Booleans beside numbers, with the attributes of a Gaussian over all columns."""

from typing import Any

import numpy as np

from skstruct._ihmm.emissions.columns import Columns
from skstruct._ihmm.emissions.gaussian import Gaussian


class FlaggedGaussian(Columns):
    """A boolean's mean is its probability, and its variance follows from that."""

    attribute_names = Gaussian.attribute_names

    def join(self, described: list[dict[str, Any]], n_states: int) -> dict[str, Any]:
        means = super().join(described, n_states)["means_"]
        covariances, rate = (means * (1 - means))[:, None] * np.eye(means.shape[1]), 0.0
        for part, own in zip(self.setup["parts"], described):
            if part["emission"] == "gaussian":
                covariances[:, *np.ix_(part["columns"], part["columns"])] = own["covars_"]
                rate = own["outlier_rate_"]
        return {"means_": means, "covars_": covariances, "outlier_rate_": rate}

    @staticmethod
    def divide(setup: dict[str, Any], attributes: dict[str, Any]) -> list[dict[str, Any]]:
        return [
            {
                "means_": attributes["means_"][:, part["columns"]],
                "covars_": attributes["covars_"][:, *np.ix_(part["columns"], part["columns"])],
                "outlier_rate_": attributes["outlier_rate_"],
            }
            for part in setup["parts"]
        ]
