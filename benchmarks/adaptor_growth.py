"""How an adaptor fit grows with its data: python -m benchmarks.adaptor_growth [--only JOB ...]."""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks._measure import isolated, seconds, show_ratio, show_time
from benchmarks._report import print_table
from skstruct import AdaptorGrammarSegmenter, datasets

N_SWEEPS = 20
# Samples, and words in each: the base, ten times the samples, and ten times their length.
SIZES = (500, 10), (5000, 10), (500, 100)
# The samples of "morphemes" are words, here of about 8 and 80 letters.
WORD_SIZES = (1000, 2), (10_000, 2), (1000, 20)

# The parameters of a model and the arguments of its fit, given the samples' true segments.
JOBS: dict[str, Callable[[Any], tuple[dict[str, Any], dict[str, Any]]]] = {
    "collocation": lambda y: ({}, {}),
    "text": lambda y: ({"grammar": "text"}, {}),
    "morphemes": lambda y: ({"grammar": "morphemes"}, {}),
    "grapheme": lambda y: ({"analyzer": "grapheme"}, {}),
    "sample_weight": lambda y: ({}, {"sample_weight": 1 + np.arange(len(y)) % 100}),
    "lexicon": lambda y: ({"lexicon": {a + b for s in y for a, b in zip(s[::4], s[1::4])}}, {}),
    "known": lambda y: ({}, {"known": [None if n % 5 else s for n, s in enumerate(y)]}),
}


def _time(job: str, n_samples: int, n_words: int) -> tuple[float, float]:
    X, y = datasets.make_utterances(
        n_samples, n_words=1000, mean_length=n_words, random_state=0, return_X_y=True
    )
    if job == "grapheme":  # ASCII would take a short cut
        X = [sample.replace("a", "a\N{COMBINING ACUTE ACCENT}") for sample in X]

    def fit(size: int) -> AdaptorGrammarSegmenter:
        parameters, arguments = JOBS[job](y[:size])
        parameters = {"grammar": "collocation"} | parameters
        model = AdaptorGrammarSegmenter(n_iter=N_SWEEPS, random_state=0, **parameters)
        return model.fit(X[:size], **arguments)

    fit(10).to_frame(X[:1])  # loads the kernels
    models = []
    fitting = seconds(lambda: models.append(fit(n_samples)))
    return fitting, seconds(lambda: models[0].segment(X), 2)


def rows(jobs: list[str]) -> Iterator[list[str]]:
    """Time a fit and `segment` on the base, and on ten times as much in two ways."""
    for job in jobs:
        sizes = WORD_SIZES if job == "morphemes" else SIZES
        base, *larger = (isolated(_time, job, *size)[0] for size in sizes)
        ratios = ["; ".join(map(show_ratio, np.divide(times, base))) for times in larger]
        yield [job, "; ".join(map(show_time, base)), *ratios]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    header = ["with", "fit; segment", "10× the samples", "10× the length"]
    print_table(f"Fits of {N_SWEEPS} sweeps", header, rows(parser.parse_args().only))


if __name__ == "__main__":
    main()
