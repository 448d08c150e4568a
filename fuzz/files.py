"""Fuzz the readers of the command's files, and with them the reading of dates.

Run, after `pip install atheris`:

    python fuzz/files.py -max_total_time=180 -max_len=600 -timeout=20

A file passes if it is read, or refused in a message that names it.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["skstruct._input"]):
    from skstruct._input.files.corrections import read_corrections
    from skstruct._input.files.headings import read_labelled
    from skstruct._input.files.lines import read_word_list
    from skstruct._input.files.options import Findings, Format
    from skstruct._input.files.recordings import read_recording

# The first byte of an input chooses its reader.
READERS = [
    ("a.csv", lambda path: read_recording(path, Format(), Findings())),
    ("a.json", lambda path: read_recording(path, Format(), Findings())),
    ("a.csv", lambda path: read_corrections(path, {"a": 9, 7: 9}, "rows")),
    ("a.csv", lambda path: read_word_list(path, Format(), Findings())),
    *((f"a.{suffix}", lambda path: read_labelled(path, Format())) for suffix in ("md", "json")),
]
SEEDS = [
    "\0Title\ntime,heat\n,°C\n2026-01-13 11:00,1.5\n2026-01-13 12:00,NA\nTotal,3",
    "\0sep=;\nDate;Time;x\n13.01.2026;1830;1.200,5\n13.01.2026;1900;(2)",
    '\0at,x\n"Di., 13. März 2026 1:00 PM CEST",4 kW\n"25 Okt 2026 2:30 AM CET",5 kW',
    "\0date\ttime\tx\n46053\t0.75\t1\n46053\t0.8\t2",
    "\0t x\n23:59:58.5 1\n00:00:01 2",
    "\0t,x\n1/13/26 10:00+01:00,1\n1/14/26 10:00+02:00,2",
    '\1{"data": [{"time": "2026Q1", "v": {"x": 1}}, {"time": "2026Q2", "v": {"x": null}}]}',
    "\2sample,name,start,stop\na,'=x,0,2\n007,y,1,9.0",
    '\3word,count\n"a",1.8E+03\nb,"1,200"\nc,2',
    "\4---\na: 1\n---\n# T\n\n## 1. Aim\n\ntext\n\nEnd\n---\n\nmore",
    '\5{"id": {"0": 1, "1": 1}, "text": {"0": "# A\\nb", "1": ["c"]}}',
]


def check(data, folder):
    name, read = READERS[data[0] % len(READERS) if data else 0]
    (path := Path(folder, name)).write_bytes(data[1:])
    try:
        read(path)
    except ValueError as error:
        if name not in str(error):
            raise


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(seed.encode())
        atheris.Setup([sys.argv[0], corpus, *sys.argv[1:]], lambda data: check(data, folder))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
