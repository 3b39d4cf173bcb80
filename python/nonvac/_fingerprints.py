"""Stand-ins for rows of any kind, in which the library can look for copies."""

import hashlib
import pickle
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import as_array
from ._kinds import is_frame, is_sparse, is_tensor

# So many stay in the cache while they are hashed.
_CELLS_AT_A_TIME = 1 << 15


def fingerprints(X: Any) -> NDArray[np.float32]:
    """Eight numbers for each row, which are equal only for equal rows.

    The library knows chance repeats by different rows that agree in the first or second half of their columns, or in
    the even or odd ones. So each number stands for the columns that lie as it does.
    """
    table = _as_table(X)
    column = np.arange(table.shape[1])
    halves = [column[: len(column) // 2], column[len(column) // 2 :]]
    quarters = [[_hashes(table[:, half[half % 2 == parity]]) for parity in (0, 1)] for half in halves]
    return np.hstack([np.stack(pair, axis=2).reshape(-1, 4) for pair in quarters])


def _as_table(X: Any) -> Any:
    """Rows and columns. Texts and other objects make one column."""
    if is_sparse(X):
        return X
    if is_frame(X):
        from . import _frames

        cells = [_words(series) for _, series in _frames.columns(X)]
        return np.stack(cells, axis=1) if cells else np.empty((len(X), 0))
    if isinstance(X, list | tuple):
        has_columns = all(isinstance(row, list | tuple | np.ndarray) or is_tensor(row) for row in X)
        rows = [_cells(row) for row in X] if has_columns else []
        return np.stack(rows) if len({len(row) for row in rows}) == 1 else np.fromiter(X, object)[:, None]
    array = as_array(X)
    return array.reshape(len(array), int(np.prod(array.shape[1:])))


def _words(series: Any) -> NDArray[np.int64]:
    """One for each cell of a frame's column. They are equal only for equal cells."""
    values = np.asarray(series.to_numpy())
    if values.ndim == 1 and values.dtype.kind in "biu":
        return values.astype(np.int64)
    if values.ndim == 1 and values.dtype.kind == "f":
        # NaN has many patterns of bits.
        return np.where(np.isnan(values), np.nan, values).astype(np.float64).view(np.int64)
    known: dict[str | bytes, int] = {}
    keys = (cell if isinstance(cell, str) else _bytes(cell) for cell in series.to_list())
    return np.fromiter((known.setdefault(key, len(known)) for key in keys), np.int64)


def _cells(row: Any) -> NDArray[Any]:
    return np.fromiter(row, object) if isinstance(row, list | tuple) else as_array(row).ravel()


def _hashes(table: Any) -> NDArray[np.float32]:
    """Two for each row, since a float32 has too few bits."""
    if isinstance(table, np.ndarray) and table.dtype.kind in "biuf" and table.itemsize <= 8:
        digests = _digests_of_numbers(table).tobytes()
    else:
        digests = b"".join(hashlib.blake2b(row, digest_size=8).digest() for row in _row_bytes(table))
    return ((np.frombuffer(digests, np.uint32).reshape(-1, 2) + 0.5) / 2.0**32).astype(np.float32)


def _digests_of_numbers(table: NDArray[Any]) -> NDArray[np.uint64]:
    """For each row, the sum of its cells' hashes. A cell's hash depends on its bits and on its column."""
    bits = table.view(f"u{table.itemsize}")
    of_columns = _mixed(np.arange(1, table.shape[1] + 1, dtype=np.uint64))
    parts = np.array_split(bits, 1 + bits.size // _CELLS_AT_A_TIME)
    return np.concatenate([_mixed(part ^ of_columns).sum(axis=1, dtype=np.uint64) for part in parts])


def _mixed(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The last step of SplitMix64, in which every bit of a word changes about half of the others."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


def _row_bytes(table: Any) -> Iterable[bytes]:
    if is_sparse(table):
        table = table.sorted_indices()
        spans = (slice(start, end) for start, end in zip(table.indptr, table.indptr[1:]))
        return (table.indices[span].tobytes() + table.data[span].tobytes() for span in spans)
    return map(_bytes, table.tolist()) if table.dtype == object else (row.tobytes() for row in table)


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
