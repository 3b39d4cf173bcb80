"""Certificates as read-only values."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

_STATEMENT = ("bound", "confidence", "certifies", "assumes", "ledger", "breakdown")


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
        return f"<{self.kind}: the {self.certifies}'s error is at most {bound}, with {percent}% confidence{assuming}>"


def certificates_of(stored: Mapping[str, Any]) -> dict[str, Certificate]:
    return {
        kind: Certificate(kind, it["bound"], it["confidence"], it["certifies"], tuple(it["assumes"]), json.dumps(it))
        for kind, it in stored.items()
    }


@dataclass(frozen=True, eq=False, repr=False)
class Certified:
    """Models that your own code trained, with their certificates. It prints as their summary."""

    certificates: dict[str, Certificate]
    twin: Any
    """The model that `certificates["twin"]` is about."""
    scout: Any
    """The model that `certificates["scout"]` is about."""
    held_out: NDArray[np.intp]
    """The positions in X of the rows that the scout never saw."""
    warnings: tuple[str, ...]
    summary: str
    net: Any = field(default=None)
    """From `certify_training`, the net trained on all rows, which `certificates["tangent"]` is about."""

    def __repr__(self) -> str:
        return self.summary
