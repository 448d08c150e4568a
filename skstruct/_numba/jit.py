"""The decorators that compile kernels."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba

from skstruct._numba.compiling import watch_compilations

Function = TypeVar("Function", bound=Callable[..., Any])
FastMath = bool | set[str]

watch_compilations()


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, fastmath: FastMath = False) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, fastmath: FastMath = False) -> Any:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""

    def decorate(function: Any) -> Any:
        return _compile(function, is_kernel=True, fastmath=fastmath, forceinline=False, _nrt=True)

    return decorate if function is None else decorate(function)


@overload
def subkernel(function: Function, /) -> Function: ...
@overload
def subkernel(
    *, inline: bool = False, fastmath: FastMath = False
) -> Callable[[Function], Function]: ...
def subkernel(function: Any = None, /, *, inline: bool = False, fastmath: FastMath = False) -> Any:
    """Compile a function that only kernels call; calling it from Python crashes.

    It has no Python wrapper, which shortens compilation, and counts no references, which makes
    passing arrays free. So it must neither allocate nor return an array.
    """

    def decorate(function: Any) -> Any:
        return _compile(
            function,
            is_kernel=False,
            fastmath=fastmath,
            forceinline=inline,
            _nrt=False,
            no_cpython_wrapper=True,
        )

    return decorate if function is None else decorate(function)


def _compile(function: Any, *, is_kernel: bool, **options: Any) -> Any:
    # Every option is spelled out, since numba lets a callee inherit unset ones from whichever
    # caller happens to be compiled first.
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    if dispatcher is not function:  # NUMBA_DISABLE_JIT hands the function back
        with contextlib.suppress(AttributeError):
            _ignore_literals(dispatcher)
        if is_kernel:
            with contextlib.suppress(ImportError, AttributeError):
                from skstruct._numba.cache import attach_cache

                attach_cache(dispatcher)
    return dispatcher


def _ignore_literals(dispatcher: Any) -> None:
    """Stop numba from compiling a callee once more for each constant that it is passed.

    numba has no option for this, which saves a fifth of the adaptor grammar's first use.
    """
    resolve = dispatcher.get_call_template

    def resolve_plain_types(args: Any, keywords: Any) -> Any:
        plain = numba.types.unliteral
        return resolve(tuple(map(plain, args)), {k: plain(v) for k, v in dict(keywords).items()})

    dispatcher.get_call_template = resolve_plain_types
