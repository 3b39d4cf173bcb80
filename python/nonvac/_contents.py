"""Everything that a model holds, or that its code can reach."""

import dis
import functools
import inspect
import math
import numbers
import random
import sysconfig
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ._kinds import is_instance, is_module, is_tensor

# More numbers than this are taken for weights or rows.
MOST_DOUBTED = 64
SCALARS = (numbers.Number, np.bool_, str, type(None))
_COLLECTIONS = (list, tuple, set, frozenset, deque)
_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator, np.random.BitGenerator)


@dataclass(frozen=True)
class Part:
    """An object inside a model."""

    value: Any
    route: tuple[str, ...] = ()
    """The attributes, keys and variables that lead to it."""
    owner: tuple[str, ...] | None = None
    """The route to the attribute that holds it, of the nearest estimator or module. A large array needs none."""
    is_shared: bool = False
    """Whether it is reached through a closure, a global or a class, so that every copy of the model has the same."""
    is_setting: bool = False
    """Whether its owner is an installed library's estimator, whose parameters are settings."""
    scalars: int = 0
    """The numbers that it holds directly, and the texts that it maps keys to."""


def parts_of(model: Any) -> Iterator[Part]:
    # It keeps each object, since the id of a temporary one would be used again.
    visited: dict[tuple[object, ...], object] = {}
    waiting = [Part(model)]
    while waiting:
        part = waiting.pop()
        value = part.value
        key = (id(value), part.is_shared or part.route[:1], part.is_setting, part.owner is None)
        if key in visited or (value is model and part.route):
            continue
        visited[key] = value
        kind: type = type(value)
        is_own = is_own_class(kind)
        is_code = isinstance(value, FunctionType | type)
        is_owner = is_estimator(value) or is_module(value)
        is_setting = _holds_settings(value) if is_owner else part.is_setting and not is_own
        scalars = 0
        for name, item in _items(value):
            if isinstance(item, SCALARS):
                scalars += isinstance(item, numbers.Number) or (isinstance(item, str) and isinstance(value, dict))
            else:
                route = (*part.route, str(name))
                is_large_variable = is_code and is_array(item) and math.prod(item.shape) > MOST_DOUBTED
                owner = route if is_owner or is_large_variable else part.owner
                waiting.append(Part(item, route, owner, part.is_shared or is_code, is_setting and not is_code))
        if is_own:
            waiting.append(Part(kind, part.route, part.route if is_owner else part.owner, is_shared=True))
        is_counted = not (is_code or is_owner) and (_is_collection(value) or is_own)
        yield Part(value, part.route, part.owner, part.is_shared, part.is_setting, scalars if is_counted else 0)


def is_estimator(value: object) -> bool:
    return not isinstance(value, type | ModuleType) and inspect.getattr_static(value, "fit", None) is not None


def is_array(value: Any) -> bool:
    if is_tensor(value):
        return not (value.is_meta or is_instance(value, "torch.nn.parameter", "UninitializedTensorMixin"))
    return isinstance(value, np.ndarray) and value.dtype != object


def _is_collection(value: object) -> bool:
    return isinstance(value, (dict, np.ndarray, *_COLLECTIONS))


def _holds_settings(owner: object) -> bool:
    if is_module(owner) or not hasattr(owner, "get_params"):
        return False
    # A user's subclass of a library's estimator often keeps its constructor.
    constructor = inspect.unwrap(type(owner).__init__)
    return isinstance(constructor, FunctionType) and not _is_own_file(constructor.__code__.co_filename)


def _items(value: Any) -> Iterable[tuple[object, Any]]:
    if is_array(value) or is_tensor(value) or isinstance(value, (bytes, bytearray, ModuleType, *_GENERATORS)):
        return ()
    if isinstance(value, dict):
        return [*value.items(), *(("key", key) for key in value if not isinstance(key, SCALARS))]
    if isinstance(value, (np.ndarray, *_COLLECTIONS)):
        return enumerate(value.flat if isinstance(value, np.ndarray) else value)
    if isinstance(value, FunctionType):
        return _variables(value)
    if isinstance(value, type):
        return [item for base in value.__mro__ if is_own_class(base) for item in _members(base)]
    if is_module(value):
        registered = [*value.named_parameters(recurse=False), *value.named_buffers(recurse=False)]
        others = [item for item in vars(value).items() if item[0] not in ("_parameters", "_buffers", "_modules")]
        return [*registered, *value.named_children(), *others]
    # skorch's own recipe for a copy hides its parameters in bytes.
    return vars(value).items() if is_estimator(value) and _holds_settings(value) else _state(value)


def _state(value: Any) -> list[tuple[object, Any]]:
    """What a copy is made from, which includes slots and the memory of compiled classes."""
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:  # noqa: BLE001 (each class refuses in its own way)
        return list(getattr(value, "__dict__", {}).items())
    if isinstance(recipe, str) or is_instance(value, "torch", "Generator"):
        return []
    _, arguments, state = (*recipe, None)[:3]
    items: list[tuple[object, Any]] = list(enumerate(arguments))
    for piece in state if isinstance(state, tuple) else [state]:
        items += piece.items() if isinstance(piece, dict) else [("state", piece)]
    return items


def _members(kind: type) -> list[tuple[str, Any]]:
    members = [(name, member) for name, member in vars(kind).items() if not name.startswith("__") or callable(member)]
    return [
        (name, member.fget if isinstance(member, property) else _without_binding(member)) for name, member in members
    ]


def _without_binding(member: Any) -> Any:
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


def _variables(function: FunctionType) -> Iterator[tuple[str, Any]]:
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        try:
            yield name, cell.cell_contents
        except ValueError:
            continue
    if not _is_own_file(code.co_filename):
        return
    yield "defaults", (function.__defaults__, function.__kwdefaults__)
    for name in names_in(code, "LOAD_GLOBAL"):
        value = function.__globals__.get(name)
        yield name, value
        if isinstance(value, ModuleType) and _is_own_file(vars(value).get("__file__") or "<frozen"):
            yield from ((member, vars(value).get(member)) for member in names_in(code, "LOAD_ATTR"))


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType, operation: str) -> tuple[str, ...]:
    """The names that `code`, or a function defined in it, uses with this bytecode operation."""
    names = [step.argval for step in dis.get_instructions(code) if step.opname == operation]
    nested = [name for inner in code.co_consts if isinstance(inner, CodeType) for name in names_in(inner, operation)]
    return tuple(dict.fromkeys(names + nested))


@functools.lru_cache(maxsize=1024)
def is_own_class(kind: type) -> bool:
    """Whether the user wrote it, and no installed library."""
    methods = [_without_binding(member) for member in vars(kind).values()]
    functions = [inspect.unwrap(method) for method in methods if isinstance(method, FunctionType)]
    return any(isinstance(it, FunctionType) and _is_own_file(it.__code__.co_filename) for it in functions)


@functools.lru_cache(maxsize=1024)
def _is_own_file(path: str) -> bool:
    is_installed = "site-packages" in path or "dist-packages" in path
    return not (is_installed or path.startswith(("<frozen", sysconfig.get_path("stdlib"))))
