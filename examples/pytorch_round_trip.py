"""Trains a net and a prior in PyTorch, and saves what `nonvac certify` needs into the current folder."""

import copy

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

BETA, WIDTH, ROWS, PREFIX_ROWS, EPOCHS, REPLAY_EPOCHS = 5.0, 64, 20_000, 12_000, 6, 20


class Net(nn.Module):
    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(features, WIDTH, bias=False)
        self.output = nn.Linear(WIDTH, classes, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(nn.functional.gelu(BETA * self.hidden(nn.functional.normalize(x))))


def train(start: Net, x: Tensor, y: Tensor, epochs: int) -> list[Net]:
    """The net at the start and after each epoch."""
    net, checkpoints = copy.deepcopy(start), [start]
    optimiser = torch.optim.SGD(net.parameters(), lr=0.01, momentum=0.9)
    for _ in range(epochs):
        for rows, labels in zip(x.split(200), y.split(200)):
            optimiser.zero_grad()
            nn.functional.cross_entropy(net(rows), labels).backward()
            optimiser.step()
        checkpoints.append(copy.deepcopy(net))
    return checkpoints


def distance(first: Net, second: Net) -> float:
    return sum((a - b).square().sum().item() for a, b in zip(first.parameters(), second.parameters()))


def main() -> None:
    torch.manual_seed(0)
    y = torch.randint(4, (ROWS,))
    x = torch.randn(4, 20)[y] + torch.randn(ROWS, 20)
    np.savez("data.npz", x=x.numpy(), y=y.numpy())

    init = Net(20, 4)
    net = train(init, x, y, EPOCHS)[-1]
    # The candidates see the prefix alone. Choosing among them may look at the net: the certificate pays for that.
    prior = min(train(init, x[:PREFIX_ROWS], y[:PREFIX_ROWS], REPLAY_EPOCHS), key=lambda other: distance(net, other))
    for name, model in [("net", net), ("prior", prior), ("init", init)]:
        save_file(model.state_dict(), f"{name}.safetensors")
    print(f"training error in PyTorch: {(net(x).argmax(1) != y).float().mean():.4f}")


if __name__ == "__main__":
    main()
