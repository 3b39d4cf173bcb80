"""`nonvac fit` as a scikit-learn estimator. It also works without scikit-learn."""

import unicodedata
import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._callers import reason_to_withhold
from ._dependence import evidence_of_index
from ._groups import group_names
from ._inputs import as_array, encoder_setting, labels_of, names_of, settings_of, workers_of
from ._progress import Listener, warn
from ._stored import Run
from ._tables import as_table, column_names, features_of, training_rows

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.exceptions import DataConversionWarning, NotFittedError

    _BASES: tuple[type, ...] = (ClassifierMixin, BaseEstimator)
except ImportError:
    _BASES, DataConversionWarning, NotFittedError = (), UserWarning, ValueError

# With fewer, the default share holds out less than the 8 rows that a bound needs.
_LEAST_ROWS = 20


class CertifiedClassifier(*_BASES):  # type: ignore[misc]
    """A small neural net that tunes itself, and comes with an upper bound on its true error.

    It takes arrays, images, sparse matrices, and data frames with categories, lists and missing values. The net is the
    twin of `nonvac fit`, and the same rows and seed give the same certificates as that command.

    It predicts but gives no certificate if the rows look dependent, or if another estimator is fitting it, as a pipeline
    or a search does. To certify those as a whole, use `certify`.

    Args:
        random_state: The seed of the rows' order, the held-out rows and the training.
        confidence: Of each certificate alone. The default is 0.965.
        held_out: The share of the rows that is held out. The default falls from 0.4 as the rows grow in number.
        settings: Pins any keys of an experiment file, such as `{"model.width": 64}`. With `{"model.depth": 0}` the
            net is a linear probe.
        encoder: The name of the model that made the rows, if they are embeddings. It is your word that this model never
            learnt from them, and is shown with every bound.
        independent: Your word that the rows are independent draws, though they look otherwise.
        n_jobs: The number of threads, which changes no result. The default, or -1, is one for each core. -2 is one
            fewer, and so on.
        verbose: Shows a progress bar on standard error.

    Attributes:
        certificates_: By kind. `certificates_["twin"]` is about this estimator's predictions, or with groups
            `certificates_["scout"]`.
        withheld_: The kinds that are not among them, each with the reason.
        run_: The whole result, which prints as a summary and can be saved.
        classes_: The labels, in the order of `predict_proba`.
        n_features_in_: The number of columns.
        feature_names_in_: Their names, if they had any.
    """

    # Defaults for stored pickles that lack these arguments.
    independent = False
    encoder: str | None = None

    def __init__(
        self,
        *,
        random_state: int | np.random.RandomState | None = 0,
        confidence: float | None = None,
        held_out: float | None = None,
        settings: Mapping[str, Any] | None = None,
        encoder: str | None = None,
        independent: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.random_state = random_state
        self.confidence = confidence
        self.held_out = held_out
        self.settings = settings
        self.encoder = encoder
        self.independent = independent
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Picks the settings on the rows that are not held out, trains the scout and the twin, and certifies both.

        With `groups`, one for each row, whole groups are held out. There is then no twin, and the scout predicts.
        """
        for fitted in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, fitted)
        table = as_table(X)
        if y is not None and as_array(y).shape == (table.shape[0], 1):
            message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=2)
            y = as_array(y).ravel()
        labels = labels_of(y, table.shape[0])
        classes = np.unique(labels)
        if len(classes) == 1:
            raise ValueError("y has only one class, and at least two are needed")
        if len(labels) < _LEAST_ROWS and self.held_out is None and not self.settings:
            raise ValueError(f"X has {len(labels)} samples, but a certificate needs at least {_LEAST_ROWS}")

        own = {"train.seed": self._seed(), "certify.confidence": self.confidence, "twin.held_out": self.held_out}
        own["data.independent"] = self.independent or None
        settings = settings_of(own) + settings_of(encoder_setting(self.encoder)) + settings_of(self.settings)
        rows, group_of = training_rows(table), group_names(groups, len(labels))
        with Listener(self.verbose) as listener:
            run = Run(_native.fit(rows, names_of(labels), group_of, settings, workers_of(self.n_jobs), listener))
        is_trusted = group_of is not None or run.record["config"]["data"].get("independent")
        reason = reason_to_withhold(self) or (None if is_trusted else evidence_of_index(X, rows, names_of(labels)))
        if reason:
            run = Run(run._native.withholding(reason))
        self._outputs = _outputs_of(names_of(classes), run.classes)
        warn([*listener.doubts, *run._doubts()])

        self.run_, self.certificates_, self.withheld_, self.classes_ = run, run.certificates, run.withheld, classes
        self.n_features_in_ = features_of(table)
        names = column_names(table)
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The twin's softmax, in the order of `classes_`. No certificate says that it is calibrated."""
        if not hasattr(self, "run_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        table = as_table(X)
        if features_of(table) != self.n_features_in_:
            raise ValueError(
                f"X has {features_of(table)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return self.run_.predict_proba(table)[:, self._outputs]

    def predict(self, X: Any) -> NDArray[Any]:
        """The twin's label for each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _seed(self) -> object:
        if self.random_state is None:
            return np.random.randint(2**31 - 1)
        if isinstance(self.random_state, np.random.RandomState):
            return self.random_state.randint(2**31 - 1)
        return self.random_state


def _outputs_of(labels: list[str], classes: list[str]) -> list[int]:
    """The net's output for each label. The library sorts class names in its own way, and trims them."""

    def spelling(name: str) -> str:
        return unicodedata.normalize("NFC", name.strip())

    output_of = {spelling(name): output for output, name in enumerate(classes)}
    if len(labels) != len(classes) or any(spelling(label) not in output_of for label in labels):
        raise ValueError(f"y has the {len(labels)} labels {labels}, but they were read as the classes {classes}")
    return [output_of[spelling(label)] for label in labels]
