"""Rows that come in groups, such as one patient's visits."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._copies import as_rows, count
from ._inputs import as_array, names_of
from ._kinds import is_frame, is_missing


def group_names(groups: Any, rows: int) -> list[str] | None:
    if groups is None:
        return None
    if isinstance(groups, str):
        raise TypeError(f"groups must have one value for each row, such as frame[{groups!r}], and not be a name")
    values = as_array(groups)
    if values.shape != (rows,):
        raise ValueError(f"groups must have one value for each of the {rows} rows, but has the shape {values.shape}")
    return ["" if is_missing(value) else name for value, name in zip(values.tolist(), names_of(values))]


def doubts_of_groups(X: Any) -> list[str]:
    """Of the columns of a frame that look like an id that repeats."""
    if not is_frame(X):
        return []
    from . import _frames

    doubts = (
        _native.doubt_of_groups(str(name), ["" if is_missing(cell) else str(cell) for cell in series.to_list()])
        for at, (name, series) in enumerate(_frames.columns(X))
        if at == 0 or _native.is_named_like_groups(str(name))
    )
    return [doubt for doubt in doubts if doubt]


class HeldOutSplit:
    """The split that `certify` makes, as a scikit-learn splitter. Like `GroupShuffleSplit`, it keeps groups whole.

    Tune on its first part, and the rows that `certify` then holds out with the same seed have guided no choice.
    """

    def __init__(self, *, held_out: float | None = None, random_state: int = 0) -> None:
        self.held_out = held_out
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """Yields once: the positions of the rows that the scout sees, and of the held-out ones."""
        rows = count(as_rows(X))
        # No value and no label decides the split.
        stand_ins = _native.Rows.dense(np.arange(rows, dtype=np.float32)[:, None])
        labels = [str(row % 2) for row in range(rows)]
        named = (labels, group_names(groups, rows))
        coupling = _native.Coupling(stand_ins, named, self.random_state, self.held_out, 1, None)
        order, is_held_out = np.array(coupling.order(), np.intp), np.array(coupling.held_out())
        yield np.sort(order[~is_held_out]), np.sort(order[is_held_out])

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Always 1."""
        return 1

    def __repr__(self) -> str:
        return f"HeldOutSplit(held_out={self.held_out}, random_state={self.random_state})"
