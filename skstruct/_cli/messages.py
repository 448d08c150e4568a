"""What a command says on standard error, and the code with which it exits."""

import contextlib
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator

import click

INTERRUPTED, BROKEN_PIPE = 130, 141  # as a shell reports SIGINT and SIGPIPE

_OPTIONS = {
    "emission": "--emission",
    "group_by": "--group",
    "max_words": "--max-words",
    "min_duration": "--min-duration",
    "n_chains": "--n-chains",
    "n_components": "--sections",
    "n_iter": "--n-iter",
    "n_steps": "--steps",
    "rate": "--rate",
    "split": "--split",
    "unit": "--unit",
    "window": "--window",
}
_NAME = "|".join(_OPTIONS)
_ARGUMENT = re.compile(rf"""\b({_NAME})=(["']?)(\w+(?:\.\d+)?)\2""")
# Some are plain words too, so they count only where a message has them as parameters.
_PARAMETER = re.compile(rf"(^|\b(?:[Ll]ower|[Rr]aise|[Ss]et|another) )({_NAME})(?=[ ,]|\.$|\. )")


def in_options(message: object) -> str:
    """Spell the library's advice, such as `emission="trend"`, as options."""
    text = _ARGUMENT.sub(lambda match: f"{_OPTIONS[match[1]]} {match[3]}", str(message))
    text = re.sub(r"(^|(?<=\. ))X (?=has|holds|is|was)", "The input ", text)
    return _PARAMETER.sub(lambda match: match[1] + _OPTIONS[match[2]], text)


def tell(message: str) -> None:
    """Print a line on standard error, with no control character from a user's file in it."""
    click.echo(_printable(message), err=True)


def _printable(message: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], message)


@contextlib.contextmanager
def library_log(is_quiet: bool) -> Iterator[None]:
    """Under --quiet, hold back the library's line on compiling, which is progress."""
    logger = logging.getLogger("skstruct")
    was_disabled, logger.disabled = logger.disabled, is_quiet
    try:
        yield
    finally:
        logger.disabled = was_disabled


@contextlib.contextmanager
def told_warnings() -> Iterator[list[str]]:
    """Print each distinct warning as a plain line, and collect them for the report."""
    told: list[str] = []

    def show(message: object, *_: object, **__: object) -> None:
        if (text := in_options(message)) not in told:
            told.append(text)
            tell(f"Warning: {text}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = show
        yield told


@contextlib.contextmanager
def told_failures() -> Iterator[None]:
    """Turn what a user can cause into a line and an exit code."""
    try:
        yield
    except KeyboardInterrupt:
        tell("\nInterrupted.")
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(BROKEN_PIPE)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        raise click.ClickException(_printable(cause)) from error
    except MemoryError as error:
        raise click.ClickException("There is too little memory. Try part of the data.") from error
    except (ImportError, ValueError) as error:
        raise click.ClickException(_printable(in_options(error))) from error
