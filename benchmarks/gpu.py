"""Checks nonvac on a GPU, and times it beside the CPU and PyTorch. It needs a build with wgpu, PyTorch and NumPy.

Each stage is a process of its own with a time limit, and writes STAGE.json as its figures come. One that fails does
not stop the others. `pack-gpu` packs all that this needs, for a machine with no network.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from programs import NONVAC, ROOT, overrides

Record = dict[str, Any]
Figures = Iterator[tuple[str, Any]]

CPU = ["--backend=flex"]


@dataclass(frozen=True)
class Sizes:
    rows: int
    #: For Burn's own operations, which would not finish all the rows in time.
    few_rows: int
    widths: list[int]
    seeds: int
    #: Of each timed training.
    epochs: int
    #: What is changed in `width.toml`.
    sweep: dict[str, Any]


FULL = Sizes(rows=60_000, few_rows=3000, widths=[50, 200, 1600], seeds=10, epochs=5, sweep={})
SMALL_SWEEP = {"model.width": [20, 50], "train.seed": [0, 1], "train.max_epochs": 2, "coupling.max_epochs": 2}
SMALL = Sizes(rows=600, few_rows=600, widths=[50], seeds=2, epochs=2, sweep=SMALL_SWEEP)


@dataclass(frozen=True)
class Trial:
    sizes: Sizes
    #: The options that put nonvac on the GPU.
    gpu: list[str]
    torch_device: str
    out: Path
    #: A folder that is removed afterwards.
    scratch: Path


def nonvac(*arguments: str) -> str:
    ran = subprocess.run([str(NONVAC), *arguments], capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        sys.exit(f"nonvac {' '.join(arguments)} failed:\n{ran.stdout[-3000:]}{ran.stderr[-3000:]}")
    return ran.stdout


def run(trial: Trial, settings: dict[str, Any], *options: str) -> list[Record]:
    """The records of some runs, in the order in which they ended."""
    out = tempfile.mkdtemp(dir=trial.scratch)
    printed = nonvac(
        "run", *options, "--json", "--out", out, *overrides({**settings, "data.train_rows": trial.sizes.rows})
    )
    return [json.loads(line) | {"folder": out} for line in printed.splitlines()]


def bounds_of(record: Record) -> dict[str, float]:
    return {kind: certificate["bound"] for kind, certificate in record["certificates"].items()}


def check(trial: Trial) -> Figures:
    """Compares the kernels with the CPU's."""
    device = [option for option in trial.gpu if option.startswith("--device")]
    yield "nonvac devices --check", nonvac("devices", "--check", *device).splitlines()


def verify(trial: Trial) -> Figures:
    """The quickstart, with `tangent`, on both sides. The GPU's result is then recomputed in f64."""
    quickstart = str(ROOT / "experiments/quickstart.toml")
    settings = {key: value for key, value in trial.sizes.sweep.items() if key.endswith("max_epochs")}
    for name, options in {"CPU": CPU, "GPU": trial.gpu}.items():
        began = time.perf_counter()
        [record] = run(trial, settings, quickstart, *options)
        yield f"{name}, s", time.perf_counter() - began
        yield f"{name}, phases, s", record["seconds"]
        yield f"{name}, bounds", bounds_of(record)
    yield "nonvac verify", nonvac("verify", f"{record['folder']}/{record['id']}").splitlines()[-2:]


def second_seeds(trial: Trial, settings: dict[str, Any], options: list[str]) -> list[Record]:
    """Runs one at a time, each for two seeds. The first pays for compiling kernels, and is left out."""
    length = {"train.stop_loss": 0, "train.max_epochs": trial.sizes.epochs, "coupling.max_epochs": 1}
    records = run(trial, {**settings, **length, "train.seed": [0, 1]}, *options, "--jobs=1")
    return [record for record in records if record["config"]["train"]["seed"] == 1]


def epoch_milliseconds(record: Record) -> float:
    return float(1000 * record["seconds"]["train"] / record["epochs"])


def with_few_rows(trial: Trial) -> Trial:
    return replace(trial, sizes=replace(trial.sizes, rows=trial.sizes.few_rows))


def by_width(trial: Trial, programs: dict[str, list[str]]) -> Figures:
    """One GELU net at a time, with the options of each program."""
    settings = {"model.width": trial.sizes.widths, "certify.kinds": ["full", "coupled"]}
    for name, options in programs.items():
        epochs, certificates = {}, {}
        for record in second_seeds(trial, settings, options):
            width = record["config"]["model"]["width"]
            epochs[width] = epoch_milliseconds(record)
            certificates[width] = 1000 * (record["seconds"]["full"] + record["seconds"]["coupled"])
        yield f"{name}, epoch, ms", epochs
        yield f"{name}, full and coupled, ms", certificates


def single(trial: Trial) -> Figures:
    """The GPU against the CPU."""
    return by_width(trial, {"GPU": trial.gpu, "CPU": CPU})


def plain(trial: Trial) -> Figures:
    """The fused kernels against Burn's own operations, on few rows."""
    return by_width(with_few_rows(trial), {"fused": trial.gpu, "plain": [*trial.gpu, "--kernels=plain"]})


