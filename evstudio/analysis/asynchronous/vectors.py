"""More that kernels can do with FEAST's `lanes`."""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from evstudio.analysis.feast.lanes import LANES

instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a kernel's inner loop, where a call would cost more than the work."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", **options)(function))


def spliced[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel between others. Compiled by itself, it would compile all that it calls once more."""
    return cast(Function, numba.njit(inline="always")(function))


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


def call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, **options)
