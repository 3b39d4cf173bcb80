"""Has a user's predictor label rows, and checks that it is a fixed function of one row."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import as_array, cannot_have_gaps
from ._kinds import is_missing

# So many rows are also labelled alone, to see that their labels do not depend on the rest of a batch.
_SPOT_CHECKS = 16


@dataclass(frozen=True)
class Labeller:
    model: Any
    rows_at: Callable[[NDArray[np.intp]], Any]
    one_by_one: bool

    def labels(self, positions: NDArray[np.intp]) -> list[Any]:
        """No label is None, which stands for a missing prediction and so counts as an error."""
        return self._alone(positions) if self.one_by_one or len(positions) < 2 else self._together(positions)

    def checked_labels(self, positions: NDArray[np.intp]) -> list[Any]:
        """The same, if some rows get the same labels alone, and all get the same in other batches."""
        predicted = self.labels(positions)
        if self.one_by_one or len(positions) < 2:
            return predicted
        halves = np.split(positions, [len(positions) // 2])
        in_halves = [label for half in halves for label in self._together(half[::-1])[::-1]]
        if in_halves != predicted or self._alone(positions[:_SPOT_CHECKS]) != predicted[:_SPOT_CHECKS]:
            raise ValueError(
                "a row's label changed with the other rows of its batch, or by chance, but a certificate needs a fixed "
                "function of one row. Turn off dropout and batch statistics, as model.eval() does. If only rounding "
                "differs between batches, pass one_by_one=True"
            )
        return predicted

    def _alone(self, positions: NDArray[np.intp]) -> list[Any]:
        return [self._together(positions[at : at + 1])[0] for at in range(len(positions))]

    def _together(self, positions: NDArray[np.intp]) -> list[Any]:
        predict = getattr(self.model, "predict", self.model)
        if not callable(predict):
            raise TypeError(f"the function must return a predictor, but it returned {type(self.model).__name__}")
        predicted = as_array(predict(self.rows_at(positions)))
        if predicted.shape not in [(len(positions),), (len(positions), 1)]:
            raise ValueError(
                f"the predictor must give one label for each of {len(positions)} rows, but gave the shape "
                f"{predicted.shape}. If those are scores, take their argmax"
            )
        guesses: list[Any] = predicted.ravel().tolist()
        if cannot_have_gaps(predicted):
            return guesses
        return [None if is_missing(guess) else guess for guess in guesses]


def are_wrong(predicted: list[Any], labels: NDArray[Any]) -> list[bool]:
    return [guess != truth for guess, truth in zip(predicted, labels.tolist())]


def class_numbers(
    predicted: list[Any], truth: NDArray[Any], labels: NDArray[Any], numbers: list[int]
) -> list[int | None]:
    """The library's number of each predicted class, given that of each of `labels`. None is an error."""
    number_of: dict[Any, int] = dict(zip(labels.tolist(), numbers))

    def number(guess: Any, label: Any) -> int | None:
        if guess == label:
            return number_of[label]
        found = number_of.get(guess) if isinstance(guess, Hashable) else None
        # The library may read two labels as one class, but the guess is wrong all the same.
        return None if found == number_of[label] else found

    return [number(guess, label) for guess, label in zip(predicted, truth.tolist())]


def doubts_of(predicted: list[Any], labels: NDArray[Any], role: str) -> list[str]:
    """Says so if some predictions are none of the labels."""
    classes = list(dict.fromkeys(labels.tolist()))
    strays = [guess for guess in predicted if guess not in classes]
    if not strays:
        return []
    known = ", ".join(map(repr, sorted(classes, key=repr)[:5])) + (" and others" if len(classes) > 5 else "")
    return [
        (
            f"{len(strays)} of the {role}'s {len(predicted)} predictions match no label in y, and count as errors. One "
            f"is {strays[0]!r}, and the labels are {known}. The predictor must give labels as y has them, and not "
            "scores or class numbers"
        )
    ]
