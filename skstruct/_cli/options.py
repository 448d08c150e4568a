"""The options that several commands share, and the types of their values."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

SOURCE = click.Path(exists=True, allow_dash=True, path_type=Path)
SOURCE_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
MODEL = click.Path(exists=True, dir_okay=False, path_type=Path)
TARGET = click.Path(dir_okay=False, writable=True, readable=False, path_type=Path)


def count_or_auto(value: str) -> int | str:
    """Read a positive whole number, or "auto"."""
    if value != "auto" and not (value.isdecimal() and int(value) > 0):
        raise click.BadParameter(f"{value!r} is neither a whole number above 0 nor 'auto'.")
    return value if value == "auto" else int(value)


def encoding_name(value: str) -> str:
    """Refuse a name that is no text encoding's."""
    try:
        "a".encode(value)
    except LookupError:
        raise click.BadParameter(
            f"{value!r} is no encoding. Try utf-8, cp1252 or utf-16."
        ) from None
    return value


def separator(value: str) -> str:
    """Read one character, or the name of one that is hard to type."""
    value = {"tab": "\t", "\\t": "\t", "space": " "}.get(value, value)
    if len(value) != 1 or value in '"\r\n':
        raise click.BadParameter(
            f"{value!r} is no separator. Give one character, 'tab' or 'space'."
        )
    return value


def line_ranges(value: str) -> tuple[range, ...]:
    """Read line numbers such as "1-3,7"."""
    parts = [re.fullmatch(r"\s*(\d+)(?:-(\d+))?\s*", part) for part in value.split(",")]
    ranges = tuple(range(int(p[1]), int(p[2] or p[1]) + 1) if p else range(0) for p in parts)
    if not all(lines and lines[0] > 0 for lines in ranges):
        raise click.BadParameter(f"{value!r} is no list of lines, such as 1 or 1-3,7.")
    return ranges


def _together(*options: Any) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def example(what: str) -> Any:
    """Return the option that stands in for a file."""
    return click.option("--example", is_flag=True, help=f"In place of a file, use {what}.")


def auto_option(*names: str, help: str) -> Any:
    """Return an option that takes a number, and is "auto" by default."""
    return click.option(
        *names, type=count_or_auto, default="auto", show_default=True, metavar="N", help=help
    )


encoding = click.option(
    "--encoding",
    type=encoding_name,
    metavar="NAME",
    help="How the text was saved, if not as UTF-8: such as cp1252 or utf-16.",
)
drop_lines = click.option(
    "--drop-lines",
    type=line_ranges,
    metavar="LINES",
    help="Lines to leave out, such as a title and a total: 1-2,900.",
)
sep = click.option(
    "--sep", type=separator, metavar="CHAR", help="What parts the columns, such as ';' or tab."
)
sheet = click.option("--sheet", metavar="NAME", help="A workbook's sheet, if not its largest.")
field = click.option("--field", metavar="NAME", help="The column or JSON key that holds the texts.")
counts = click.option(
    "--counts/--no-counts", default=None, help="Whether to weigh each word by a count beside it."
)
layout = _together(sep, sheet, drop_lines, encoding)
sections_table = _together(
    click.option(
        "--max-words",
        type=click.IntRange(1),
        metavar="N",
        help="Cut longer sections into parts, as for retrieval.",
    ),
    click.option("--wide", is_flag=True, help="Write a row per document, a column per section."),
)
stored_model = click.option(
    "--model", type=MODEL, metavar="FILE.skops", help="Use a model that --save kept."
)
columns = _together(
    click.option("--group", metavar="COLUMN", help="The column that names each row's subject."),
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="COLUMN",
        help="Use only this column of readings. May be repeated.",
    ),
    click.option(
        "--ignore", multiple=True, metavar="COLUMN", help="Leave this column out. May be repeated."
    ),
)
table = _together(
    click.option(
        "--time",
        multiple=True,
        metavar="COLUMN",
        help="The column of times, if it is not plain which. Twice for a date and a time of day.",
    ),
    click.option("--time-format", metavar="FORMAT", help="Such as '%d/%m/%Y %H:%M'."),
    click.option(
        "--order",
        type=click.Choice(["time", "file"]),
        help="Sort the rows by time first, or take them as they come whatever their times.",
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--thousands", type=separator, metavar="CHAR", help="The mark between groups of digits."
    ),
    click.option(
        "--missing",
        multiple=True,
        metavar="TEXT",
        help="What marks a failed reading, such as ERR or -999. May be repeated.",
    ),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
)
results = _together(
    click.option(
        "-o",
        "--output",
        type=TARGET,
        help="Write the result here, as .csv, .tsv, .jsonl, .json, .parquet or .xlsx.",
    ),
    click.option("--report", type=TARGET, metavar="FILE.html", help="Also write a report."),
    click.option("-q", "--quiet", is_flag=True, help="Print no progress and no summary."),
)
fitting = _together(
    click.option("--save", type=TARGET, metavar="FILE.skops", help="Keep the model for `apply`."),
    click.option(
        "--seed",
        "random_state",
        type=click.IntRange(0, 2**32 - 1),
        default=0,
        metavar="N",
        help="The same seed gives the same result. It is 0 by default.",
    ),
    auto_option("--n-iter", help="Sweeps of the sampler."),
    click.option(
        "--n-chains",
        type=click.IntRange(1),
        default=1,
        metavar="N",
        help="Independent runs. With several, the report tells how far they agree.",
    ),
)
