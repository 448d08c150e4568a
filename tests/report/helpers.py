import base64
import gzip
import html
import json
import re

import numpy as np
import pandas as pd

SCRIPT = "</script><script>document.title='ran'</script><img src=x onerror=alert(1)>"


def data_of(page):
    """Return what the page's script is given, with the arrays of a signal unpacked."""
    packed = re.search('<script id="data"[^>]*>(.*?)</script>', page)[1]
    outline, arrays = gzip.decompress(base64.b64decode(packed)).split(b"\n", 1)

    def unpack(stored):
        if "width" not in stored:
            return stored
        planes = np.frombuffer(
            arrays, np.uint8, stored["width"] * stored["length"], stored["offset"]
        )
        levels = 256 ** np.arange(stored["width"]) @ planes.reshape(-1, stored["length"])
        values = np.where(levels, (stored["low"] + levels) * stored["step"], np.nan)
        return stored["first"] + values.cumsum() * stored["unit"] if "first" in stored else values

    return json.loads(outline, object_hook=unpack)


def text_of(page):
    """Return the words that stand in the page itself."""
    markup = page[page.index("<body>") : page.index("<script")]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def recipes():
    """Return documents of which "odd" lacks its middle section, and their known sections."""
    parts = ["flour sugar eggs", "whisk stir fold", "oven bake cool"]
    documents = {f"cake {number}": list(parts) for number in (10, 2, 3, 4, 5, 1)}
    documents[SCRIPT] = [f"{parts[0]} {SCRIPT}", *parts[1:]]
    documents["odd"] = parts[::2]
    names = ["Buy", "Mix", SCRIPT]
    return pd.Series(documents), [names] * 7 + [names[::2]]


def readings(length=60):
    """Return two levels, with a gap in row 5 and a spike in row 40."""
    heat = np.repeat([0.0, 20.0], length // 2) + np.random.default_rng(0).normal(size=length)
    heat[5], heat[40] = np.nan, 45
    return pd.DataFrame({"heat": heat}, pd.date_range("2026-01-01", periods=length, freq="h"))
