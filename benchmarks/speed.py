"""Times nonvac: beside the PyTorch reference, at ten times the size, on sparse rows, or on each backend."""

import argparse
import itertools
import random
import struct
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from programs import (
    Measured,
    folders,
    in_turn,
    mnist_files,
    nonvac_run,
    print_header,
    print_row,
    ratio,
    reference,
    stop_loss,
)

REFERENCE_PATIENCE = 3
# The epochs that the reference's stopping rule takes on MNIST, by width.
EPOCHS = {50: 40, 200: 19, 1600: 10}


def fixed_epochs(train: int, replay: int) -> dict[str, Any]:
    """Settings for the paper's job, with epochs that do not depend on the seed."""
    return {
        "train.stop_on": "last-batch",
        "train.stop_loss": 1e-9,
        "train.max_epochs": train,
        "coupling.max_epochs": replay,
        "coupling.patience": 0,
        "certify.kinds": ["full", "coupled"],
    }


def epoch_seconds(settings: dict[str, Any], *options: str, threads: int | None = 2, epochs: int = 8) -> float:
    """The time of further epochs, which leaves out the compilation of GPU kernels. The first run fills their cache."""

    def training_seconds(count: int) -> float:
        length = {**settings, **fixed_epochs(count, 1), "certify.kinds": ["holdout"]}
        return float(nonvac_run(length, *options, threads=threads).result["seconds"]["train"])

    training_seconds(1)
    short = training_seconds(1)
    for further in (epochs * 4**step for step in range(6)):
        gap = training_seconds(1 + further) - short
        # A smaller gap could be the start-up's own variation.
        if gap >= short / 2:
            return gap / further
    raise SystemExit(f"Even {further} epochs were too quick to time beside a start-up of {short:.1f} s.")


def paper_job(folder: Path, source: str, width: int) -> list[Measured]:
    """The reference's job, nonvac's for the epochs that the reference took, and nonvac's `margin`."""
    settings: dict[str, Any] = {"data.source": source, "model.width": width}

    def theirs() -> Measured:
        run = reference(folder, f"--width={width}", f"--stop-loss={stop_loss(source)}", "--margin")
        settings.update(fixed_epochs(run.result["epochs"], run.result["prior_epoch"] + REFERENCE_PATIENCE))
        return run

    def margin() -> Measured:
        return nonvac_run({**settings, **fixed_epochs(1, 1), "certify.kinds": ["margin"]})

    return in_turn(theirs, partial(nonvac_run, settings), margin)


def compare(sources: list[str], widths: list[int], scratch: Path) -> None:
    columns = ["whole job, s", "training epoch, ms", "replay epoch, ms", "full + coupled, s", "margin, s"]
    print_header("data, width", "epochs", *columns, "peak MB")
    data = folders(scratch)
    for source, width in ((source, width) for source in sources for width in widths):
        baseline, run, margin = paper_job(data[source], source, width)
        train, replay = baseline.result["epochs"], baseline.result["prior_epoch"] + REFERENCE_PATIENCE
        theirs, ours = baseline.result["seconds"], run.result["seconds"]
        print_row(
            f"{source}, {width}",
            f"{train} + {replay}",
            # The reference is not charged for starting Python. nonvac is charged for its whole process.
            ratio(sum(theirs.values()) - theirs["margin"], run.seconds, 1),
            ratio(1000 * theirs["train"] / train, 1000 * ours["train"] / train, 0),
            ratio(1000 * theirs["replay"] / replay, 1000 * ours["replay"] / replay, 0),
            ratio(theirs["full"] + theirs["coupled"], ours["full"] + ours["coupled"]),
            ratio(theirs["margin"], margin.result["seconds"]["margin"]),
            f"{baseline.megabytes:.0f} / {run.megabytes:.0f}",
        )


