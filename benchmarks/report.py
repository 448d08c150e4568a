"""The size of large reports, how long Chromium takes to open them, and if their verdict holds."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from playwright.sync_api import sync_playwright
from scipy.optimize import linear_sum_assignment

from benchmarks._measure import seconds, show_time
from benchmarks._report import print_table
from skstruct import InfiniteHMM
from tests.ihmm.recordings import load

_PROGRAMS = {
    "1,000 articles": """
X = list(datasets.fetch_wikicities().data)
model, X = MallowsTopicSegmenter(6, n_iter=20, random_state=0).fit(X), 10 * X
""",
    "a million rows of 4 channels": """
levels = np.tile(np.repeat([0, 5], 2500), 200)
X = levels[:, None] + np.random.default_rng(0).normal(size=(10**6, 4))
model = InfiniteHMM(layout="series", emission="gaussian", n_iter=20, random_state=0).fit(X[:10_000])
""",
}
_IMPORTS = "import sys, numpy as np; from skstruct import *; from skstruct import datasets, report"


def rows(checkouts: list[Path], folder: Path) -> Iterator[list[str]]:
    """Write each checkout's page, and open them in turns, so that all meet the same load."""
    for name, program in _PROGRAMS.items():
        pages = [folder / f"{number}.html" for number in range(len(checkouts))]
        command = [sys.executable, "-c", f"{_IMPORTS}{program}report.write(model, X, sys.argv[1])"]
        for checkout, page in zip(checkouts, pages):
            subprocess.run([*command, page], cwd=checkout, check=True)
        times = zip(*([_time_to_open(page) for page in pages] for _ in range(3)))
        for checkout, page, own in zip(checkouts, pages, times):
            yield [name, checkout.name, f"{page.stat().st_size / 1e6:.1f} MB", show_time(min(own))]


def _time_to_open(path: Path) -> float:
    def visit() -> None:
        page.goto(path.as_uri())
        page.wait_for_selector("[aria-busy=true]", state="detached")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        return seconds(visit, clock=time.perf_counter)


def verdicts() -> Iterator[list[str]]:
    """Count the recordings by their verdict, and those on which a second seed agrees to 90%."""
    short = [one for one in load("tssb") if len(one.readings) < 3000][:25]
    found = []
    for _, X, *_ in (*load("tcpd"), *load("bees"), *load("skab"), *load("mocap86")[:3], *short):
        first, second = (InfiniteHMM(layout="series", random_state=seed).fit(X) for seed in (0, 1))
        runs, shared = (
            first.to_frame(X),
            pd.crosstab(first.predict(X), second.predict(X)).to_numpy(),
        )
        expected = runs["probability"] @ (runs["stop"] - runs["start"]) / len(X)
        agreement = shared[linear_sum_assignment(-shared)].sum() / len(X)
        found.append((round(100 * expected) >= 90, agreement >= 0.9))
    for is_sure, name in ((True, "should give the same result"), (False, "any other")):
        own = [agrees for verdict, agrees in found if verdict == is_sure]
        yield [name, str(len(own)), str(sum(own))]


def main() -> None:
    """Print the table of reports in docs/performance.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--earlier", type=Path, nargs="*", default=[], help="checkouts to compare")
    parser.add_argument("--trust", action="store_true", help="check the verdict on regimes")
    if (arguments := parser.parse_args()).trust:
        return print_table("Trust", ["verdict", "recordings", "found again"], verdicts())
    checkouts = [Path(__file__).parents[1], *arguments.earlier]
    with tempfile.TemporaryDirectory() as folder:
        header = ["data", "checkout", "size", "opens in"]
        print_table("Reports", header, rows(checkouts, Path(folder)))


if __name__ == "__main__":
    main()
