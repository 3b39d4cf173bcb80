"""Copies of some rows, of any kind of data, that say nothing of the other rows."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import cells_of
from ._kinds import is_datasets_column, is_frame, is_pandas, is_sparse, is_tensor
from ._lists import holds_lists, stacked


def as_rows(X: Any) -> Any:
    """`X` in a form from which `take` can copy rows."""
    if is_datasets_column(X):
        return cells_of(X)
    if is_sparse(X):
        return X.tocsr()
    if is_frame(X):
        from . import _frames

        return _frames.eager(X)
    if is_pandas(X) or is_tensor(X) or isinstance(X, list | tuple | np.ndarray):
        return X
    if hasattr(X, "__array__"):
        return np.asarray(X)
    raise TypeError(f"X must be an array, a list, a tensor, a sparse matrix or a data frame, not {type(X).__name__}")


def with_lists_stacked(X: Any) -> Any:
    """A lone column of lists of one length as a matrix, which estimators take. Other rows stay as they are."""
    is_column = (is_pandas(X) or isinstance(X, np.ndarray)) and X.ndim == 1
    if not is_column:
        return X
    cells = np.asarray(X)
    try:
        return stacked(cells, "X") if holds_lists(cells) else X
    except ValueError:
        # Lists of different lengths, such as tokens, are for the model to read.
        return X


def count(X: Any) -> int:
    return int(X.shape[0]) if is_sparse(X) else len(X)


def take(X: Any, positions: NDArray[np.intp], trained_on: Any = None) -> Any:
    """The rows at `positions`. Any categories start with those of `trained_on`, so that they keep their codes."""
    if is_frame(X) or is_pandas(X):
        from . import _frames

        return _frames.take(X, positions, trained_on)
    if isinstance(X, list | tuple):
        return [_take_item(X[position]) for position in positions]
    if is_tensor(X):
        return X.detach()[positions.tolist()]
    part = X[positions]
    if part.dtype.kind in "US":
        # The type's width is that of the longest text in any row.
        return np.array(part.tolist())
    return copy.deepcopy(part) if part.dtype == object else part


def _take_item(item: Any) -> Any:
    # A deep copy of a tensor's row would bring all the tensor's memory with it.
    return item.detach().clone() if is_tensor(item) else copy.deepcopy(item)
