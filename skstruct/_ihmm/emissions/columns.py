"""A family per column. Within a state, columns of different families are independent."""

import copy
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from skstruct._core.stored import check_array, require
from skstruct._ihmm.emissions.family import EmissionOptions
from skstruct._ihmm.emissions.flags import Flags
from skstruct._ihmm.emissions.latents import Latents
from skstruct._ihmm.emissions.registry import step_family
from skstruct._ihmm.emissions.steps import Ahead, StepFamily
from skstruct._ihmm.reading.corpus import Corpus, make_corpus
from skstruct._numba.lanes import LANES


class PartLatents(Latents):
    """Those of each part."""

    def __init__(self, family: Any, rng: np.random.Generator, saved: dict[str, Any] | None) -> None:
        super().__init__(family, rng, saved)
        self.parts = [
            part.latents_type(part, rng, saved and saved["parts"][number])
            for number, part in enumerate(family.parts)
        ]

    def __copy__(self) -> "PartLatents":
        other = object.__new__(PartLatents)
        other.family, other.parts = self.family, list(map(copy.copy, self.parts))
        return other

    def redraw_rows(self, labels: np.ndarray, parameters: Any, rng: np.random.Generator) -> None:
        for part, own in zip(self.parts, parameters):
            part.redraw_rows(labels, own, rng)

    def redraw_shared(self, counts: np.ndarray, rng: np.random.Generator) -> float:
        return sum(own.redraw_shared(mine, rng) for _, mine, own in self.family.each(counts, self))

    def variant(self) -> "PartLatents | None":
        other, variants = copy.copy(self), [part.variant() for part in self.parts]
        other.parts = [variant or own for variant, own in zip(variants, other.parts)]
        return other if any(variants) else None

    def simplify(self) -> None:
        for part in self.parts:
            part.simplify()

    def traced(self) -> dict[str, float]:
        return {
            name + setup["suffix"]: value
            for part, setup in zip(self.parts, self.family.setup["parts"])
            for name, value in part.traced().items()
        }

    def save(self) -> dict[str, Any]:
        return {"parts": [part.save() for part in self.parts]}


