"""The base class for an emission of your own, which `InfiniteHMM` takes as `emission`."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

__all__ = ["Emission"]


class Emission(BaseEstimator, ABC):
    """A distribution of one step in one state, with a conjugate prior on its parameters.

    A subclass supplies five methods, and may add `fit` and `sample`. Its constructor only stores
    its arguments, as in scikit-learn. The steps `X` are floats of shape (n_steps, n_channels). A
    step with any NaN is missing, and reaches no method. `totals` are the sums of `statistics` over
    each state's steps, and are zero for a state without any.

    Examples
    --------
    >>> import numpy as np
    >>> from scipy.special import gammaln
    >>> from skstruct import InfiniteHMM
    >>> from skstruct.emissions import Emission
    >>> class Waits(Emission):  # exponential, under a Gamma(1, 1) prior on the rate
    ...     def statistics(self, X):
    ...         return np.column_stack((np.ones(len(X)), X))
    ...     def log_marginal(self, totals):
    ...         shape, rate = (totals + 1).T
    ...         return gammaln(shape) - shape * np.log(rate)
    ...     def draw(self, totals, rng):
    ...         return rng.gamma(totals[:, :1] + 1, 1 / (totals[:, 1:] + 1))
    ...     def estimate(self, totals):
    ...         return (totals[:, :1] + 1) / (totals[:, 1:] + 1)
    ...     def log_likelihood(self, X, parameters):
    ...         return np.log(parameters.T) - X * parameters.T
    >>> waits = np.random.default_rng(0).exponential(np.repeat([0.1, 10.0], 50))
    >>> model = InfiniteHMM(layout="series", emission=Waits(), n_iter=20, random_state=0)
    >>> model.fit(waits).emission_params_.shape
    (2, 1)
    """

    def fit(self, X: np.ndarray) -> Self:
        """Scale the prior to the training data. It is called on a copy, and may do nothing.

        Parameters
        ----------
        X : ndarray of shape (n_steps, n_channels)
            The training steps.

        Returns
        -------
        self : object
            The emission.
        """
        return self

    @abstractmethod
    def statistics(self, X: np.ndarray) -> np.ndarray:
        """Return each step's sufficient statistics.

        Parameters
        ----------
        X : ndarray of shape (n_steps, n_channels)
            The steps.

        Returns
        -------
        statistics : ndarray of shape (n_steps, n_statistics)
            Usually a column of ones, to count the steps, and functions of the readings.
        """

    @abstractmethod
    def log_marginal(self, totals: np.ndarray) -> np.ndarray:
        """Return the log density of each state's steps, with the parameters summed out.

        Parameters
        ----------
        totals : ndarray of shape (n_states, n_statistics)
            Each state's summed statistics.

        Returns
        -------
        log_densities : ndarray of shape (n_states,)
            It may leave out the prior's normalizer, and terms that involve no parameter.
        """

    @abstractmethod
    def draw(self, totals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw each state's parameters from their posterior.

        Parameters
        ----------
        totals : ndarray of shape (n_states, n_statistics)
            Each state's summed statistics.
        rng : Generator
            The source of randomness.

        Returns
        -------
        parameters : ndarray of shape (n_states, n_parameters)
            A row per state.
        """

    @abstractmethod
    def estimate(self, totals: np.ndarray) -> np.ndarray:
        """Return parameters at the centre of each state's posterior, such as its mean.

        Parameters
        ----------
        totals : ndarray of shape (n_states, n_statistics)
            Each state's summed statistics.

        Returns
        -------
        parameters : ndarray of shape (n_states, n_parameters)
            The fitted model has them as `emission_params_`.
        """

    @abstractmethod
    def log_likelihood(self, X: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """Return the log density of each step in each state.

        Parameters
        ----------
        X : ndarray of shape (n_steps, n_channels)
            The steps.
        parameters : ndarray of shape (n_states, n_parameters)
            From `draw` or `estimate`.

        Returns
        -------
        log_densities : ndarray of shape (n_steps, n_states)
            Minus infinity where a step is impossible.
        """

    def sample(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw one step for each row of parameters. `sample`, `forecast` and `impute` need it.

        Parameters
        ----------
        parameters : ndarray of shape (n_steps, n_parameters)
            Those of each step's state.
        rng : Generator
            The source of randomness.

        Returns
        -------
        X : ndarray of shape (n_steps, n_channels)
            The steps.
        """
        raise NotImplementedError(
            f"{type(self).__name__} cannot generate steps: it needs sample(parameters, rng)."
        )
