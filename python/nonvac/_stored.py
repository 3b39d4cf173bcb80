"""Finished runs: their certificates, their nets, and checking them."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._certificate import Certificate, certificates_of
from ._inputs import FilePath
from ._page import HasPage
from ._progress import Listener, warn
from ._rows import TrainingRows, place_of
from ._tables import as_table, column_names, default_names, rows_of

if TYPE_CHECKING:
    import torch


class Run(HasPage):
    """A finished run, with its nets. It prints as the command's summary.

    Wherever a method takes `net`, that is one of `nets`. The default is the trained net, or the twin after `fit`.
    """

    def __init__(self, native: _native.Run) -> None:
        self._native = native
        self._training_rows: _native.TrainingRows | None = None

    @property
    def record(self) -> dict[str, Any]:
        """The content of `record.json`."""
        record: dict[str, Any] = json.loads(self._native.record())
        return record

    @property
    def certificates(self) -> dict[str, Certificate]:
        """The certificates, by kind."""
        return certificates_of(self.record["certificates"])

    @property
    def withheld(self) -> dict[str, str]:
        """The kinds that were asked for but are not among `certificates`, each with the evidence against it."""
        return dict(self.record.get("withheld", {}))

    @property
    def measures(self) -> dict[str, float | None]:
        """Each of `certify.measures`. It is None where the measure came out infinite or NaN."""
        measures: dict[str, float | None] = self.record["measures"]
        return measures

    @property
    def nets(self) -> list[str]:
        """Those of "net", "twin", "scout", "prior" and "drawn" that the run has."""
        return self._native.nets()

    @property
    def classes(self) -> list[str]:
        """The names of the classes, in the order of the net's outputs."""
        return list(self.record["classes"])

    @property
    def chosen(self) -> dict[str, Any]:
        """The settings that the pilot of `fit` chose, by dotted key."""
        return dict(json.loads(self._native.chosen()))

    def summary(self, *, all_certificates: bool = False) -> str:
        """What the run prints as. With `all_certificates`, it shows every one, as the command's flag does."""
        return self._native.summary(all_certificates)

    def predict(self, X: Any, net: str | None = None) -> NDArray[Any]:
        """The name of each row's class, or None for a tie. `X` holds raw rows, or is the path of a file of them."""
        classes = self._native.predict(self._rows_to_label(X), net)
        return np.array([*self.classes, None], object)[np.frombuffer(classes, np.uint32)]

    def predict_proba(self, X: Any, net: str | None = None) -> NDArray[np.float64]:
        """The softmax of each row's scores, in the order of `classes`. No certificate says that it is calibrated."""
        probabilities = self._native.probabilities(self._rows_to_label(X), net)
        return np.frombuffer(probabilities).reshape(-1, len(self.classes))

    def preprocess(self, X: Any) -> NDArray[np.float32]:
        """The rows as the net's first layer takes them."""
        values, features = self._rows_to_label(X).values()
        rows = np.frombuffer(values, np.float32).reshape(-1, features).copy()
        config = self.record["config"]
        if not config["model"].get("kernel"):
            return rows
        channels, height, width = config["data"]["image"]
        if config["data"].get("channels") == "last":
            return np.ascontiguousarray(rows.reshape(-1, height, width, channels).transpose(0, 3, 1, 2))
        return rows.reshape(-1, channels, height, width)

    def to_torch(self, net: str | None = None, *, preprocessing: bool = True) -> "torch.nn.Sequential":
        """The net as a module from raw rows or images to scores. A single score is positive for the second class.

        β is folded into the first layer. Without `preprocessing`, the module takes what `preprocess` gives.
        """
        from ._to_torch import sequential_of

        record = self.record
        steps = record["preprocessing"] if preprocessing else None
        return sequential_of(*self._native.layers(net), record["config"], steps, record.get("axes", []))

    def weights(self, net: str | None = None) -> dict[str, NDArray[np.float32]]:
        """The stored tensors of a net, or of "init", its initialisation."""
        tensors = self._native.weights(net)
        return {name: np.frombuffer(values, np.float32).reshape(shape).copy() for name, shape, values in tensors}

    def training_rows(
        self,
        X: Any = None,
        y: Any = None,
        *,
        X_test: Any = None,
        y_test: Any = None,
        groups: Any = None,
        data: FilePath | None = None,
        label: str | None = None,
        drop: str | Sequence[str] = (),
    ) -> TrainingRows:
        """The rows in training order, with the run's masks. It reads the data again, and refuses any but the run's own.

        The arguments are those of `verify`, for data that has moved or was in memory. They are needed only once.
        """
        if self._training_rows is None or X is not None or data is not None:
            is_from_torch = _is_from_torch(self.record)
            with place_of(X, y, X_test, y_test, groups, data, label, drop, is_from_torch=is_from_torch) as place:
                self._training_rows = _native.TrainingRows(self._native, place)
        return TrainingRows(self._training_rows)

    def leads(self, net: str | None = None) -> NDArray[np.float64]:
        """For each of `training_rows()`, how far its label's score is ahead of the best other one.

        A row is wrong where that is not above 0. Certificates also count a lead that rounding could have made positive.
        """
        return np.array(self.training_rows()._native.leads(self._native, net))

    def kl_by_layer(self, kind: str) -> list[float]:
        """Each layer's part of a certificate's κ, from the first layer."""
        return self.training_rows()._native.kl_by_layer(self._native, kind)

    def sigma_grid(self, kind: str = "coupled") -> list[dict[str, float | None]]:
        """`sigma_u`, `sigma_v`, `kl`, `stochastic_error` and `bound` at each cell of `full` or `coupled`.

        They are measured again. These bounds hold together, so the lowest is a little above the certificate's.
        """
        return list(json.loads(self.training_rows()._native.sigma_grid(self._native, kind)))

    def save(self, out: FilePath = "runs") -> Path:
        """Stores the run in a folder of runs, for `load` and the `nonvac` command, and returns its own folder."""
        return self._native.save(out)

    def _doubts(self) -> list[str]:
        return [*self._native.withheld(), *self.record["warnings"]]

    def _page(self) -> tuple[str, str]:
        return self._native.page()

    def __repr__(self) -> str:
        return self._native.summary()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._native.record(), self._native.files())

    def _rows_to_label(self, X: Any) -> _native.Prepared:
        rows, doubts = self._native.prepare(self._rows(X))
        warn(doubts)
        return rows

    def _rows(self, X: Any) -> _native.Rows:
        if isinstance(X, str | os.PathLike):
            return _native.Rows.file(X)
        table = as_table(X)
        trained = _training_names(self.record["layout"], table.shape[1])
        given = column_names(table)
        # Columns that were only numbered are matched by position, unless these have the same numbers.
        was_numbered = trained in (default_names(len(trained)), [str(at) for at in range(len(trained))])
        is_by_position = given is None or (was_numbered and set(map(str, given)) != set(trained))
        return rows_of(table, trained if is_by_position else None)


