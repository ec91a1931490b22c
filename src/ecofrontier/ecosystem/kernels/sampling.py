"""One grid's classes at the centres of another grid's cells."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ecofrontier.lp.compiling import Kernel

KNOT_STEP = 16  # cells; between knots this close, a change of projection is as good as linear


def _build(stamp: int) -> Callable[..., int]:
    def sample(source: Any, columns: Any, rows: Any, cells: Any) -> int:
        """Cell (i, j * KNOT_STEP) lies at (rows[i, j], columns[i, j]) in the source."""
        height, width = source.shape
        for row in range(cells.shape[0]):
            for column in range(cells.shape[1]):
                knot, along = column // KNOT_STEP, column % KNOT_STEP / KNOT_STEP
                x = columns[row, knot] + along * (columns[row, knot + 1] - columns[row, knot])
                y = rows[row, knot] + along * (rows[row, knot + 1] - rows[row, knot])
                if 0 <= x < width and 0 <= y < height:
                    cells[row, column] = source[int(y), int(x)]
        return stamp

    return sample


_KERNEL = Kernel("the resampling of rasters", _build)


def compiled() -> Callable[..., int]:
    cells, knots = np.empty((2, 2), np.uint8), np.empty((2, 2))
    return _KERNEL.ready_for(lambda: (cells, knots, knots, cells))
