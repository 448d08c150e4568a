"""InfiniteHMM: its parameters, and the way from them to chains and fitted attributes."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skstruct._core.chains import ChainResult, SamplerFactory
from skstruct._core.fitting import Plan
from skstruct._core.given import Given
from skstruct._core.parameters import (
    check_value,
    integer,
)
from skstruct._core.stored import require
from skstruct._core.warn import warn
from skstruct._ihmm._parameters import RULES, chain_settings, emission_options
from skstruct._ihmm._storage import check_fitted, migrate
from skstruct._ihmm.chain.constraint import Constraint
from skstruct._ihmm.chain.names import read_known_steps, usual_names
from skstruct._ihmm.chain.sampler import has_settled
from skstruct._ihmm.chain.search.starts import is_long
from skstruct._ihmm.chain.summary import best_chain, renumber_draws
from skstruct._ihmm.choice import choose_emission
from skstruct._ihmm.emissions.family import Family
from skstruct._ihmm.emissions.last_symbols import MarkedCategorical
from skstruct._ihmm.emissions.steps import StepFamily
from skstruct._ihmm.fitted.anomalies import AnomalyMethods
from skstruct._ihmm.fitted.decoding import StateRun as StateRun  # stored results name it here
from skstruct._ihmm.fitted.ends import learn_ends
from skstruct._ihmm.fitted.series_methods import SeriesMethods
from skstruct._ihmm.fitted.simulating import SampleMethods
from skstruct._ihmm.misfit import warn_of_misfit
from skstruct._ihmm.names import describe_states
from skstruct._ihmm.parts import FAMILIES
from skstruct._ihmm.reading.corpus import Corpus
from skstruct._ihmm.reading.doubts import warn_of_unused_options
from skstruct._ihmm.reading.steps import (
    MAX_STEPS,
    Analyzer,
    analyzer_of,
)
from skstruct._ihmm.scoring import ScoreMethods
from skstruct._input.subjects import as_list
from skstruct._input.tables import PLAIN_HABITS, check_habits
from skstruct.exceptions import MisfitWarning


class InfiniteHMM(ScoreMethods, SeriesMethods, AnomalyMethods, SampleMethods):
    """A hidden Markov model that learns its number of states.

    This is the sticky HDP-HMM. A sample is a sequence: a string, a list of symbols, or a numeric
    array of shape (n_steps,) or (n_steps, n_channels). NaN and None mark missing values. Its
    structure is a state per step, and its features are the share of its steps in each state.

    Parameters
    ----------
    layout : {"sequences", "series"}, default="sequences"
        With "series", X is one sequence of shape (n_steps, n_channels), as after StandardScaler.
        Results then have a row per step; scores and features use only the steps so far.
    analyzer : {"word", "char"} or callable, default="word"
        How a string becomes symbols. Punctuation is kept, and capitals if you name "word".
    emission : str, dict or Emission, default="auto"
        What a state emits. "auto" chooses from the data, and `choice_` says why. "dynamics",
        "pattern", "level" and "trend" find regimes that last: of a regression on time or the past,
        of how a signal looks, of its mean, and of a line. The step emissions are for states that
        may change at any step: "categorical" symbols, "gaussian", "student" or "autoregressive"
        measurements, and "poisson" or "negative_binomial" counts. "word" finds word classes. A
        dict gives columns, by name or position, step emissions of their own. A parameter that
        names emissions below applies to those alone, also where "auto" chooses them.
    covariance_type : {"full", "diag"}, default="full"
        The noise of Gaussian, Student and autoregressive emissions.
    sampler : {"auto", "gibbs", "beam", "blocked"}, default="auto"
        All three sample the same posterior. "auto" is blocked, except for symbols if there are
        over 100 distinct ones or about 30 states or more: then it is Gibbs.
    alpha, gamma : float or "auto", default="auto"
        The concentration of each transition row around the states' overall weights, and that of
        those weights; a larger `gamma` favours more states. "auto" resamples them.
    alpha_prior, gamma_prior : (shape, rate), default=(1.0, 0.1) and (1.0, 100.0)
        Their Gamma priors.
    stickiness : float or "auto", default="auto"
        Extra prior weight (kappa) on staying in a state; 0.0 gives the plain infinite HMM. "auto"
        resamples it, with a uniform prior on `stickiness / (alpha + stickiness)`.
    emission_prior : float or "auto", default="auto"
        For symbols, the symmetric Dirichlet parameter, which "auto" resamples under an
        Exponential(1) prior. For the other step emissions, the strength of a prior scaled to the
        data: in steps for a covariance ("auto" is 4, or more with many channels), and in events
        for the mean of counts ("auto" is 0.5). For "word", the nats per step that a class must
        explain ("auto" is 0.003).
    outlier_rate : float or "auto", default="auto"
        For Gaussian emissions, the probability that a step is an outlier, which says nothing
        about its state. "auto" is 0.0 unless the burn-in finds clear evidence of outliers.
    init_states : int or "auto", default="auto"
        For step emissions and words, the number of states at the start. It is never a cap.
    n_iter : int or "auto", default="auto"
        Sweeps per chain, burn-in included. "auto" falls with the size of the data, and from
        40,000 steps on, a lone chain ends its burn-in and its draws once they have settled.
    burn_in : int or float, default=0.5
        The sweeps to discard, or their share of `n_iter`. They also search for the set of states.
    n_chains : int, default=1
        The number of independent chains.
    n_jobs : int, default=None
        Workers for chains, for the blocked sweeps of a long series, and for prediction. It never
        changes a result.
    random_state : int, RandomState or Generator, default=None
        The source of randomness.
    output : {"structure", "features"}, default="structure"
        What `transform` returns.
    keep_draws : bool, default=False
        Keep the states of every sweep after burn-in in `draws_`.
    warm_start : bool, default=False
        Let the next `fit` on the same data continue the chains.
    verbose : int, default=0
        1 shows a progress bar per chain.
    window : int or "auto", default="auto"
        For "auto" and the regimes that last, the time scale in steps: about the shortest regime
        to look for.
    min_duration : int, default=None
        No run in `labels_` or `predict` is shorter, but at a sequence's ends or where `known` says.
    lags : int, list of int or "auto", default=1
        The earlier steps on which "autoregressive" regresses: an order, or a list such as
        `[1, 2, 48]`. "auto" chooses them, seasonal ones included.
    resolution : float, list of float or "auto", default="auto"
        For "dynamics" and the step emissions of measurements, the step to which readings were
        rounded, or one per channel. "auto" detects it, and 0 takes the readings as exact.
    group_by : str, int or list of them, default=None
        For a series, the column or index level that names each row's subject. Subjects share
        states, and are separate sequences.
    end_state : bool, default=False
        Also model where sequences end, so that one that stops early is unusual.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,), or (n_steps,) for a series
        Each training step's state in most draws. States are numbered by falling use.
    n_states_ : int
        The number of states in `labels_`.
    names_ : ndarray of shape (n_states,)
        Each state's name from `known`, which several may share. Else, for measurements, it says
        what sets the state apart, as in "heat high, load low".
    choice_ : str or None
        With `emission="auto"`, a sentence on what was chosen and why.
    startprob_ : ndarray of shape (n_states,)
        The probabilities of the first state. For a series, the states' occupancy.
    transmat_ : ndarray of shape (n_states, n_states)
        The transition probabilities, given that the sequence goes on.
    endprob_ : ndarray of shape (n_states,)
        With `end_state`, the probability that a step in each state is its sequence's last.
    emissionprob_ : ndarray of shape (n_states, n_symbols + 1)
        Categorical: each state's symbol probabilities. The last column is for unseen symbols.
    vocabulary_ : dict
        Categorical: the column of each symbol, in column order. For a table with labels, such a
        dict for each of those columns.
    means_ : ndarray of shape (n_states, n_channels)
        The means. Autoregressive and trend: the intercepts. NaN in a table's columns of labels.
    slopes_ : ndarray of shape (n_states, n_channels)
        Trend: in state k, step t of a sequence has mean `means_[k] + slopes_[k] * t`.
    patterns_ : ndarray of shape (n_states, n_directions)
        Pattern: a point for each state. States that look alike lie close together.
    window_ : int
        Regimes that last: the window that was used.
    covars_ : ndarray of shape (n_states, n_channels, n_channels)
        Gaussian and autoregressive: the noise covariances, as full matrices even for "diag".
        Student: the scale matrices.
    dof_ : float
        Student: the degrees of freedom.
    outlier_rate_ : float
        Gaussian: the probability of an outlier.
    coefs_ : ndarray of shape (n_states, n_channels, n_channels)
        Autoregressive: in state k, a step has mean `means_[k] + coefs_[k] @ previous_step`.
        With several lags, the shape is (n_states, n_lags, n_channels, n_channels).
    lags_ : ndarray of shape (n_lags,)
        Autoregressive: the lags, rising.
    lambdas_ : ndarray of shape (n_states, n_channels)
        Poisson: the rates.
    dispersions_, zero_rates_ : ndarray of shape (n_states, n_channels)
        Negative binomial: the inverse of its shape, and the share of extra zeros.
    emission_params_ : ndarray of shape (n_states, n_parameters)
        The parameters of an emission of your own.
    emissions_ : dict
        With a family per column: the attributes above, as a dict for each column, or for each
        tuple of columns that are modelled together.
    emission_, sampler_ : str
        The emission and the sampler that were used. With a family per column, a dict of emissions.
    trace_, burn_in_trace_ : dict of ndarray of shape (n_chains, n_sweeps)
        "log_joint", "n_states" and each resampled hyperparameter, after and during burn-in.
    draws_ : list of ndarray
        With `keep_draws`, each chain's draws in the form of `labels_`.
    n_iter_ : int
        The sweeps run.
    input_notes_ : list of str
        How the training data was read: its time, its gaps, and what was left out.
    n_features_in_ : int
        For a series, its number of channels.
    feature_names_in_ : ndarray of shape (n_channels,)
        For a series given as a DataFrame, the names of its channels.

    Examples
    --------
    >>> import numpy as np
    >>> from skstruct import InfiniteHMM
    >>> noise = np.random.default_rng(0).normal(size=300)
    >>> readings = np.repeat([0.0, 10.0, 0.0], 100) + noise
    >>> model = InfiniteHMM(layout="series", n_iter=50, random_state=0).fit(readings)
    >>> model.n_states_
    2
    >>> [tuple(run) for run in model.segment(readings)]
    [(0, 0, 100), (1, 100, 200), (0, 200, 300)]
    """

    _rules = RULES
    _derived = ("vocabulary_",)

    def __init__(
        self,
        *,
        layout: str = "sequences",
        analyzer: str | Analyzer = "word",
        emission: Any = "auto",
        covariance_type: str = "full",
        sampler: str = "auto",
        alpha: float | str = "auto",
        gamma: float | str = "auto",
        alpha_prior: tuple[float, float] = (1.0, 0.1),
        gamma_prior: tuple[float, float] = (1.0, 100.0),
        stickiness: float | str = "auto",
        emission_prior: float | str = "auto",
        outlier_rate: float | str = "auto",
        init_states: int | str = "auto",
        n_iter: int | str = "auto",
        burn_in: float = 0.5,
        n_chains: int = 1,
        n_jobs: int | None = None,
        random_state: Any = None,
        output: str = "structure",
        keep_draws: bool = False,
        warm_start: bool = False,
        verbose: int = 0,
        window: int | str = "auto",
        min_duration: int | None = None,
        lags: int | Sequence[int] | str = 1,
        resolution: float | Sequence[float] | str = "auto",
        group_by: Any = None,
        end_state: bool = False,
    ) -> None:
        self.layout = layout
        self.analyzer = analyzer
        self.emission = emission
        self.covariance_type = covariance_type
        self.sampler = sampler
        self.alpha = alpha
        self.gamma = gamma
        self.alpha_prior = alpha_prior
        self.gamma_prior = gamma_prior
        self.stickiness = stickiness
        self.emission_prior = emission_prior
        self.outlier_rate = outlier_rate
        self.init_states = init_states
        self.n_iter = n_iter
        self.burn_in = burn_in
        self.n_chains = n_chains
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.output = output
        self.keep_draws = keep_draws
        self.warm_start = warm_start
        self.verbose = verbose
        self.window = window
        self.min_duration = min_duration
        self.lags = lags
        self.resolution = resolution
        self.group_by = group_by
        self.end_state = end_state

    def fit(self, X: Any, y: Any = None, *, known: Any = None) -> Self:
        """Sample the posterior of the states of X.

        If it fails or is interrupted, the estimator stays as it was before the call.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            The sequences, or the series.
        y : ignored
            Accepted so that the estimator works in a Pipeline.
        known : list, default=None
            For each sequence, None or a name or number for each step; for a series, one for each
            row. None, NaN and -1 mean unknown. Steps of different names never share a state, so
            `names_[labels_]` agrees with them. With `warm_start` it may differ from fit to fit.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit_or_keep(Given(X, known))

    def build_analyzer(self) -> Analyzer:
        """Return the function that turns a string into symbols, one per state of `predict`.

        Returns
        -------
        analyzer : callable
            Takes a string and returns a list.
        """
        check_value("analyzer", self.analyzer, self._rules["analyzer"])
        return analyzer_of(self.analyzer, self.emission)

    def top_symbols(self, n: int = 10) -> list[list[Any]]:
        """Return the most probable symbols of each state.

        Parameters
        ----------
        n : int, default=10
            How many per state.

        Returns
        -------
        symbols : list of n_states lists
            The most probable first.
        """
        check_is_fitted(self)
        check_value("n", n, [integer(1)])
        if self._family().reads != "symbols":
            raise ValueError(f"top_symbols needs symbols, but the emission is {self.emission_!r}.")
        return self._top_symbols(n)

    def _top_symbols(self, n: int) -> list[list[Any]]:
        best = np.argsort(-self.emissionprob_[:, :-1], axis=1, kind="stable")[:, :n]
        return [[self._symbols_[code] for code in codes] for codes in best]

    def _plan(self, given: Given, *, resume: bool) -> Plan:
        family = self._training_corpus(given, resume=resume)
        steps = family.steps
        wants_draws = self.n_iter != "auto" or self.n_chains > 1 or self.keep_draws or resume
        may_stop = not wants_draws and self.burn_in == 0.5 and is_long(family)
        return Plan(
            family,
            identity=lambda: [steps.values, steps.offsets],
            usual_n_iter=self._part().sampler.usual_n_iter(family),
            draw_bytes=10 * len(steps.values) + 120 * len(steps.offsets),
            sampler_factory=lambda: self._sampler_factory(family),
            has_settled=has_settled if may_stop else None,
        )

    def _training_corpus(self, given: Given, *, resume: bool) -> Family:
        """Return the family bound to the data, which is the corpus that the hooks below get."""
        if resume:
            steps = self._encode(given.samples)
        else:
            steps, emission = self._encode_training(given.samples)
        known = read_known_steps(given.known, steps, self._is_series_)
        if not resume:
            options = emission_options(self)._replace(
                emission=emission, symbols=self._symbols_, known=known and known.codes
            )
            chosen = choose_emission(steps, options, self.emission == "auto")
            self.emission_, self._emission_setup_, self.choice_ = chosen
            self._column_names_ = list(
                emission if isinstance(emission, dict) else given.samples.names
            )
            warn_of_unused_options(self.emission_, self.lags, self.window)
        marks_ends = self.end_state and self.emission_ == "categorical"
        kind = MarkedCategorical if marks_ends else self._family()
        family = kind(steps, self._emission_setup_, is_training=True)
        rows = self._part().sampler.label_steps(family, np.arange(len(family.rows.values)))
        family.known = known and Constraint(known, rows, len(family.rows.values))
        for doubt in () if resume else family.doubts():
            warn(doubt, MisfitWarning)
        return family

    def _sampler_factory(self, corpus: Family) -> SamplerFactory:
        return functools.partial(self._part().sampler, corpus, chain_settings(self))

    def _summarize(self, corpus: Family, summaries: list[dict[str, Any]]) -> None:
        best = best_chain(summaries)
        self.__dict__.pop("endprob_", None)  # a warm start has that of the earlier states
        for name, value in summaries[best]["attributes"].items():
            setattr(self, name, value)
        self.n_states_, self.sampler_ = len(self.transmat_), summaries[best]["sampler"]
        made_up = self._describe_states(corpus.steps, summaries[best]["labels"])
        self.names_ = usual_names(summaries[best]["names"], made_up)
        self.labels_ = self._chain_labels(corpus, summaries[best])
        is_named = isinstance(self.emission, str | Mapping) and not self.choice_
        has_numbers = not (self._symbols_ or all(self._label_sizes()))
        opens_run = corpus.steps.is_start[:-1] | (
            np.diff(summaries[best]["labels"], prepend=-1) != 0
        )
        self._run_length_ = float(has_numbers / opens_run.mean())
        if is_named and has_numbers and isinstance(corpus, StepFamily):
            warn_of_misfit(corpus, self._attributes(), self._label_sizes())
        if self.end_state:
            self.__dict__.update(learn_ends(corpus, summaries[best]["labels"], self.n_states_))
        self._learn_normal(corpus.steps, summaries[best]["labels"].astype(np.int64))

    def _describe_states(self, steps: Corpus, labels: np.ndarray) -> list[str]:
        if self.emission_ == "word":
            return [" ".join(map(str, words)) for words in self._top_symbols(3)]
        if self._symbols_:
            return []
        channels = self._column_names_ or range(self._n_channels_)
        return describe_states(steps, labels, self.n_states_, channels, self._labels_of_columns_)

    def _chain_labels(self, corpus: Family, summary: dict[str, Any]) -> np.ndarray:
        return self._unflatten(summary["labels"], corpus.steps)

    def _decode_draws(
        self, corpus: Family, chain: ChainResult, earlier: Any, start: dict[str, Any]
    ) -> list[np.ndarray]:
        kept = [] if earlier is None else renumber_draws(earlier, corpus, start, chain.summary)
        label_steps = self._part().sampler.label_steps
        new = (label_steps(corpus, chain.summary["numbers"][draw]) for draw in chain.draws)
        return [*kept, *(self._unflatten(labels, corpus.steps) for labels in new)]

    def _restore(self, version: int) -> None:
        if version == 1:
            self.__dict__ = migrate(dict(vars(self)), version)
        if version < 3:
            self._habits_, self.input_notes_ = dict(PLAIN_HABITS), []
            self._density_, self._norms_, self._uses_density_ = None, None, False
            self.choice_, self._timetable_, self._run_length_ = None, None, 0.0
            self._column_names_ = list(self.emission_) if isinstance(self.emission_, dict) else []
        check_habits(self._habits_, self._n_channels_)
        check_fitted(dict(vars(self)), self._family())
        self._check_normal()
        has_numbers = self._density_ is not None
        require(0 <= self._run_length_ <= has_numbers * MAX_STEPS, "its runs have no length")

    def _rebuild(self) -> None:
        if self._family().reads == "symbols":
            self.vocabulary_ = {symbol: code for code, symbol in enumerate(self._symbols_)}
        elif self._labels_of_columns_:
            self.vocabulary_ = {
                self._column_names_[position]: {symbol: code for code, symbol in enumerate(labels)}
                for position, labels in self._labels_of_columns_.items()
            }

    def _feature_names(self) -> Sequence[str]:
        return [f"state{state}" for state in range(self.n_states_)]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns that `output="features"` gives.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only compared with `feature_names_in_`. Those that are no channels are passed over.

        Returns
        -------
        names : ndarray of str objects
            One name per state.
        """
        check_is_fitted(self)
        if input_features is not None:
            keys = as_list(self._group_by_) + [name for _, name in self._habits_["left_out"]]
            input_features = [name for name in input_features if name not in keys]
        return super().get_feature_names_out(input_features)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.two_d_array = self.layout == "series"
        tags.input_tags.one_d_array = self.layout != "series"
        tags.input_tags.positive_only = any(
            self.emission == name and family.reads == "counts" for name, family in FAMILIES.items()
        )
        return tags
