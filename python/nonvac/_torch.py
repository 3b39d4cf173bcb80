"""Between PyTorch's modules and the library's nets. Only calls that need PyTorch import this."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.modules import module as torch_module

_MOST_INITIALISATIONS = 4


class Erf(nn.Module):
    """The activation of a SHEL net."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.erf(x)


class Preprocess(nn.Module):
    """What a run does to a row of numbers before its first layer."""

    def __init__(self, steps: Mapping[str, Any]) -> None:
        super().__init__()
        self.scale: float = steps.get("scale", 1.0)
        self.constant_feature: bool = steps["constant_feature"]
        self.unit_length: bool = steps.get("unit_length", True)
        self.fills_gaps = steps["standardisation"] is not None
        standardisation = steps["standardisation"] or {"mean": 0.0, "deviation": 1.0}
        self.mean: torch.Tensor
        self.deviation: torch.Tensor
        for name in ["mean", "deviation"]:
            self.register_buffer(name, torch.tensor(standardisation[name], dtype=torch.float64))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = ((x.float().double() * self.scale).float() - self.mean.double()) / self.deviation
        if self.fills_gaps:
            x = torch.where(x.isnan(), 0.0, x)
        if self.constant_feature:
            x = nn.functional.pad(x, (0, 1), value=1.0)
        return (nn.functional.normalize(x.double(), dim=-1, eps=1e-300) if self.unit_length else x).float()

    def does_nothing(self) -> bool:
        return self.scale == 1.0 and not (self.fills_gaps or self.constant_feature or self.unit_length)


_ACTIVATIONS: dict[str, type[nn.Module]] = {"gelu": nn.GELU, "relu": nn.ReLU, "tanh": nn.Tanh, "shel": Erf}


def sequential_of(
    beta: float, layers: list[tuple[bytes, bytes | None, int]], activation: str, steps: Mapping[str, Any] | None
) -> nn.Sequential:
    if activation not in _ACTIVATIONS:
        raise ValueError(f"PyTorch has no module for the activation {activation!r}")
    if steps and steps.get("encoding"):
        raise ValueError(
            "the run encodes categories or gaps, which a tensor cannot hold. Use to_torch(preprocessing=False) on "
            "the rows that preprocess(X) gives"
        )
    modules: list[nn.Module] = []
    for weight, bias, inputs in layers:
        scale = 1.0 if modules else beta
        matrix = scale * torch.tensor(np.frombuffer(weight, np.float32)).reshape(-1, inputs)
        linear = nn.Linear(inputs, len(matrix), bias=bias is not None, device="meta")
        linear.weight = nn.Parameter(matrix)
        if bias is not None:
            linear.bias = nn.Parameter(scale * torch.tensor(np.frombuffer(bias, np.float32)))
        modules += [linear, _ACTIVATIONS[activation]()]
    first = [] if steps is None or Preprocess(steps).does_nothing() else [Preprocess(steps)]
    return nn.Sequential(*first, *modules[:-1]).eval()


@dataclass(frozen=True)
class Net:
    """A copy of a module's weights."""

    activation: str
    layers: list[tuple[NDArray[np.float32], NDArray[np.float32] | None]]

    def shape(self) -> tuple[object, ...]:
        return self.activation, *((weight.shape, bias is None) for weight, bias in self.layers)


