"""The Python blocks of the manual run as they stand, and print what their pages show."""

import doctest
import re
from pathlib import Path

import pytest
from matplotlib import pyplot

# A text block straight after a Python block is what that prints.
BLOCK = re.compile(r"^```python\n((?:.*\n)*?)```\n(?:\n```text\n((?:.*\n)*?)```)?", re.MULTILINE)
PAGES = {
    path.name: blocks
    for path in sorted((Path(__file__).parents[1] / "docs").glob("*.md"))
    if (blocks := BLOCK.findall(path.read_text(encoding="utf-8")))
}


def is_shown(shown, printed):
    """Let "..." stand for anything. Decimals may differ, as samplers' draws do between CPUs."""
    shown, printed = (re.sub(r"-?\d+\.\d+(e[-+]\d+)?", "0.0", text) for text in (shown, printed))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, printed, flags)


def test_output_must_agree_but_for_decimals_and_what_is_left_out():
    assert is_shown("low  0 300 0.98\n...\n", "low 0 300 0.975\nhigh 300 600 1.0\n")
    assert not is_shown("low 0 300 0.98\n", "low 0 301 0.98\n")
    assert not is_shown("low 0 300 0.98\n", "low 0 300 0.98\nhigh 300 600 1.0\n")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("page", PAGES)
def test_a_page_prints_what_it_shows(page, tmp_path, monkeypatch, capsys, corpus):
    for name in re.findall(r"\bfetch_(\w+)", "".join(code for code, _ in PAGES[page])):
        corpus(name)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for number, (code, shown) in enumerate(PAGES[page], 1):
        exec(compile(code, f"{page}, block {number}", "exec"), namespace)
        printed = capsys.readouterr().out
        assert is_shown(shown, printed), f"Block {number} printed:\n{printed}"
    pyplot.close("all")
