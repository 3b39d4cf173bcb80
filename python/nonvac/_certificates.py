"""Certificates as read-only values."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native

if TYPE_CHECKING:
    from ._stored import Run

_STATEMENT = ("bound", "confidence", "certifies", "assumes", "ledger", "breakdown")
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
    """Models that your own code trained, with their certificates. It prints as their summary.

    `held_out` is no test set for the twin, which has trained on some of those rows, nor for the net.
    """

    certificates: dict[str, Certificate]
    twin: Any
    """The model that `certificates["twin"]` is about."""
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

    def __repr__(self) -> str:
        return self.summary


def doubt_of_start(unchecked: list[str]) -> list[str]:
    if not unchecked:
        return []
    return [
        (
            f"training can start from {' and '.join(unchecked[:3])}. The certificates assume that nothing there was "
            f"learnt from these rows ({_START}), and do not hold otherwise"
        )
    ]


def certified(
    native: tuple[str, str], held_out: NDArray[np.intp], doubts: list[str], is_on_trust: bool, **models: Any
) -> Certified:
    """From the library's certificates and their summary."""
    stored, summary = json.loads(native[0]), native[1]
    certificates = certificates_of(stored)
    if is_on_trust:
        certificates = {kind: replace(it, assumes=(*it.assumes, _START)) for kind, it in certificates.items()}
    lines = [summary, _HELD_OUT, *(f"Warning: {doubt}" for doubt in doubts if doubt not in summary)]
    return Certified(
        certificates, held_out=np.sort(held_out), warnings=tuple(doubts), summary="\n".join(lines), **models
    )
