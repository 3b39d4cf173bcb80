"""A GELU net, its scout, its twin and `tangent` in PyTorch: the speed baseline. Prints one JSON object."""

import argparse
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from margin import leads
from pipeline import BETA, Net, load, scores, sgd_step
from tangent import ACTIVATIONS, THRESHOLDS, Layer, Lifted, choose_threshold, tangent_bound
from torch import Tensor

RATE, MOMENTUM, BATCH = 0.01, 0.9, 200


def train(init: Net, x: Tensor, y: Tensor, weights: Tensor, epochs: int) -> Net:
    net, velocity = [w.clone() for w in init], [torch.zeros_like(w) for w in init]
    for _ in range(epochs):
        for rows, labels, row_weights in zip(x.split(BATCH), y.split(BATCH), weights.split(BATCH)):
            sgd_step("gelu", net, velocity, rows, labels, RATE, MOMENTUM, row_weights)
    return net


def layers(net: Net) -> list[Layer]:
    return [(BETA * net[0].double(), None), (net[1].double(), None)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="folder of the four gzipped IDX files")
    for name in ("width", "epochs", "threads"):
        parser.add_argument(f"--{name}", type=int, required=True)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)
    seconds = {}

    @contextmanager
    def timed(phase: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds[phase] = time.perf_counter() - start

    with timed("load"):
        x, y = load(args.data, "train")
    rows = len(y)
    held = torch.randperm(rows) < int(min(0.4 * rows, 4 * rows ** (2 / 3)))
    init = [0.1 * torch.randn(args.width, 784), 0.1 * torch.randn(10, args.width)]
    with timed("train"):
        net = train(init, x, y, torch.ones(rows), args.epochs)
    with timed("scout"):
        scout = train(init, x, y, ~held * (rows / (~held).sum()), args.epochs)
    with timed("threshold"):
        gelu, seen = ACTIVATIONS["gelu"], x[~held].double()
        threshold = choose_threshold(Lifted(gelu, layers(net), layers(scout), seen, x[held].double(), y[held]))
    with timed("twin"):
        sure = leads(scores("gelu", scout, x), y).amin(1) > threshold
        weights = torch.where(sure, ~held * (sure.sum() / (sure & ~held).sum()), 1.0)
        twin = train(init, x, y, weights, args.epochs)
    with timed("tangent"):
        counted = held & sure
        lifted = Lifted(gelu, layers(net), layers(twin), seen, x[counted].double(), y[counted])
        bound = tangent_bound(lifted, int((held & ~sure).sum()), len(THRESHOLDS))
    print(json.dumps({"tangent": bound, "seconds": seconds}))


if __name__ == "__main__":
    main()
