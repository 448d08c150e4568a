"""Says why a first use is slow."""

import logging
from typing import Any

from numba.core import event


class _CompileNotice(event.Listener):
    has_spoken = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__
        if not self.has_spoken and str(module).startswith("skstruct."):
            self.has_spoken = True
            # Not a warning, which programs that turn warnings into errors would raise.
            logging.getLogger("skstruct").warning(
                "skstruct is compiling its samplers. Later runs load them from disk."
            )

    def on_end(self, ended: Any) -> None:
        pass


def announce_compiling() -> None:
    """Log one line when this process first compiles a kernel of ours."""
    event.register("numba:compile", _CompileNotice())
