"""From arrays, sparse matrices, data frames, labels and settings to what the library takes."""

import numbers
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native

FilePath: TypeAlias = str | os.PathLike[str]


def _is_instance(value: object, module: str, name: str) -> bool:
    """Never imports the module: if nobody has, then `value` is not from it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_frame(value: object) -> bool:
    return _is_instance(value, "pandas", "DataFrame")


def is_series(value: object) -> bool:
    return _is_instance(value, "pandas", "Series")


def is_tensor(value: object) -> bool:
    return _is_instance(value, "torch", "Tensor")


def is_module(value: object) -> bool:
    return _is_instance(value, "torch.nn", "Module")


def is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)  # noqa: PLR0124 (true for NaN and NaT)
    except TypeError:
        # pandas's NA is neither equal to itself nor unequal.
        return True


def as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError("a masked array would lose its mask here; fill the masked values with NaN")
    array = np.asarray(values.detach().cpu() if is_tensor(values) else values)
    if array.dtype.kind in "US" and isinstance(values, list | tuple):
        # NumPy would turn the numbers beside a text into text, and NaN into "nan".
        return np.asarray(values, dtype=object)
    return array


def as_table(X: Any) -> Any:
    """A data frame, a sparse matrix or an array, with two dimensions and at least one value."""
    table: Any = X if is_frame(X) or is_sparse(X) else as_array(X)
    if not table.shape:
        raise TypeError(f"X must be an array, a sparse matrix or a data frame, not {type(X).__name__}")
    if len(table.shape) != 2:
        raise ValueError(f"X must be a table of rows and features, but has the shape {table.shape}. Reshape your data")
    for size, what in zip(table.shape, ["sample(s)", "feature(s)"]):
        if size == 0:
            raise ValueError(f"X has 0 {what} (shape={table.shape}) while a minimum of 1 is required.")
    if any(dtype.kind == "c" for dtype in (table.dtypes if is_frame(table) else [table.dtype])):
        raise ValueError("Complex data not supported")
    return table


def as_float32(values: Any) -> NDArray[np.float32]:
    # What overflows becomes infinite, and the library then names its place.
    with np.errstate(over="ignore"):
        return np.require(values, np.float32, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def rows_of(X: Any, names: Sequence[str] | None = None) -> _native.Rows:
    """`names` are for the columns of an array that has to be read column by column."""
    table = as_table(X)
    if is_sparse(table):
        table = table.tocsr()
        if table.shape[1] > np.iinfo(np.uint32).max:
            raise ValueError(f"X has {table.shape[1]} features, which is too many")
        starts, columns = table.indptr.astype(np.uint64), table.indices.astype(np.uint32)
        return _native.Rows.sparse(starts, columns, as_float32(table.data), table.shape[1])
    if is_frame(table):
        columns = [(str(name), _series(name, values), values.dtype == "category") for name, values in table.items()]
        return _native.Rows.columns(columns)
    if table.dtype.kind in "biuf" and not np.isnan(table).any():
        return _native.Rows.dense(as_float32(table))
    if names is None or len(names) != table.shape[1]:
        names = [f"x{column}" for column in range(table.shape[1])]
    return _native.Rows.columns([(name, _column(name, values), False) for name, values in zip(names, table.T)])


def _series(name: object, series: Any) -> NDArray[np.float64] | list[str | None]:
    if series.dtype.kind in "biuf":
        return np.array(series.to_numpy(dtype=np.float64, na_value=np.nan), dtype=np.float64)
    return _column(name, series.to_numpy(dtype=object))


def _column(name: object, values: NDArray[Any]) -> NDArray[np.float64] | list[str | None]:
    if values.dtype.kind in "biuf":
        return values.astype(np.float64)
    return [_cell(name, value) for value in values]


def _cell(name: object, value: object) -> str | None:
    """The text that a CSV file would hold."""
    if isinstance(value, str | numbers.Real | np.bool_ | None) or _is_instance(value, "decimal", "Decimal"):
        return None if is_missing(value) else str(int(value) if isinstance(value, bool | np.bool_) else value)
    if isinstance(value, bytes):
        return value.decode()
    if _is_instance(value, "pandas.api.typing", "NAType") or _is_instance(value, "pandas", "Interval"):
        return None if is_missing(value) else str(value)
    raise TypeError(f"column {name!r} holds a {type(value).__name__}, but the argument must be a string or a number")


def labels_of(y: Any, rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("this requires y to be passed, but the target y is None")
    labels = as_array(y)
    if labels.shape != (rows,):
        raise ValueError(f"y must have one label for each of the {rows} rows, but has the shape {labels.shape}")
    if labels.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    for row, label in enumerate(labels.tolist()):
        if is_missing(label):
            raise ValueError(f"y is missing (NaN or None) in row {row + 1}")
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(f"Unknown label type: y holds {label}, so it looks continuous. Use whole numbers or names")
    return labels


def names_of(labels: NDArray[Any]) -> list[str]:
    return [label.decode() if isinstance(label, bytes) else str(label) for label in labels.tolist()]


def settings_of(settings: Mapping[str, Any] | None, prefix: str = "") -> list[tuple[str, object]]:
    """Dotted keys with plain values, from dotted keys or nested tables. A value of None leaves the default."""
    if not isinstance(settings, Mapping | None):
        raise TypeError('settings must be a dict, such as {"model.width": 200}')
    pairs: list[tuple[str, object]] = []
    for key, value in (settings or {}).items():
        if isinstance(value, Mapping):
            pairs += settings_of(value, f"{prefix}{key}.")
        elif value is not None:
            pairs.append((f"{prefix}{key}", _plain(f"{prefix}{key}", value)))
    return pairs


def _plain(key: str, value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return _plain(key, value.tolist())
    if isinstance(value, list | tuple | range):
        return [_plain(key, item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bool | int | float | str):
        return value
    raise TypeError(f"{key} must be a number, a string, a boolean or a list of them, not {type(value).__name__}")
