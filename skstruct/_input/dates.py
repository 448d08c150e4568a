"""From text to dates and times of day, however they are spelt."""

import contextlib
import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from skstruct._input.zones import in_own_zone

# In English, German, French, Spanish, Italian, Portuguese, Dutch, Swedish, Polish and Russian.
_MONTHS = [
    "january januar jänner janvier enero gennaio janeiro januari styczeń stycznia январь января",
    "february februar février febrero febbraio fevereiro februari luty lutego февраль февраля",
    "march märz mrz mars marzo março maart mrt marts marzec marca марта",
    "april avril abril aprile kwiecień kwietnia апрель апреля",
    "may mai mayo maggio maio mei maj maja май мая",
    "june juni juin junio giugno junho czerwiec czerwca июнь июня",
    "july juli juillet julio luglio julho lipiec lipca июль июля",
    "august août agosto augustus augusti sierpień sierpnia августа",
    "september septembre septiembre settembre setembro wrzesień września сентябрь сентября",
    "october oktober octobre octubre ottobre outubro października октябрь октября",
    "november novembre noviembre novembro listopada ноябрь ноября",
    "december dezember décembre diciembre dicembre dezembro desember grudzień grudnia декабрь "
    "декабря",
]
# Any three or more of a name's first letters stand for it.
_WORDS = {
    name[:size]: names[:3]
    for names in _MONTHS
    for name in names.split()
    for size in range(3, len(name) + 1)
} | {f"q{quarter}": month for quarter, month in enumerate(["jan", "apr", "jul", "oct"], 1)}
_FILLERS = "st nd rd th er of at de del um à h t г r 年 月 日".split()
_WEEKDAY = r"[^\W\d_]+(?:-feira)?\.?,? "
_DATE = re.compile(
    rf"(?:{_WEEKDAY}|\d\d?:\d\d\S*,? )??(?:"
    r"\d{1,4}[-/]\d\d?[-/]\d{1,4}|\d\d?\. ?\d\d?\. ?(?:\d\d){1,2}|\d{4}[.年]\d\d?[.月]\d\d?日?"
    r"|\d{1,4}(?:st|nd|rd|th|er|\.)?[-/ ]?(?:de |of )?([^\W\d_]{3,})\.?,?[-/ ]?(?:del? )?\d{2,4}"
    r"|([^\W\d_]{3,})\.?(?:[-/ ] ?\d{4}|-\d\d|[-/ ] ?\d\d?[a-z]{0,2},?[-/ ]\d[\d:]+)"
    r"|[12]\d{3}[-/][01]\d|[01]?\d/[12]\d{3}|[12]\d{3}[- ]?Q[1-4]|Q[1-4][- ][12]\d{3}"
    r"|\d{1,3}:\d\d(?:-\d\d?:\d\d)?|\d\d? ?[AP]M|\d{8}[T _]\d{2,}"
    r")(?:[ T:,._].*|Z|[APap][Mm])?"
)
# The date stands before the clock, after it or around it. Of a span, its start is read.
_DATE_AND_CLOCK = (
    r"^(?:(.*?)[ T,:_]+)??(\d{1,3}(?::\d\d| ?[APap]\.?[Mm]\b).*?)"
    r"( \d{4}|,? \d+[-/.]\d+[-/.]\d+)?(?: - .*)?$"
)
_CLOCK = (
    r"^(?=\d+(?::| ?[APap]\.?[Mm]\b))(?P<hour>\d{1,3})(?::(?P<minute>[0-5]\d))?"
    r"(?::(?P<second>[0-6]\d))?(?:(?:[.,]|(?<=:..:..):)(?P<fraction>\d+))? ?"
    r"(?:(?P<half>[APap])\.? ?[Mm]\b\.?)? ?"
    r"\(?(?P<zone>[A-Z]{0,4}[-+][\d:]{1,5}|[A-Za-z_/]*)\)?(?:[ (\[]+[A-Za-z_/ ]+[)\]]?)?$"
)
_SPELLINGS = [
    "/".join(f"%{letter}" for letter in order)
    for order in "Ymd dmY mdY dbY bdY Ybd dmy mdy dby bdy ymd Ym mY bY Yb by bd".split()
] + ["%Y%m%d"]


class Reading(NamedTuple):
    """Dates or times of day, which are NaT where a cell cannot be read, and how dates are spelt.

    `rival` is a spelling that fits as well, but gives other dates. `zone` is one that is not known.
    """

    times: pd.Index
    spelling: str | None = None
    rival: str | None = None
    zone: str | None = None


def is_time_text(cell: str) -> bool:
    """Tell whether a cell looks like a date or a time of day."""
    match = _DATE.fullmatch(cell)
    return bool(match) and (match[1] or match[2] or "jan").lower() in _WORDS  # type: ignore[index]


def holds_time_texts(sample: list[str]) -> bool:
    """Tell whether most of some cells do."""
    return 2 * sum(map(is_time_text, sample)) > len(sample)


