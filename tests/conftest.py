import functools
import os

import numba
import pytest
from hypothesis import HealthCheck, settings

from skstruct import datasets

os.environ.setdefault("MPLBACKEND", "Agg")
if os.environ.get("SKSTRUCT_DATA"):  # some tests change the working directory
    os.environ["SKSTRUCT_DATA"] = os.path.abspath(os.path.expanduser(os.environ["SKSTRUCT_DATA"]))

_SEEDED = {
    "derandomize": True,
    "database": None,
    "deadline": None,
    "suppress_health_check": list(HealthCheck),
}
settings.register_profile("quick", max_examples=10 if numba.config.DISABLE_JIT else 40, **_SEEDED)
settings.register_profile("thorough", max_examples=1000, **_SEEDED)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_runtest_setup(item):
    is_heavy = item.get_closest_marker("compiled") or item.get_closest_marker("slow")
    if is_heavy and numba.config.DISABLE_JIT:
        pytest.skip("too much work without compilation")


@pytest.fixture(scope="session")
def corpus():
    """Load a real corpus by name from $SKSTRUCT_DATA. Tests never download one."""

    @functools.cache
    def load(name):
        try:
            return getattr(datasets, f"fetch_{name}")(download_if_missing=False)
        except FileNotFoundError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))

    return load


@pytest.fixture(params=["mallows", "ihmm", "adaptor"])
def case(request):
    """Each estimator in turn, with a tiny corpus."""
    from tests.cases import CASES

    return CASES[request.param]
