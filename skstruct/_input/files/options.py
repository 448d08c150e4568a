"""What the user says of how a file was saved, and what reading it found out."""

import dataclasses
from collections.abc import Mapping


@dataclasses.dataclass(frozen=True)
class Format:
    """The options. `usual` holds the `Findings.spellings` of an earlier file, to settle doubt."""

    encoding: str = "utf-8"
    drop_lines: tuple[range, ...] = ()
    sep: str | None = None
    sheet: str | None = None
    field: str | None = None
    counts: bool | None = None
    header: bool | None = None
    decimal: str | None = None
    thousands: str | None = None
    missing: tuple[str, ...] = ()
    time: tuple[str, ...] = ()
    time_format: str | None = None
    group: str | None = None
    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    order: str | None = None
    fitted_columns: tuple[str, ...] = ()  # those that a model was given, if there is one
    holds_readings: bool = False  # then a row with no time or number in it is no data
    is_a_result: bool = False  # then it was written as UTF-8, and most of its text is not needed
    usual: Mapping[str, str] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Findings:
    """Phrases on how a file was read, and the separator, decimal mark and dates that it has."""

    notes: list[str] = dataclasses.field(default_factory=list)
    spellings: dict[str, str] = dataclasses.field(default_factory=dict)
