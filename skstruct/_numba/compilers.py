"""numba's own pipeline, less the work that it repeats.

numba optimises each function alone, then together with all that it calls, and emits machine code
for it. Down a chain of calls, the innermost are so compiled once for every level. A subkernel runs
only inside a kernel, so here it is merely linked, and the kernel is optimised once.
"""

import contextlib
import gc
from typing import Any

from llvmlite import binding as llvm
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.datamodel.models import TupleModel
from numba.extending import register_model

from skstruct._numba.memories import TypingMemory, remember_sizes

# Passes for what no kernel holds: closures, `with`, `literally`, and code to inline or unroll.
_IDLE_PASSES = {
    "InlineClosureLikes",
    "WithLifting",
    "MakeFunctionToJitFunction",
    "InlineInlinables",
    "FindLiterallyCalls",
    "LiteralUnroll",
    "LiteralPropagationSubPipelinePass",
    "NopythonRewrites",
}


class _QuickCompiler(Compiler):
    def __init__(self, typing: Any, *others: Any) -> None:
        super().__init__(typing, *others)
        target = self.state.targetctx  # this function's own copy
        memory = TypingMemory(typing, bool(self.state.flags.fastmath))
        self.state.typingctx = target.typing_context = memory
        with contextlib.suppress(AttributeError):
            target.get_abi_sizeof = remember_sizes(target.get_abi_sizeof)

    def define_pipelines(self) -> Any:
        pipelines = super().define_pipelines()
        for manager in pipelines:
            manager.passes = [p for p in manager.passes if p[0].__name__ not in _IDLE_PASSES]
        return pipelines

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
        super().__init__(typing, target, library, *others)


class SubkernelCompiler(_QuickCompiler):
    """Writes to a library that is never run."""

    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        library = _LinkedLibrary(target.codegen(), "subkernel")
        super().__init__(typing, target, library, *others)


class _WholeTuple(TupleModel):
    """A tuple that is passed as one value. numba would write code to pass each array's fields."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


@register_model(types.NamedTuple)
def _model_named_tuple(manager: Any, kind: Any) -> Any:
    is_ours = kind.instance_class.__module__.startswith("skstruct.")
    return (_WholeTuple if is_ours else TupleModel)(manager, kind)


class _Library(JITCodeLibrary):
    """Optimises in one pass, or as numba does if a release has moved the names used here."""

    def add_linking_library(self, library: Any) -> None:
        for each in (library, *getattr(library, "callees", ())):
            super().add_linking_library(each)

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
    """It only lists its callees, so that each is copied once: into the kernel."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.callees: dict[Any, None] = {}

    def add_linking_library(self, library: Any) -> None:
        self.callees |= dict.fromkeys((library, *getattr(library, "callees", ())))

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
