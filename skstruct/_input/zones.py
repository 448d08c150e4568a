"""From the offsets and abbreviations after times to a time zone."""

import datetime
import re
import zoneinfo

import numpy as np
import pandas as pd

# Hours ahead of UTC. IST and CST each name zones of several large countries.
_HOURS = {
    -8: "PST AKDT",
    -7: "PDT MST",
    -6: "MDT",
    -5: "EST CDT",
    -4: "EDT",
    0: "Z UTC GMT WET",
    1: "CET MEZ BST WEST",
    2: "CEST MESZ EET",
    3: "EEST MSK",
    9: "JST KST",
    10: "AEST",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_MINUTES = {name: 60 * hours for hours, names in _HOURS.items() for name in names.split()}
# Of the zones that fit, these are the likeliest to fit the dates ahead too.
_POPULOUS = (
    "Europe/Berlin Europe/London Europe/Athens America/New_York America/Chicago America/Denver "
    "America/Los_Angeles Australia/Sydney Pacific/Auckland"
).split()


def in_own_zone(times: pd.Index, zones: pd.Categorical, is_utc: bool) -> pd.Index | None:
    """Put times in a zone in which each has its offset, or in UTC if there is no such zone.

    Return None if a zone is not known.
    """
    known = _MINUTES | ({"CST": -360} if "CDT" in zones.categories else {})
    minutes = [known.get(zone, _offset(zone)) for zone in zones.categories]
    if None in minutes:
        return None
    offsets = pd.to_timedelta(minutes, "min").as_unit("s")[zones.codes]
    utc = (times if is_utc else times - offsets).tz_localize("UTC")
    if len(set(minutes)) == 1:
        return utc.tz_convert(datetime.timezone(datetime.timedelta(minutes=minutes[0] or 0)))
    present = np.flatnonzero(utc.notna())
    changes = np.flatnonzero(np.diff(zones.codes[present]))[:20]
    marks = [(utc[row], offsets[row]) for row in present[[0, *changes, *changes + 1, -1]]]
    available = zoneinfo.available_timezones()
    for name in [*filter(available.__contains__, _POPULOUS), *sorted(available)]:
        zone = zoneinfo.ZoneInfo(name)
        if all(time.tz_convert(zone).utcoffset() == offset for time, offset in marks):
            return utc.tz_convert(zone)
    return utc


def _offset(zone: str) -> int | None:
    match = re.fullmatch(r"(?:UTC|GMT)?([-+])([01]?\d):?([0-5]\d)?", zone)
    return int(f"{match[1]}1") * (60 * int(match[2]) + int(match[3] or 0)) if match else None
