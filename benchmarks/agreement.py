"""Trains with the PyTorch reference, certifies its weights with nonvac, and compares the two. Exits 1 if they differ."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from programs import NONVAC, folders, measure, overrides, print_header, print_row, reference, stop_loss

BOUND_TOLERANCE = 0.006
KL_TOLERANCE = 1e-5
NETS = [("gelu", False), ("shel", False), ("shel", True)]


def moved_to(ours: dict[str, Any], theirs: dict[str, Any], kind: str, folder: str) -> float:
    """The reference's κ at the cell that nonvac chose. Each program chooses on its own noise."""
    if "sigma_v" not in ours:
        return float(theirs["kl"])
    net, prior = (np.load(f"{folder}/{name}.npz")["v"] for name in ("net", "init" if kind == "full" else "prior"))
    output = float(np.square(net.astype("f8") - prior).sum()) / 2
    if kind == "margin":
        s0, sigma_v = theirs["choice"][:2]
        rescale = (s0 / ours["s0"]) ** 2
    else:
        sigma_u, sigma_v = theirs["sigma_u"], theirs["sigma_v"]
        rescale = (25 + ours["sigma_u"] ** -2) / (25 + sigma_u**-2) if sigma_u else 1
    return float((theirs["kl"] - output / sigma_v**2) * rescale + output / ours["sigma_v"] ** 2)


def main() -> None:
    print_header("net, data", "margin", "coupled", "full", "largest relative gap in κ")
    agree = True
    with tempfile.TemporaryDirectory() as scratch:
        data = folders(Path(scratch))
        for (activation, binary), source in ((net, source) for net in NETS for source in data):
            options = [f"--activation={activation}", f"--stop-loss={stop_loss(source, binary)}", f"--save={scratch}"]
            options += ["--binary", "--stop-on=train-set"] if binary else []
            theirs = reference(data[source], "--width=100", "--margin", *options).result
            settings = {"data.source": source, "data.binary": binary, "model.activation": activation}
            settings |= {"coupling.prefix": 0.6, "coupling.max_epochs": 4000}
            files = [f"--{name}={scratch}/{name}.npz" for name in ("net", "prior", "init")]
            ours = measure([str(NONVAC), "certify", "--json", *files, *overrides(settings)]).result["certificates"]

            kinds = ("margin", "coupled", "full")
            gap = max(abs(ours[kind]["kl"] / moved_to(ours[kind], theirs[kind], kind, scratch) - 1) for kind in kinds)
            agree &= gap < KL_TOLERANCE
            agree &= all(abs(ours[kind]["bound"] - theirs[kind]["bound"]) < BOUND_TOLERANCE for kind in kinds)
            bounds = [f"{ours[kind]['bound']:.4f} / {theirs[kind]['bound']:.4f}" for kind in kinds]
            print_row(f"{activation}, {'binary ' if binary else ''}{source}", *bounds, f"{gap:.0e}")
    sys.exit(0 if agree else 1)


if __name__ == "__main__":
    main()
