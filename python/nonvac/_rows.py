"""A stored run's data: where it is, and its training rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._groups import group_names
from ._inputs import FilePath, labels_of, names_of
from ._tables import as_table, training_rows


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


@contextmanager
def place_of(
    X: Any, y: Any, groups: Any, data: FilePath | None, label: str | None, drop: str | Sequence[str]
) -> Iterator[_native.Place]:
    """Where a run's data is. An error about data that was not found gains Python's words for the remedy."""
    in_memory = None
    if X is not None:
        table = as_table(X)
        in_memory = training_rows(table), names_of(labels_of(y, table.shape[0])), group_names(groups, table.shape[0])
    elif groups is not None and not isinstance(groups, str):
        raise TypeError("without X, groups must name a column of the data's file")
    column = groups if X is None else None
    try:
        yield _native.Place(data, label, [drop] if isinstance(drop, str) else list(drop), column, in_memory)
    except ValueError as error:
        if in_memory is None and data is None and "--data" in str(error):
            error.add_note("From Python, give the file as data= with label=, or rows that were in memory as X and y.")
        raise
