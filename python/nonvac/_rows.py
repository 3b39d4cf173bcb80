"""A run's data: where it is, its test set, and its training rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._groups import group_names
from ._inputs import FilePath, labels_of, names_of
from ._kinds import is_frame
from ._tables import as_numbers, as_table, column_names, training_rows


class TrainingRows:
    """A run's training rows, in training order.

    Attributes:
        y: Each row's position in `run.classes`, as the nets learnt it: after `data.binary` and `data.relabel`.
        index: Where it stood among the rows of the file or array, counted from 0.
        prefix: Whether it is in the prefix.
        held_out: Whether it was held out from the scout. None if the run has no scout.
        sure: Whether the scout was sure of it. None if the run has no twin.
    """

    def __init__(self, native: _native.TrainingRows) -> None:
        self._native = native
        labels, index = native.labels_and_index()
        prefix, held_out, sure = native.masks()
        self.y = np.array(labels, np.intp)
        self.index = np.array(index, np.intp)
        self.prefix = np.array(prefix)
        self.held_out = None if held_out is None else np.array(held_out)
        self.sure = None if sure is None else np.array(sure)

    @cached_property
    def X(self) -> NDArray[np.float32]:
        """The rows as the net sees them, each flat."""
        values, features = self._native.inputs()
        return np.frombuffer(values, np.float32).reshape(-1, features).copy()

    def __len__(self) -> int:
        return len(self.y)


def dense_rows(values: NDArray[np.float32], X: Any, X_test: Any, y_test: Any) -> _native.Rows:
    """The `values` of `X` as training rows, with a test set if one is given."""
    if X_test is None and y_test is None:
        return _native.Rows.dense(values)
    if X_test is None or y_test is None:
        raise ValueError("a test set needs both X_test and y_test")
    if is_frame(X) and is_frame(X_test) and column_names(X) != column_names(X_test):
        raise ValueError("X_test must have the columns of X, in the same order")
    try:
        test_values = as_numbers(X_test, "X_test")
        test_labels = labels_of(y_test, len(test_values))
    except ValueError as error:
        raise ValueError(f"in the test set, {error}") from None
    if test_values.shape[1:] != values.shape[1:]:
        raise ValueError(f"a row of X_test has the shape {test_values.shape[1:]}, but one of X has {values.shape[1:]}")
    # A net's classes are numbers, so False and True are 0 and 1.
    if test_labels.dtype == bool:
        test_labels = test_labels.astype(np.int64)
    return _native.Rows.dense(values, (test_values, names_of(test_labels)))


@contextmanager
def place_of(
    X: Any,
    y: Any,
    X_test: Any,
    y_test: Any,
    groups: Any,
    data: FilePath | None,
    label: str | None,
    drop: str | Sequence[str],
    *,
    is_from_torch: bool,
) -> Iterator[_native.Place]:
    """Where a run's data is. An error about data that was not found gains Python's words for the remedy.

    A run `is_from_torch` if its nets were trained elsewhere. They know a frame's columns by position, and not by name.
    """
    in_memory = None
    has_test_set = X_test is not None or y_test is not None
    if X is not None:
        table = as_table(X)
        if is_from_torch or has_test_set:
            rows = dense_rows(as_numbers(table, "X"), X, X_test, y_test)
        else:
            rows = training_rows(table)
        in_memory = rows, names_of(labels_of(y, table.shape[0])), group_names(groups, table.shape[0])
    elif has_test_set:
        raise TypeError("X_test and y_test go with X and y")
    elif groups is not None and not isinstance(groups, str):
        raise TypeError("without X, groups must name a column of the data's file")
    column = groups if X is None else None
    try:
        yield _native.Place(data, label, [drop] if isinstance(drop, str) else list(drop), column, in_memory)
    except ValueError as error:
        if in_memory is None and data is None and "--data" in str(error):
            error.add_note("From Python, give the file as data= with label=, or rows that were in memory as X and y.")
        raise
