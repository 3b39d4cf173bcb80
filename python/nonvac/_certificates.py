"""The result of `certify` and `certify_training`: models of your own, with their certificates."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Stored pickles look for Certificate and Certified in this module.
from ._certificate import Certificate, certificates_of
from ._page import HasPage
from ._stored import Run

_START = "start-independent"
_HELD_OUT = "The twin has trained on some of the rows in held_out, so they can test the scout alone."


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
    run: Run | None = field(default=None)
    """From `certify_training`, all three nets as a run, to save, verify and plot. It rests on your word."""
    _html: tuple[str, str] = ("", "")

    @property
    def withheld(self) -> dict[str, str]:
        """The kinds that the test set speaks against, each with the evidence. They are not among `certificates`."""
        return {} if self.run is None else self.run.withheld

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
    record = models["run"].record if "run" in models else {}
    if record.get("test_error") is not None:
        summary += (
            f"\nThe test error is {record['test_error']:.4f} for the net, {record['twin_test_error']:.4f} for the twin "
            f"and {record['scout_test_error']:.4f} for the scout."
        )
    return Certified(
        certificates, held_out=np.sort(held_out), warnings=tuple(doubts), summary=summary, _html=native[2], **models
    )
