"""The `skstruct` command."""

import os
import signal
import sys


def main() -> None:
    """Run the command line, or say how to install it."""
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, _stop)
    try:
        from skstruct._core.extras import require

        try:
            require("cli", "click", "markdown_it", "pyarrow", "skops")
        except ImportError as error:
            sys.exit(f"Error: {error}")
        from skstruct._cli.commands import skstruct

        skstruct(prog_name="skstruct")
    finally:
        signal.signal(signal.SIGINT, usual)


def _stop(*_: object) -> None:
    """Leave at once: an import or numba's compiler would turn an exception into a traceback."""
    os.write(2, b"\nInterrupted.\n")
    os._exit(130)


if __name__ == "__main__":
    main()
