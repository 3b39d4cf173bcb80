"""The built-in measures against PyTorch's own arithmetic, and a measure of one's own."""

import copy
import json
from pathlib import Path

import nonvac
import numpy as np
import pytest
import torch
from torch import nn

MEASURES = [
    "weight-norm",
    "distance",
    "frobenius-product",
    "spectral-product",
    "path-norm",
    "inverse-margin",
    "flatness",
]
TRAINING = {"train.stop_loss": 0, "train.max_epochs": 6, "train.learning_rate": 0.05, "certify.kinds": ["scout"]}
ORDINARY = {"model.bias": True, "model.init": "torch", "model.beta": 2, "data.unit_length": False}
CONVOLUTION = {"data.image": [2, 3, 3], "model.kernel": 2, "model.padding": 1, "model.pool": 2, "model.whiten": 0.2}


@pytest.fixture
def settings():
    random = np.random.default_rng(0)
    y = random.integers(3, size=900)
    np.savez("rows.npz", x=(random.normal(size=(900, 18)) + 2 * np.repeat(np.eye(3), 6, axis=1)[y]), y=y)
    return {"data.source": "rows.npz", "model.width": 8, **TRAINING}


def layers_of(module):
    return [layer for layer in module if isinstance(layer, nn.Linear | nn.Conv2d)]


def leads_of(module, X, y):
    scores = module(X)
    if scores.shape[1] == 1:
        scores = torch.cat([torch.zeros_like(scores), scores], dim=1)
    own = scores.gather(1, y[:, None])[:, 0]
    return own - scores.scatter(1, y[:, None], -torch.inf).max(dim=1).values


def rise_of_error(module, X, y, sigma):
    generator = torch.Generator().manual_seed(0)
    errors = []
    for _ in range(200):
        noisy = copy.deepcopy(module)
        for weights in noisy.parameters():
            weights += sigma * torch.randn(weights.shape, generator=generator)
        errors.append((leads_of(noisy, X, y) <= 0).double().mean())
    return np.mean(errors) - (leads_of(module, X, y) <= 0).double().mean().item()


@pytest.mark.parametrize(
    "net",
    [
        {},
        {"model.activation": "shel", "data.binary": True},
        {**ORDINARY, "model.depth": 2, "model.activation": "relu"},
        {**ORDINARY, "model.depth": 0},
        {**ORDINARY, **CONVOLUTION},
    ],
    ids=["paper", "two classes", "deep", "probe", "convolution"],
)
@torch.no_grad()
def test_each_measure_is_its_definition(settings, net):
    results = nonvac.run(settings={**settings, **net, "certify.measures": MEASURES}, progress=False)
    run = nonvac.load(results.folders[0])
    module, rows = run.to_torch("net", preprocessing=False).double(), run.training_rows()
    X, y = torch.from_numpy(rows.X).double(), torch.from_numpy(rows.y).long()
    X = X.reshape(-1, *net.get("data.image", [18]))
    matrices = [layer.weight.flatten(1) for layer in layers_of(module)]

    # Only the paper's net is stored without β in its first layer.
    start = run.weights("init")
    start = [5 * start["u"], start["v"]] if "u" in start else [it for name, it in start.items() if "weight" in name]
    moves = [matrix - torch.from_numpy(first).flatten(1) for matrix, first in zip(matrices, start, strict=True)]

    linear_parts = nn.Linear | nn.Conv2d | nn.AvgPool2d | nn.Flatten
    squared = nn.Sequential(*(copy.deepcopy(part) for part in module if isinstance(part, linear_parts)))
    for weights in squared.parameters():
        weights.square_()

    expected = {
        "weight-norm": sum(matrix.square().sum() for matrix in matrices).sqrt(),
        "distance": sum(move.square().sum() for move in moves).sqrt(),
        "frobenius-product": np.prod([matrix.norm() for matrix in matrices]),
        "spectral-product": np.prod([torch.linalg.matrix_norm(matrix, 2) for matrix in matrices]),
        "path-norm": squared(torch.ones_like(X[:1])).sum().sqrt(),
        "inverse-margin": 1 / abs(np.percentile(leads_of(module, X, y), 10)),
    }
    for name, value in expected.items():
        assert run.measures[name] == pytest.approx(float(value), rel=1e-4), name

    # Ours averages ten draws, and on nets this small those leave σ uncertain by a fifth.
    sigma = 1 / run.measures["flatness"]
    assert rise_of_error(module, X, y, sigma / 1.5) < 0.1 < rise_of_error(module, X, y, sigma * 1.5)


def test_a_measure_of_ones_own_is_a_number_and_no_bound(settings):
    sweep = {**settings, "train.max_epochs": [1, 3, 9], "train.seed": [0, 1], "certify.measures": ["distance"]}
    results = nonvac.run(settings=sweep, progress=False)
    results.add_measure("huge", lambda run: np.float32(1e12) * run.record["epochs"])
    results.add_measure("none", lambda run: float("nan"))

    frame = results.to_pandas("huge", "distance", "none")
    assert np.allclose(frame["huge"], 1e12 * frame["epochs"]) and frame["none"].isna().all()
    assert "9.000e12" in repr(results) and "vacuous" not in repr(results)
    along_epochs = json.loads(results.table("json", granulated=True, of="huge", against="distance"))["rows"][0]
    assert (along_epochs["setting"], along_epochs["tau_with_distance"]) == ("train.max_epochs", 1)
    results.plot("huge", x="huge", series=["scout"], colour="train.max_epochs")
    assert "huge" in Path("figures/huge.svg").read_text()

    with pytest.raises(TypeError, match="must return a number"):
        results.add_measure("text", lambda run: "4.5")
    with pytest.raises(ZeroDivisionError):
        results.add_measure("broken", lambda run: 1 / 0)
    with pytest.raises(ValueError, match="already"):
        results.add_measure("scout", lambda run: 1)
    with pytest.raises(ValueError, match="known ones are .*distance, huge, none"):
        results.to_pandas("broken")
