"""Data frames of pandas, polars, Arrow and whatever else narwhals reads. Only calls that get a frame import this."""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from ._kinds import is_instance, is_missing, is_pandas
from ._lists import holds_lists, stacked


def eager(frame: Any) -> Any:
    """A frame whose rows are at hand."""
    if is_instance(frame, "pyarrow", "RecordBatch"):
        import pyarrow

        return pyarrow.Table.from_batches([frame])
    frame = nw.to_native(frame, pass_through=True)
    if is_pandas(frame) or isinstance(nw.from_native(frame, pass_through=True), nw.DataFrame):
        return frame
    raise TypeError(f"X must be a data frame with its rows in memory, not a {type(frame).__name__}. Collect it first")


def columns(frame: Any) -> Iterator[tuple[Any, Any]]:
    """Each column's name, and the column as a series of narwhals."""
    if is_pandas(frame):
        # Only pandas lets names repeat.
        return ((name, nw.from_native(series, series_only=True)) for name, series in frame.items())
    return ((series.name, series) for series in nw.from_native(frame, eager_only=True).iter_columns())


def with_lists_spread(frame: Any) -> Any:
    """The frame with each column `v` of lists as the columns `v_0`, `v_1` and so on, as in a Parquet file."""
    pieces = []
    has_lists = False
    for name, series in columns(frame):
        matrix = _matrix_of(series, f"column {name!r}")
        if matrix is None:
            pieces.append(series.to_frame())
            continue
        has_lists = True
        spread = {f"{name}_{position}": numbers for position, numbers in enumerate(matrix.T)}
        pieces.append(nw.from_dict(spread, backend=series.implementation))
    if not has_lists:
        return frame
    if is_pandas(frame):
        # pandas would match the pieces' rows by their index.
        pieces = [nw.maybe_reset_index(piece) for piece in pieces]
    return nw.concat(pieces, how="horizontal").to_native()


def _matrix_of(series: Any, name: str) -> NDArray[Any] | None:
    """A flat row for each cell, if the cells are lists of numbers."""
    if series.dtype not in (nw.List, nw.Array, nw.Object, nw.String):
        return None
    cells = series.to_numpy()
    if holds_lists(cells):
        cells = stacked(cells, name)
    if cells.ndim == 1:
        return None
    return np.asarray(cells).reshape(len(cells), -1)


def is_categorical(series: Any) -> bool:
    return series.dtype in (nw.Categorical, nw.Enum)


def is_date(series: Any) -> bool:
    return series.dtype in (nw.Date, nw.Datetime)


def values(series: Any) -> NDArray[Any]:
    """Floats with NaN for a gap, or else objects with None."""
    is_number = series.dtype.is_integer() or series.dtype.is_float() or series.dtype == nw.Boolean
    if is_number and not series.null_count():
        return np.array(series.to_numpy(), dtype=np.float64)
    cells = (None if np.ndim(cell) == 0 and is_missing(cell) else cell for cell in series.to_list())
    objects = np.fromiter(cells, object, len(series))
    return objects.astype(np.float64) if is_number else objects


def take(frame: Any, positions: NDArray[np.intp], trained_on: Any) -> Any:
    """The rows at `positions` of a frame or of a series of pandas, with no index and only their own categories."""
    if is_pandas(frame):
        return _take_pandas(frame, positions, trained_on)
    part = nw.from_native(frame, eager_only=True)[positions]
    for name in [series.name for series in part.iter_columns() if is_categorical(series)]:
        earlier = [] if trained_on is None else nw.from_native(trained_on, eager_only=True)[name].to_list()
        part = part.with_columns(_recoded(part[name], earlier).alias(name))
    native = part.to_native()
    return native.replace_schema_metadata() if is_instance(native, "pyarrow", "Table") else native


def _categories(used: list[Any], known: list[Any], order: list[Any] | None) -> list[Any]:
    """The list of categories, and often their order, was made from all rows."""

    def in_order(cells: list[Any]) -> list[Any]:
        present = set(cells) - {None}
        if order is None:
            return sorted(present, key=lambda category: (type(category).__name__, category))
        return [category for category in order if category in present]

    return list(dict.fromkeys(in_order(known) + in_order(used)))


def _recoded(series: Any, earlier: list[Any]) -> Any:
    native, cells = series.to_native(), series.to_list()
    is_ordered = series.dtype == nw.Enum or getattr(getattr(native, "type", None), "ordered", False)
    categories = _categories(cells, earlier, series.cat.get_categories().to_list() if is_ordered else None)
    library = nw.get_native_namespace(series)
    if series.implementation.is_pyarrow():
        code_of = {category: code for code, category in enumerate(categories)}
        codes = library.array([code_of.get(cell) for cell in cells], native.type.index_type)
        dictionary = library.array(categories, native.type.value_type)
        native = library.chunked_array([library.DictionaryArray.from_arrays(codes, dictionary, ordered=is_ordered)])
    elif series.implementation.is_polars():
        # Newer versions of polars share one list among all columns, unless a column is given its own.
        own_list = [library.Categories.random()] if hasattr(library, "Categories") else []
        dtype = library.Enum(categories) if is_ordered else library.Categorical(*own_list)
        native = library.Series(categories + cells, dtype=dtype)[len(categories) :]
    return nw.from_native(native, series_only=True)


def _take_pandas(data: Any, positions: NDArray[np.intp], trained_on: Any) -> Any:
    # In a sorted file, the index would tell of the rows that are left out.
    part = data.take(positions).reset_index(drop=True)
    part.attrs = {}
    if part.ndim == 1:
        return _recoded_pandas(part, trained_on) if part.dtype == "category" else part
    for column, dtype in enumerate(part.dtypes):
        if not is_instance(dtype, "pandas", "CategoricalDtype"):
            continue
        earlier = None if trained_on is None else trained_on.iloc[:, column]
        part.isetitem(column, _recoded_pandas(part.iloc[:, column], earlier))
    return part


def _recoded_pandas(series: Any, trained_on: Any) -> Any:
    used = list(series.cat.remove_unused_categories().cat.categories)
    known = [] if trained_on is None else list(trained_on.cat.categories)
    return series.cat.set_categories(
        _categories(used, known, list(series.cat.categories) if series.cat.ordered else None)
    )
