"""Rows that come in groups, such as one patient's visits."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._copies import as_rows, count
from ._inputs import as_array, names_of
from ._kinds import is_missing


def group_names(groups: Any, rows: int) -> list[str] | None:
    if groups is None:
        return None
    if isinstance(groups, str):
        raise TypeError(f"groups must have one value for each row, such as frame[{groups!r}], and not be a name")
    values = as_array(groups)
    if values.shape != (rows,):
        raise ValueError(f"groups must have one value for each of the {rows} rows, but has the shape {values.shape}")
    return ["" if is_missing(value) else name for value, name in zip(values.tolist(), names_of(values))]


def group_arguments(estimator: Any, groups: list[str]) -> dict[str, Any]:
    """The arguments of `fit` that take the groups to every splitter in `estimator` that needs them."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {"cv": getattr(estimator, "cv", None)}
    routes = [
        name.split("__")[:-1] for name, it in settings.items() if name.split("__")[-1] == "cv" and _takes_groups(it)
    ]
    if not routes:
        return {}
    sklearn = sys.modules.get("sklearn")
    if sklearn is not None and sklearn.get_config()["enable_metadata_routing"]:
        return {"groups": groups}
    for route in routes:
        # Only a pipeline passes an argument on to the step that it names.
        owners = [estimator, *(settings["__".join(route[:depth])] for depth in range(1, len(route)))]
        if route and not all(hasattr(owner, "steps") for owner in owners):
            raise ValueError(
                f"the groups cannot reach the splitter in {'__'.join(route)}. Put the search outermost or in a "
                "Pipeline, or call sklearn.set_config(enable_metadata_routing=True)"
            )
    return {"__".join([*route, "groups"]): groups for route in routes}


def _takes_groups(splitter: Any) -> bool:
    return isinstance(splitter, HeldOutSplit) or "Group" in type(splitter).__name__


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
        named = (labels, group_names(groups, rows), True)
        coupling = _native.Coupling(stand_ins, named, self.random_state, self.held_out, 1, None)
        order, is_held_out = np.array(coupling.order(), np.intp), np.array(coupling.held_out())
        yield np.sort(order[~is_held_out]), np.sort(order[is_held_out])

    def get_metadata_routing(self) -> Any:
        """Asks for the groups, where scikit-learn routes them."""
        from sklearn.model_selection import GroupShuffleSplit

        return GroupShuffleSplit().get_metadata_routing()

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Always 1."""
        return 1

    def __repr__(self) -> str:
        return f"HeldOutSplit(held_out={self.held_out}, random_state={self.random_state})"
