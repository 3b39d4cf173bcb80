"""A copy of an estimator that has learnt nothing, or a refusal."""

import copy
import inspect
from collections.abc import Collection
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from ._contents import SCALARS, is_array, is_own_class, names_in, parts_of
from ._kinds import is_module
from ._learnt import Route, array_digests, changed, findings, is_constant
from ._seeds import seeded

CURE = (
    "Pass it unfitted, and let fit make its weights. If they were learnt from other data, pass a function that "
    "copies and trains the model"
)


@dataclass(frozen=True)
class Blank:
    estimator: Any
    unchecked: list[str]
    """What it may have learnt all the same."""
    notes: list[str]


def blank_of(estimator: Any, seed: int) -> Blank:
    name = type(estimator).__name__
    with seeded(seed):
        blank, built = _clone(estimator)
    with seeded(seed + 1):
        other, _ = _clone(estimator)
    # What differs between two clones was drawn by a constructor.
    fresh = set(changed(array_digests(blank), array_digests(other)))
    with seeded(seed):
        reset = _reset_modules(blank, estimator, fresh)
    found = findings(blank, fresh | reset)
    for finding in found:
        is_built = not finding.is_fitted_estimator and not built.isdisjoint(finding.route[:1])
        if not (finding.is_shared or finding.is_small or is_built):
            raise ValueError(
                f"the {name} is still fitted after cloning: it has {finding}, and so may have seen the held-out "
                f"rows. {CURE}"
            )
    _close_seeds(blank, seed)
    note = (
        f"the {name} holds a PyTorch module, whose weights were drawn anew by reset_parameters, since they could have "
        "seen these rows. To start from weights of your own, pass a function that builds and trains the model"
    )
    return Blank(blank, [str(finding) for finding in found], [note] if reset else [])


def _clone(estimator: Any) -> tuple[Any, set[str]]:
    """A new object that shares no memory with `estimator`, and the attributes that its constructor has just made."""
    try:
        from sklearn.base import clone
    except ImportError:
        return _rebuild(estimator)
    if not hasattr(estimator, "get_params"):
        return _rebuild(estimator)
    blank = copy.deepcopy(clone(estimator, safe=False))
    has_own_way = "__sklearn_clone__" in vars(type(estimator))
    return blank, set() if has_own_way else set(getattr(blank, "__dict__", ())) - set(blank.get_params(deep=False))


def _rebuild(estimator: Any) -> tuple[Any, set[str]]:
    """Calls a plain class's constructor again, if the object has kept each argument under its name."""
    kind, given = type(estimator), getattr(copy.deepcopy(estimator), "__dict__", {})
    names = list(inspect.signature(kind.__init__).parameters.values())[1:]
    if not all(it.name in given and it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY) for it in names):
        return copy.deepcopy(estimator), set()
    arguments = {it.name: given[it.name] for it in names}
    blank = kind(**arguments)
    made = getattr(blank, "__dict__", None)
    if made is None or any(made.get(name) is not value for name, value in arguments.items()):
        return copy.deepcopy(estimator), set()
    # The user may have set these afterwards.
    learnt = _assigned_by_methods(kind)
    kept = {name: it for name, it in given.items() if isinstance(it, SCALARS) or made.get(name) is None}
    kept = {name: it for name, it in kept.items() if name not in learnt}
    made.update(kept)
    return copy.deepcopy(blank), set(made) - set(arguments) - set(kept)


def _assigned_by_methods(kind: type) -> set[str]:
    members = [item for base in kind.__mro__ if is_own_class(base) for item in vars(base).items()]
    methods = [it for name, it in members if isinstance(it, FunctionType) and not name.startswith(("__init__", "set"))]
    return {name for method in methods for name in names_in(inspect.unwrap(method).__code__, "STORE_ATTR")}


def _reset_modules(blank: Any, original: Any, fresh: Collection[Route]) -> set[Route]:
    """Draws the weights of PyTorch modules anew, as nothing tells trained ones from others. It gives their routes."""
    modules = _held_modules(blank)
    unknown = {
        route: weights
        for start, module in modules.items()
        for name, weights in module.named_parameters(recurse=False)
        if (route := (*start, name)) not in fresh and is_array(weights) and not is_constant(weights)
    }
    if not unknown:
        return set()
    from ._torch import looks_trained, reset

    originals = _held_modules(original)
    for route in unknown:
        if route[:-1] in originals and looks_trained(getattr(originals[route[:-1]], route[-1], None)):
            raise ValueError(
                f"the {type(original).__name__} holds a module that is already trained or frozen "
                f"(`{'.'.join(route)}`), and so may have seen the held-out rows. Give skorch the module's class. {CURE}"
            )
    is_new = reset(list(modules.values()))
    return {part.route for part in parts_of(blank) if id(part.value) in is_new and not part.is_shared}


def _held_modules(estimator: Any) -> dict[Route, Any]:
    return {part.route: part.value for part in parts_of(estimator) if is_module(part.value) and not part.is_shared}


def _close_seeds(blank: Any, seed: int) -> None:
    """A shared generator's state could depend on earlier fits to all rows."""
    settings = blank.get_params() if hasattr(blank, "get_params") else {}
    open_seeds = [name for name, value in settings.items() if name.split("__")[-1] == "random_state"]
    open_seeds = [name for name in open_seeds if not isinstance(settings[name], int | np.integer)]
    if open_seeds:
        blank.set_params(**dict.fromkeys(open_seeds, seed % 2**32))