class Columns(StepFamily):
    """Columns with the same numeric emission form one part, and each column of labels another.

    Steps are floats, in which a label is its code. Counts are those of the parts, flattened side
    by side, and parameters a list of theirs.
    """

    attribute_names: tuple[str, ...] = ("emissions_", "means_")
    latents_type = PartLatents

    def __init__(self, steps: Corpus, setup: dict[str, Any], *, is_training: bool = False) -> None:
        super().__init__(steps, setup, is_training=is_training)
        self.parts = [
            part_family(part)(_steps_of(steps, part), part["setup"], is_training=is_training)
            for part in setup["parts"]
        ]

    @classmethod
    def learn(cls, steps: Corpus, options: EmissionOptions) -> dict[str, Any]:
        names, groups = list(options.emission), dict[Any, list[int]]()
        for column, one in enumerate(options.emission.values()):
            key = (one, column * (one == "categorical")) if isinstance(one, str) else id(one)
            groups.setdefault(key, []).append(column)
        parts = []
        for columns in groups.values():
            one, own_names = options.emission[names[columns[0]]], [names[c] for c in columns]
            part = {"emission": one, "columns": np.array(columns)}
            own = options._replace(
                emission=one, resolution=options.resolution_of(columns, len(names))
            )
            part["setup"] = part_family(part).learn(_steps_of(steps, part), own)
            part["name"] = own_names[0] if len(columns) == 1 else tuple(own_names)
            part["suffix"] = f"[{own_names[0]}]" if one == "categorical" else ""
            parts.append(part)
        return {"parts": parts}

    @functools.cached_property
    def _empty_counts(self) -> list[np.ndarray]:
        """Counts of each part, for their shape, type and order in memory."""
        latents = PartLatents(self, np.random.default_rng(0), None)
        labels = np.zeros(len(self.rows.values), np.int32)
        return [part.count(labels, LANES, own) for part, own in zip(self.parts, latents.parts)]

    def _split(self, counts: np.ndarray, dtype: type | None = None) -> Iterator[np.ndarray]:
        start = 0
        for model in self._empty_counts:
            own = np.empty_like(model, dtype, shape=(len(counts), *model.shape[1:]))
            own[:] = counts[:, start : start + model[0].size].reshape(own.shape)
            start += model[0].size
            yield own

    def each(
        self, counts: np.ndarray, latents: PartLatents
    ) -> Iterator[tuple[StepFamily, Any, Any]]:
        """Yield each part with its counts and its latents."""
        return zip(self.parts, self._split(counts), latents.parts)

    def count(self, labels: np.ndarray, width: int, latents: PartLatents) -> np.ndarray:
        counts = [part.count(labels, width, own) for part, own in zip(self.parts, latents.parts)]
        return np.ascontiguousarray(np.hstack([own.reshape(width, -1) for own in counts]), float)

    def points(self, rng: np.random.Generator) -> np.ndarray:
        return np.hstack([part.points(rng) for part in self.parts])

    def are_possible(self, counts: np.ndarray, latents: Any) -> bool:
        return all(part.are_possible(*state) for part, *state in self.each(counts, latents))

    def draw(self, counts: np.ndarray, latents: Any, rng: np.random.Generator) -> list[Any]:
        return [part.draw(mine, own, rng) for part, mine, own in self.each(counts, latents)]

    def estimate(self, counts: np.ndarray, latents: Any) -> list[Any]:
        return [part.estimate(*state) for part, *state in self.each(counts, latents)]

    def log_likelihoods(self, parameters: list[Any], start: int, out: np.ndarray) -> None:
        out[:], scratch = 0.0, np.empty_like(out)
        for part, own in zip(self.parts, parameters):
            part.log_likelihoods(own, start, scratch)
            out += scratch

    def log_marginals(self, counts: np.ndarray, latents: Any) -> np.ndarray:
        return np.sum([part.log_marginals(*s) for part, *s in self.each(counts, latents)], axis=0)

    def log_fit(self, labels: np.ndarray, counts: np.ndarray, latents: Any) -> float:
        return sum(part.log_fit(labels, *state) for part, *state in self.each(counts, latents))

    def log_constants(self, parameters: Any = None) -> np.ndarray | float:
        pairs = zip(self.parts, parameters or [None] * len(self.parts))
        return sum(part.log_constants(own) for part, own in pairs)

    @staticmethod
    def n_earlier_steps(setup: dict[str, Any]) -> int:
        return max(part_family(part).n_earlier_steps(part["setup"]) for part in setup["parts"])

    def doubts(self) -> Iterator[str]:
        for part, setup in zip(self.parts, self.setup["parts"]):
            yield from (f"Among {setup['name']!r:.80}: {doubt}" for doubt in part.doubts())

    def describe(self, counts: np.ndarray, traced: dict[str, float]) -> dict[str, Any]:
        described = []
        for part, setup, own in zip(self.parts, self.setup["parts"], self._split(counts, float)):
            mine = {name.removesuffix(setup["suffix"]): value for name, value in traced.items()}
            described.append(part.describe(own, mine))
        return self.join(described, len(counts))

    def join(self, described: list[dict[str, Any]], n_states: int) -> dict[str, Any]:
        """Return the model's attributes, given those of the parts."""
        means = np.full((n_states, self.steps.values.shape[1]), np.nan)
        for part, own in zip(self.setup["parts"], described):
            means[:, part["columns"]] = own.get("means_", own.get("lambdas_", np.nan))
        names = [part["name"] for part in self.setup["parts"]]
        return {"emissions_": dict(zip(names, described)), "means_": means}

    @staticmethod
    def divide(setup: dict[str, Any], attributes: dict[str, Any]) -> list[dict[str, Any]]:
        """Undo `join`."""
        return [attributes["emissions_"][part["name"]] for part in setup["parts"]]

    def adopt(self, attributes: dict[str, Any], width: int) -> list[Any]:
        described = self.divide(self.setup, attributes)
        return [part.adopt(own, width) for part, own in zip(self.parts, described)]

    def log_novel(self, parameters: Any) -> np.ndarray:
        return np.sum([part.log_novel(own) for part, own in zip(self.parts, parameters)], axis=0)

    def _with_attributes(self, attributes: dict[str, Any]) -> Iterator[tuple[StepFamily, Any, Any]]:
        columns = [part["columns"] for part in self.setup["parts"]]
        return zip(self.parts, columns, self.divide(self.setup, attributes))

    def fill(self, attributes: dict[str, Any], probabilities: np.ndarray) -> np.ndarray:
        values = np.empty_like(self.steps.values)
        for part, columns, own in self._with_attributes(attributes):
            values[:, columns] = part.fill(own, probabilities).reshape(len(values), len(columns))
        return values

    def futures(
        self,
        attributes: dict[str, Any],
        history: np.ndarray,
        aheads: Iterator[Ahead],
        quantiles: np.ndarray,
        rng: np.random.Generator,
    ) -> Iterator[Sequence[np.ndarray]]:
        parts = zip(self._with_attributes(attributes), itertools.tee(aheads, len(self.parts)))
        futures = [
            part.futures(own, history[:, columns], copied, quantiles, rng)
            for (part, columns, own), copied in parts
        ]
        order = np.concatenate([part["columns"] for part in self.setup["parts"]]).argsort()
        for rows in zip(*futures):
            channels = list(itertools.chain(*rows))
            yield [channels[place] for place in order]

    @classmethod
    def generate(
        cls,
        setup: dict[str, Any],
        attributes: dict[str, Any],
        states: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        values = np.empty((len(states), sum(len(part["columns"]) for part in setup["parts"])))
        for part, own in zip(setup["parts"], cls.divide(setup, attributes)):
            drawn = part_family(part).generate(part["setup"], own, states, rng)
            values[:, part["columns"]] = drawn.reshape(len(states), len(part["columns"]))
        return values

    @classmethod
    def check_stored(
        cls, setup: dict[str, Any], attributes: dict[str, Any], n_columns: int
    ) -> None:
        for part in setup["parts"]:
            check_array("a part's columns", part["columns"], "int", (None,), 0, n_columns - 1)
        columns = np.concatenate([part["columns"] for part in setup["parts"]])
        require(sorted(columns) == list(range(n_columns)), "the parts do not share out the columns")
        for part, own in zip(setup["parts"], cls.divide(setup, attributes)):
            family, size = part_family(part), len(part["columns"])
            if family.reads == "symbols":
                size = len(attributes["_labels_of_columns_"][part["columns"].item()])
            family.check_stored(part["setup"], own | {"transmat_": attributes["transmat_"]}, size)


def part_family(part: dict[str, Any]) -> type[StepFamily]:
    """Return the family of one part of the setup."""
    return Flags if part["emission"] == "flag" else step_family(part["emission"])


def _steps_of(steps: Corpus, part: dict[str, Any]) -> Corpus:
    values = np.ascontiguousarray(steps.values[:, part["columns"]])
    if part_family(part).reads == "symbols":
        values = np.nan_to_num(values[:, 0], nan=-1).astype(np.int32)
    return make_corpus(values, steps.offsets)