def read_times(cells: pd.Series, told: str | None = None, usual: str | None = None) -> Reading:
    """Read cells of text in the format that the user `told`, or else, if it fits, the `usual`."""
    if not told and re.fullmatch(r"\d{4}-?\d\d-?\d\d([ T_][\d:.]+)?", cells.iloc[0]):
        with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
            times = pd.Index(pd.to_datetime(cells.str.replace("_", "T"), format="ISO8601"))
            if times.dtype.kind == "M":
                return Reading(times)
    cells = cells.str.replace("[\xa0\u202f]", " ", regex=True)
    some = cells.head(100)
    if some.str.fullmatch(r"[0-2]?\d\.[0-5]\d\.[0-5]\d").all() and some.str.contains(r"\.00").any():
        cells = cells.str.replace(".", ":", regex=False)
    dates, clocks = (cells.str.replace(_DATE_AND_CLOCK, p, regex=True) for p in (r"\1\3", r"\2"))
    since_midnight, zones = _read_clocks(clocks, has_none=(clocks == dates).to_numpy(bool))
    # A format may also be that of the date alone, or of a date and a time in another column.
    if told and _parse(some, told).notna().mean() >= 0.5:
        reading = Reading(_parse(cells, told), told)
        return _in_zones(reading, zones, is_utc=True) if re.search("%[zZ]", told) else reading
    if (dates == "").mean() > 0.5:
        return Reading(since_midnight.where((dates == "").to_numpy(bool)))
    codes, distinct = pd.factorize(dates)
    reading = _read_dates(distinct.tolist(), told, usual)
    return _in_zones(reading._replace(times=reading.times[codes] + since_midnight), zones)


def _read_clocks(cells: pd.Series, has_none: np.ndarray) -> tuple[pd.Index, pd.Categorical]:
    """Return the time since midnight, and the zone."""
    codes, distinct = pd.factorize(cells.mask(has_none, "0:00"))
    parts = pd.Series(distinct, dtype=object).str.extract(_CLOCK)
    hour, minute, second = (parts[name].astype(float) for name in ("hour", "minute", "second"))
    hour = hour.mask(parts["half"].notna(), hour % 12 + 12 * parts["half"].isin(["p", "P"]))
    seconds = 3600 * hour + 60 * minute.fillna(0) + second.fillna(0)
    seconds = seconds.mask(second.isna() & parts["fraction"].notna(), seconds / 60)  # 59:58.5
    seconds += ("0." + parts["fraction"].fillna("").astype(str)).astype(float)
    times = pd.Index(pd.to_timedelta((1e6 * seconds).round(), "us")).as_unit("us")
    return times[codes], pd.Categorical(parts["zone"].fillna(""))[codes]


def _in_zones(reading: Reading, zones: pd.Categorical, is_utc: bool = False) -> Reading:
    zones[reading.times.isna()] = np.nan
    zones = zones.remove_unused_categories()
    if not (last := max(zones.categories, default="")):
        return reading
    times = in_own_zone(reading.times, zones, is_utc)
    return reading._replace(zone=last) if times is None else reading._replace(times=times)


def _plainly(date: str) -> str:
    """Spell "Mo., 2. März 2026" as "2/mar/2026"."""
    date = re.sub(
        rf"^{_WEEKDAY}(?=\d+\W*(?:de )?[^\W\d_]{{3}}|\d+[-/.]|[^\W\d_])", "", date.lower()
    )
    parts = re.findall(r"q\d|\d+|[^\W\d_]+", date)
    return "/".join(_WORDS.get(part, part) for part in parts if part not in _FILLERS)


def _read_dates(dates: list[str], told: str | None, usual: str | None) -> Reading:
    plain, middle = pd.Index(list(map(_plainly, dates)), object), len(dates) // 2
    if told:
        spelling = "/".join(re.findall("(?:%[dmyYbBj])+", told)).replace("%B", "%b")
        return Reading(_parse(plain, spelling), told)
    # Further numbers are a clock without colons.
    clock = "/%H/%M/%S"[: 3 * max(0, plain[middle].count("/") - 2)]
    # No country puts the month first between points. "Jan 26" is a day, and "Jan-26" a month.
    barred = {"%m/%d/%Y", "%m/%d/%y"} if re.search(r"\d\. ?\d+\.", dates[middle]) else set()
    barred.add("%b/%y" if " " in dates[middle] else "%b/%d")
    some = plain[:: len(plain) // 10 + 1]
    fitting = [s for s in _SPELLINGS if s not in barred and _parse(some, s + clock).notna().any()]
    readings = {s: _parse_mixed(plain, s + clock) for s in fitting or _SPELLINGS[:1]}
    fewest = min(times.isna().sum() for times in readings.values())
    # The wrong order of day and month leaves cells unread, or jumps about.
    paths = {
        spelling: np.abs(np.diff(times.dropna().as_unit("s").asi8)).sum()
        for spelling, times in readings.items()
        if times.isna().sum() == fewest
    }
    best, *others = sorted(paths, key=lambda spelling: (spelling != usual, paths[spelling]))
    # A short year seldom comes first: it is a rival only where it draws the dates together.
    rivals = [s for s in others if s[:2] != "%y" and not readings[s].equals(readings[best])]
    return Reading(readings[best], best, rivals[0] if rivals and best != usual else None)


def _parse_mixed(dates: pd.Index, spelling: str) -> pd.Index:
    """A spreadsheet may have respelt some dates, with another length of year or the year first."""
    times = _parse(dates, spelling)
    for other in (re.sub("%[Yy]", lambda year: year[0].swapcase(), spelling), "%Y/%m/%d"):
        times = times.where(times.notna(), _parse(dates, other)) if times.hasnans else times
    return times


def _parse(cells: pd.Series | pd.Index, spelling: str) -> pd.Index:
    try:
        times = pd.to_datetime(cells, format=spelling, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ValueError(f"{spelling!r} is no format of times: {error}") from error
    return pd.DatetimeIndex(times).tz_localize(None)
