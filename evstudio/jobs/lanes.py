"""Sixteen floats that kernels hold in vector registers, on any processor.

numba vectorises loops, but never keeps a block of sums in registers across one, and a fast matrix
product needs just that. These functions exist only inside kernels. They take contiguous float32
arrays, index them as if flat, and check no bounds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel

LANES = 16

VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    """numba's name for the vector."""


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda table, kind: models.PrimitiveModel(table, kind, VECTOR))
instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where the first argument, an array, has the item that the second names."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(VECTOR(None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(get_or_insert_function(builder.module, kind, name), arguments, **options)


@instruction
def zeros(typing: Any) -> Any:
    return _lanes(), lambda *_: VECTOR(None)


@instruction
def load(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, VECTOR.as_pointer()), align=4)

    return _lanes(array, types.intp), emit


@instruction
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, VECTOR.as_pointer()), align=4)

    return types.void(array, types.intp, _lanes), emit


@instruction
def add_scaled(typing: Any, array: Any, index: Any, lanes: Any, total: Any) -> Any:
    """`array[index] * lanes + total`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scale = repeated(builder, builder.load(_address(context, builder, signature, arguments)))
        return call(builder, f"llvm.fmuladd.v{LANES}f32", VECTOR, scale, *arguments[2:])

    return _lanes(array, types.intp, _lanes, _lanes), emit


@instruction
def multiply_add(typing: Any, one: Any, other: Any, total: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call(builder, f"llvm.fmuladd.v{LANES}f32", VECTOR, *arguments)

    return _lanes(_lanes, _lanes, _lanes), emit


@instruction
def repeat(typing: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return repeated(builder, arguments[0])

    return _lanes(types.float32), emit


@instruction
def pair_sums(typing: Any, one: Any, other: Any) -> Any:
    """The sums of neighbouring lanes: eight from `one`, and then eight from `other`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = (ir.VectorType(_INDEX, LANES)([*range(odd, 2 * LANES, 2)]) for odd in (0, 1))
        return builder.fadd(*(builder.shuffle_vector(*arguments, each) for each in places))

    return _lanes(_lanes, _lanes), emit


@instruction
def reaching(typing: Any, lanes: Any, limits: Any, otherwise: Any) -> Any:
    """The lanes that are at least their limit, and `otherwise` for the rest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">=", *arguments[:2]), *arguments[::2])

    return _lanes(_lanes, _lanes, _lanes), emit


@instruction
def flushed(typing: Any, lanes: Any, limits: Any) -> Any:
    """The lanes that are larger in size than their limit, and zero for the rest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sizes = call(builder, f"llvm.fabs.v{LANES}f32", VECTOR, arguments[0])
        large = builder.fcmp_ordered(">", sizes, arguments[1])
        return builder.select(large, arguments[0], VECTOR(None))

    return _lanes(_lanes, _lanes), emit


def _arithmetic(operation: str) -> Callable[..., Any]:
    def typed(typing: Any, one: Any, other: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, operation)(*arguments)

        return one(one, one), emit

    typed.__name__ = operation
    return instruction(typed)


plus, minus, times, over = map(_arithmetic, ("fadd", "fsub", "fmul", "fdiv"))


@instruction
def if_above(typing: Any, lanes: Any, limits: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return lanes(lanes, lanes, lanes, lanes), emit


@instruction
def below(typing: Any, lanes: Any, limits: Any) -> Any:
    """A bit for each lane that is less than its limit."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *arguments), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(lanes, lanes), emit


@instruction
def least(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fmin.v{LANES}f32"
        return call(builder, name, ir.FloatType(), *arguments, fastmath=("nnan", "nsz"))

    return types.float32(lanes), emit


@instruction
def larger(typing: Any, one: Any, other: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _lanes(_lanes, _lanes), emit


@instruction
def _holding_largest(typing: Any, lanes: Any, among: Any) -> Any:
    """The first lane that equals the largest value of `among`, or `LANES` if none does."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.v{LANES}f32"
        value = call(builder, name, ir.FloatType(), arguments[1], fastmath=("nnan", "nsz"))
        equal = builder.fcmp_ordered("==", arguments[0], repeated(builder, value))
        lane = builder.cttz(builder.bitcast(equal, ir.IntType(LANES)), ir.IntType(1)(0))
        return builder.zext(lane, ir.IntType(64))

    return types.int64(_lanes, _lanes), emit


@kernel
def argmax(array: NDArray[np.float32], start: int, count: int) -> int:
    """The first place of the largest among `count` items, which fill whole lanes."""
    most = load(array, start)
    for place in range(LANES, count, LANES):
        most = larger(most, load(array, start + place))
    for place in range(0, count, LANES):
        lane: int = _holding_largest(load(array, start + place), most)
        if lane < LANES:
            return place + lane
    return 0