def _is_from_torch(record: dict[str, Any]) -> bool:
    """Whether its nets were trained elsewhere, on rows without column names."""
    return bool(record["config"]["certify"].get("claim")) and not record["layout"].get("columns")


def _training_names(layout: dict[str, Any], columns: int) -> list[str]:
    """The features' names, with those that were left out if the new rows have so many `columns`."""
    names = list(layout.get("columns", ()))
    dropped = layout.get("dropped", [])
    if len(names) + len(dropped) == columns and "label_position" not in layout:
        for column in dropped:
            names.insert(column["position"], column["name"])
    return names


# Stored pickles name this function and its module.
def _unpickle(record: str, files: dict[str, bytes]) -> Run:
    return Run(_native.Run.from_parts(record, files))


def load(run_dir: FilePath) -> Run:
    """Opens a run's folder. It recomputes each bound from its evidence, and refuses weights that are not the run's."""
    run = Run(_native.Run.open(run_dir))
    warn(run._doubts())
    return run


def predict(run_dir: FilePath, X: Any, net: str | None = None) -> NDArray[Any]:
    """Short for `load(run_dir).predict(X, net)`."""
    return load(run_dir).predict(X, net)


def to_torch(run_dir: FilePath, net: str | None = None, *, preprocessing: bool = True) -> "torch.nn.Sequential":
    """Short for `load(run_dir).to_torch(net)`."""
    return load(run_dir).to_torch(net, preprocessing=preprocessing)


@dataclass(frozen=True, repr=False)
class Verification:
    """What the verifier found. It is true if every check passed."""

    passed: bool
    checks: list[dict[str, str]]
    """The `term`, `verdict` and `detail` of each check."""
    warnings: list[str]
    summary: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.summary


def verify(
    run_dir: FilePath,
    X: Any = None,
    y: Any = None,
    *,
    X_test: Any = None,
    y_test: Any = None,
    groups: Any = None,
    data: FilePath | None = None,
    label: str | None = None,
    drop: str | Sequence[str] = (),
    replay: bool = False,
) -> Verification:
    """Recomputes a stored run's certificates from its weights and data, by independent code.

    Args:
        run_dir: The run's folder.
        X: The rows, for a run on data in memory.
        y: Their labels.
        X_test: The test rows, if `certify_training` or `certify_net` was given any.
        y_test: Their labels.
        groups: The rows' groups, or the name of that column in `data`.
        data: Where the run's data file is now, if it has moved or the rows were in memory.
        label: The label's column in that file, for a run on data in memory.
        drop: The columns of that file that such a run was not given.
        replay: Also retrains the prior, the scout and the twin, to see that they never saw the rows that certify them.
    """
    try:
        is_from_torch = _is_from_torch(json.loads(Path(run_dir, "record.json").read_bytes()))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        # The verifier says what is wrong with the record.
        is_from_torch = False
    with place_of(X, y, X_test, y_test, groups, data, label, drop, is_from_torch=is_from_torch) as place:
        found = Verification(**json.loads(_native.verify(run_dir, replay, place, Listener())))
    warn(found.warnings)
    return found
