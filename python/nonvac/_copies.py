"""Copies of some rows, of any kind of data, that say nothing of the other rows."""

import copy
import hashlib
import pickle
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import as_array, is_frame, is_series, is_sparse, is_tensor


def as_rows(X: Any) -> Any:
    """`X` in a form from which `take` can copy rows."""
    if is_sparse(X):
        return X.tocsr()
    if is_frame(X) or is_series(X) or is_tensor(X) or isinstance(X, list | tuple | np.ndarray):
        return X
    if hasattr(X, "__array__"):
        return np.asarray(X)
    raise TypeError(f"X must be an array, a list, a tensor, a sparse matrix or a data frame, not {type(X).__name__}")


def count(X: Any) -> int:
    return int(X.shape[0]) if is_sparse(X) else len(X)


def take(X: Any, positions: NDArray[np.intp], trained_on: Any = None) -> Any:
    """The rows at `positions`. Any categories start with those of `trained_on`, so that they keep their codes."""
    if is_series(X):
        return _take_series(X, positions, trained_on)
    if is_frame(X):
        # In a sorted file, the index would tell of the rows that are left out.
        part = X.take(positions).reset_index(drop=True)
        part.attrs = {}
        for column in (column for column, dtype in enumerate(X.dtypes) if dtype == "category"):
            earlier = None if trained_on is None else trained_on.iloc[:, column]
            part.isetitem(column, _take_series(X.iloc[:, column], positions, earlier))
        return part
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


def _take_series(series: Any, positions: NDArray[np.intp], trained_on: Any) -> Any:
    part = series.take(positions).reset_index(drop=True)
    part.attrs = {}
    if part.dtype != "category":
        return part
    # The list of categories, and often their order, was made from all rows.
    used = list(part.cat.remove_unused_categories().cat.categories)
    if not part.cat.ordered:
        used.sort(key=lambda category: (type(category).__name__, category))
    known = dict.fromkeys([] if trained_on is None else trained_on.cat.categories)
    return part.cat.set_categories([*known, *(category for category in used if category not in known)])


def fingerprints(X: Any) -> NDArray[np.float32]:
    """Four numbers for each row, which are equal only for equal rows. They let the library look for copies."""
    digests = b"".join(hashlib.blake2b(row, digest_size=16).digest() for row in _row_bytes(X))
    return ((np.frombuffer(digests, np.uint32).reshape(-1, 4) + 0.5) / 2.0**32).astype(np.float32)


def _row_bytes(X: Any) -> Iterable[bytes]:
    if is_sparse(X):
        X = X.sorted_indices()
        spans = (slice(start, end) for start, end in zip(X.indptr, X.indptr[1:]))
        return (X.indices[span].tobytes() + X.data[span].tobytes() for span in spans)
    rows = X if isinstance(X, list | tuple) else as_array(X)
    return (_bytes(row) for row in rows)


def _bytes(value: Any) -> bytes:
    if isinstance(value, str | int | float | None):
        return repr(value).encode()
    if is_tensor(value) or isinstance(value, np.ndarray | np.generic):
        array = as_array(value)
        return _bytes(array.tolist()) if array.dtype == object else array.tobytes()
    if isinstance(value, list | tuple):
        return b"\0".join(map(_bytes, value))
    try:
        return pickle.dumps(value)
    except (pickle.PicklingError, TypeError, AttributeError):
        return repr(value).encode()
