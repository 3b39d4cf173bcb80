"""Times an epoch of the convolutional nets of `experiments/`, beside PyTorch's usual loop."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from programs import Measured, in_turn, nonvac_run, print_header, print_row, ratio
from torch import nn

BATCH, FILTERS, STRIDE, TIMED_EPOCHS = 200, 32, 2, 3


@dataclass(frozen=True)
class Case:
    source: str
    rows: int
    channels: int
    side: int
    kernel: int
    pool: int

    def settings(self) -> dict[str, Any]:
        data = {"source": self.source, "train_rows": self.rows, "unit_length": False, "scale": 1 / 255, "shift": -0.3}
        model = {"width": FILTERS, "kernel": self.kernel, "stride": STRIDE, "pool": self.pool}
        model |= {"beta": 1, "bias": True}
        sections: dict[str, dict[str, Any]] = {
            "data": data,
            "model": {**model, "init": "torch"},
            "train": {"reshuffle": True, "stop_loss": 0, "max_epochs": TIMED_EPOCHS},
            "certify": {"kinds": ["test"]},
        }
        return {f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()}


MNIST = Case("mnist", rows=60_000, channels=1, side=28, kernel=6, pool=3)
CIFAR_10 = Case("cifar10", rows=50_000, channels=3, side=32, kernel=4, pool=5)


def pytorch_epochs(case: Case, device: str = "cpu") -> Measured:
    """On random images, since dense kernels take the same time for any values. One batch warms them up."""
    x = torch.rand(case.rows, case.channels, case.side, case.side, device=device) - 0.3
    y = torch.randint(10, (case.rows,), device=device)
    regions = (((case.side - case.kernel) // STRIDE + 1) // case.pool) ** 2
    hidden = [nn.Conv2d(case.channels, FILTERS, case.kernel, STRIDE), nn.GELU(), nn.AvgPool2d(case.pool)]
    net = nn.Sequential(*hidden, nn.Flatten(), nn.Linear(FILTERS * regions, 10))
    net.to(device=device, memory_format=torch.channels_last)
    optimiser = torch.optim.SGD(net.parameters(), 0.01, momentum=0.9)

    def train(rows: int) -> None:
        for batch in torch.randperm(rows, device=device).split(BATCH):
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(net(x[batch]), y[batch])
            loss.backward()
            optimiser.step()
        # Reading it waits for a GPU.
        loss.item()

    train(min(BATCH, case.rows))
    start = time.perf_counter()
    for _ in range(TIMED_EPOCHS):
        train(case.rows)
    seconds = time.perf_counter() - start
    return Measured({"seconds": {"train": seconds}}, seconds, 0)


def main() -> None:
    torch.set_num_threads(2)
    print_header("data", "epoch in ms, PyTorch / nonvac", "nonvac's peak MB")
    for case in (MNIST, CIFAR_10):
        runs = in_turn(partial(pytorch_epochs, case), partial(nonvac_run, case.settings()))
        theirs, ours = (1000 * run.result["seconds"]["train"] / TIMED_EPOCHS for run in runs)
        print_row(case.source, ratio(theirs, ours, 0), f"{runs[1].megabytes:.0f}")


if __name__ == "__main__":
    main()
