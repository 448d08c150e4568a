"""Keeps Ctrl-C while a kernel compiles."""

import sys
from typing import Any

from numba.core import event


class _InterruptKeeper(event.Listener):
    """Ctrl-C can land in a callback from LLVM, where Python drops it. It is raised afterwards."""

    def __init__(self) -> None:
        self.hooks: list[Any] = []  # compilations nest, and numba runs one at a time
        self.is_interrupted = False

    def on_start(self, started: Any) -> None:
        usual_hook = sys.unraisablehook

        def keep(unraisable: Any) -> None:
            if isinstance(unraisable.exc_value, KeyboardInterrupt):
                self.is_interrupted = True
            else:
                usual_hook(unraisable)

        self.hooks.append(usual_hook)
        sys.unraisablehook = keep

    def on_end(self, ended: Any) -> None:
        sys.unraisablehook = self.hooks.pop()
        if self.is_interrupted:
            self.is_interrupted = False
            raise KeyboardInterrupt


def keep_interrupts() -> None:
    """Let Ctrl-C stop a compilation as it stops anything else."""
    event.register("numba:compile", _InterruptKeeper())
