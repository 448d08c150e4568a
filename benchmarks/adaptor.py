"""The quality of AdaptorGrammarSegmenter on phonemes: python -m benchmarks.adaptor."""

import argparse
from collections.abc import Iterator
from typing import Any

from benchmarks._measure import clocked, show_time
from benchmarks._report import print_table
from skstruct import AdaptorGrammarSegmenter, Grammar, datasets, metrics

MEASURES = {
    "token F": metrics.token_f,
    "boundary F": metrics.boundary_f,
    "lexicon F": metrics.lexicon_f,
}
GRAMMARS = {
    "unigram": lambda vowels: "unigram",
    "auto": lambda vowels: "auto",
    "syllables": Grammar.syllables,
    "function_words": lambda vowels: Grammar.syllables(vowels, function_words=True),
}


def rows(names: list[str], n_chains: int) -> Iterator[list[Any]]:
    """Fit all utterances of `brent`, with the default sweeps."""
    brent = datasets.fetch_brent()
    for name in names:
        model = AdaptorGrammarSegmenter(GRAMMARS[name](brent.vowels), random_state=0)
        model.set_params(n_chains=n_chains)
        labels, seconds = clocked(lambda model=model: model.fit_predict(brent.data))
        yield [name, *(f(brent.target, labels) for f in MEASURES.values()), show_time(seconds)]


def main() -> None:
    """Print the table of docs/adaptor.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grammars", nargs="+", choices=GRAMMARS, default=list(GRAMMARS))
    parser.add_argument("--chains", type=int, default=1, help="chains whose draws are pooled")
    options = parser.parse_args()
    print_table("brent", ["grammar", *MEASURES, "time"], rows(options.grammars, options.chains))


if __name__ == "__main__":
    main()