def tangent(widths: list[int], scratch: Path) -> None:
    print_header("width", "epochs", "whole job, s", "training, s", "γ + tangent, s", "bound", "peak MB")
    mnist = folders(scratch)["mnist"]
    for width in widths:
        epochs = EPOCHS.get(width, EPOCHS[200])
        settings = {"model.width": width, "train.stop_loss": 0, "train.max_epochs": epochs}
        baseline, run = in_turn(
            partial(reference, mnist, f"--width={width}", f"--epochs={epochs}", script="twin.py"),
            partial(nonvac_run, {**settings, "certify.kinds": ["tangent"]}),
        )
        theirs, ours = baseline.result["seconds"], run.result["seconds"]
        print_row(
            width,
            f"3 × {epochs}",
            ratio(sum(theirs.values()), run.seconds, 1),
            ratio(theirs["train"], ours["train"], 1),
            ratio(theirs["threshold"] + theirs["tangent"], ours["threshold"] + ours["tangent"], 1),
            f"{baseline.result['tangent']:.3f} / {run.result['certificates']['tangent']['bound']:.3f}",
            f"{baseline.megabytes:.0f} / {run.megabytes:.0f}",
        )


def repeated_mnist(folder: Path, copies: int) -> str:
    """MNIST's training rows, repeated. It serves for timing only: repeated rows void a certificate."""
    folder.mkdir(exist_ok=True)
    for name, content in mnist_files().items():
        header = 16 if "images" in name else 8
        if name.startswith("train"):
            content = content[:4] + struct.pack(">I", 60_000 * copies) + content[8:header] + content[header:] * copies
        (folder / name).write_bytes(content)
    return str(folder)


def scale(scratch: Path) -> None:
    print_header("rows", "width", "seconds", "peak MB")
    for copies, width in [(1, 200), (10, 200), (1, 2000)]:
        data: dict[str, Any] = {"data.source": repeated_mnist(scratch / str(copies), copies), "data.order": "file"}
        data |= {"data.independent": True}
        [run] = in_turn(partial(nonvac_run, {**data, "model.width": width, **fixed_epochs(5, 8)}))
        print_row(f"{60_000 * copies:,}", width, f"{run.seconds:.1f}", f"{run.megabytes:.0f}")


def sparse_file(path: Path, features: int) -> str:
    """20,000 rows of 75 values each in LIBSVM's format, with labels that mean nothing. It serves for timing only."""
    generator = random.Random(0)
    with path.open("w") as file:
        for row in range(20_000):
            columns = sorted(generator.sample(range(1, features), 74)) + [features]
            print(row % 2, *(f"{column}:{generator.uniform(0.01, 1):.4f}" for column in columns), file=file)
    return str(path)


def sparse(scratch: Path) -> None:
    print_header("features", "width", "seconds", "of which training", "peak MB")
    for features, width in [(47_236, 100), (1_300_000, 50)]:
        settings = {"data.source": sparse_file(scratch / "rows.svm", features), "model.width": width}
        run = nonvac_run({**settings, **fixed_epochs(1, 1), "certify.kinds": ["holdout"]})
        training = run.result["seconds"]["train"]
        print_row(f"{features:,}", width, f"{run.seconds:.1f}", f"{training:.1f}", f"{run.megabytes:.0f}")


def backends() -> None:
    print_header("backend", "kernels", "whole job, s", "training epoch, ms", "full + coupled, s", "coupled bound")
    for backend, kernels in itertools.product(["flex", "ndarray", "wgpu"], ["tuned", "plain"]):
        settings, options = (
            {"data.train_rows": 6000, "model.width": 50},
            [f"--backend={backend}", f"--kernels={kernels}"],
        )
        epoch = epoch_seconds(settings, *options)
        run = nonvac_run({**settings, **fixed_epochs(3, 5)}, *options)
        seconds, bound = run.result["seconds"], run.result["certificates"]["coupled"]["bound"]
        certificates = seconds["full"] + seconds["coupled"]
        print_row(backend, kernels, f"{run.seconds:.1f}", f"{1000 * epoch:.0f}", f"{certificates:.2f}", f"{bound:.5f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["compare", "tangent", "scale", "sparse", "backends"])
    parser.add_argument("--sources", nargs="+", choices=["mnist", "fashion"], default=["mnist", "fashion"])
    parser.add_argument("--widths", nargs="+", type=int, default=[50, 200, 1600])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.what == "compare":
            compare(arguments.sources, arguments.widths, Path(scratch))
        elif arguments.what == "tangent":
            tangent(arguments.widths, Path(scratch))
        elif arguments.what == "scale":
            scale(Path(scratch))
        elif arguments.what == "sparse":
            sparse(Path(scratch))
        else:
            backends()


if __name__ == "__main__":
    main()
