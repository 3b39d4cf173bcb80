"""Experiment files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._inputs import FilePath, settings_of, workers_of
from ._progress import Listener, warn

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class Results:
    """What became of an experiment's runs. It prints as the command's summary or table."""

    rows: list[dict[str, Any]]
    """One for each certificate of each finished run, and one for each run that has none."""
    folders: list[Path]
    """Those of the finished runs, for `load`."""
    summary: str

    def to_pandas(self) -> "pandas.DataFrame":
        """`rows` as a tidy data frame."""
        import pandas

        return pandas.DataFrame(self.rows)

    def __repr__(self) -> str:
        return self.summary


def run(
    file: FilePath | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    out: FilePath = "runs",
    jobs: int | None = None,
    threads: int | None = None,
    force: bool = False,
    progress: bool = True,
) -> Results:
    """Does the unfinished runs of an experiment, as `nonvac run` does. After Ctrl-C, the next call goes on.

    A run that fails draws a warning, and the rest go on. If none finishes, it raises `RuntimeError`.

    Args:
        file: The experiment file. Without one, every setting has its default.
        settings: Values by dotted key, which win over the file. A list makes a sweep.
        out: The folder of runs.
        jobs: The runs side by side.
        threads: The threads of each run.
        force: Computes finished runs again.
        progress: Shows a bar on standard error.
    """
    with Listener(progress) as listener:
        outcome, summary = _native.sweep(
            file, settings_of(settings), out, workers_of(jobs), workers_of(threads), force, listener
        )
    found = json.loads(outcome)
    if not found["finished"]:
        raise RuntimeError("\n".join(found["problems"]))
    warn([*listener.doubts, *found["warnings"], *found["problems"]])
    return Results([dict(row) for row in found["rows"]], [Path(out, id) for id in found["finished"]], summary)
