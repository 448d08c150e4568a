import base64
import gzip
import html
import json
import re

import numpy as np
import pandas as pd

SCRIPT = "</script><script>document.title='ran'</script><img src=x onerror=alert(1)>"


def data_of(page):
    """Return what the page's script is given."""
    packed = re.search('<script id="data"[^>]*>(.*?)</script>', page)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def text_of(page, section):
    markup = re.search(f'<section id="{section}">(.*?)</section>', page, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def links_of(page, section):
    """Return the segment to which each link of a section leads, and its text."""
    markup = re.search(f'<section id="{section}">(.*?)</section>', page, re.DOTALL)[1]
    found = re.findall(r'data-segment="(\d+)"[^>]*><bdi>(.*?)</bdi>', markup, re.DOTALL)
    return [(int(segment), html.unescape(text)) for segment, text in found]


def recipes():
    """Return documents of which "odd" lacks its middle section, and their known sections."""
    parts = ["flour sugar eggs", "whisk stir fold", "oven bake cool"]
    documents = {f"cake {number}": list(parts) for number in range(6)}
    documents[SCRIPT] = [f"{parts[0]} {SCRIPT}", *parts[1:]]
    documents["odd"] = parts[::2]
    names = ["Buy", "Mix", SCRIPT]
    return pd.Series(documents), [names] * 7 + [names[::2]]


def readings(length=60):
    """Return two levels, with a gap in row 5 and a spike in row 40."""
    heat = np.repeat([0.0, 20.0], length // 2) + np.random.default_rng(0).normal(size=length)
    heat[5], heat[40] = np.nan, 45
    return pd.DataFrame({"heat": heat}, pd.date_range("2026-01-01", periods=length, freq="h"))
