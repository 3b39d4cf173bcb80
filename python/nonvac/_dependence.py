"""Evidence that rows are not independent draws."""

from typing import Any

from . import _native
from ._kinds import is_frame, is_missing, is_pandas
from ._tables import as_table, training_rows

Suspect = tuple[str, str, list[str]]


def refuse_dependent(X: Any, labels: list[str]) -> None:
    """For rows of any kind. Those that are no table are left to the search for exact copies."""
    try:
        rows = training_rows(as_table(X))
    except (TypeError, ValueError):
        rows = None
    refusal = _native.dependence(rows, labels, [*_named_columns(X), *_repeating_index(X)])
    if refusal:
        raise ValueError(refusal)


def evidence_of_index(X: Any, rows: _native.Rows, labels: list[str]) -> str | None:
    """For rows that the library looks at itself, but without their index."""
    suspects = _repeating_index(X)
    return _native.dependence(rows, labels, suspects) if suspects else None


def _cells(values: list[Any]) -> list[str]:
    return ["" if is_missing(value) else str(value) for value in values]


def _named_columns(X: Any) -> list[Suspect]:
    if not is_frame(X):
        return []
    from . import _frames

    named = [(str(name), series) for name, series in _frames.columns(X) if _native.is_named_like_groups(str(name))]
    return [(f'column "{name}"', name, _cells(series.to_list())) for name, series in named]


def _repeating_index(X: Any) -> list[Suspect]:
    """Each level of a pandas index that has repeats. They may be harmless, as after `pandas.concat`."""
    if not is_pandas(X):
        return []
    suspects = []
    for level, name in enumerate(X.index.names):
        values = X.index.get_level_values(level)
        if not values.is_unique:
            noun = "the index" if name is None else f'the index "{name}"'
            suspects.append((noun, "" if name is None else str(name), _cells(values.tolist())))
    return suspects
