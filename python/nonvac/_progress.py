"""What a long call tells its caller: a progress bar, and warnings."""

import inspect
import shutil
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Self

_BAR = 20


class DataWarning(UserWarning):
    """A doubt about the data. Some say that the certificates may be void."""


def warn(doubts: Iterable[str]) -> None:
    """Warns once of each doubt, at the line that called into the package."""
    frame, level = inspect.currentframe(), 1
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    for doubt in dict.fromkeys(doubts):
        warnings.warn(doubt, DataWarning, stacklevel=level)


class Listener:
    """Collects a call's warnings, and draws its bar with plain carriage returns, which notebooks understand too."""

    def __init__(self, show: bool = False) -> None:
        self.doubts: list[str] = []
        self._show = show
        self._drawn = ""

    def __call__(self, event: str, text: str, share: float) -> None:
        if event == "warning":
            self.doubts.append(text)
        elif self._show and event == "note":
            self._draw("")
            print(text, file=sys.stderr)
        elif self._show:
            bar = ("█" * round(_BAR * share)).ljust(_BAR, "·")
            self._draw(f"{bar} {share:4.0%} {text}"[: shutil.get_terminal_size().columns - 1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            print(file=sys.stderr, flush=True)

    def _draw(self, line: str) -> None:
        if line != self._drawn:
            print("\r" + line.ljust(len(self._drawn)), end="" if line else "\r", file=sys.stderr, flush=True)
            self._drawn = line
