"""Eight floats at a time, for compiled code.

The kernel's loops run over six to ten rows, too few for Numba to vectorise by itself. These
functions hand it LLVM's portable vector type, which becomes AVX-512, AVX2, SSE or NEON as the
processor allows. They can be called from compiled functions only.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8
Lanes = Any  # how annotations name a value of the vector type

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """Pointer to array[index], from the first two arguments of a call."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    is_tuple = isinstance(kinds[1], types.BaseTuple)
    index = cgutils.unpack_tuple(builder, values[1]) if is_tuple else [values[1]]
    pointer = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(pointer, _VECTOR.as_pointer())


def _llvm(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, values)


def _emits(result: Any, kinds: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    return result(*kinds), lambda _context, builder, _signature, values: emit(builder, *values)


@intrinsic
def load(_typing: Any, array: Any, index: Any) -> Any:
    """The eight values from array[index] on, along the last axis."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values), align=8)

    return _lanes(array, index), emit


@intrinsic
def store(_typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature.args, values), align=8)

    return types.none(array, index, value), emit


@intrinsic
def splat(_typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(builder: Any, number: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _emits(_lanes, (types.float64,), emit)


@intrinsic
def count_from(_typing: Any, start: Any) -> Any:
    """start + (0, 1, ..., 7)."""
    ramp = _VECTOR([float(number) for number in range(LANES)])
    return _emits(_lanes, (start,), lambda builder, value: builder.fadd(value, ramp))


@intrinsic
def lane(_typing: Any, vector: Any, position: Any) -> Any:
    return _emits(types.float64, (vector, types.int64), ir.IRBuilder.extract_element)


@intrinsic
def times(_typing: Any, a: Any, b: Any) -> Any:
    return _emits(_lanes, (a, b), ir.IRBuilder.fmul)


@intrinsic
def over(_typing: Any, a: Any, b: Any) -> Any:
    return _emits(_lanes, (a, b), ir.IRBuilder.fdiv)


@intrinsic
def fma(_typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""
    return _emits(_lanes, (a, b, c), lambda builder, *values: _llvm(builder, "fmuladd", *values))


@intrinsic
def absolute(_typing: Any, a: Any) -> Any:
    return _emits(_lanes, (a,), lambda builder, value: _llvm(builder, "fabs", value))


def _chooser(comparison: str) -> Any:
    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, a, b), then, otherwise)

    @intrinsic
    def choose(_typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return _emits(_lanes, (a, b, then, otherwise), emit)

    return choose


if_greater = _chooser(">")
if_equal = _chooser("==")


@intrinsic
def largest(_typing: Any, vector: Any) -> Any:
    """The largest lane."""

    def emit(builder: Any, value: Any) -> Any:
        for distance in (4, 2, 1):
            swap = ir.VectorType(ir.IntType(32), LANES)([i ^ distance for i in range(LANES)])
            other = builder.shuffle_vector(value, value, swap)
            value = builder.select(builder.fcmp_ordered(">", value, other), value, other)
        return builder.extract_element(value, ir.IntType(32)(0))

    return _emits(types.float64, (vector,), emit)
