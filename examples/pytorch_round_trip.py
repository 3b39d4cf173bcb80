"""Trains an ordinary net and its prior in PyTorch, and saves what `nonvac certify` needs into the current folder."""

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

ROWS, PREFIX_ROWS, FEATURES, CLASSES = 20_000, 16_000, 20, 4


def train(net: nn.Module, optimiser: torch.optim.Optimizer, x: Tensor, y: Tensor, epochs: int) -> None:
    for _ in range(epochs):
        for rows, labels in zip(x.split(200), y.split(200)):
            optimiser.zero_grad()
            nn.functional.cross_entropy(net(rows), labels).backward()
            optimiser.step()


def main() -> None:
    torch.manual_seed(0)
    y = torch.randint(CLASSES, (ROWS,))
    x = torch.randn(CLASSES, FEATURES)[y] + torch.randn(ROWS, FEATURES)
    np.savez("data.npz", x=x.numpy(), y=y.numpy())
    net = nn.Sequential(nn.Linear(FEATURES, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, CLASSES))

    # The prior sees the first rows alone. It is the only candidate, so there is no choice to pay for.
    train(net, torch.optim.Adam(net.parameters()), x[:PREFIX_ROWS], y[:PREFIX_ROWS], epochs=5)
    save_file(net.state_dict(), "prior.safetensors")

    # Gentle steps on all rows keep the net near its prior.
    train(net, torch.optim.SGD(net.parameters(), lr=0.001), x, y, epochs=1)
    save_file(net.state_dict(), "net.safetensors")
    print(f"training error in PyTorch: {(net(x).argmax(1) != y).float().mean():.4f}")


if __name__ == "__main__":
    main()
