"""One certificate, as a read-only value."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import _native

_STATEMENT = ("bound", "confidence", "certifies", "assumes", "ledger", "breakdown", "by_class", "class_evidence")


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
