"""From a column of cells to times."""

import contextlib
import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
from pandas.tseries.api import guess_datetime_format

from skstruct._input.files.numbers import TEXT, present
from skstruct._input.files.options import Findings, Format
from skstruct._input.files.zones import in_own_zone, read_offsets

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
TIME = re.compile(
    r"(?:[A-Z][a-z]+,? )?(?:"
    r"[0-9]{1,4}[-/][0-9]{1,2}[-/][0-9]{1,4}|[0-9]{1,2}\. ?[0-9]{1,2}\. ?(?:[0-9]{2}){1,2}"
    r"|[0-9]{4}\.[0-9]{1,2}\.[0-9]{1,2}|[0-9]{4}年[0-9]{1,2}月[0-9]{1,2}日"
    rf"|[0-9]{{1,4}}\w*\.?[-/ ]?{_MONTH}\.?,?[-/ ]?[0-9]+|{_MONTH}\.?[- ] ?[0-9-]{{1,7}}"
    r"|[12][0-9]{3}[-/][01][0-9]|[01]?[0-9]/[12][0-9]{3}|[12][0-9]{3}[- ]?Q[1-4]"
    r"|[0-9]{1,3}:[0-9]{2}|[0-9]{8}[T ][0-9]{2,}"
    r")(?:[ T:,._].*|Z|[APap][Mm])?"
)
TIME_NAME = re.compile(r"(?i)time|date|datum|zeit|fecha")

_PARTS = (
    r"^(?:(?P<date>.*?)[ T,:_]+)??(?P<hour>\d{1,3}):(?P<minute>\d\d)(?::(?P<second>\d\d))?"
    r"(?:[.,](?P<fraction>\d+))? ?(?P<half>[APap]\.?[Mm]\.?)? ?"
    r"\(?(?P<zone>[A-Z]{0,4}[-+][\d:]{1,5}|[A-Z]{1,5}|\w+/\w+)?\)?(?: \(?[A-Z]+\)?)?"
    r"(?P<year> \d{4})?(?: - .*)?$"  # of a span, its start is read
)
_DAY = pd.Timedelta(days=1)
# A spreadsheet counts days from here, and these are its numbers for 1970 and 2070.
_SERIAL_ORIGIN, _SERIAL_RANGE = "1899-12-30", (25_569, 62_094)


def holds_times(sample: pd.Series) -> bool:
    """Tell whether most of some cells are dates or times of day."""
    return 2 * sum(bool(TIME.fullmatch(cell)) for cell in sample.tolist()) > len(sample)


def read_times(cells: pd.Series, form: Format, found: Findings) -> pd.Series:
    """Return timestamps or, where there are no dates, times of day or durations."""
    if not form.time_format:
        with contextlib.suppress(pa.ArrowInvalid):
            array, kind = pa.array(cells.array), pa.timestamp("us")
            array[:100].cast(kind)  # a cast that fails is slow
            return pd.Series(np.asarray(array.cast(kind)), cells.index, name=cells.name)
    filled = present(cells, form)
    parts = _take_apart(filled)
    if re.search("%[HIMSXcTR]", form.time_format or ""):
        times = _parse(filled, str(form.time_format))
        _check(times, filled)
        offsets = read_offsets(parts["zone"]) if re.search("%[zZ]", str(form.time_format)) else None
        times = times if offsets is None else in_own_zone(times.dt.tz_localize("UTC"), offsets)
    elif (parts["date"] == "").all():
        times = _read_clock(parts)
        if times.max() < _DAY:
            times = (pd.Timestamp(0) + times).dt.time
    else:
        times = _read_dates(parts["date"].rename(cells.name), form, found) + _read_clock(parts)
        _check(times, filled)
        if (offsets := read_offsets(parts["zone"])) is not None:
            times = in_own_zone((times - offsets).dt.tz_localize("UTC"), offsets)
        elif (parts["zone"] != "").any():
            found.notes.append(f"times as the clock showed, without {parts['zone'].max()!r}")
    return times.reindex(cells.index).rename(cells.name)


def dates_of_numbers(numbers: pd.Series, found: Findings) -> pd.Series:
    """Read a spreadsheet's count of days, if the column's name says it is a date."""
    name, is_whole = str(numbers.name), (numbers.dropna() % 1 == 0).all()
    is_date = bool(re.fullmatch(r"(?i)(.*[ _])?(date|day|datum|fecha)", name))
    is_time = bool(re.fullmatch(r"(?i)(date[ _/]?)?(time|zeit)( ?stamp|stempel)?", name))
    if (is_date or (is_time and not is_whole)) and numbers.count():
        if numbers.dropna().between(*_SERIAL_RANGE).all():
            found.notes.append(f"{name!r} as a spreadsheet's serial dates")
            times = pd.Timestamp(_SERIAL_ORIGIN) + pd.to_timedelta(numbers, unit="D")
            rounded = times.dt.round("s")
            return rounded if rounded.nunique() == times.nunique() else times.dt.round("ms")
    return numbers


def with_colons(cells: pd.Series) -> pd.Series:
    """Respell a column of times of day such as 18.00.00, or a spreadsheet's 0.75."""
    some = cells.head(100).astype(TEXT)
    if some.str.fullmatch(r"[0-2]?\d\.[0-5]\d\.[0-5]\d").all() and some.str.contains(r"\.00").any():
        return cells.str.replace(".", ":", regex=False)
    if some.str.fullmatch(r"0([.,]\d+)?").all():
        days = pd.to_numeric(cells.astype(TEXT).str.replace(",", "."), errors="coerce")
        if days.max() < 1:
            clock = pd.Timestamp(0) + pd.to_timedelta(days.astype(float), "D").dt.round("s")
            return clock.dt.strftime("%H:%M:%S").astype(TEXT).fillna("")
    return cells


