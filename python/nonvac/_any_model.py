"""The `scout` and `twin` certificates, which hold for any kind of model."""

import copy
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._blank import CURE, Blank, blank_of
from ._certificates import Certified, certified, doubt_of_start
from ._copies import as_rows, count, take, with_lists_stacked
from ._dependence import refuse_dependent
from ._fingerprints import fingerprints
from ._groups import group_arguments, group_names
from ._inputs import labels_of, names_of
from ._kinds import is_frame, is_module
from ._labelling import Labeller, are_wrong, class_numbers, doubts_of
from ._learnt import array_digests, changed, findings
from ._progress import warn
from ._seeds import seeded
from ._tables import date_columns

# The chance that guessing is taken for knowledge of the labels.
_LUCK = 1e-3


def certify(
    model: Any,
    X: Any,
    y: Any,
    *,
    seed: int = 0,
    held_out: float | None = None,
    confidence: float | None = None,
    choices: int = 1,
    one_by_one: bool = False,
    groups: Any = None,
    independent: bool = False,
    start_independent: bool = False,
) -> Certified:
    """Trains two copies of any classifier, the scout and the twin, and bounds the true error of each.

    The scout trains without a random part of the rows. The twin trains without only those of them that the scout
    labels rightly, so it is usually as accurate as a model trained on all rows. Rows must be independent draws from
    one distribution, and nothing in `model` or in the features may have been chosen by looking at them.

    Args:
        model: An estimator with `fit` and `predict`, which is cloned, and must have learnt nothing. Or a function from
            `(X, y)` to a new predictor, which has `predict` or is itself a function from rows to labels.
        X: An array, list, tensor, sparse matrix, data frame or column, with one row for each label.
        y: The labels.
        seed: Decides the order of the rows, which are held out, any `random_state` that `model` leaves open, and the
            state of Python's, NumPy's and PyTorch's generators during training.
        held_out: The share of the rows that is held out. The default falls from 0.4 as the rows grow in number.
        confidence: Of each certificate alone. The default is 0.965.
        choices: The number of calls on these rows among which you will choose, declared before the first.
        one_by_one: Has each row labelled alone, for a predictor whose labels depend on the rest of a batch.
        groups: For rows that belong together, as one patient's visits do, each row's group. Groups must then be the
            independent draws, whole groups are held out, and there is no twin. A search whose `cv` splits by groups is
            given them.
        independent: Your word that the rows are independent draws. Without it, rows that look otherwise are refused.
        start_independent: Your word that nothing which `model` can reach, such as a pretrained net, was learnt from
            these rows. Without it, anything there that looks learnt is refused.
    """
    is_estimator = _is_estimator(model)
    X = as_rows(X)
    labels = labels_of(y, count(X))
    y = labels if isinstance(y, list | tuple) else as_rows(y)
    group_of = group_names(groups, len(labels))
    named = (names_of(labels), group_of, independent)
    if group_of is None and not independent:
        refuse_dependent(X, named[0])
    X = with_lists_stacked(X)
    coupling = _native.Coupling(_native.Rows.dense(fingerprints(X)), named, seed, held_out, choices, confidence)
    blank = blank_of(model, seed) if is_estimator else Blank(None, [str(it) for it in findings(model)], [])
    doubts = [*_doubts_of_dates(X), *blank.notes, *doubt_of_start(blank.unchecked, start_independent)]
    warn([*coupling.warnings(), *doubts])
    order = np.array(coupling.order(), dtype=np.intp)
    is_held_out = np.array(coupling.held_out())
    held = order[is_held_out]

    def trained_on(seen: NDArray[np.intp]) -> Labeller:
        train = _trainer(blank.estimator, group_of and [group_of[row] for row in seen]) if is_estimator else model
        fitted = _seeded_call(lambda: train(take(X, seen), take(y, seen)), seed)
        # The model may have changed its own copy.
        as_trained = take(X, seen) if is_frame(X) else None
        return Labeller(fitted, lambda positions: take(X, positions, as_trained), one_by_one)

    scout = trained_on(order[~is_held_out])
    scout_labels = scout.checked_labels(held)
    strays = doubts_of(scout_labels, labels, "scout")
    twin, twin_errs = None, None
    if group_of is None:
        is_unsure = np.zeros_like(is_held_out)
        is_unsure[is_held_out] = are_wrong(scout_labels, labels[held])
        is_sure = np.array(coupling.twin_weights(is_unsure.tolist())) == 0
        twin = _twin_beside(scout, held, scout_labels, lambda: trained_on(order[~is_sure]))
        twin_labels = twin.checked_labels(order[is_sure])
        twin_errs = are_wrong(twin_labels, labels[order[is_sure]])
        strays = strays or doubts_of(twin_labels, labels, "twin")
    warn(strays)

    name = type(model).__name__ if is_estimator else getattr(model, "__name__", "a function")
    about = (f"{name}, and the data has {len(labels)} rows", doubts + strays)
    predictions = class_numbers(scout_labels, labels[held], labels[order], coupling.labels())
    counted = coupling.certify_counts(predictions, twin_errs, about)
    warnings = [*coupling.warnings(), *doubts, *strays]
    result = certified(counted, held, warnings, bool(blank.unchecked), twin=twin and twin.model, scout=scout.model)
    if is_estimator and blank.unchecked:
        unfitted = Labeller(blank.estimator, scout.rows_at, one_by_one)
        if _knows_labels(unfitted, held, labels, result.certificates["scout"].bound):
            raise ValueError(
                f"the {type(model).__name__} labels the held-out rows well before any fit, and has "
                f"{blank.unchecked[0]}, so it is already trained. {CURE}"
            )
    return result


