"""Threads that share the stages of one step, without going back to Python between them.

The leader posts each stage on a board, cut into pieces, and takes on those that nobody else does.
So it never waits for a thread that has yet to start.
"""

import os
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from evstudio.analysis.asynchronous.product import ROWS
from evstudio.analysis.asynchronous.stages import Memory, Pairs, Stage
from evstudio.analysis.asynchronous.tiles import recompute
from evstudio.jobs.kernels import inlined, spliced
from evstudio.jobs.lanes import call, instruction

type Board = NDArray[np.int64]
"""The notice, and the number of pieces that are done. A notice is stage · 2³² + pieces · 2¹⁶ + the
next piece, so that one addition claims a piece and tells what it is."""

CLOSED = -(2**62)
"""The notice once the step is over."""

_PIECES_EACH = 8


def _atomic(operation: str) -> Any:
    """board[place] gets the operation's result, and what it held before is returned."""

    def typed(typing: Any, board: Any, place: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = context.make_array(board)(context, builder, arguments[0]).data
            address = builder.gep(data, [arguments[1]])
            return builder.atomic_rmw(operation, address, arguments[2], "seq_cst")

        return types.int64(board, types.int64, types.int64), emit

    typed.__name__ = operation
    return instruction(typed)


_add, _swap = _atomic("add"), _atomic("xchg")


@instruction
def _poll(typing: Any, board: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(board)(context, builder, arguments[0]).data
        return builder.load_atomic(builder.gep(data, [arguments[1]]), "acquire", 8)

    return types.int64(board, types.int64), emit


@instruction
def give_way(typing: Any) -> Any:
    """On a busy machine, the thread that this one waits for may need its core."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        if hasattr(os, "sched_yield"):
            call(builder, "sched_yield", ir.IntType(32))

    return types.void(), emit


@inlined
def post(board: Board, stage: Stage, index: int, threads: int) -> int:
    """Returns the number of pieces."""
    rows = stage.count << stage.carries
    rounds = min((rows - 1) // (threads * stage.chunk) + 1, _PIECES_EACH)
    pieces: int = min(threads * rounds, (rows + ROWS - 1) // ROWS) if threads > 1 else 1
    board[1] = 0
    _swap(board, 0, (index << 32) + (pieces << 16))
    return pieces


@spliced
def take_piece(
    memory: Memory,
    pairs: Pairs,
    stages: NDArray[np.void],
    board: Board,
    scratch: int,
    now: np.float32,
) -> bool:
    """Recompute a piece of the posted stage, and say whether one was left."""
    notice = _poll(board, 0)
    if notice & 0xFFFF < notice >> 16 & 0xFFFF:
        notice = _add(board, 0, 1)
    index, pieces, piece = notice >> 32, notice >> 16 & 0xFFFF, notice & 0xFFFF
    if piece < pieces:
        stage: Stage = stages[index]
        block = ROWS >> stage.carries
        blocks = (stage.count + block - 1) // block
        start, stop = blocks * piece // pieces * block, blocks * (piece + 1) // pieces * block
        recompute(memory, pairs, stages, index, (start, min(stop, stage.count)), scratch, now)
        _add(board, 1, 1)
    return bool(piece < pieces)


@inlined
def pieces_done(board: Board) -> int:
    return int(_poll(board, 1))


@inlined
def is_open(board: Board) -> bool:
    return bool(_poll(board, 0) >= 0)
