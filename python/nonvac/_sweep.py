"""Experiment files."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsFloat

from . import _native
from ._inputs import FilePath, settings_of, workers_of
from ._progress import Listener, warn
from ._stored import Run

if TYPE_CHECKING:
    import pandas


def _names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


@dataclass(frozen=True, repr=False)
class Results:
    """What became of an experiment's runs. It prints as the command's summary or table."""

    rows: list[dict[str, Any]]
    """One for each certificate of each finished run, and one for each run that has none."""
    folders: list[Path]
    """Those of the finished runs, for `load`."""
    summary: str

    def to_pandas(self, *measured: str) -> "pandas.DataFrame":
        """`rows` as a tidy data frame, with a column for each `measured` number, such as "gap" or "margin.kappa"."""
        import pandas

        frame = pandas.DataFrame(self.rows)
        for name in measured:
            frame[name] = frame["id"].map(self._sweep().measured(name)).astype(float)
        return frame

    def add_bound(
        self,
        name: str,
        measure: Callable[[Run], Callable[[float], float]],
        *,
        about: str,
        reference: str,
        assumes: str | Sequence[str] = (),
    ) -> None:
        """Adds your own bound to these results, in memory. Wherever it is shown, it is marked as your theorem.

        Args:
            name: Its name in tables and figures.
            measure: Takes a finished run, and returns a function from δ to a bound that fails with probability δ.
            about: The net whose error it bounds: "net", "scout", "twin", "prior" or "stochastic".
            reference: The net that your theorem takes as fixed, which decides the rows that it may count. They are the
                held-out rows for "scout", the sure ones among them for "twin", those after the prefix for "prefix",
                and all for "init" and "nothing". nonvac pays for the choice of that net, and around a twin it adds the
                unsure rows as errors.
            assumes: What it needs beyond independent rows, in a word or two each.
        """

        def theorem_of(native: _native.Run) -> Callable[[float], float]:
            theorem = measure(Run(native))
            if not callable(theorem):
                raise TypeError(f"{name} must return a function from δ to its bound, not {type(theorem).__name__}")
            return theorem

        self._sweep().add_bound(name, about, reference, _names(assumes), theorem_of)
        self._refresh()

    def add_measure(self, name: str, function: Callable[[Run], SupportsFloat]) -> None:
        """Adds your own complexity measure to these results, in memory. It is a plain number, and no bound.

        Args:
            name: Its name in tables, figures and `to_pandas`.
            function: Takes a finished run, and returns a number. A run that gets NaN or infinity counts as having none.
        """

        def value_of(native: _native.Run) -> float:
            value = function(Run(native))
            if not isinstance(value, SupportsFloat):
                raise TypeError(f"{name} must return a number, not {type(value).__name__}")
            return float(value)

        self._sweep().add_measure(name, value_of)
        self._refresh()

    def _refresh(self) -> None:
        outcome, summary = self._sweep().outcome()
        vars(self).update(rows=[dict(row) for row in json.loads(outcome)["rows"]], summary=summary)

    def table(
        self,
        format: str = "md",
        *,
        columns: Sequence[str] = (),
        best: str | None = None,
        correlate: bool = False,
        granulated: bool = False,
        of: Sequence[str] = (),
        against: Sequence[str] = (),
    ) -> str:
        """What `nonvac table` prints, as "md", "csv", "json" or "latex".

        Args:
            format: The form of the table.
            columns: The columns or measured numbers to show. By default, all the usual ones.
            best: The bound that ranks the runs, for a table of the best ones.
            correlate: Gives Kendall's τ between measured numbers.
            granulated: Gives that τ along each swept setting in turn.
            of: The numbers that get a row of correlations. By default, every bound and measure.
            against: Those that they are set against. By default, the test error and the gap.
        """
        correlates = correlate or granulated
        if (of or against) and not correlates:
            raise ValueError("of and against need correlate=True")
        correlation = (granulated, _names(of), _names(against)) if correlates else None
        text, doubt = self._sweep().table(format, _names(columns), best, correlation)
        warn([doubt] if doubt else [])
        return text

    def plot(self, name: str, *, x: str, to: FilePath = "figures", **figure: Any) -> list[Path]:
        """Draws a figure as SVG, PNG and PDF in the folder `to`. It takes the keys of a `[[figure]]` table."""
        paths, doubt = self._sweep().plot(json.dumps({"name": name, "x": x, **figure}), to)
        warn([doubt] if doubt else [])
        return paths

    def _sweep(self) -> _native.Swept:
        swept: _native.Swept | None = vars(self).get("_swept")
        if swept is None:
            raise ValueError("these results are a copy; call nonvac.run again, which skips the finished runs")
        return swept

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_swept"}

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
        swept = _native.sweep(file, settings_of(settings), out, workers_of(jobs), workers_of(threads), force, listener)
    outcome, summary = swept.outcome()
    found = json.loads(outcome)
    if not found["finished"]:
        raise RuntimeError("\n".join(found["problems"]))
    warn([*listener.doubts, *found["warnings"], *found["problems"]])
    results = Results([dict(row) for row in found["rows"]], [Path(out, id) for id in found["finished"]], summary)
    # It is no field, so that results still pickle and convert to a dict.
    vars(results)["_swept"] = swept
    return results