def _take_apart(cells: pd.Series) -> pd.DataFrame:
    """Part the date from the clock and the zone, since any of them may be absent from a cell."""
    cells = cells.str.replace("[\xa0\u202f]", " ", regex=True)
    matches = pa.compute.extract_regex(pa.chunked_array(pa.array(cells.array)), _PARTS)
    names = [field.name for field in matches.type]
    arrays = map(pd.arrays.ArrowStringArray, matches.flatten())
    parts = pd.DataFrame(dict(zip(names, arrays)), cells.index)
    parts["date"] = (parts["date"] + parts["year"]).fillna(cells)
    return parts.fillna("")


def _read_clock(parts: pd.DataFrame) -> pd.Series:
    def number(digits: pd.Series) -> np.ndarray:
        return np.asarray(pa.array(digits.replace("", "0").array).cast(pa.int64()))

    hour, minute, second = (number(parts[name]) for name in ("hour", "minute", "second"))
    half = parts["half"].str[:1].str.lower()
    hour = np.where(
        (half != "").to_numpy(bool), hour % 12 + 12 * (half == "p").to_numpy(bool), hour
    )
    seconds = 3600 * hour + 60 * minute + second
    # 59:58.5 counts minutes and seconds.
    seconds[((parts["second"] == "") & (parts["fraction"] != "")).to_numpy(bool)] //= 60
    micros = number((parts["fraction"] + "000000").str[:6])
    return pd.Series((seconds * 10**6 + micros).astype("m8[us]"), parts.index)


def _read_dates(cells: pd.Series, form: Format, found: Findings) -> pd.Series:
    if re.fullmatch(r"\d{4}[- ]?Q\d", cells.iloc[0]):
        for quarter, month in enumerate(("01", "04", "07", "10"), 1):
            cells = cells.str.replace(f"[- ]?Q{quarter}", f"-{month}", regex=True)
    distinct = cells.drop_duplicates()
    spellings = [form.time_format] if form.time_format else _spellings(distinct.iloc[0])
    usual = form.usual.get("dates")
    if usual and not form.time_format and _parse(distinct, usual).notna().all():
        spellings = [usual]
    readings = {spelling: _parse(distinct, spelling) for spelling in spellings or ["ISO8601"]}
    most = max(dates.count() for dates in readings.values())
    readings = {spelling: dates for spelling, dates in readings.items() if dates.count() == most}
    spans = {spelling: dates.max() - dates.min() for spelling, dates in readings.items()}
    # A short year seldom comes first: it is a rival only where it draws the dates together.
    rivals = [
        s for s in readings if s[:2] != "%y" or sum(x <= spans[s] for x in spans.values()) < 2
    ]
    spelling, *others = rivals or readings
    for other in others if most == len(distinct) else []:
        if (differs := readings[spelling] != readings[other]).any():
            raise ValueError(
                f"{cells.index.name} {differs.idxmax()}: no date shows which part of "
                f"{distinct[differs].iloc[0]!r} is the day. Pass --time-format '{spelling}' or "
                f"--time-format '{other}'."
            )
    if spelling != "ISO8601":
        found.spellings["dates"] = spelling
        found.notes.append(f"dates as {spelling}")
    return readings[spelling].iloc[pd.factorize(cells)[0]].set_axis(cells.index)


def _spellings(date: str) -> list[str]:
    """Return the formats that a date may have."""
    if re.fullmatch(r"\d{4}-\d\d(-\d\d)?", date):
        return ["ISO8601"]
    if short := re.fullmatch(r"\d{1,2}([-/.])(\d{1,2}|[A-Za-z]{3})\1\d\d", date):
        orders = ["dby"] if short[2].isalpha() else ["dmy", "mdy", "ymd"]
        orders = [order for order in orders if order != "mdy" or short[1] != "."]
        return [short[1].join(f"%{letter}" for letter in order) for order in orders]
    for spelling in ("%b-%y", "%m/%Y", "%Y年%m月%d日", "%d%b%Y"):
        if _parse(pd.Series([date]), spelling).notna().all():
            return [spelling]
    # No country puts the month first between points, or the day between the year and the month.
    firsts = {True} if re.match(r"\d\d?\.", date) else {False, not re.match(r"\d{4}", date)}
    with warnings.catch_warnings(action="ignore"):  # it warns if only the other order fits
        guesses = [guess_datetime_format(date, dayfirst=first) for first in sorted(firsts)]
    # "May" is both the long name and the short one.
    guesses += [guess.replace("%B", "%b") for guess in guesses if guess]
    return list(dict.fromkeys(filter(None, guesses)))


def _parse(cells: pd.Series, spelling: str) -> pd.Series:
    try:
        return pd.to_datetime(cells, format=spelling, errors="coerce", utc=True).dt.tz_localize(
            None
        )
    except (ValueError, re.error) as error:
        raise ValueError(f"--time-format {spelling!r} is no format: {error}") from error


def _check(times: pd.Series, cells: pd.Series) -> None:
    if times.isna().any():
        line = times.isna().idxmax()
        raise ValueError(
            f"{cells.index.name} {line}: {cells[line]!r:.40} in {cells.name!r} cannot be read as "
            "a time. Spell all times alike and say how, such as --time-format '%d/%m/%y %H:%M', "
            f"or pass --drop-lines {line} or --ignore {cells.name!r}."
        )
