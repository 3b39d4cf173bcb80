"""Ordinary nets beside PyTorch and scikit-learn: the same training, the same errors on import, and the speed."""

import argparse
import copy
import itertools
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from programs import (
    NONVAC,
    Measured,
    in_turn,
    measure,
    mnist_files,
    nonvac_run,
    overrides,
    print_header,
    print_row,
    ratio,
)
from safetensors.torch import load_file, save_file
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from torch import Tensor, nn

# The distance between the two trained nets, as a share of how far they moved.
TOLERANCE = 1e-3
BATCH = 200
TIMED_EPOCHS = 5
ORDINARY = {"data.unit_length": False, "model.beta": 1, "model.bias": True, "model.init": "torch", "train.stop_loss": 0}


def mnist(rows: int, part: str = "train") -> tuple[Tensor, Tensor]:
    files = mnist_files()
    x = np.frombuffer(files[f"{part}-images-idx3-ubyte"], "u1", offset=16).reshape(-1, 784)[:rows]
    y = np.frombuffer(files[f"{part}-labels-idx1-ubyte"], "u1", offset=8)[:rows]
    return torch.from_numpy(x.astype("f4") / 255), torch.from_numpy(y.astype("i8"))


def sequential(activation: type[nn.Module], width: int, depth: int, outputs: int = 10) -> nn.Sequential:
    sizes = [784, *[width] * depth, outputs]
    layers = [part for pair in itertools.pairwise(sizes) for part in (nn.Linear(*pair), activation())]
    return nn.Sequential(*layers[:-1])


def optimiser_of(net: nn.Module, name: str, rate: float, decay: float = 0.0) -> torch.optim.Optimizer:
    if name == "adam":
        return torch.optim.Adam(net.parameters(), rate, weight_decay=decay)
    return torch.optim.SGD(net.parameters(), rate, momentum=0.9, weight_decay=decay)


