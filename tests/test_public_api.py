"""The promise that programs keep working. public_api.txt may gain lines, but never lose one.

After adding to the interface, run `python -m tests.test_public_api`.
"""

import dataclasses
import importlib
import inspect
import re
from pathlib import Path

import pytest

from skstruct import distributions
from tests.cases import CASES
from tests.stored import make

LISTING = Path(__file__).with_name("public_api.txt")
KINDS = [
    "adaptor",
    "adaptor_cky",
    "ihmm_autoregressive",
    "ihmm_categorical",
    "ihmm_gaussian",
    "ihmm_poisson",
    "mallows",
    "mallows_vectorizer",
]
MODULES = [
    "",
    ".datasets",
    ".diagnostics",
    ".distributions",
    ".emissions",
    ".exceptions",
    ".metrics",
    ".plot",
    ".report",
]


def describe_call(name, function):
    """Give each parameter a line, so that a new one changes no released line."""
    yield f"{name}()"
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        yield f"{name}({place}: {parameter.replace(annotation=parameter.empty)})"


def describe_class(name, cls):
    yield from describe_call(name, cls)
    if dataclasses.is_dataclass(cls):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(cls))
    ours = [base for base in cls.__mro__ if base.__module__.startswith("skstruct")]
    for member in {key for base in ours for key in vars(base) if not key.startswith("_")}:
        if callable(getattr(cls, member)):
            yield from describe_call(f"{name}.{member}", getattr(cls, member))
        else:
            yield f"{name}.{member}"


def documented_attributes(cls):
    section = re.search(
        r"^Attributes\n-+\n(.*?)(?=^\w[^\n]*\n-+$|\Z)", inspect.getdoc(cls), re.M | re.S
    )
    entries = re.findall(r"^(\w+(?:, \w+)*) :", section[1], re.M) if section else []
    return [name for entry in entries for name in entry.split(", ")]


def describe_names():
    for module in (importlib.import_module(f"skstruct{suffix}") for suffix in MODULES):
        for name in module.__all__:
            value, name = getattr(module, name), f"{module.__name__}.{name}"
            yield name
            if inspect.isclass(value) and not issubclass(value, Warning):
                yield from describe_class(name, value)
                yield from (f"{name}.{member}" for member in documented_attributes(value))
            elif inspect.isfunction(value):
                yield from describe_call(name, value)


def describe_results():
    for kind in KINDS:
        model, _ = make.fit(kind)
        yield from (f"{kind}: {name}" for name in vars(model) if name[0] != "_" == name[-1])
        yield from (f"{kind}: trace_[{name!r}]" for name in model.trace_)
    for kind, method in (("mallows", "segment"), ("ihmm", "segment"), ("adaptor", "parse")):
        result = getattr(CASES[kind].fit(), method)(CASES[kind].texts)[0]
        item = result[0] if method == "segment" else result
        yield from describe_class(f"{kind}: {method} item", type(item))
    stream = CASES["ihmm"].fit().stream()
    yield from describe_class("ihmm: stream", type(stream))
    yield from (f"ihmm: stream.{name}" for name in documented_attributes(type(stream)))
    yield from (f"ihmm: update.{name}" for name in stream.update([])._fields)
    fitted = distributions.GeneralizedMallows([1.0])
    yield from (f"GeneralizedMallows: {name}" for name in vars(fitted) if name[0] != "_")


@pytest.mark.compiled
def test_the_interface_is_the_listed_one():
    released = set(LISTING.read_text().splitlines())
    present = {*describe_names(), *describe_results()}
    assert not released - present, "a released part of the interface is gone"
    assert not present - released, "a new part of the interface is not listed"


@pytest.mark.compiled
def test_the_documented_attributes_are_those_of_fitted_models(case):
    kind = type(case.template)
    names = [name for name, recipe in make.MODELS.items() if CASES[recipe.case] is case]
    models = [make.fit(name)[0] for name in names]
    documented = documented_attributes(kind)
    assert not [name for name in documented if not any(hasattr(model, name) for model in models)]
    public = {name for model in models for name in vars(model) if name[0] != "_" == name[-1]}
    assert not public - set(documented)


if __name__ == "__main__":
    lines = {*LISTING.read_text().splitlines(), *describe_names(), *describe_results()}
    LISTING.write_text("\n".join(sorted(lines)) + "\n")
