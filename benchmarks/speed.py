"""Speed and memory: each estimator beside its peer, and what else it costs."""

import argparse
import platform
from importlib.metadata import version
from pathlib import Path

from benchmarks import _costs, _earlier, _peers, _refusals, _topic_peers
from benchmarks._report import print_table


def main() -> None:
    """Print most tables of docs/performance.md."""
    tables = {
        "mallows": ("MallowsTopicSegmenter", _topic_peers.HEADER, _topic_peers.rows),
        "mallows-cores": ("Two cores", _topic_peers.CORES_HEADER, _topic_peers.cores_rows),
        "ihmm": ("InfiniteHMM", _peers.HEADER, _peers.ihmm_rows),
        "adaptor": ("AdaptorGrammarSegmenter", _peers.HEADER, lambda: _peers.adaptor_rows(pycfg)),
        "use": ("Prediction", _costs.USE_HEADER, _costs.use_rows),
        "large": ("Ten million tokens", _costs.LARGE_HEADER, _costs.large_rows),
        "startup": ("Start-up", _earlier.STARTUP_HEADER, lambda: _earlier.startup_rows(earlier)),
        "jobs": ("Whole jobs", _earlier.JOBS_HEADER, lambda: _earlier.job_rows(earlier)),
        "refusals": ("Refusals", _refusals.HEADER, _refusals.rows),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=tables, default=tables, help="tables to run")
    parser.add_argument("--pycfg", type=Path, help="the path of py-cfg's program, `ag`")
    parser.add_argument("--earlier", type=Path, help="a checkout of the last release")
    arguments = parser.parse_args()
    pycfg, earlier = arguments.pycfg, arguments.earlier

    packages = ("numba", "numpy", "scikit-learn", "hmmlearn")
    print(f"Python {platform.python_version()},", ", ".join(f"{p} {version(p)}" for p in packages))
    for name in arguments.only:
        title, header, rows = tables[name]
        print_table(title, header, rows())


if __name__ == "__main__":
    main()
