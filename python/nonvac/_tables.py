"""From arrays, sparse matrices and data frames to the library's rows."""

import datetime
import decimal
import math
import numbers
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._inputs import as_array, as_float32, cells_of
from ._kinds import is_datasets_column, is_frame, is_instance, is_missing, is_sparse
from ._lists import holds_lists, stacked
from ._progress import warn

# A name, the values, and what kind of text they are.
_Column: TypeAlias = tuple[str, NDArray[np.float64] | list[str | None], str | None]

# More different numbers than this are quantities, not codes.
_MOST_CODES = 20


def as_table(X: Any) -> Any:
    """A data frame, a sparse matrix or an array, with at least one value. An array of numbers may hold images."""
    if is_frame(X):
        from . import _frames

        table = _frames.with_lists_spread(_frames.eager(X))
    elif is_sparse(X):
        table = X
    else:
        table = _array_of(X)
    if not table.shape:
        raise TypeError(f"X must be an array, a sparse matrix or a data frame, not {type(X).__name__}")
    has_images = isinstance(table, np.ndarray) and table.ndim in (3, 4) and table.dtype.kind in "biuf"
    if len(table.shape) != 2 and not has_images:
        raise ValueError(f"X must be a table of rows and features, but has the shape {table.shape}. Reshape your data")
    for size, what in zip([table.shape[0], features_of(table)], ["sample(s)", "feature(s)"]):
        if size == 0:
            raise ValueError(f"X has 0 {what} (shape={table.shape}) while a minimum of 1 is required.")
    if not is_frame(table) and table.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    return table


def as_numbers(X: Any, name: str) -> NDArray[np.float32]:
    """Rows for a PyTorch net, which takes nothing but numbers."""
    if is_sparse(X):
        values = X.toarray()
    elif is_frame(X):
        values = as_array(as_table(X))
    else:
        values = _array_of(X)
    # This refuses whatever has no rows or no features.
    as_table(values.reshape(len(values), -1) if values.ndim > 2 else values)
    try:
        return as_float32(values)
    except ValueError as error:
        raise ValueError(f"{name} must hold numbers, as the net takes them: {error}") from None


def _array_of(X: Any) -> NDArray[Any]:
    if is_datasets_column(X):
        X = cells_of(X)
    try:
        array = as_array(X)
    except ValueError:
        if not isinstance(X, list | tuple):
            raise
        # NumPy refuses rows of different lengths without naming one.
        return stacked(np.fromiter(X, object), "X")
    return stacked(array, "X") if holds_lists(array) else array


def features_of(table: Any) -> int:
    return math.prod(table.shape[1:])


def column_names(table: Any) -> list[Any] | None:
    if not is_frame(table):
        return None
    from . import _frames

    return [name for name, _ in _frames.columns(table)]


def date_columns(table: Any) -> list[Any]:
    if not is_frame(table):
        return []
    from . import _frames

    return [name for name, series in _frames.columns(table) if _frames.is_date(series)]


def default_names(columns: int) -> list[str]:
    return [f"x{column}" for column in range(columns)]


def training_rows(table: Any) -> _native.Rows:
    if not is_frame(table):
        return rows_of(table, None)
    return _native.Rows.columns([_as_read_from_csv(column) for column in _frame_columns(table, None)])


def rows_of(table: Any, names: Sequence[str] | None) -> _native.Rows:
    """`names` replace a frame's own, and are given to an array that has to be read column by column."""
    if is_sparse(table):
        table = table.tocsr()
        if table.shape[1] > np.iinfo(np.uint32).max:
            raise ValueError(f"X has {table.shape[1]} features, which is too many")
        starts, columns = table.indptr.astype(np.uint64), table.indices.astype(np.uint32)
        return _native.Rows.sparse(starts, columns, as_float32(table.data), table.shape[1])
    if names is not None and len(names) != table.shape[1]:
        names = None
    if is_frame(table):
        return _native.Rows.columns(_frame_columns(table, names))
    if table.ndim > 2 or (table.dtype.kind in "biuf" and not np.isnan(table).any()):
        return _native.Rows.dense(as_float32(table))
    names = names or default_names(table.shape[1])
    return _native.Rows.columns([_column(name, values, None) for name, values in zip(names, table.T)])


def _frame_columns(frame: Any, names: Sequence[str] | None) -> list[_Column]:
    from . import _frames

    columns = []
    for position, (name, series) in enumerate(_frames.columns(frame)):
        values = _frames.values(series)
        is_text = values.dtype == object and all(isinstance(cell, str | None) for cell in values)
        kind = "categories" if _frames.is_categorical(series) else "strings" if is_text else None
        columns.append(_column(names[position] if names else str(name), values, kind))
    return columns


def _column(name: str, values: NDArray[Any], kind: str | None) -> _Column:
    if values.dtype.kind in "biuf":
        return name, values.astype(np.float64), None
    cells = [_cell(name, value) for value in values]
    first = next((value for value, cell in zip(values, cells) if cell is not None), None)
    is_date = isinstance(first, datetime.date | np.datetime64) or is_instance(first, "pandas", "Period")
    return name, cells, "dates" if is_date else kind


def _as_read_from_csv(column: _Column) -> _Column:
    """`read_csv` makes strings of a column that marks its gaps with a "?". Those are read as their file would be."""
    name, cells, kind = column
    if kind != "strings" or not isinstance(cells, list):
        return column
    different = set(cells)
    words = {cell for cell in different if cell is not None and not _is_number(cell)}
    if len(different - words - {None}) > _MOST_CODES and len(words) <= 1:
        warn([f"column {name!r} holds numbers as text, and is read as numbers. If they are codes, make it categorical"])
        return name, cells, None
    return column if None in different else (name, [None if cell == "?" else cell for cell in cells], kind)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _cell(name: object, value: Any) -> str | None:
    """The text that a CSV file would hold."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if np.ndim(value) == 0 and is_missing(value):
        return None
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    if isinstance(value, float | np.floating):
        # A category 1.0 is the category 1.
        return np.format_float_positional(value + 0, trim="-")
    if isinstance(value, datetime.timedelta):
        return str(value.total_seconds())
    if isinstance(value, np.timedelta64):
        return str(value / np.timedelta64(1, "s"))
    if isinstance(value, datetime.time):
        return str(3600 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6)
    if is_instance(value, "pandas", "Period"):
        return str(value.start_time)
    if isinstance(value, numbers.Real | decimal.Decimal | datetime.date | np.datetime64):
        return str(value)
    if is_instance(value, "pandas", "Interval"):
        return str(value)
    if isinstance(value, numbers.Complex):
        raise ValueError("Complex data not supported")  # noqa: TRY004 (scikit-learn expects this)
    raise TypeError(f"column {name!r} holds a {type(value).__name__}, but the argument must be a string or a number")
