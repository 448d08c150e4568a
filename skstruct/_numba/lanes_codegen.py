"""The LLVM code behind `lanes`. It uses no instruction of any one CPU."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16
# By the number of bits in a float:
EXP_CUTOFF = {32: -50.0, 64: -300.0}
_MANTISSA_BITS = {32: 23, 64: 52}
_EXP_TERMS = {32: 7, 64: 13}
_LOG_TERMS = {32: 5, 64: 11}

Function = TypeVar("Function", bound=Callable[..., Any])
_INDICES = ir.VectorType(ir.IntType(32), LANES)


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


class _Emitter:
    """Emits one call. Its first argument, an array or lanes, sets the type of float."""

    def __init__(self, context: Any, builder: Any, call: Any, values: Any) -> None:
        self.context, self.builder, self.kinds, self.values = context, builder, call.args, values
        self.dtype = _float_of(call.args[0])
        self.bits = self.dtype.bitwidth
        self.floats = context.get_value_type(LanesType(self.dtype))
        self.integers = ir.VectorType(ir.IntType(self.bits), LANES)

    def _constant(self, value: float) -> Any:
        return ir.Constant(self.floats, [value] * LANES)

    def _shuffle(self, first: Any, second: Any, sources: Any) -> Any:
        return self.builder.shuffle_vector(first, second, ir.Constant(_INDICES, list(sources)))

    def _broadcast(self, scalar: Any) -> Any:
        empty = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
        single = self.builder.insert_element(empty, scalar, ir.IntType(32)(0))
        return self._shuffle(single, empty, [0] * LANES)

    def _cast(self, position: int, kind: Any) -> Any:
        return self.context.cast(self.builder, self.values[position], self.kinds[position], kind)

    def _lanes(self, position: int) -> Any:
        if isinstance(self.kinds[position], LanesType):
            return self.values[position]
        return self._broadcast(self._cast(position, self.dtype))

    def _pointer(self) -> Any:
        context, builder, kind = self.context, self.builder, self.kinds[0]
        array = context.make_array(kind)(context, builder, self.values[0])
        if isinstance(self.kinds[1], types.BaseTuple):
            index = self._cast(1, types.UniTuple(types.intp, kind.ndim))
            index = cgutils.unpack_tuple(builder, index)
        else:
            index = [self._cast(1, types.intp)]
        check = context.enable_boundscheck
        for offset in (LANES - 1, 0):  # the last lane is visited only for the bounds check
            lane = [*index[:-1], builder.add(index[-1], index[-1].type(offset))]
            pointer = cgutils.get_item_pointer(context, builder, kind, array, lane, False, check)
        vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
        return builder.bitcast(pointer, vector.as_pointer())

    def _larger(self, first: Any, second: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(">", first, second), first, second)

    def _reduce(self, combine: Any) -> Any:
        lanes = self.values[0]
        for half in (8, 4, 2, 1):
            lanes = combine(lanes, self._shuffle(lanes, lanes, (i ^ half for i in range(LANES))))
        return self.builder.extract_element(lanes, ir.IntType(32)(0))

    def _multiply_add(self, first: Any, second: Any, third: Any) -> Any:
        product = self.builder.fmul(first, second, flags=["contract"])
        return self.builder.fadd(product, third, flags=["contract"])

    def _polynomial(self, lanes: Any, coefficients: list[float]) -> Any:
        result = self._constant(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            result = self._multiply_add(result, lanes, self._constant(coefficient))
        return result

    def arithmetic(self, instruction: str) -> Any:
        return getattr(self.builder, instruction)(
            self.values[0], self._lanes(1), flags=["contract"]
        )

    def load(self) -> Any:
        lanes = self.builder.load(self._pointer(), align=4)
        is_count = self.kinds[0].dtype == types.int32
        return self.builder.sitofp(lanes, self.floats) if is_count else lanes

    def store(self) -> Any:
        self.builder.store(self.values[2], self._pointer(), align=4)
        return self.context.get_dummy_value()

    def fill(self) -> Any:
        return self._lanes(1)

    def convert(self) -> Any:
        resize = self.builder.fpext if self.bits == 64 else self.builder.fptrunc
        return resize(self.values[1], self.floats)

    def spike(self) -> Any:
        lane = self._broadcast(self._cast(1, types.int32))
        is_lane = self.builder.icmp_signed("==", lane, ir.Constant(_INDICES, list(range(LANES))))
        return self.builder.select(is_lane, self._lanes(2), self._constant(0.0))

    def if_at_least(self) -> Any:
        holds = self.builder.fcmp_ordered(">=", self.values[0], self._lanes(1))
        return self.builder.select(holds, self._lanes(2), self._lanes(3))

    def maximum(self) -> Any:
        return self._larger(self.values[0], self._lanes(1))

    def total(self) -> Any:
        return self._reduce(self.builder.fadd)

    def largest(self) -> Any:
        return self._reduce(self._larger)

    def running_total(self) -> Any:
        lanes = self.values[0]
        for shift in (1, 2, 4, 8):
            sources = (LANES + i - shift for i in range(LANES))
            lanes = self.builder.fadd(lanes, self._shuffle(self._constant(0.0), lanes, sources))
        return lanes

    def exp(self) -> Any:
        """Write x = n log 2 + r; then exp(r) is a short series, and n goes to the exponent."""
        builder, lanes, mantissa = self.builder, self.values[0], _MANTISSA_BITS[self.bits]
        rounder = self._constant(1.5 * 2.0**mantissa)  # adding it leaves n in the lowest bits
        shifted = self._multiply_add(lanes, self._constant(1 / math.log(2)), rounder)
        power = builder.fsub(shifted, rounder)
        remainder = self._multiply_add(power, self._constant(-math.log(2)), lanes)
        terms = [1 / math.factorial(n) for n in range(_EXP_TERMS[self.bits])]
        series = builder.bitcast(self._polynomial(remainder, terms), self.integers)
        shift = ir.Constant(self.integers, [mantissa] * LANES)
        exponent = builder.shl(builder.bitcast(shifted, self.integers), shift)
        result = builder.bitcast(builder.add(series, exponent), self.floats)
        in_range = builder.fcmp_ordered(">=", lanes, self._constant(EXP_CUTOFF[self.bits]))
        return builder.select(in_range, result, self._constant(0.0))

    def log(self) -> Any:
        """Write x = 2^n m with m near 1; then log(m) = 2 atanh((m - 1) / (m + 1))."""
        builder, one = self.builder, self._constant(1.0)
        shift = ir.Constant(self.integers, [_MANTISSA_BITS[self.bits]] * LANES)
        bits = builder.bitcast(self.values[0], self.integers)
        lowest = builder.bitcast(self._constant(math.sqrt(0.5)), self.integers)
        power = builder.ashr(builder.sub(bits, lowest), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(power, shift)), self.floats)
        ratio = builder.fdiv(builder.fsub(mantissa, one), builder.fadd(mantissa, one))
        terms = [2 / (2 * n + 1) for n in range(_LOG_TERMS[self.bits])]
        series = builder.fmul(ratio, self._polynomial(builder.fmul(ratio, ratio), terms))
        power = builder.sitofp(builder.trunc(power, _INDICES), self.floats)
        return self._multiply_add(power, self._constant(math.log(2)), series)


def _float_of(kind: Any) -> Any:
    return types.float32 if kind.dtype == types.int32 else kind.dtype


def _register(function: Any, first: Any, method: str, *options: str) -> None:
    @functools.wraps(function)  # numba reads the parameters
    def result_type(*kinds: Any) -> Any:
        if not isinstance(kinds[0], first) or getattr(kinds[0], "layout", "C") != "C":
            return None
        dtype = _float_of(kinds[0])
        return {"store": types.none, "total": dtype, "largest": dtype}.get(method, LanesType(dtype))

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return getattr(_Emitter(context, builder, call, values), method)(*options)

    type_callable(function)(lambda context: result_type)
    for kind in first:
        lower_builtin(function, kind, types.VarArg(types.Any))(emit)


def compiled(function: Function) -> Function:
    """Make kernels that call this function emit the `_Emitter` method of the same name."""
    _register(function, (LanesType, types.Array), function.__name__)
    return function


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _register(getattr(operator, _prefix + _name), (LanesType,), "arithmetic", _instruction)
