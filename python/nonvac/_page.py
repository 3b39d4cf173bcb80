"""The one-sheet page of a result."""

from abc import ABC, abstractmethod
from pathlib import Path

from ._inputs import FilePath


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
