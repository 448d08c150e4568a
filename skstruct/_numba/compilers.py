"""numba's own pipeline, less the work that it repeats.

numba optimises each function alone, then together with all that it calls, and emits machine code
for it. Down a chain of calls, the innermost are so compiled once for every level. A subkernel runs
only inside a kernel, so here it is merely linked, and the kernel is optimised once.
"""

import gc
from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _QuickCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        # Compiling makes millions of objects, and the collector would walk them again and again.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class KernelCompiler(_QuickCompiler):
    """Writes machine code that can be cached."""

    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        library = _Library(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(_OperatorMemory(typing), target, library, *others)


class SubkernelCompiler(_QuickCompiler):
    """Writes to a library that is never run."""

    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        library = _LinkedLibrary(target.codegen(), "subkernel")
        super().__init__(_OperatorMemory(typing), target, library, *others)


_OPERATOR_TYPES: dict[Any, Any] = {}


class _OperatorMemory:
    """A typing context that works out the type of `a + b` or `a[b]` once for each pair of types."""

    def __init__(self, typing: Any) -> None:
        self._typing = typing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._typing, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        operator = getattr(function, "typing_key", function)
        if getattr(operator, "__module__", None) != "_operator":
            return self._typing.resolve_function_type(function, arguments, keywords)
        key = operator, *arguments
        if key not in _OPERATOR_TYPES:
            _OPERATOR_TYPES[key] = self._typing.resolve_function_type(function, arguments, keywords)
        return _OPERATOR_TYPES[key]


class _Library(JITCodeLibrary):
    """Optimises in one pass, or as numba does if a release has moved the names used here."""

    def _optimize_functions(self, module: Any) -> None:
        try:
            module.data_layout = self._codegen._data_layout
        except AttributeError:
            super()._optimize_functions(module)

    def _optimize_final_module(self) -> None:
        try:
            options = llvm.create_pipeline_tuning_options(speed_level=2)
            # The hot loops are in lanes already, so unrolling only makes more code to compile.
            options.loop_vectorization, options.loop_unrolling = True, False
            builder = llvm.create_pass_builder(self._codegen._tm, options)
            passes = builder.getModulePassManager()
            passes.add_refprune_pass()
            passes.run(self._final_module, builder)
        except AttributeError:
            super()._optimize_final_module()


class _LinkedLibrary(_Library):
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