def epoch(net: nn.Module, optimiser: torch.optim.Optimizer, x: Tensor, y: Tensor, schedule: Any = None) -> None:
    for rows, labels in zip(x.split(BATCH), y.split(BATCH)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(net(rows), labels).backward()
        optimiser.step()
        if schedule:
            schedule.step()


def error(net: nn.Module, x: Tensor, y: Tensor) -> float:
    return float((net(x).argmax(1) != y).double().mean())


def distance(a: dict[str, Tensor], b: dict[str, Tensor]) -> float:
    return float(sum((a[name] - b[name]).square().sum() for name in a) ** 0.5)


def training(scratch: Path) -> bool:
    """Five epochs from nonvac's own start. Loading its files into PyTorch also checks the export."""
    print_header("optimiser", "schedule", "relative distance", "training error, PyTorch / nonvac")
    x, y = mnist(4000)
    agree = True
    for (name, rate), schedule in itertools.product([("sgd", 0.02), ("adam", 0.001)], ["constant", "linear"]):
        settings = {**ORDINARY, "data.scale": 1 / 255, "data.train_rows": len(y), "model.depth": 2, "model.width": 50}
        settings |= {"train.optimiser": name, "train.learning_rate": rate, "train.schedule": schedule}
        settings |= {"train.weight_decay": 1e-3, "train.max_epochs": 5, "certify.kinds": ["test"]}
        record = measure([str(NONVAC), "run", "--json", f"--out={scratch}", *overrides(settings)]).result
        init, ours = (load_file(scratch / record["id"] / f"{role}.safetensors") for role in ("init", "net"))

        net = sequential(nn.GELU, 50, 2)
        net.load_state_dict(init)
        optimiser = optimiser_of(net, name, rate, 1e-3)
        end = 0.0 if schedule == "linear" else 1.0
        rates = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, end, 5 * len(y) // BATCH)
        for _ in range(5):
            epoch(net, optimiser, x, y, rates)
        gap = distance(net.state_dict(), ours) / distance(init, ours)
        net.load_state_dict(ours)
        agree &= gap < TOLERANCE and error(net, x, y) == record["train_error"]
        print_row(name, schedule, f"{gap:.0e}", f"{error(net, x, y):.5f} / {record['train_error']:.5f}")
    return agree


def save_pytorch(path: Path, depth: int, x: Tensor, y: Tensor) -> nn.Module:
    net = sequential(nn.ReLU, 32, depth, int(y.max()) + 1)
    epoch(net, optimiser_of(net, "adam", 0.01), x, y)
    save_file(net.state_dict(), path)
    return net


def save_scikit_learn(path: Path, depth: int, x: Tensor, y: Tensor) -> MLPClassifier:
    model = MLPClassifier([32] * depth, max_iter=3, random_state=0).fit(x.numpy(), y.numpy())
    arrays = {f"coefs_{index}": matrix for index, matrix in enumerate(model.coefs_)}
    arrays |= {f"intercepts_{index}": bias for index, bias in enumerate(model.intercepts_)}
    with path.open("wb") as file:
        np.savez(file, **arrays)
    return model


def imports(scratch: Path) -> bool:
    print_header("saved by", "hidden layers", "classes", "training error, theirs / `certify`")
    warnings.simplefilter("ignore", ConvergenceWarning)
    x, digits = mnist(4000)
    agree = True
    for name, depth, classes in itertools.product(["PyTorch", "scikit-learn"], [1, 2, 4], [10, 2]):
        y = digits % classes
        np.savez(scratch / "data.npz", x=x.numpy(), y=y.numpy())
        save = save_pytorch if name == "PyTorch" else save_scikit_learn
        save(scratch / "prior", depth, x[:3000], y[:3000])
        net = save(scratch / "net", depth, x, y)
        theirs = error(net, x, y) if isinstance(net, nn.Module) else float((net.predict(x.numpy()) != y.numpy()).mean())
        settings = {"data.unit_length": False, "model.activation": "relu"}
        settings |= {"coupling.prefix": 0.75, "coupling.max_epochs": 0}
        files = [f"--net={scratch}/net", f"--prior={scratch}/prior", f"--data={scratch}/data.npz"]
        ours = measure([str(NONVAC), "certify", "--json", *files, *overrides(settings)]).result["train_error"]
        agree &= theirs == ours
        print_row(name, depth, classes, f"{theirs:.5f} / {ours:.5f}")
    return agree


def finishing(scratch: Path) -> None:
    """Trains a prior by Adam on nine tenths of MNIST, and finishes it on all rows by one epoch of SGD."""
    print_header("finishing rate", "test error, prior / net", "`tangent`", "`scout`")
    (x, y), test = mnist(60_000), mnist(10_000, "t10k")
    prior = sequential(nn.ReLU, 200, 2)
    optimiser = optimiser_of(prior, "adam", 0.001)
    for _ in range(10):
        order = torch.randperm(54_000)
        epoch(prior, optimiser, x[order], y[order])
    save_file(prior.state_dict(), scratch / "prior")
    settings = {"data.unit_length": False, "data.scale": 1 / 255, "model.activation": "relu"}
    settings |= {"coupling.prefix": 0.9, "coupling.max_epochs": 0, "certify.kinds": ["tangent", "scout"]}
    for rate in (0.0001, 0.001, 0.01):
        net = copy.deepcopy(prior)
        epoch(net, optimiser_of(net, "sgd", rate), x, y)
        save_file(net.state_dict(), scratch / "net")
        files = [f"--net={scratch}/net", f"--prior={scratch}/prior", "--data=mnist"]
        record = measure([str(NONVAC), "certify", "--json", *files, *overrides(settings)]).result
        bounds = (f"{record['certificates'][kind]['bound']:.3f}" for kind in ("tangent", "scout"))
        print_row(rate, f"{error(prior, *test):.4f} / {error(net, *test):.4f}", *bounds)


def pytorch_epochs(depth: int, name: str, reshuffle: bool, x: Tensor, y: Tensor) -> Measured:
    net = sequential(nn.GELU, 200, depth)
    optimiser = optimiser_of(net, name, 0.001)
    start = time.perf_counter()
    for _ in range(TIMED_EPOCHS):
        order = torch.randperm(len(y)) if reshuffle else slice(None)
        epoch(net, optimiser, x[order], y[order])
    seconds = time.perf_counter() - start
    return Measured({"seconds": {"train": seconds}}, seconds, 0)


def speed() -> None:
    print_header("hidden layers", "optimiser", "order of rows", "epoch in ms, PyTorch / nonvac")
    x, y = mnist(60_000)
    for depth, name, reshuffle in itertools.product([1, 2], ["sgd", "adam"], [False, True]):
        settings = {**ORDINARY, "data.scale": 1 / 255, "model.width": 200, "model.depth": depth}
        settings |= {"train.optimiser": name, "train.learning_rate": 0.001, "train.reshuffle": reshuffle}
        settings |= {"train.max_epochs": TIMED_EPOCHS, "certify.kinds": ["test"]}
        runs = in_turn(partial(pytorch_epochs, depth, name, reshuffle, x, y), partial(nonvac_run, settings))
        theirs, ours = (1000 * run.result["seconds"]["train"] / TIMED_EPOCHS for run in runs)
        print_row(depth, name, "reshuffled" if reshuffle else "fixed", ratio(theirs, ours, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["training", "imports", "finishing", "speed"])
    what = parser.parse_args().what
    torch.manual_seed(0)
    torch.set_num_threads(2 if what == "speed" else 1)
    if what == "speed":
        return speed()
    with tempfile.TemporaryDirectory() as scratch:
        if what == "finishing":
            return finishing(Path(scratch))
        sys.exit(0 if (training if what == "training" else imports)(Path(scratch)) else 1)


if __name__ == "__main__":
    main()