def _is_estimator(model: Any) -> bool:
    """False for a function that trains a model."""
    if isinstance(model, type):
        raise TypeError(f"pass an estimator, {model.__name__}(), and not its class")
    # A StackingClassifier hides its predict until it is fitted.
    if hasattr(model, "fit") and (hasattr(model, "predict") or hasattr(type(model), "predict")):
        return True
    if is_module(model):
        raise TypeError("certify has to train the model: pass a function that trains a new module, or see certify_net")
    if callable(model):
        return False
    raise TypeError(f"model must have fit and predict, or be a function that trains one, not {type(model).__name__}")


def _twin_beside(
    scout: Labeller, held: NDArray[np.intp], scout_labels: list[Any], train: Callable[[], Labeller]
) -> Labeller:
    scout_arrays = array_digests(scout.model)
    twin = train()
    is_shared = twin.model is scout.model or bool(changed(scout_arrays, array_digests(scout.model)))
    if is_shared or _has_other_labels(scout, held, scout_labels):
        raise ValueError(
            "the same object twice was trained, so the twin overwrote the scout. Build a new model on each call"
        )
    return twin


def _trainer(blank: Any, groups: list[str] | None) -> Callable[[Any, Any], Any]:
    arguments = group_arguments(blank, groups) if groups else {}

    def train(X: Any, y: Any) -> Any:
        estimator = copy.deepcopy(blank)
        estimator.fit(X, y, **arguments)
        return estimator

    return train


def _seeded_call(train: Callable[[], Any], seed: int) -> Any:
    had_torch = "torch" in sys.modules
    with seeded(seed):
        fitted = train()
    # If the call itself imported PyTorch, that was not seeded.
    return fitted if had_torch or "torch" not in sys.modules else _seeded_call(train, seed)


def _has_other_labels(labeller: Labeller, positions: NDArray[np.intp], before: list[Any]) -> bool:
    now = labeller.labels(positions)
    # A predictor that labels at random has not been overwritten.
    return now != before and labeller.labels(positions) == now


def _knows_labels(unfitted: Labeller, held: NDArray[np.intp], labels: NDArray[Any], bound: float) -> bool:
    """Whether it is as good as the trained scout could be, and better than luck."""
    try:
        errors = sum(are_wrong(unfitted.labels(held), labels[held]))
    except Exception:  # noqa: BLE001 (each model says in its own way that it is not fitted)
        return False
    guessing = 1 - max(Counter(labels.tolist()).values()) / len(labels)
    return errors <= bound * len(held) and _native.clopper_pearson_upper(int(errors), len(held), _LUCK) < guessing


def _doubts_of_dates(X: Any) -> list[str]:
    dates = ", ".join(map(repr, date_columns(X)))
    return [f"the model is given dates ({dates}), and no certificate covers drift in time"] if dates else []