def together(trial: Trial) -> Figures:
    """The time in which all the seeds of a GELU net do an epoch, by width."""
    sizes, epochs = trial.sizes, {}
    for width in sizes.widths:
        settings = {"model.width": width, "train.seed": list(range(sizes.seeds)), "certify.kinds": ["test"]}
        records = run(trial, settings | {"train.stop_loss": 0, "train.max_epochs": 6 * sizes.epochs}, *trial.gpu)
        epochs[width] = max(map(epoch_milliseconds, records))
    yield f"GPU, epoch of {sizes.seeds} seeds, ms", epochs


def convolution(trial: Trial) -> Figures:
    """The convolutional net for MNIST."""
    from convolution import MNIST

    few = with_few_rows(trial)
    programs = {"CPU": (trial, CPU), "CPU on few rows": (few, CPU), "GPU on few rows": (few, trial.gpu)}
    for name, (sized, options) in programs.items():
        [record] = second_seeds(sized, MNIST.settings(), options)
        yield f"{name}, epoch, ms", epoch_milliseconds(record)


def sweep(trial: Trial) -> Figures:
    """The MNIST half of `width.toml`, as a whole process."""
    settings = {"data.source": "mnist", **trial.sizes.sweep}
    for name, options in {"64 jobs": ["--jobs=64"], "16 jobs": ["--jobs=16"]}.items():
        began = time.perf_counter()
        records = run(trial, settings, str(ROOT / "experiments/width.toml"), *trial.gpu, *options)
        yield f"{name}, s", time.perf_counter() - began
        phases = records[0]["seconds"]
        yield f"{name}, summed over runs, s", {it: sum(record["seconds"][it] for record in records) for it in phases}
        runs = [
            {**record["config"]["model"], **{key: record[key] for key in ("id", "epochs", "replay_epochs")}}
            | {"bounds": bounds_of(record)}
            for record in records
        ]
        (trial.out / "sweep-runs.json").write_text(json.dumps(runs))


def rival(trial: Trial) -> Figures:
    """PyTorch's times for the stages above. Its sweep takes the epochs that the stage `sweep` found."""
    import gpu_rival

    sizes = trial.sizes
    yield "program", gpu_rival.start(trial.torch_device)
    for seeds in (1, sizes.seeds):
        yield f"epoch of {seeds}, ms", gpu_rival.epochs(sizes.rows, sizes.widths, seeds, sizes.epochs)
        in_tf32 = gpu_rival.epochs(sizes.rows, sizes.widths, seeds, sizes.epochs, in_tf32=True)
        yield f"epoch of {seeds} in TF32, ms", in_tf32
    yield "full and coupled, ms", gpu_rival.certificates(sizes.rows, sizes.widths)
    yield "convolution, epoch, ms", gpu_rival.convolution(sizes.rows, trial.torch_device)
    runs = trial.out / "sweep-runs.json"
    yield "sweep, s", gpu_rival.sweep(sizes.rows, json.loads(runs.read_text())) if runs.exists() else "not timed"


#: Each stage, with its limit in seconds.
STAGES: dict[str, tuple[Callable[[Trial], Figures], int]] = {
    "check": (check, 30),
    "verify": (verify, 40),
    "single": (single, 35),
    "plain": (plain, 45),
    "together": (together, 40),
    "convolution": (convolution, 40),
    "sweep": (sweep, 160),
    "rival": (rival, 80),
}


def shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {shown(part)}" for key, part in value.items())
    if isinstance(value, list):
        return "".join(f"\n    {line}" for line in value)
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def do_stage(name: str, arguments: argparse.Namespace) -> None:
    gpu = ["--backend=wgpu", *([f"--device={arguments.device}"] if arguments.device else [])]
    trial = Trial(SMALL if arguments.small else FULL, gpu, arguments.torch_device, arguments.out, arguments.scratch)
    figures = {}
    for label, value in STAGES[name][0](trial):
        figures[label] = value
        (arguments.out / f"{name}.json").write_text(json.dumps(figures, indent=1))
        print(f"  {label}: {shown(value)}", flush=True)


def supervise(name: str, arguments: argparse.Namespace) -> bool:
    """Runs a stage in a process of its own, and says whether it came to its end."""
    print(f"{name}:", flush=True)
    (arguments.out / f"{name}.json").unlink(missing_ok=True)
    limit = STAGES[name][1] * arguments.patience
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, *sys.argv, f"--only={name}", f"--scratch={scratch}"]
        stage = subprocess.Popen(command, process_group=0)
        try:
            return stage.wait(limit) == 0
        except subprocess.TimeoutExpired:
            print(f"  stopped at its limit of {limit:g} s", flush=True)
            return False
        finally:
            if stage.poll() is None:
                os.killpg(stage.pid, signal.SIGKILL)
                stage.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=list(STAGES))
    parser.add_argument("--out", type=Path, default=Path("gpu-figures"), help="the folder for the figures")
    parser.add_argument("--device", help="the adapter, as for nonvac")
    parser.add_argument("--torch-device", default="cuda")
    parser.add_argument("--small", action="store_true", help="a rehearsal, small enough for software Vulkan")
    parser.add_argument("--patience", type=float, default=1, help="multiplies the limits, which suit an H100")
    parser.add_argument("--only", help=argparse.SUPPRESS)
    parser.add_argument("--scratch", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only:
        do_stage(arguments.only, arguments)
        return
    arguments.out.mkdir(parents=True, exist_ok=True)
    unfinished = [name for name in arguments.stages if not supervise(name, arguments)]
    if unfinished:
        sys.exit(f"These stages did not finish: {', '.join(unfinished)}")


if __name__ == "__main__":
    main()
