"""What the benchmarks print."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Measurement(NamedTuple):
    """The processor time and the peak memory of one piece of work."""

    seconds: float
    peak_bytes: int


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is known. Floats get three decimals."""
    print(f"\n### {title}\n")
    print(_line(header))
    print("|---" * len(header) + "|", flush=True)
    for row in rows:
        print(_line(row), flush=True)


def _line(cells: Sequence[object]) -> str:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    return f"| {' | '.join(texts)} |"
