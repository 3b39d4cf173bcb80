"""PyTorch's side of `gpu.py`. Each function does the work of the stage of its name, and returns the same figures."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from statistics import mean
from typing import Any

import torch
from convolution import MNIST, TIMED_EPOCHS, pytorch_epochs
from programs import ROOT

sys.path.append(str(ROOT / "benchmarks/reference"))
from pipeline import MAX_EPOCHS, paper_bound
from stacked import Stack, check_against_one_net, made_up_rows

PREFIX = 0.6


def start(device: str) -> str:
    """Starts the device's libraries, which is not timed. Returns the name of what will be timed."""
    torch.set_default_device(device)
    check_against_one_net()
    return f"PyTorch {torch.__version__} on {torch.cuda.get_device_name() if device == 'cuda' else device}"


def seconds_of(work: Callable[..., object], *arguments: Any) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def train(stack: Stack, epoch: Callable[[], None], epochs: int) -> None:
    """Like nonvac, it reads a distance after each epoch."""
    start = [weights.clone() for weights in stack.weights]
    for _ in range(epochs):
        epoch()
        stack.distances(start)


def certify(stack: Stack, seed: int, x: torch.Tensor, y: torch.Tensor) -> None:
    """`full` and `coupled`. Their time does not depend on the prior, so the net stands in for it."""
    net, prefix = stack.net(seed), round(PREFIX * len(y))
    paper_bound(stack.activation, net, net, x, y, 1)
    paper_bound(stack.activation, net, net, x[prefix:], y[prefix:], MAX_EPOCHS + 1)


def epochs(rows: int, widths: list[int], seeds: int, count: int, in_tf32: bool = False) -> dict[str, float]:
    """The milliseconds in which `seeds` GELU nets all do an epoch, by width."""
    torch.backends.cuda.matmul.allow_tf32 = in_tf32
    x, y = made_up_rows(rows)
    figures = {}
    for width in widths:
        stack = Stack("gelu", width, seeds)
        epoch = stack.epoch_on(x, y)
        train(stack, epoch, 1)
        figures[str(width)] = 1000 * seconds_of(train, stack, epoch, count) / count
    torch.backends.cuda.matmul.allow_tf32 = False
    return figures


def certificates(rows: int, widths: list[int]) -> dict[str, float]:
    """The milliseconds of `full` and `coupled` for one GELU net, by width."""
    x, y = made_up_rows(rows)
    stacks = [Stack("gelu", width, seeds=1) for width in widths]
    certify(stacks[0], 0, x, y)
    return {str(width): 1000 * seconds_of(certify, stack, 0, x, y) for width, stack in zip(widths, stacks)}


def convolution(rows: int, device: str) -> float:
    """The milliseconds of an epoch."""
    return 1000 * pytorch_epochs(replace(MNIST, rows=rows), device).seconds / TIMED_EPOCHS


def sweep(rows: int, runs: list[dict[str, Any]]) -> dict[str, float]:
    """The seconds of the paper's job for the settings of `runs`.

    A stack trains for the mean of the epochs that its seeds took, as if a seed that had finished cost nothing more.
    """
    settings: dict[tuple[str, int], list[dict[str, Any]]] = {}
    for run in runs:
        settings.setdefault((run["activation"], run["width"]), []).append(run)
    x, y = made_up_rows(rows)
    prefix = round(PREFIX * rows)

    def train_and_replay(stack: Stack, seeds: list[dict[str, Any]]) -> None:
        train(stack, stack.epoch_on(x, y), round(mean(run["epochs"] for run in seeds)))
        train(stack, stack.epoch_on(x[:prefix], y[:prefix]), round(mean(run["replay_epochs"] for run in seeds)))

    training = certifying = 0.0
    for (activation, width), seeds in settings.items():
        stack = Stack(activation, width, len(seeds))
        training += seconds_of(train_and_replay, stack, seeds)
        certifying += sum(seconds_of(certify, stack, seed, x, y) for seed in range(len(seeds)))
    return {"training and replay": training, "full and coupled": certifying, "in all": training + certifying}
