"""Runs nonvac and the PyTorch reference, and gives both the same data."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
NONVAC = Path(os.environ.get("NONVAC", ROOT / "target/release/nonvac"))
FASHION = Path(os.environ.get("FASHION", "/usr/share/datasets/fashion-mnist"))
REPEATS = int(os.environ.get("REPEATS", "3"))
MNIST_SIZES = {
    "train-images-idx3-ubyte": 47_040_016,
    "train-labels-idx1-ubyte": 60_008,
    "t10k-images-idx3-ubyte": 7_840_016,
    "t10k-labels-idx1-ubyte": 10_008,
}


@dataclass
class Measured:
    result: dict[str, Any]
    seconds: float
    megabytes: float


def measure(command: list[str]) -> Measured:
    """Runs a program that prints one JSON object. GNU time reads its memory, since a child inherits our own peak."""
    start = time.perf_counter()
    ran = subprocess.run(["time", "--format=%M", *command], capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{ran.stderr}")
    return Measured(json.loads(ran.stdout), time.perf_counter() - start, int(ran.stderr.split()[-1]) * 1024 / 1e6)


def medians(runs: list[Measured]) -> Measured:
    """The first run's result, with the median of every time and of the memory."""
    phases = {phase: median(run.result["seconds"][phase] for run in runs) for phase in runs[0].result["seconds"]}
    whole, megabytes = median(run.seconds for run in runs), median(run.megabytes for run in runs)
    return Measured({**runs[0].result, "seconds": phases}, whole, megabytes)


def in_turn(*programs: Callable[[], Measured]) -> list[Measured]:
    """The medians of each program. They take turns, so that a slow spell of the machine slows them all."""
    rounds = [[program() for program in programs] for _ in range(REPEATS)]
    return [medians(list(runs)) for runs in zip(*rounds)]


def ratio(theirs: float, ours: float, decimals: int = 2) -> str:
    return f"{theirs:.{decimals}f} / {ours:.{decimals}f} = **{theirs / ours:.1f}×**"


def overrides(settings: dict[str, Any]) -> list[str]:
    return [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]


def nonvac_run(settings: dict[str, Any], *options: str, threads: int | None = 2) -> Measured:
    """Runs on the CPU, unless an option names a backend. With `threads=None` it takes every core."""
    if not any(option.startswith("--backend") for option in options):
        options = (*options, "--backend=flex")
    if threads is not None:
        options = (*options, f"--threads={threads}")
    with tempfile.TemporaryDirectory() as out:
        return measure([str(NONVAC), "run", "--json", "--out", out, *overrides(settings), *options])


def reference(folder: Path, *options: str, script: str = "pipeline.py") -> Measured:
    path = ROOT / "benchmarks/reference" / script
    return measure([sys.executable, str(path), "--data", str(folder), "--threads=2", *options])


def mnist_files() -> dict[str, bytes]:
    """The four IDX files, from the copy that nonvac embeds."""
    # Imported here, so that the GPU benchmark runs without it.
    import zstandard

    with zstandard.open(ROOT / "crates/mnist/data/mnist.zst") as packed:
        return {name: packed.read(size) for name, size in MNIST_SIZES.items()}


def folders(scratch: Path) -> dict[str, Path]:
    """Each data set as a folder of gzipped IDX files, which is what the reference reads."""
    for name, content in mnist_files().items():
        (scratch / f"{name}.gz").write_bytes(gzip.compress(content, compresslevel=6))
    return {"mnist": scratch, "fashion": FASHION}


def stop_loss(source: str, binary: bool = False) -> float:
    return 0.1 if source == "mnist" else 0.2 if binary else 0.3


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))
