"""Tells the values of optional libraries apart, without importing any of them."""

import sys
from typing import Any


def is_instance(value: object, module: str, name: str) -> bool:
    """If nobody has imported the module, then `value` is not from it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_frame(value: object) -> bool:
    """A table of any library that has named columns."""
    return hasattr(type(value), "columns")


def is_pandas(value: object) -> bool:
    return is_instance(value, "pandas", "DataFrame") or is_instance(value, "pandas", "Series")


def is_datasets_column(value: object) -> bool:
    """A column of a Hugging Face data set, whose cells stay on disk until they are asked for."""
    return is_instance(value, "datasets", "Column")


def is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor")


def is_module(value: object) -> bool:
    return is_instance(value, "torch.nn", "Module")


def is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)  # noqa: PLR0124 (true for NaN and NaT)
    except TypeError:
        # pandas's NA is neither equal to itself nor unequal.
        return True
