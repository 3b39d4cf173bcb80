"""Finds what a model may have learnt already, and sees whether that changes."""

import hashlib
import inspect
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._contents import MOST_DOUBTED, Part, is_array, is_estimator, parts_of
from ._inputs import as_array
from ._kinds import is_module, is_tensor

Route = tuple[str, ...]

# So many numbers in one attribute are still taken for settings, unless they are an array of fractions.
_MOST_SETTINGS = 16
# A longer text may be a saved model.
_LONGEST_NAME = 2000


@dataclass(frozen=True)
class Finding:
    """Something that may have been learnt from the rows that are to be held out."""

    route: Route
    what: str
    is_shared: bool
    is_small: bool = False
    """Whether it could well be a setting."""
    is_fitted_estimator: bool = False

    def __str__(self) -> str:
        return f"{self.what} (`{'.'.join(self.route)}`)" if self.route else self.what


def findings(model: Any, fresh: Collection[Route] = ()) -> list[Finding]:
    """`fresh` are the arrays that are known to have been drawn at random."""
    found = []
    amounts: Counter[tuple[Route, bool]] = Counter()
    for part in parts_of(model):
        if _is_fitted(part.value):
            what = f"a fitted {type(part.value).__name__}"
            found.append(Finding(part.route, what, part.is_shared, is_fitted_estimator=True))
        if part.owner is not None and part.route not in fresh:
            amounts[part.owner, part.is_shared] += _amount(part)
        if is_estimator(part.value) and not part.is_setting:
            texts = [name for name, it in _attributes(part.value) if isinstance(it, str) and len(it) > _LONGEST_NAME]
            found += [Finding((*part.route, name), "a long text", part.is_shared, is_small=True) for name in texts]
    for (owner, is_shared), amount in amounts.items():
        if amount > _MOST_SETTINGS:
            found.append(Finding(owner, "weights or other stored values", is_shared, amount <= MOST_DOUBTED))
    return found


def _attributes(value: object) -> Iterable[tuple[str, Any]]:
    return getattr(value, "__dict__", {}).items()


def _is_fitted(value: object) -> bool:
    """By scikit-learn's custom, what `fit` has learnt ends in an underscore. skorch has empty ones from the start."""
    if not is_estimator(value):
        return False
    learnt = [name for name, it in _attributes(value) if name.endswith("_") and name[0] != "_" and not _is_empty(it)]
    arguments = inspect.signature(type(value).__init__).parameters if learnt else ()
    return type(value).__name__ == "FrozenEstimator" or any(name not in arguments for name in learnt)


def _is_empty(value: object) -> bool:
    return isinstance(value, bool | int | float | str | list | tuple | dict | set | None) and not value


def _amount(part: Part) -> int:
    if isinstance(part.value, bytes | bytearray):
        return len(part.value)
    if not is_array(part.value):
        return 0 if part.is_setting else part.scalars
    values = _values(part.value)
    if is_constant(values):
        return 0
    has_fractions = values.dtype.kind == "f"
    if part.is_setting:
        # A library's matrix may be a setting, as KMeans's first centres are.
        return MOST_DOUBTED if has_fractions and values.ndim > 1 else 0
    return values.size + (_MOST_SETTINGS if has_fractions else 0)


def is_constant(array: Any) -> bool:
    values = _values(array)
    return values.size == 0 or bool((values == values.flat[0]).all())


def array_digests(model: Any) -> dict[Route, bytes]:
    """Those of the arrays and tensors that `model` holds or can reach."""
    return {part.route: _digest(part.value) for part in parts_of(model) if _has_numbers(part.value)}


def module_digests(model: Any) -> dict[Route, bytes]:
    """The same for the parameters of modules alone."""
    modules = [part for part in parts_of(model) if is_module(part.value)]
    return {
        (*module.route, name): _digest(weights)
        for module in modules
        for name, weights in module.value.named_parameters(recurse=False)
        if is_array(weights)
    }


def changed(before: dict[Route, bytes], after: dict[Route, bytes]) -> list[Route]:
    return [route for route, digest in before.items() if after.get(route, digest) != digest]


def _has_numbers(value: Any) -> bool:
    return is_array(value) and (is_tensor(value) or value.dtype.kind in "biuf")


def _digest(array: Any) -> bytes:
    return hashlib.blake2b(np.ascontiguousarray(_values(array)).data).digest()


def _values(array: Any) -> NDArray[Any]:
    if not is_tensor(array):
        return np.asarray(array)
    return as_array(array.dequantize() if array.is_quantized else array)
