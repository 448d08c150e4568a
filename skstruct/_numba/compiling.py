"""What happens while one of our kernels compiles. Other code's compilations are left alone."""

import gc
import logging
import sys
from typing import Any

from numba.core import event


class _Compilations(event.Listener):
    """Says once why a first use is slow, pauses the garbage collector, and keeps Ctrl-C.

    Ctrl-C can land in a callback from LLVM, where Python drops it, so it is raised afterwards.
    """

    def __init__(self) -> None:
        self.outer: list[tuple[Any, bool]] = []  # compilations nest, and numba runs one at a time
        self.has_spoken = self.is_interrupted = False

    def on_start(self, started: Any) -> None:
        if not _is_ours(started):
            return
        if not self.has_spoken:
            self.has_spoken = True
            # Not a warning, which programs that turn warnings into errors would raise.
            logging.getLogger("skstruct").warning(
                "skstruct is compiling its samplers. Later runs load them from disk."
            )
        self.outer.append((sys.unraisablehook, gc.isenabled()))
        sys.unraisablehook = self._keep_interrupt
        gc.disable()  # compiling makes millions of objects, which it would walk again and again

    def on_end(self, ended: Any) -> None:
        if not _is_ours(ended):
            return
        sys.unraisablehook, was_collecting = self.outer.pop()
        if was_collecting:
            gc.enable()
        if self.is_interrupted:
            self.is_interrupted = False
            raise KeyboardInterrupt

    def _keep_interrupt(self, unraisable: Any) -> None:
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            self.is_interrupted = True
        else:
            usual_hook, _ = self.outer[0]
            usual_hook(unraisable)


def _is_ours(compilation: Any) -> bool:
    return str(compilation.data["dispatcher"].py_func.__module__).startswith("skstruct.")


def watch_compilations() -> None:
    """Listen to numba's compilations from now on."""
    event.register("numba:compile", _Compilations())
