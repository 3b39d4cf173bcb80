"""The `scout` and `twin` certificates, which hold for any kind of model."""

import copy
import json
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._certificates import Certified, certificates_of
from ._copies import as_rows, count, fingerprints, take
from ._inputs import as_array, is_missing, is_module, labels_of, names_of
from ._progress import warn

# So many rows are also labelled alone, to see that their labels do not depend on the rest of a batch.
_SPOT_CHECKS = 16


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
) -> Certified:
    """Trains two copies of any classifier, the scout and the twin, and bounds the true error of each.

    The scout trains without a random part of the rows. The twin trains without only those of them that the scout
    labels rightly, so it is usually as accurate as a model trained on all rows. Rows must be independent draws from
    one distribution, and nothing in `model` or in the features may have been chosen by looking at them.

    Args:
        model: An estimator with `fit` and `predict`, which is cloned. Or a function from `(X, y)` to a predictor,
            which has `predict` or is itself a function from rows to labels.
        X: An array, list, tensor, sparse matrix or data frame, with one row for each label.
        y: The labels.
        seed: Decides the order of the rows, which are held out, and any `random_state` that `model` leaves open.
        held_out: The share of the rows that is held out. The default falls from 0.4 as the rows grow in number.
        confidence: Of each certificate alone. The default is 0.965.
        choices: The number of calls on these rows among which you will choose, declared before the first.
        one_by_one: Has each row labelled alone, for a predictor whose labels depend on the rest of a batch.
    """
    train = _trainer(model, seed)
    X = as_rows(X)
    labels = labels_of(y, count(X))
    coupling = _native.Coupling(
        _native.Rows.dense(fingerprints(X)), names_of(labels), seed, held_out, choices, confidence
    )
    doubts = coupling.warnings()
    warn(doubts)
    order, is_held_out = np.array(coupling.order(), dtype=np.intp), np.array(coupling.held_out())

    def errors(trained_on: NDArray[np.bool_], tried_on: NDArray[np.bool_]) -> tuple[Any, NDArray[np.bool_]]:
        seen, fresh = order[trained_on], order[tried_on]
        fitted = train(take(X, seen), take(labels if isinstance(y, list | tuple) else as_rows(y), seen))
        # The model may have changed its own copy.
        as_trained = take(X, seen) if _has_categories(X) else None
        label = _labeller(fitted, lambda positions: take(X, positions, as_trained))
        predicted = _labels_alone(label, fresh) if one_by_one else _checked_labels(label, fresh)
        is_wrong = np.zeros_like(tried_on)
        is_wrong[tried_on] = [guess != truth for guess, truth in zip(predicted, labels[fresh].tolist())]
        return fitted, is_wrong

    scout, is_unsure = errors(~is_held_out, is_held_out)
    is_sure = is_held_out & ~is_unsure
    twin, twin_errs = errors(~is_sure, is_sure)
    if twin is scout:
        raise ValueError("the function gave the same object twice, so the twin overwrote the scout; build a new model")
    certificates, summary = coupling.certify_counts(int(is_unsure.sum()), int(twin_errs.sum()))
    return Certified(
        certificates_of(json.loads(certificates)), twin, scout, np.sort(order[is_held_out]), tuple(doubts), summary
    )


def _has_categories(X: Any) -> bool:
    return any(str(dtype) == "category" for dtype in np.atleast_1d(getattr(X, "dtypes", [])))


def _trainer(model: Any, seed: int) -> Callable[[Any, Any], Any]:
    if isinstance(model, type):
        raise TypeError(f"pass an estimator, {model.__name__}(), and not its class")
    if hasattr(model, "fit") and hasattr(model, "predict"):
        blank = _unfitted_copy(model, seed)

        def train(X: Any, y: Any) -> Any:
            estimator = copy.deepcopy(blank)
            estimator.fit(X, y)
            return estimator

        return train
    if is_module(model):
        raise TypeError("certify has to train the model: pass a function that trains a new module, or see certify_net")
    if callable(model):
        function: Callable[[Any, Any], Any] = model
        return function
    raise TypeError(f"model must have fit and predict, or be a function that trains one, not {type(model).__name__}")


def _unfitted_copy(estimator: Any, seed: int) -> Any:
    try:
        from sklearn.base import clone

        blank = clone(estimator, safe=False)
    except ImportError:
        blank = copy.deepcopy(estimator)
    settings = blank.get_params() if hasattr(blank, "get_params") else {}
    for part in [blank, *(value for value in settings.values() if hasattr(value, "fit"))]:
        has_learnt = any(name.endswith("_") and not name.startswith("_") for name in getattr(part, "__dict__", ()))
        if not isinstance(part, type) and (has_learnt or type(part).__name__ == "FrozenEstimator"):
            raise ValueError(
                f"the {type(part).__name__} is still fitted after cloning, so it may have seen the held-out rows. Pass "
                "it unfitted. If it was fitted on other data, use it inside a function that trains the rest"
            )
    # A shared generator's state could depend on earlier fits to all rows.
    open_seeds = [name for name, value in settings.items() if name.split("__")[-1] == "random_state"]
    open_seeds = [name for name in open_seeds if not isinstance(settings[name], int | np.integer)]
    if open_seeds:
        blank.set_params(**dict.fromkeys(open_seeds, seed % 2**32))
    return blank


_Labeller = Callable[[NDArray[np.intp]], list[Any]]


def _labeller(fitted: Any, rows_at: Callable[[NDArray[np.intp]], Any]) -> _Labeller:
    predict = getattr(fitted, "predict", fitted)
    if not callable(predict):
        raise TypeError(f"the function must return a predictor, but it returned {type(fitted).__name__}")

    def label(positions: NDArray[np.intp]) -> list[Any]:
        predicted = as_array(predict(rows_at(positions)))
        if predicted.shape not in [(len(positions),), (len(positions), 1)]:
            raise ValueError(
                f"the predictor must give one label for each of {len(positions)} rows, but gave the shape "
                f"{predicted.shape}. If those are scores, take their argmax"
            )
        # No label is None, so a missing prediction counts as an error.
        return [None if is_missing(guess) else guess for guess in predicted.ravel().tolist()]

    return label


def _labels_alone(label: _Labeller, positions: NDArray[np.intp]) -> list[Any]:
    return [label(positions[at : at + 1])[0] for at in range(len(positions))]


def _checked_labels(label: _Labeller, positions: NDArray[np.intp]) -> list[Any]:
    """The labels of one batch, if some rows get the same alone, and all get the same in other batches."""
    if len(positions) < 2:
        return _labels_alone(label, positions)
    predicted, half = label(positions), len(positions) // 2
    in_halves = label(positions[:half][::-1])[::-1] + label(positions[half:][::-1])[::-1]
    if in_halves != predicted or _labels_alone(label, positions[:_SPOT_CHECKS]) != predicted[:_SPOT_CHECKS]:
        raise ValueError(
            "a row's label changed with the other rows of its batch, or by chance, but a certificate needs a fixed "
            "function of one row. Turn off dropout and batch statistics, as model.eval() does. If only rounding "
            "differs between batches, pass one_by_one=True"
        )
    return predicted
