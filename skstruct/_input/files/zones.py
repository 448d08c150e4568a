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


def read_offsets(zones: pd.Series) -> pd.Series | None:
    """Return how far each time is ahead of UTC, or None if a zone is not known."""
    distinct = zones.unique()
    known = _MINUTES | ({"CST": -360} if "CDT" in distinct else {})
    minutes = {}
    for zone in distinct:
        if offset := re.fullmatch(r"(?:UTC|GMT)?([-+])(\d{1,2}):?(\d\d)?", zone):
            minutes[zone] = int(f"{offset[1]}1") * (60 * int(offset[2]) + int(offset[3] or 0))
        elif zone in known:
            minutes[zone] = known[zone]
        else:
            return None
    return pd.to_timedelta(zones.map(minutes).astype(int), unit="min")


def in_own_zone(utc: pd.Series, offsets: pd.Series) -> pd.Series:
    """Put the times in a zone in which each has its offset, or leave them in UTC if none does."""
    if offsets.nunique() == 1 and abs(offsets.iloc[0]) < pd.Timedelta(days=1):
        return utc.dt.tz_convert(datetime.timezone(offsets.iloc[0]))
    changes = np.flatnonzero(offsets.to_numpy()[1:] != offsets.to_numpy()[:-1])[:20]
    rows = [0, *changes, *changes + 1, -1]
    marks = list(zip(utc.iloc[rows], offsets.iloc[rows]))
    available = zoneinfo.available_timezones()
    for name in [*filter(available.__contains__, _POPULOUS), *sorted(available)]:
        zone = zoneinfo.ZoneInfo(name)
        if all(time.tz_convert(zone).utcoffset() == offset for time, offset in marks):
            return utc.dt.tz_convert(zone)
    return utc
