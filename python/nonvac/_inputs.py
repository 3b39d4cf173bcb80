"""From arrays, labels and settings to what the library takes."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._kinds import is_datasets_column, is_instance, is_missing, is_tensor

FilePath: TypeAlias = str | os.PathLike[str]


def as_array(values: Any) -> NDArray[Any]:
    if is_datasets_column(values):
        values = cells_of(values)
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError("a masked array would lose its mask here; fill the masked values with NaN")
    if is_tensor(values):
        values = values.detach().cpu().to_dense()
        # NumPy has no bfloat16 and no floats of 8 bits, and float32 holds them exactly.
        is_foreign = values.is_floating_point() and not str(values.dtype).startswith(("torch.float16", "torch.float64"))
        return np.asarray(values.float() if is_foreign else values)
    if isinstance(values, list | tuple) and values and is_tensor(values[0]):
        values = [as_array(item) for item in values]
    array = np.asarray(values)
    if array.dtype.name.startswith(("bfloat16", "float8")):
        return array.astype(np.float32)
    if array.dtype.kind in "US" and isinstance(values, list | tuple):
        # NumPy would turn the numbers beside a text into text, and NaN into "nan".
        return np.asarray(values, dtype=object)
    return array


def cells_of(column: Any) -> Any:
    """A Hugging Face column in memory: a list, an array or a tensor, as its data set's format says."""
    cells = column[:]
    if is_instance(column.features, "datasets", "ClassLabel"):
        for row, label in enumerate(cells, start=1):
            if label == -1:
                raise ValueError(f"column {column.column_name!r} has -1 in row {row}, which marks a missing label")
    return cells


def as_float32(values: Any) -> NDArray[np.float32]:
    # What overflows becomes infinite, and the library then names its place.
    with np.errstate(over="ignore"):
        return np.require(values, np.float32, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def labels_of(y: Any, rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("this requires y to be passed, but the target y is None")
    labels = as_array(y)
    if labels.shape != (rows,):
        raise ValueError(f"y must have one label for each of the {rows} rows, but has the shape {labels.shape}")
    if labels.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if cannot_have_gaps(labels) or (labels.dtype.kind == "f" and _are_whole(labels)):
        return labels
    for row, label in enumerate(labels.tolist()):
        if is_missing(label):
            raise ValueError(f"y is missing (NaN or None) in row {row + 1}")
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(f"Unknown label type: y holds {label}, so it looks continuous. Use whole numbers or names")
    return labels


def cannot_have_gaps(values: NDArray[Any]) -> bool:
    """Arrays of booleans, integers and texts have no way to mark a missing value."""
    return values.dtype.kind in "biuUS"


def _are_whole(numbers: NDArray[Any]) -> bool:
    return bool(np.all(np.isfinite(numbers) & (numbers == np.floor(numbers))))


def names_of(labels: NDArray[Any]) -> list[str]:
    values = labels.tolist()
    if labels.dtype.kind not in "biufUS":
        # Objects may be equal and yet have different names, as 1 and True do.
        return [_name(label) for label in values]
    name_of = {label: _name(label) for label in set(values)}
    return [name_of[label] for label in values]


def _name(label: object) -> str:
    if isinstance(label, bytes):
        return label.decode()
    return str(int(label) if isinstance(label, float | np.floating) and label.is_integer() else label)


def workers_of(count: int | None) -> int | None:
    """As in joblib, -1 is one for each core, -2 one fewer, and so on."""
    if count is None or count == -1:
        return None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores + 1 + count) if count < 0 else count


def encoder_setting(encoder: object) -> dict[str, str]:
    if encoder is None:
        return {}
    if not isinstance(encoder, str):
        raise TypeError(
            f'encoder must be a name, such as "facebook/dinov2-small", not a {type(encoder).__name__}. nonvac runs no '
            "encoder, so give its outputs as X"
        )
    return {"data.encoder": encoder}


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
