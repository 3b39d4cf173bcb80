"""A linear probe beside PyTorch's usual loop: the same weights after five epochs, and the time of an epoch."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from ordinary import BATCH, TOLERANCE, distance, epoch, optimiser_of
from programs import NONVAC, Measured, in_turn, measure, overrides, print_header, print_row, ratio
from safetensors.torch import load_file
from torch import nn

FEATURES, CLASSES, EPOCHS = 384, 10, 5
RATE, DECAY = 1.0, 1e-5
PROBE = {
    "data.order": "file",
    "model.depth": 0,
    "model.bias": True,
    "train.learning_rate": RATE,
    "train.weight_decay": DECAY,
    "train.batch_size": BATCH,
    "train.stop_loss": 0,
    "train.max_epochs": EPOCHS,
    "certify.kinds": ["scout"],
}


def embeddings(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Made-up clusters of unit length. A dense product takes the same time for any values."""
    random = np.random.default_rng(0)
    labels = random.integers(CLASSES, size=rows)
    values = 0.2 * random.normal(size=(CLASSES, FEATURES))[labels] + random.normal(size=(rows, FEATURES))
    return (values / np.linalg.norm(values, axis=1, keepdims=True)).astype("f4"), labels


def compare(rows: int, scratch: Path) -> bool:
    x, y = embeddings(rows)
    np.savez(scratch / "rows.npz", x=x, y=y)
    settings = overrides({**PROBE, "data.source": str(scratch / "rows.npz")})
    command = [str(NONVAC), "run", "--json", "--force", "--backend=flex", "--threads=2", f"--out={scratch}", *settings]
    folder = scratch / measure(command).result["id"]
    init, ours = load_file(folder / "init.safetensors"), load_file(folder / "net.safetensors")
    net = nn.Sequential(nn.Linear(FEATURES, CLASSES))

    def pytorch() -> Measured:
        net.load_state_dict(init)
        optimiser = optimiser_of(net, "sgd", RATE, DECAY)
        began = time.perf_counter()
        for _ in range(EPOCHS):
            epoch(net, optimiser, torch.from_numpy(x), torch.from_numpy(y))
        return Measured({"seconds": {"train": time.perf_counter() - began}}, 0.0, 0.0)

    times = [1000 * run.result["seconds"]["train"] / EPOCHS for run in in_turn(pytorch, lambda: measure(command))]
    gap = distance(net.state_dict(), ours) / distance(init, ours)
    print_row(f"{rows:,}", ratio(times[0], times[1], decimals=1), f"{gap:.0e}")
    return gap < TOLERANCE


def main() -> int:
    torch.set_num_threads(2)
    print_header("rows", "epoch, ms", "distance between the two probes, as a share of how far they moved")
    with tempfile.TemporaryDirectory() as scratch:
        agreements = [compare(rows, Path(scratch)) for rows in (5_000, 50_000)]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
