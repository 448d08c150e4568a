"""The Python blocks of the README and the manual run as they stand."""

import re
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    path.name: blocks
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if (blocks := BLOCK.findall(path.read_text(encoding="utf-8")))
}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("page", PAGES)
def test_a_page_runs_and_shows_something(page, tmp_path, monkeypatch, capsys, corpus):
    for name in re.findall(r"\bfetch_(\w+)", "".join(PAGES[page])):
        corpus(name)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for number, block in enumerate(PAGES[page], 1):
        exec(compile(block, f"{page}, block {number}", "exec"), namespace)
    pyplot.close("all")
    assert capsys.readouterr().out
