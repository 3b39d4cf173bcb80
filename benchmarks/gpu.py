"""Checks a GPU's kernels against the CPU's, then times dense and convolutional runs and a sweep on both, and PyTorch on CUDA.

It needs a build with the feature wgpu. Software Vulkan is slow at it even with --rows 1000 --widths 50 --epochs 3.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from convolution import MNIST, TIMED_EPOCHS, pytorch_epochs
from programs import NONVAC, folders, nonvac_run, overrides, print_header, print_row, reference
from speed import epoch_seconds, fixed_epochs


def time_nonvac(settings: dict[str, Any], options: list[str], epochs: int) -> tuple[float, float]:
    """The seconds of an epoch, and of `full` and `coupled`."""
    seconds = nonvac_run({**settings, **fixed_epochs(1, 1)}, *options, threads=None).result["seconds"]
    return epoch_seconds(settings, *options, threads=None, epochs=epochs), seconds["full"] + seconds["coupled"]


def time_reference(folder: Path, rows: int, width: int, device: str) -> tuple[float, float]:
    result = reference(folder, f"--rows={rows}", f"--width={width}", f"--device={device}").result
    seconds = result["seconds"]
    return seconds["train"] / result["epochs"], seconds["full"] + seconds["coupled"]


def has_reference(arguments: argparse.Namespace) -> bool:
    return bool(arguments.torch_device != "cuda" or torch.cuda.is_available())


def single_runs(arguments: argparse.Namespace, gpu: list[str], scratch: Path) -> None:
    programs = {"wgpu": gpu, "wgpu, plain kernels": [*gpu, "--kernels=plain"], "CPU": ["--backend=flex"]}
    if not has_reference(arguments):
        print("PyTorch finds no CUDA device, so it is left out.\n")
    mnist = folders(scratch)["mnist"]
    print_header("width", "program", "training epoch, ms", "full + coupled, s")
    for width in arguments.widths:
        settings = {"data.train_rows": arguments.rows, "model.width": width}
        times = {name: time_nonvac(settings, options, arguments.epochs) for name, options in programs.items()}
        if has_reference(arguments):
            device = arguments.torch_device
            times[f"PyTorch, {device}"] = time_reference(mnist, arguments.rows, width, device)
        for name, (epoch, certificates) in times.items():
            print_row(width, name, f"{1000 * epoch:.1f}", f"{certificates:.2f}")


def convolution(arguments: argparse.Namespace, gpu: list[str]) -> None:
    case = replace(MNIST, rows=arguments.rows)
    print_header("convolutional net on MNIST", "training epoch, ms")
    for name, options in {"wgpu": gpu, "CPU": ["--backend=flex"]}.items():
        print_row(name, f"{1000 * epoch_seconds(case.settings(), *options, threads=None, epochs=arguments.epochs):.1f}")
    if has_reference(arguments):
        epoch = pytorch_epochs(case, arguments.torch_device).seconds / TIMED_EPOCHS
        print_row(f"PyTorch, {arguments.torch_device}", f"{1000 * epoch:.1f}")


def sweep(arguments: argparse.Namespace, gpu: list[str]) -> None:
    axes = {"model.width": arguments.widths, "model.activation": ["gelu", "shel"], "train.seed": [0, 1, 2, 3]}
    settings = overrides(
        {"data.train_rows": arguments.rows, **axes, **fixed_epochs(arguments.epochs, arguments.epochs)}
    )
    programs = {"wgpu, together": gpu, "wgpu, one at a time": [*gpu, "--jobs=1"], "CPU": ["--backend=flex"]}
    print_header(f"sweep of {8 * len(arguments.widths)} runs", "seconds")
    for name, options in programs.items():
        with tempfile.TemporaryDirectory() as out:
            start = time.perf_counter()
            command = [str(NONVAC), "run", "--out", out, *settings, *options]
            ran = subprocess.run(command, capture_output=True, text=True, check=False)
            if ran.returncode != 0:
                sys.exit(f"the sweep failed:\n{ran.stderr}")
            print_row(name, f"{time.perf_counter() - start:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="the adapter, as for nonvac")
    parser.add_argument("--torch-device", default="cuda")
    parser.add_argument("--rows", type=int, default=60_000)
    parser.add_argument("--epochs", type=int, default=10, help="of each timed training and replay")
    parser.add_argument("--widths", nargs="+", type=int, default=[50, 200, 1600])
    arguments = parser.parse_args()
    device = [f"--device={arguments.device}"] if arguments.device else []
    if subprocess.run([str(NONVAC), "devices", "--check", *device], check=False).returncode != 0:
        sys.exit("Nothing was timed, because the check failed.")
    print()
    with tempfile.TemporaryDirectory() as scratch:
        single_runs(arguments, ["--backend=wgpu", *device], Path(scratch))
    print()
    convolution(arguments, ["--backend=wgpu", *device])
    print()
    sweep(arguments, ["--backend=wgpu", *device])


if __name__ == "__main__":
    main()
