"""Fuzz the splitting of texts into paragraphs, lines and sentences.

Run, after `pip install atheris`:

    python fuzz/texts.py -max_total_time=180 -max_len=2000 -timeout=10
"""

import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["skstruct._mallows"]):
    from skstruct._mallows._text.splitting import SPLITS, Splitter, Text, choose_splitter

SEEDS = [
    "A title\nBy someone\n\nSmith et al. (2019) cite Acme Inc. v. State, No. 5. It ends.[3] Or?",
    "\ufeffThis line is wrapped at the\r\nmargin, and goes on.\r\n1. Item\r\n- one\fPage",
    "One.\n\nTwo!\n\nThree\u2026\n\nFour.\0One.\nTwo.\nThree.\0\u4e2d\u6587\u3002\u300d\u2029",
]


def check(data):
    texts = data.decode(errors="surrogateescape").split("\0", 3)
    for splitter in (choose_splitter(texts), *(Splitter(split, 10.0) for split in SPLITS)):
        for text in texts:
            spans = splitter.spans(Text(text))
            units = [text[start:stop] for start, stop in spans]
            assert all(stop <= start for (_, stop), (start, _) in pairwise(spans))
            assert all(unit and unit == unit.strip() for unit in units)
            assert "".join("".join(units).split()) == "".join(text.removeprefix("\ufeff").split())


def main():
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(seed.encode())
        atheris.Setup([sys.argv[0], corpus, *sys.argv[1:]], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
