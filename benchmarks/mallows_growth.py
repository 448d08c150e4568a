"""How a topic fit grows with its data: python -m benchmarks.mallows_growth [--only JOB ...]."""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks._measure import isolated, show_ratio, show_time, timed
from benchmarks._report import print_table
from skstruct import MallowsTopicSegmenter, datasets

# Documents, and units in each: the base, ten times the documents, and ten times their length.
SIZES = (100, 25), (1000, 25), (100, 250)


def _as_text(X: Any) -> list[str]:
    return [" ".join(f"{unit.capitalize()}." for unit in units) for units in X]


def _as_vectors(y: Any) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    means = rng.normal(size=(10, 384))
    return [rng.normal(means[topics], 4.0) for topics in y]


def _name_a_tenth(y: Any) -> list[Any]:
    return [None if n % 10 else topics.astype(str).tolist() for n, topics in enumerate(y)]


# A model's parameters, its documents and what is known, given planted units and their topics.
JOBS: dict[str, Callable[[Any, Any], tuple[dict[str, Any], Any, Any]]] = {
    "words": lambda X, y: ({}, X, None),
    "sentences to split": lambda X, y: ({}, _as_text(X), None),
    "vectors": lambda X, y: ({}, _as_vectors(y), None),
    "auto": lambda X, y: ({"n_components": "auto"}, X, None),
    "known": lambda X, y: ({}, X, _name_a_tenth(y)),
    "digression": lambda X, y: ({"digression": 0.1}, X, None),
}


def _time(job: str, n_samples: int, n_units: int) -> tuple[float, float, float]:
    planted = datasets.make_documents(
        n_samples, n_topics=10, n_units=n_units, unit_length=20, random_state=0, return_X_y=True
    )
    parameters, X, known = JOBS[job](*planted)
    model = MallowsTopicSegmenter(random_state=0, **parameters)
    model.fit(X[:10], known=known and known[:10]).to_frame(X[:1])  # loads the kernels
    fit, fit_wait = timed(lambda: model.fit(X, known=known))
    use, use_wait = timed(lambda: model.to_frame(X))
    return fit, use, max(fit_wait, use_wait)


def rows(jobs: list[str]) -> Iterator[list[str]]:
    """Time a default fit and `to_frame` on the base, and on ten times as much in two ways."""
    for job in jobs:
        times = np.array([isolated(_time, job, *size)[0] for size in SIZES])
        ratios = ["; ".join(map(show_ratio, row)) for row in times[1:, :2] / times[0, :2]]
        base = "; ".join(map(show_time, times[0, :2]))
        yield [job, base, *ratios, show_time(times[:, 2].max())]


def main() -> None:
    """Print the topic model's table of growth in docs/performance.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    header = ["with", "fit; to_frame", "10× the samples", "10× the length", "Ctrl-C"]
    print_table("Default fits", header, rows(parser.parse_args().only))


if __name__ == "__main__":
    main()