def read(module: object, role: str) -> Net:
    """The net that `module` computes in eval mode, or a refusal if the theorem does not cover it."""
    if not isinstance(module, nn.Module) or type(module) is not nn.Sequential:
        raise TypeError(
            f"the {role} must be a plain torch.nn.Sequential, not {type(module).__name__}, whose forward could do "
            "anything. nonvac.certify takes any model"
        )
    if torch_module._global_forward_hooks or torch_module._global_forward_pre_hooks:
        raise ValueError(
            f"a global forward hook is registered, which could change what the {role} computes. Remove it first"
        )
    parts = list(_parts(module, role))
    names = {kind: name for name, kind in _ACTIVATIONS.items()}
    for part in parts:
        if type(part) is not nn.Linear and type(part) not in names or getattr(part, "approximate", "none") != "none":
            raise ValueError(
                f"the {role} has a layer {part}, but tangent covers only Linear layers with GELU (exact), ReLU or Tanh "
                "between them. Leave out a last softmax or sigmoid, or use nonvac.certify, which takes any model"
            )
    linears = [part for part in parts[::2] if isinstance(part, nn.Linear)]
    activations = {names.get(type(part), "") for part in parts[1::2]}
    if len(parts) < 3 or len(parts) != 2 * len(linears) - 1 or "" in activations:
        raise ValueError(f"the {role} must be two or more Linear layers, with one activation between each two")
    if len(activations) > 1:
        raise ValueError(f"the {role} mixes {' and '.join(sorted(activations))}, but tangent needs one activation")
    if any(weights.dtype != torch.float32 for weights in module.parameters()):
        raise ValueError(f"the {role} must have float32 weights, since rounding them would certify another net")
    tensors = [weights for linear in linears for weights in (linear.weight, linear.bias) if weights is not None]
    if any(type(weights) not in (nn.Parameter, torch.Tensor) for weights in tensors):
        raise ValueError(f"the {role} has weights of a subclass of Tensor, which could change what it computes")
    return Net(activations.pop(), [(_copy(it.weight), None if it.bias is None else _copy(it.bias)) for it in linears])


def _parts(module: nn.Module, role: str) -> Iterator[nn.Module]:
    """The layers of nested Sequentials, without those that change nothing in eval mode."""
    if module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module):
        raise ValueError(f"the {role} has a hook on its {type(module).__name__}, which could change what it computes")
    if _is_patched(module):
        raise ValueError(
            f"the code of {type(module).__name__} was replaced, which could change what the {role} computes"
        )
    if type(module) is nn.Sequential:
        for child in module:
            yield from _parts(child, role)
    elif type(module) is nn.Flatten and (module.start_dim, module.end_dim) == (1, -1):
        return
    elif type(module) not in (nn.Identity, nn.Dropout):
        yield module


def _is_patched(module: nn.Module) -> bool:
    kind = type(module)
    # functools.wraps copies a function's __module__, but not its globals.
    home = getattr(kind.forward, "__globals__", {}).get("__name__")
    is_covered = kind in (nn.Sequential, nn.Linear, nn.Flatten, nn.Identity, nn.Dropout, *_ACTIVATIONS.values())
    return is_covered and home != kind.__module__


def _copy(weights: torch.Tensor) -> NDArray[np.float32]:
    return np.array(weights.detach().cpu().numpy(), dtype=np.float32, order="C")


def share_weights(a: nn.Module, b: nn.Module) -> bool:
    return bool({weights.data_ptr() for weights in a.parameters()} & {weights.data_ptr() for weights in b.parameters()})


def looks_trained(weights: object) -> bool:
    """Each step of training changes the weights in place, and an initialisation does so a few times at most."""
    if not isinstance(weights, torch.Tensor):
        return False
    return not weights.requires_grad or weights.grad is not None or weights._version > _MOST_INITIALISATIONS


@torch.no_grad()
def reset(modules: list[nn.Module]) -> set[int]:
    """Has each module draw its weights anew, and gives the ids of the tensors of which nothing old is left."""

    def tensors() -> list[torch.Tensor]:
        held = [tensor for module in modules for tensor in [*module.parameters(False), *module.buffers(False)]]
        return [tensor for tensor in held if not nn.parameter.is_lazy(tensor) and tensor.is_floating_point()]

    old = [(tensor, tensor.clone()) for tensor in tensors()]
    for tensor, _ in old:
        tensor.fill_(torch.nan)
    # A module comes before its children here, and may overrule how they start.
    for module in reversed(modules):
        draw = getattr(module, "reset_parameters", None) or getattr(module, "_reset_parameters", None)
        if draw:
            draw()
    new = {id(tensor) for tensor in tensors() if not tensor.isnan().any()}
    for tensor, values in old:
        if id(tensor) not in new:
            tensor.copy_(values)
    return new
