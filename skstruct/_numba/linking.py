"""Compile a subkernel only as far as its callers need it.

numba optimises each function together with all that it calls, and emits machine code for it. Down
a chain of calls, the innermost are so compiled once for every level. A subkernel runs only inside a
kernel, so here it is merely linked, and the kernel is optimised once.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class LinkingCompiler(Compiler):
    """numba's own pipeline, writing to a library that is never run."""

    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        super().__init__(typing, target, _LinkedLibrary(target.codegen(), "subkernel"), *others)


class _LinkedLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return _NoMachineCode(self._codegen)


class _NoMachineCode:
    """A code generator that does not write the address of an environment into machine code."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: Any) -> None:
        pass
