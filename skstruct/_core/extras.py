"""Says how to install an optional extra."""

from importlib.util import find_spec


def require(extra: str, *modules: str) -> None:
    """Raise ImportError if a module of this extra is missing. It imports none, so call it early."""
    for module in modules:
        if find_spec(module) is None:
            raise ImportError(
                f'This needs {module}, from the extra "{extra}". '
                f'In a clone of skstruct: pip install ".[{extra}]"'
            )
