"""More that kernels can do with FEAST's `lanes`, and a block of a matrix product in registers."""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from evstudio.analysis.feast.lanes import LANES

ROWS = 6
"""Of a block."""

WIDEST = 4 if binding.get_host_cpu_features().get("avx512f") else 1
"""The vectors in a block's row, such that its sums fit the registers: AVX2 and NEON hold eight."""

_instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _arithmetic(operation: str) -> Callable[..., Any]:
    def instruction(typing: Any, one: Any, other: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, operation)(*arguments)

        return one(one, one), emit

    instruction.__name__ = operation
    return _instruction(instruction)


plus, minus, times, over = map(_arithmetic, ("fadd", "fsub", "fmul", "fdiv"))


@_instruction
def if_above(typing: Any, lanes: Any, limits: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return lanes(lanes, lanes, lanes, lanes), emit


@_instruction
def below(typing: Any, lanes: Any, limits: Any) -> Any:
    """A bit for each lane that is less than its limit."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *arguments), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(lanes, lanes), emit


@_instruction
def least(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fmin.v{LANES}f32"
        return _call(builder, name, ir.FloatType(), *arguments)

    return types.float32(lanes), emit


@_instruction
def multiply_block(
    typing: Any, memory: Any, inputs: Any, weights: Any, sums: Any, shape: Any
) -> Any:
    """sums[row] = Σ inputs[row, run, i] · weights[run, i] for `ROWS` rows, all within `memory`.

    `inputs` is the first place and the steps to the next row and run. `weights` is their first
    place and one to fetch into the cache meanwhile. `sums` is the first place and the step to the
    next row. `shape` is the runs, their length, and the vectors in a row of weights.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(memory)(context, builder, arguments[0]).data
        *places, (runs, length, vectors) = (cgutils.unpack_tuple(builder, a) for a in arguments[1:])
        for width in range(1, WIDEST + 1):
            with builder.if_then(builder.icmp_signed("==", vectors, vectors.type(width))):
                _emit_block(builder, data, places, runs, length, width)

    return types.void(memory, inputs, weights, sums, shape), emit


def _emit_block(builder: Any, data: Any, places: Any, runs: Any, length: Any, width: int) -> None:
    (first, row_step, run_step), (weights, ahead), (sums, sums_step) = places
    vector, whole, word = ir.VectorType(ir.FloatType(), LANES), first.type, ir.IntType(32)

    def address(start: Any, *steps: tuple[Any, Any]) -> Any:
        pointer = builder.gep(data, [start])
        for pair in steps:
            factors = (whole(each) if isinstance(each, int) else each for each in pair)
            pointer = builder.gep(pointer, [builder.mul(*factors)])
        return pointer

    def lanes_at(start: Any, *steps: tuple[Any, Any]) -> Any:
        return builder.bitcast(address(start, *steps), vector.as_pointer())

    totals = [
        [cgutils.alloca_once_value(builder, vector(None)) for _ in range(width)]
        for _ in range(ROWS)
    ]
    with cgutils.for_range(builder, runs) as run, cgutils.for_range(builder, length) as item:
        term = builder.add(builder.mul(run.index, length), item.index)
        reading, second_level, of_data = word(0), word(2), word(1)
        wanted = address(ahead, (term, LANES))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), wanted, reading, second_level, of_data)
        factors = [
            builder.load(lanes_at(weights, (term, width * LANES), (column, LANES)), align=4)
            for column in range(width)
        ]
        for row, row_totals in enumerate(totals):
            place = address(first, (row, row_step), (run.index, run_step), (item.index, 1))
            value = builder.insert_element(vector(None), builder.load(place), word(0))
            value = builder.shuffle_vector(value, value, ir.VectorType(word, LANES)(None))
            for factor, total in zip(factors, row_totals, strict=True):
                terms = value, factor, builder.load(total)
                builder.store(_call(builder, f"llvm.fmuladd.v{LANES}f32", vector, *terms), total)
    for row, row_totals in enumerate(totals):
        for column, total in enumerate(row_totals):
            target = lanes_at(sums, (row, sums_step), (column, LANES))
            builder.store(builder.load(total), target, align=4)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
