"""Columns whose cells are lists of numbers, which is how embeddings are often kept."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import as_array
from ._kinds import is_tensor


def holds_lists(cells: NDArray[Any]) -> bool:
    """Whether this is one column, and some cell of it is a list of numbers."""
    return cells.ndim == 1 and cells.dtype == object and any(_numbers_in(cell) is not None for cell in cells)


def stacked(cells: NDArray[Any], name: str) -> NDArray[Any]:
    """One array, with a row for each cell."""
    rows: list[NDArray[Any]] = []
    for number, cell in enumerate(cells, start=1):
        row = _numbers_in(cell)
        if row is None:
            raise ValueError(f"{name} holds lists of numbers, but row {number} has {cell!r:.60}")
        if rows and row.shape != rows[0].shape:
            raise ValueError(
                f"{name} holds lists of different lengths: row 1 has the shape {rows[0].shape}, and row {number} has "
                f"{row.shape}"
            )
        rows.append(row)
    return np.stack(rows)


def _numbers_in(cell: Any) -> NDArray[Any] | None:
    """None unless the cell is a list of numbers, or of such lists."""
    if not (isinstance(cell, list | tuple | np.ndarray) or is_tensor(cell)):
        return None
    numbers = as_array(cell)
    if numbers.dtype == object:
        # Arrow gives a list of lists as an array of arrays.
        numbers = as_array(numbers.tolist())
    if numbers.ndim == 0 or numbers.size == 0 or numbers.dtype.kind not in "biuf":
        return None
    return numbers
