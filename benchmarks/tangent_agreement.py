"""Compares the `tangent` of stored runs with the PyTorch reference's, on the same weights and rows.

Usage: tangent_agreement.py RUN_DIR... for runs on MNIST or Fashion-MNIST in file order, with no other preprocessing than
`data.scale` and `data.unit_length`. Exits 1 if nonvac's bound is more than 0.002 above the reference's.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from programs import ROOT, folders, print_header, print_row
from safetensors.torch import load_file

sys.path.append(str(ROOT / "benchmarks/reference"))
from tangent import ACTIVATIONS, Layer, Lifted, tangent_bound

TOLERANCE = 0.002


def training_rows(folder: Path, data: dict[str, Any]) -> tuple[torch.Tensor, torch.Tensor]:
    if data["order"] != "file" or data["relabel"] or data["standardise"] or data["constant_feature"]:
        sys.exit("the run must take its rows in file order, with their own labels, and fit no preprocessing")

    def read(name: str, header: int) -> torch.Tensor:
        content = gzip.decompress((folder / f"train-{name}-ubyte.gz").read_bytes())
        return torch.from_numpy(np.frombuffer(content, "u1", offset=header).copy())

    x = read("images-idx3", 16).reshape(-1, 784)[: data["train_rows"]].double() * data["scale"]
    y = read("labels-idx1", 8)[: data["train_rows"]].long()
    return x / x.norm(dim=1, keepdim=True) if data["unit_length"] else x, (y >= 5).long() if data["binary"] else y


def read_net(path: Path, beta: float) -> list[Layer]:
    tensors = {name: tensor.double() for name, tensor in load_file(path).items()}
    layers: list[Layer] = [(beta * tensors["u"], None), (tensors["v"], None)] if "u" in tensors else []
    for name in sorted(int(key.split(".")[0]) for key in tensors if key.endswith(".weight")):
        layers.append((tensors[f"{name}.weight"], tensors.get(f"{name}.bias")))
    weight, bias = layers[-1]
    if len(weight) == 1:
        layers[-1] = torch.cat([-weight, weight]) / 2, None if bias is None else torch.cat([-bias, bias]) / 2
    return layers


def compare(run: Path, sources: dict[str, Path]) -> bool:
    record = json.loads((run / "record.json").read_text())
    data, model, ours = record["config"]["data"], record["config"]["model"], record["certificates"]["tangent"]
    x, y = training_rows(sources[data["source"]], data)
    split = load_file(run / "split.safetensors")
    held, counted = split["held_out"].bool(), (split["held_out"] & split["sure"]).bool()
    net, twin = (read_net(run / f"{name}.safetensors", model["beta"]) for name in ("net", "twin"))
    lifted = Lifted(ACTIVATIONS[model["activation"]], net, twin, x[~held], x[counted], y[counted])
    theirs = tangent_bound(lifted, int((held & ~counted).sum()), ours["choices"])
    name = f"{model['activation']}, {'binary ' if data['binary'] else ''}{data['source']}"
    print_row(name, model["depth"], f"{ours['bound']:.4f}", f"{theirs:.4f}")
    return bool(ours["bound"] <= theirs + TOLERANCE)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print_header("net, data", "hidden layers", "nonvac", "PyTorch")
    with tempfile.TemporaryDirectory() as scratch:
        sources = folders(Path(scratch))
        agreements = [compare(Path(run), sources) for run in sys.argv[1:]]
    sys.exit(0 if all(agreements) else 1)


if __name__ == "__main__":
    main()
