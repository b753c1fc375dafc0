"""Sixteen floats that kernels hold in vector registers, on any processor.

numba vectorises loops, but never keeps a block of sums in registers across one, and a fast matrix
product needs just that. These functions exist only inside kernels. They take contiguous float32
arrays, index them as if flat, and check no bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

LANES = 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    """numba's name for the vector."""


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda table, kind: models.PrimitiveModel(table, kind, _VECTOR))
_instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where the first argument, an array, has the item that the second names."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(get_or_insert_function(builder.module, kind, name), arguments, **options)


@_instruction
def zeros(typing: Any) -> Any:
    return _lanes(), lambda *_: _VECTOR(None)


@_instruction
def load(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _lanes(array, types.intp), emit


@_instruction
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.void(array, types.intp, _lanes), emit


@_instruction
def add_scaled(typing: Any, array: Any, index: Any, lanes: Any, total: Any) -> Any:
    """`array[index] * lanes + total`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scale = _repeated(builder, builder.load(_address(context, builder, signature, arguments)))
        return _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, scale, *arguments[2:])

    return _lanes(array, types.intp, _lanes, _lanes), emit


@_instruction
def largest(typing: Any, lanes: Any) -> Any:
    """The largest value, and the first lane that holds it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.v{LANES}f32"
        value = _call(builder, name, ir.FloatType(), arguments[0], fastmath=("nnan", "nsz"))
        equal = builder.fcmp_ordered("==", arguments[0], _repeated(builder, value))
        bits = builder.zext(builder.bitcast(equal, ir.IntType(LANES)), _INDEX)
        lane = builder.cttz(bits, ir.IntType(1)(0))
        return context.make_tuple(builder, signature.return_type, (value, lane))

    return types.Tuple((types.float32, types.int32))(_lanes), emit
