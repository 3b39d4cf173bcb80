"""Times the convolutional nets of `experiments/` beside PyTorch: an epoch, and `tangent` with the choice of γ."""

import copy
import sys
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from programs import ROOT, Measured, in_turn, nonvac_run, print_header, print_row, ratio
from torch import Tensor, nn

sys.path.append(str(ROOT / "benchmarks/reference"))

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

    def random_rows(self, device: str = "cpu") -> tuple[Tensor, Tensor]:
        """PyTorch's dense kernels take the same time for any values."""
        x = torch.rand(self.rows, self.channels, self.side, self.side, device=device) - 0.3
        return x, torch.randint(10, (self.rows,), device=device)

    def net(self, device: str = "cpu") -> nn.Sequential:
        regions = (((self.side - self.kernel) // STRIDE + 1) // self.pool) ** 2
        hidden = [nn.Conv2d(self.channels, FILTERS, self.kernel, STRIDE), nn.GELU(), nn.AvgPool2d(self.pool)]
        net = nn.Sequential(*hidden, nn.Flatten(), nn.Linear(FILTERS * regions, 10))
        return net.to(device=device, memory_format=torch.channels_last)


MNIST = Case("mnist", rows=60_000, channels=1, side=28, kernel=6, pool=3)
CIFAR_10 = Case("cifar10", rows=50_000, channels=3, side=32, kernel=4, pool=5)


def pytorch_epochs(case: Case, device: str = "cpu") -> Measured:
    """One batch warms the kernels up."""
    (x, y), net = case.random_rows(device), case.net(device)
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


def pytorch_tangent(case: Case, counts: dict[str, int]) -> Measured:
    """On as many held-out rows and sure rows as nonvac's certificate counted."""
    # Imported here, so that the GPU benchmark runs without SciPy.
    from convolution_tangent import choose_threshold, tangent_bound

    (x, y), net = case.random_rows(), case.net()
    twin, held, sure = copy.deepcopy(net), counts["held_out"], counts["rows"]
    for weights in twin.parameters():
        weights.data += 0.001 * torch.randn_like(weights)
    start = time.perf_counter()
    choose_threshold(net, twin, x[held:], x[:held], y[:held])
    chosen = time.perf_counter()
    tangent_bound(net, twin, x[held:], x[:sure], y[:sure], held - sure)
    end = time.perf_counter()
    return Measured({"seconds": {"threshold": chosen - start, "tangent": end - chosen}}, end - start, 0)


def main() -> None:
    torch.set_num_threads(2)
    print_header("data", "epoch, ms", "γ + tangent, s", "nonvac's peak MB")
    for case in (MNIST, CIFAR_10):
        ours = partial(nonvac_run, {**case.settings(), "certify.kinds": ["tangent"]})
        counts = ours().result["certificates"]["tangent"]
        runs = in_turn(partial(pytorch_epochs, case), partial(pytorch_tangent, case, counts), ours)
        trained, certified, both = (run.result["seconds"] for run in runs)
        epoch = ratio(1000 * trained["train"] / TIMED_EPOCHS, 1000 * both["train"] / TIMED_EPOCHS, 0)
        tangent = ratio(sum(certified.values()), both["threshold"] + both["tangent"], 1)
        print_row(case.source, epoch, tangent, f"{runs[2].megabytes:.0f}")


if __name__ == "__main__":
    main()
