"""Certificates as read-only values."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._inputs import FilePath

if TYPE_CHECKING:
    from ._stored import Run

_STATEMENT = ("bound", "confidence", "certifies", "assumes", "ledger", "breakdown", "by_class", "class_evidence")
_START = "start-independent"
_HELD_OUT = "The twin has trained on some of the rows in held_out, so they can test the scout alone."


@dataclass(frozen=True, repr=False)
class Certificate:
    """With probability `confidence`, the true error of the model named by `certifies` is at most `bound`."""

    kind: str
    bound: float
    confidence: float
    certifies: str
    assumes: tuple[str, ...]
    """What it needs beyond independent, identically distributed rows."""
    _json: str

    @property
    def breakdown(self) -> dict[str, float]:
        """What each term adds to the bound."""
        return {part["term"]: part["cost"] for part in json.loads(self._json)["breakdown"]}

    @property
    def by_class(self) -> dict[str, float]:
        """A bound on the error within each class, by its name, where the result has those.

        They hold together with this confidence, as a statement apart from `bound`.
        """
        return dict(json.loads(self._json).get("by_class", {}))

    @property
    def groups(self) -> int | None:
        """The groups that it was counted on. With groups, an error is the share of a new group's rows that are wrong."""
        groups: int | None = self.evidence.get("groups")
        return groups

    @property
    def evidence(self) -> dict[str, Any]:
        """The measurements from which the bound follows."""
        return {name: value for name, value in json.loads(self._json).items() if name not in _STATEMENT}

    def among(self, compared: int) -> float:
        """The bound that still holds after this certificate was picked from `compared`, all declared in advance."""
        return _native.among(self._json, compared)

    def __repr__(self) -> str:
        # 1 − 0.025 − 0.01 falls one rounding error short of 0.965.
        percent = math.floor(1000 * self.confidence + 1e-9) / 10
        assuming = f", assuming {' and '.join(self.assumes)}" if self.assumes else ""
        bound = _native.round_up(self.bound)
        error = "error" if self.groups is None else "mean error over groups"
        return f"<{self.kind}: the {self.certifies}'s {error} is at most {bound}, with {percent}% confidence{assuming}>"


def certificates_of(stored: Mapping[str, Any]) -> dict[str, Certificate]:
    return {
        kind: Certificate(kind, it["bound"], it["confidence"], it["certifies"], tuple(it["assumes"]), json.dumps(it))
        for kind, it in stored.items()
    }


class HasPage(ABC):
    """A result that shows as one page in a notebook, and can write that page."""

    @abstractmethod
    def _page(self) -> tuple[str, str]:
        """As a fragment and as a document."""

    def report(self, path: FilePath) -> Path:
        """Writes the page that says what is guaranteed, and on what assumptions. It prints on one sheet."""
        Path(path).write_text(self._page()[1], encoding="utf-8")
        return Path(path)

    def _repr_html_(self) -> str:
        return self._page()[0]


@dataclass(frozen=True, eq=False, repr=False)
class Certified(HasPage):
    """Models that your own code trained, with their certificates. It prints as their summary.

    `held_out` is no test set for the twin, which has trained on some of those rows, nor for the net.
    """

    certificates: dict[str, Certificate]
    twin: Any
    """The model that `certificates["twin"]` is about. With groups there is none."""
    scout: Any
    """The model that `certificates["scout"]` is about."""
    held_out: NDArray[np.intp]
    """The positions in X of the rows that the scout never saw. The twin has trained on some, and the net on all."""
    warnings: tuple[str, ...]
    summary: str
    net: Any = field(default=None)
    """From `certify_training`, the net trained on all rows, which `certificates["tangent"]` is about."""
    run: "Run | None" = field(default=None)
    """From `certify_training`, all three nets as a run, to save, verify and plot. It rests on your word."""
    _html: tuple[str, str] = ("", "")

    def _page(self) -> tuple[str, str]:
        return self._html

    def __repr__(self) -> str:
        return self.summary


def doubt_of_start(unchecked: list[str], is_stated: bool) -> list[str]:
    """Refuses what training can start from, unless the user has stated that it owes nothing to the rows."""
    if not unchecked:
        return []
    found = f"training can start from {' and '.join(unchecked[:3])}"
    if not is_stated:
        raise ValueError(
            f"{found}. If that was learnt from these rows, no certificate holds: fit it as part of the training "
            "instead. If it was not, say so with start_independent=True"
        )
    return [f"{found}. The certificates rest on your word that nothing there was learnt from these rows ({_START})"]


def certified(
    native: tuple[str, str, tuple[str, str]],
    held_out: NDArray[np.intp],
    doubts: list[str],
    is_on_trust: bool,
    **models: Any,
) -> Certified:
    """From the library's certificates, their summary and their page."""
    stored, summary = json.loads(native[0]), native[1]
    certificates = certificates_of(stored)
    if is_on_trust:
        certificates = {kind: replace(it, assumes=(*it.assumes, _START)) for kind, it in certificates.items()}
    if "twin" in certificates:
        summary += f"\n{_HELD_OUT}"
    return Certified(
        certificates, held_out=np.sort(held_out), warnings=tuple(doubts), summary=summary, _html=native[2], **models
    )
