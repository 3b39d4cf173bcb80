"""A stored net as a PyTorch module. Only calls that need PyTorch import this."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn


class Erf(nn.Module):
    """The activation of a SHEL net."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.erf(x)


ACTIVATIONS: dict[str, type[nn.Module]] = {"gelu": nn.GELU, "relu": nn.ReLU, "tanh": nn.Tanh, "shel": Erf}


class Preprocess(nn.Module):
    """What a run does to its rows before the first layer.

    It takes flat rows, or images with the `axes` of the training rows. It gives flat rows, or for a convolution images
    of the shape `image`, channels first.
    """

    # Defaults for stored pickles that lack these attributes.
    shift: float = 0.0
    image: list[int] | None = None
    channels: str = "first"
    axes: Sequence[int] = ()

    def __init__(self, steps: Mapping[str, Any], image: list[int] | None, channels: str, axes: Sequence[int]) -> None:
        super().__init__()
        self.scale: float = steps.get("scale", 1.0)
        self.shift = steps.get("shift", 0.0)
        self.constant_feature: bool = steps["constant_feature"]
        self.unit_length: bool = steps.get("unit_length", True)
        self.image = image
        self.channels = channels
        self.axes = axes
        self.fills_gaps = steps["standardisation"] is not None
        standardisation = steps["standardisation"] or {"mean": -self.shift, "deviation": 1.0}
        self.mean: torch.Tensor
        self.deviation: torch.Tensor
        for name in ["mean", "deviation"]:
            self.register_buffer(name, torch.tensor(standardisation[name], dtype=torch.float64))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if x.ndim > 2:
            self._check_axes(x.shape[1:])
            x = x.flatten(1)
        x = ((x.float().double() * self.scale).float().double() - self.mean.double()) / self.deviation
        if self.fills_gaps:
            x = torch.where(x.isnan(), 0.0, x)
        if self.constant_feature:
            x = nn.functional.pad(x, (0, 1), value=1.0)
        x = (nn.functional.normalize(x.double(), dim=-1, eps=1e-300) if self.unit_length else x).float()
        if not self.image:
            return x
        channels, height, width = self.image
        if self.channels == "last":
            return x.reshape(-1, height, width, channels).permute(0, 3, 1, 2)
        return x.reshape(-1, channels, height, width)

    def _check_axes(self, axes: Sequence[int]) -> None:
        given = [size for size in axes if size > 1]
        trained = [size for size in self.axes if size > 1]
        if given != trained and sorted(given) == sorted(trained):
            raise ValueError(
                f"the rows have the axes {list(axes)}, but the training rows have {list(self.axes)}. Put the channels "
                "in the same place"
            )

    def does_nothing(self) -> bool:
        takes_images = bool(self.image or self.axes)
        changes_values = self.fills_gaps or self.constant_feature or self.unit_length
        return self.scale == 1.0 and self.shift == 0.0 and not changes_values and not takes_images


def sequential_of(
    beta: float,
    layers: list[tuple[bytes, bytes | None, int]],
    config: Mapping[str, Any],
    steps: Mapping[str, Any] | None,
    axes: Sequence[int],
) -> nn.Sequential:
    model, data = config["model"], config["data"]
    is_probe = len(layers) == 1
    if not is_probe and model["activation"] not in ACTIVATIONS:
        raise ValueError(f"PyTorch has no module for the activation {model['activation']!r}")
    if steps and steps.get("encoding"):
        raise ValueError(
            "the run encodes categories or gaps, which a tensor cannot hold. Use to_torch(preprocessing=False) on "
            "the rows that preprocess(X) gives"
        )
    kernel = model.get("kernel", 0)
    modules: list[nn.Module] = []
    for position, (weight, bias, inputs) in enumerate(layers):
        if position > 0:
            modules.append(ACTIVATIONS[model["activation"]]())
        if position > 0 and kernel:
            modules += [nn.AvgPool2d(model.get("pool", 1)), nn.Flatten()]
        scale = beta if position == 0 else 1.0
        matrix = scale * torch.tensor(np.frombuffer(weight, np.float32)).reshape(-1, inputs)
        layer: nn.Conv2d | nn.Linear
        if kernel and position == 0:
            matrix = matrix.reshape(len(matrix), -1, kernel, kernel)
            stride, padding = model.get("stride", 1), model.get("padding", 0)
            layer = nn.Conv2d(matrix.shape[1], len(matrix), kernel, stride, padding, bias=False, device="meta")
        else:
            layer = nn.Linear(inputs, len(matrix), bias=False, device="meta")
        layer.weight = nn.Parameter(matrix)
        if bias is not None:
            layer.bias = nn.Parameter(scale * torch.tensor(np.frombuffer(bias, np.float32)))
        modules.append(layer)
    if steps:
        first = Preprocess(steps, data["image"] if kernel else None, data.get("channels", "first"), axes)
        if not first.does_nothing():
            modules.insert(0, first)
    return nn.Sequential(*modules).eval()
