"""What the fitted model makes of new samples, in each form that the estimator gives."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skstruct._adaptor._doubt import soften_boundaries, soften_segments
from skstruct._adaptor._engines.program import Program
from skstruct._adaptor._franchise.records import Franchise
from skstruct._adaptor._predictive import Parser
from skstruct._adaptor._segments import are_spelt, list_segments
from skstruct._adaptor._text import Text, spell_segments
from skstruct._adaptor._tree import Tree
from skstruct._core.ragged import split_flat, to_ragged
from skstruct._core.warn import warn
from skstruct.exceptions import UnfamiliarDataWarning


class Results(NamedTuple):
    """Encoded samples, and the model that parses them."""

    text: Text
    program: Program
    franchise: Franchise
    is_unit: np.ndarray
    doubt: np.ndarray
    map_batches: Callable[[Callable[[int, int], Any], int], list[Any]]

    def strings(self) -> np.ndarray:
        """Return each sample's segments as strings."""
        parts = self._run(lambda parser, _: parser.segment(self.is_unit))
        return spell_segments(self.text, np.concatenate(parts))

    def segments(self, sources: list[str | None]) -> np.ndarray:
        """Return each sample's segments, with their nonterminals and places."""
        parts = self._run(lambda parser, _: parser.label(self.is_unit))
        return self._list(sources, *map(np.concatenate, zip(*parts)))

    def weighed_segments(self, sources: list[str | None]) -> tuple[np.ndarray, np.ndarray]:
        """Return `segments`, and the probabilities of them all."""
        parts = self._run(lambda parser, _: parser.weigh_segments(self.is_unit))
        is_end, owners, shares = map(np.concatenate, zip(*parts))
        # Numbers and signs, say, are cut by rules alone, on which all fits agree.
        is_learnt = (owners < 0) | (self.program.nonterminals["depth"][owners] > 0)
        probabilities = soften_segments(shares, self.doubt, self.text.corpus, is_end, is_learnt)
        return self._list(sources, is_end, owners), probabilities[are_spelt(self.text, is_end)]

    def trees(self) -> np.ndarray:
        """Return one tree for each sample."""
        parts = self._run(lambda parser, part: parser.trees(part.leaves(), self.is_unit))
        trees, start = list(itertools.chain(*parts)), self.program.rule_set.names[0]
        groups = (trees[first:stop] for first, stop in itertools.pairwise(self.text.firsts))
        return to_ragged(
            [g[0] if len(g) == 1 else Tree("Pieces" if g else start, g) for g in groups]
        )

    def boundary_probabilities(self) -> np.ndarray:
        """Return for each sample the probability of a boundary in each gap."""
        parts = self._run(lambda parser, _: parser.boundary_probabilities(self.is_unit))
        probabilities = soften_boundaries(np.concatenate(parts), self.doubt, self.text.corpus)
        by_sample = split_flat(probabilities, self.text.corpus.offsets[self.text.firsts])
        return to_ragged([values[:-1] for values in by_sample])

    def scores(self) -> np.ndarray:
        """Return the log probability of each sample's sentences."""
        scores = np.concatenate(self._run(lambda parser, _: parser.score()))
        n_samples = len(self.text.firsts) - 1
        return np.bincount(self.text.corpus.samples, scores, n_samples).astype(float)

    def _list(
        self, sources: list[str | None], is_end: np.ndarray, owners: np.ndarray
    ) -> np.ndarray:
        names = [*self.program.rule_set.names, None]
        return list_segments(self.text, sources, is_end, [names[n] for n in owners.tolist()])

    def _run(self, job: Callable[[Parser, Text], Any]) -> list[Any]:
        """Do a job on batches of the samples, and warn of any that the grammar cannot derive."""

        def run_batch(first: int, stop: int) -> tuple[Any, np.ndarray]:
            part = self.text.part(first, stop)
            parser = Parser(self.program, self.franchise, part.corpus)
            return job(parser, part), part.corpus.samples[~parser.is_derivable]

        results, failures = zip(*self.map_batches(run_batch, len(self.text.firsts) - 1))
        failed = np.unique(np.concatenate(failures))
        if len(failed):
            warn(
                f"The grammar cannot derive {len(failed):,} of the samples, the first being sample "
                f"{failed[0]}. Such a sentence is left as one segment, and is scored as a string "
                "of uniformly random symbols.",
                UnfamiliarDataWarning,
            )
        return list(results)
