"""The matrix product of every convolution, with a block of its sums held in registers.

It is written in LLVM's own terms, since numba's loops leave unrolling and registers to chance.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from evstudio.jobs.lanes import LANES, VECTOR, call, instruction, repeated

ROWS = 6
"""Of a block."""

_WIDTHS = 1, 2, 4
WIDTHS = _WIDTHS if binding.get_host_cpu_features().get("avx512f") else _WIDTHS[:1]
"""The vectors in a block's row that fit this processor's registers: AVX2 and NEON hold eight."""

_INDEX, _WORD = ir.IntType(64), ir.IntType(32)
_READ_DATA_INTO_L2 = _WORD(0), _WORD(2), _WORD(1)


@instruction
def multiply(typing: Any, memory: Any, inputs: Any, weights: Any, sums: Any, shape: Any) -> Any:
    """sums[row] = Σ inputs[row, run, i] · weights[run, i], all within `memory`.

    `inputs` is the first place and the steps to the next row and run. `weights` is their first
    place. `sums` is the first place and the step to the next row. `shape` is the blocks of rows,
    the runs, their length, and the vectors in a row of weights. None of these may be 0.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(memory)(context, builder, arguments[0]).data
        source, target, (*counts, vectors) = (
            cgutils.unpack_tuple(builder, arguments[place]) for place in (1, 3, 4)
        )
        for width in _WIDTHS:
            with builder.if_then(builder.icmp_signed("==", vectors, _INDEX(width))):
                _emit_blocks(builder, data, source, arguments[2], target, counts, width)

    return types.void(memory, inputs, types.int64, sums, shape), emit


def _emit_blocks(
    builder: Any, data: Any, source: Any, weights: Any, target: Any, counts: Any, width: int
) -> None:
    (inputs, row_step, run_step), (sums, sums_step), (blocks, runs, length) = source, target, counts

    def address(start: Any, *steps: tuple[Any, Any]) -> Any:
        pointer = builder.gep(data, [start])
        for pair in steps:
            factors = (_INDEX(each) if isinstance(each, int) else each for each in pair)
            pointer = builder.gep(pointer, [builder.mul(*factors)])
        return pointer

    def lanes_at(start: Any, *steps: tuple[Any, Any]) -> Any:
        return builder.bitcast(address(start, *steps), VECTOR.as_pointer())

    terms = builder.mul(runs, length)
    with _loop(builder, blocks) as block:
        first_row = builder.mul(block, _INDEX(ROWS))
        totals = {
            (row, column): cgutils.alloca_once_value(builder, VECTOR(None))
            for row in range(ROWS)
            for column in range(width)
        }
        with _loop(builder, runs) as run, _loop(builder, length) as item:
            term = builder.add(builder.mul(run, length), item)
            # Each block fetches its share of the weights that come after these.
            ahead = builder.add(builder.mul(builder.add(block, _INDEX(width)), terms), term)
            wanted = address(weights, (ahead, LANES))
            call(builder, "llvm.prefetch.p0", ir.VoidType(), wanted, *_READ_DATA_INTO_L2)
            factors = [
                builder.load(lanes_at(weights, (term, width * LANES), (column, LANES)), align=4)
                for column in range(width)
            ]
            for (row, column), total in totals.items():
                steps = (first_row, row_step), (run, run_step), (item, 1), (row, row_step)
                value = repeated(builder, builder.load(address(inputs, *steps)))
                operands = value, factors[column], builder.load(total)
                builder.store(call(builder, f"llvm.fmuladd.v{LANES}f32", VECTOR, *operands), total)
        for (row, column), total in totals.items():
            place = lanes_at(sums, (first_row, sums_step), (row, sums_step), (column, LANES))
            builder.store(builder.load(total), place, align=4)


@contextmanager
def _loop(builder: Any, count: Any) -> Iterator[Any]:
    """`for index in range(count)`, at least once. Unrolled, it would run out of registers."""
    entry, body = builder.block, builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    index = builder.phi(_INDEX)
    yield index
    following = builder.add(index, _INDEX(1))
    index.add_incoming(_INDEX(0), entry)
    index.add_incoming(following, builder.block)
    end = builder.append_basic_block()
    branch = builder.cbranch(builder.icmp_signed("<", following, count), body, end)
    # LLVM wants a loop's options in a node that begins with itself.
    options = builder.module.add_metadata([body.name])
    options.operands = options, builder.module.add_metadata(["llvm.loop.unroll.disable"])
    branch.set_metadata("llvm.loop", options)
    builder.position_at_end(end)
