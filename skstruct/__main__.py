"""The `skstruct` command."""

import importlib.util
import sys


def main() -> None:
    """Run the command line, or say how to install it."""
    needs = ("click", "jinja2", "markdown_it", "pandas", "skops")
    if not all(map(importlib.util.find_spec, needs)):
        sys.exit('Error: The command needs the extra "cli". In a clone: pip install ".[cli]"')
    from skstruct._cli.commands import skstruct

    skstruct(prog_name="skstruct")


if __name__ == "__main__":
    main()
