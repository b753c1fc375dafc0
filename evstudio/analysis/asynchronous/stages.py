"""The table that the kernels run: a stage for the surface, and one for each layer.

A convolution and a 2×2 pool after it make one stage. A stage is recomputed in tiles, of one cell or
of 2×2. Places and steps count floats in one block of memory, where channels come last.

Time counts τ from an origin. A stage that `carries` holds, for each value, a line: its rate (the
update matrix F, negated) and what it would have been at the origin. Other stages hold the values
themselves. Each tile is due at the time up to which it holds good, which is ∞ if it is at rest.
One whose input has changed is due at −1, or at −∞ if it may have come to rest by that.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_OUTPUT = (
    *("channels", "rows", "columns"),
    "values",  # The place of the first cell, inside the next stage's padding.
    "rates",  # The step from a value to its rate.
    *("line", "pitch"),  # The steps to the next row and column.
)
_TILES = (
    *("side", "tile_rows", "tile_columns"),
    *("due", "due_line"),  # The tiles' times, and the step to their next row.
    *("listed", "count"),  # The tiles of this step, in `pairs`.
    *("reads_rows", "reads_columns"),  # In `pairs`: for each tile, a range of the stage before.
    *("feeds_rows", "feeds_columns"),  # And for each tile of the stage before, a range of these.
    "work",  # What a tile costs, in products of vectors.
    "carries",
    "pause",  # The steps until it may carry rates again.
)
_PATCHES = (
    *("corner", "down", "across"),  # The first tile's input, and the steps to the next tile's.
    *("patch_rows", "patch_line"),
    "patch",  # In a thread's scratch: the step to the next tile's patch,
    "chunk",  # and how many it holds.
)
_PRODUCT = (
    "grid",  # The side of a tile's square of products: 4 for Winograd's, 0 for a pool.
    *("grid_down", "grid_across"),  # The steps between their inputs.
    *("runs", "run"),  # Each sums over so many stretches of input, so long.
    *("weights", "weights_step", "width", "bias"),  # Weights lie in panels of `width` vectors.
    *("sums", "sums_step", "sums_down", "sums_across"),  # In scratch, by tile and within one.
    *("pool_rows", "pool_columns"),
)
STAGE = np.dtype(
    [(name, np.int64) for name in (*_OUTPUT, *_TILES, *_PATCHES, *_PRODUCT)]
    + [("slope", np.float32)],
    align=True,
)

type Memory = NDArray[np.float32]
type Pairs = NDArray[np.int32]
type Stage = Any
"""A record of `STAGE`. Kernels read its fields as attributes."""
