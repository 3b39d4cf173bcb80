"""Reads PyTorch's modules, and refuses those that no theorem covers. Only calls that need PyTorch import this."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.modules import module as torch_module

# Stored pickles look for Erf and Preprocess in this module.
from ._to_torch import ACTIVATIONS, Erf, Preprocess  # noqa: F401

_MOST_INITIALISATIONS = 4
_COVERED = (nn.Linear, nn.Conv2d, nn.AvgPool2d, nn.Flatten, Preprocess, *ACTIVATIONS.values())
_PROBABILITIES = (nn.Softmax, nn.LogSoftmax, nn.Sigmoid)
# float32 holds every such number exactly.
_HALF_PRECISION = (torch.float16, torch.bfloat16)
_NO_PREPROCESSING: dict[str, Any] = {
    "data.scale": 1.0,
    "data.shift": 0.0,
    "data.constant_feature": False,
    "data.unit_length": False,
}
_CONVOLUTIONAL = "Conv2d, an activation, AvgPool2d if any, Flatten and Linear, in that order"


@dataclass(frozen=True)
class Net:
    """A copy of a module's weights, and the settings that say the rest."""

    settings: dict[str, Any]
    layers: list[tuple[NDArray[np.float32], NDArray[np.float32] | None]]
    has_half_precision: bool

    def takes_rows_as_they_are(self) -> bool:
        return _NO_PREPROCESSING.items() <= self.settings.items()

    def shape(self) -> tuple[object, ...]:
        return self.settings, *((weight.shape, bias is None) for weight, bias in self.layers)


def read(module: object, role: str, are_rows_flat: bool) -> Net:
    """The net that `module` computes in eval mode, or a refusal if the theorem does not cover it."""
    if not isinstance(module, nn.Module):
        raise TypeError(f"the {role} must be a torch.nn.Sequential or Linear, not {type(module).__name__}")
    parts = _checked_parts(module, role)
    has_flat_scores = are_rows_flat or any(isinstance(part, nn.Flatten | Preprocess) for part in parts)
    if len(parts) > 1 and type(parts[-1]) in _PROBABILITIES:
        _check_probabilities(parts.pop(), parts[-1], has_flat_scores, role)
    for part in parts:
        _check_layer(part, role)

    settings = {**_NO_PREPROCESSING, "model.beta": 1.0}
    if parts and isinstance(parts[0], Preprocess):
        settings |= _preprocessing(parts[0], role)
        if [type(part) for part in parts[1:2]] != [nn.Conv2d if parts[0].image else nn.Linear]:
            raise ValueError(f"the {role}'s preprocessing was made for another kind of first layer")
        del parts[0]
    if parts and isinstance(parts[0], nn.Conv2d):
        settings = {"data.channels": "first"} | settings | _convolution(parts[0], parts[2:], role)
        parts = [*parts[:2], parts[-1]]
    else:
        parts = [part for part in parts if not isinstance(part, nn.Flatten)]

    names = {kind: name for name, kind in ACTIVATIONS.items()}
    layers = [part for part in parts[::2] if isinstance(part, nn.Linear | nn.Conv2d)]
    activations = {names.get(type(part), "") for part in parts[1::2]}
    has_other_filters = "model.kernel" not in settings and any(isinstance(layer, nn.Conv2d) for layer in layers)
    if len(parts) != 2 * len(layers) - 1 or "" in activations or has_other_filters:
        raise ValueError(f"the {role} must be Linear layers, with one activation between each two, or {_CONVOLUTIONAL}")
    if len(activations) > 1:
        raise ValueError(f"the {role} mixes {' and '.join(sorted(activations))}, but tangent needs one activation")
    if activations:
        settings["model.activation"] = activations.pop()

    tensors = [weights for layer in layers for weights in (layer.weight, layer.bias) if weights is not None]
    if any(weights.dtype not in (torch.float32, *_HALF_PRECISION) for weights in tensors):
        raise ValueError(
            f"the {role} must have float32, float16 or bfloat16 weights, since rounding them would certify another net"
        )
    if any(type(weights) not in (nn.Parameter, torch.Tensor) for weights in tensors):
        raise ValueError(f"the {role} has weights of a subclass of Tensor, which could change what it computes")
    copies = [(_copy(layer.weight), None if layer.bias is None else _copy(layer.bias)) for layer in layers]
    return Net(settings, copies, has_half_precision=any(weights.dtype in _HALF_PRECISION for weights in tensors))


def _checked_parts(module: nn.Module, role: str) -> list[nn.Module]:
    inner = module
    while (wrapped := _wrapped_by(inner)) is not None:
        inner = wrapped
    if type(inner) not in (nn.Sequential, nn.Linear):
        raise TypeError(
            f"the {role} must be a plain torch.nn.Sequential or Linear, not {type(inner).__name__}, whose forward "
            "could do anything. nonvac.certify takes any model"
        )
    if torch_module._global_forward_hooks or torch_module._global_forward_pre_hooks:
        raise ValueError(
            f"a global forward hook is registered, which could change what the {role} computes. Remove it first"
        )
    return list(_parts(module, role))


def _check_layer(part: nn.Module, role: str) -> None:
    is_partial_flatten = isinstance(part, nn.Flatten) and (part.start_dim, part.end_dim) != (1, -1)
    if type(part) not in _COVERED or getattr(part, "approximate", "none") != "none" or is_partial_flatten:
        raise ValueError(
            f"the {role} has a layer {part}, but tangent covers only Linear layers with GELU (exact), ReLU or Tanh "
            "between them, or one Conv2d with AvgPool2d. nonvac.certify takes any model"
        )


def _check_probabilities(last: nn.Module, before: nn.Module, has_flat_scores: bool, role: str) -> None:
    """A last step from scores to probabilities can be left out only if it changes no row's class."""
    if not isinstance(before, nn.Linear):
        raise ValueError(f"the {role}'s {last} must come straight after a Linear layer")  # noqa: TRY004 (as for any layer)
    has_one_score = len(before.weight) == 1
    if isinstance(last, nn.Sigmoid):
        if not has_one_score:
            raise ValueError(
                f"the {role} ends in a Sigmoid of several scores, which rounds all high ones to 1. Leave it out"
            )
        return
    if has_one_score:
        raise ValueError(f"the {role} ends in a {last} of one score, which is the same for every row. Leave it out")
    axes_of_classes = (-1, 1, None) if has_flat_scores else (-1,)
    if last.dim not in axes_of_classes:
        raise ValueError(f"the {role} ends in {last}, which does not go over each row's classes. Give it dim=-1")


def _preprocessing(first: Preprocess, role: str) -> dict[str, Any]:
    if first.fills_gaps or first.mean.ndim or first.mean.float() != -first.shift or first.deviation != 1:
        raise ValueError(
            f"the {role} standardises its rows, by means that may have seen those that certify. Use "
            "to_torch(preprocessing=False), and standardise by the prior's rows alone"
        )
    steps = {f"data.{name}": getattr(first, name) for name in ["scale", "shift", "constant_feature", "unit_length"]}
    return steps | ({"data.image": list(first.image), "data.channels": first.channels} if first.image else {})


def _convolution(conv: nn.Conv2d, rest: list[nn.Module], role: str) -> dict[str, int]:
    """`rest` are the layers after the activation."""
    if [type(part) for part in rest] not in ([nn.AvgPool2d, nn.Flatten, nn.Linear], [nn.Flatten, nn.Linear]):
        raise ValueError(f"the {role} must be {_CONVOLUTIONAL}. nonvac.certify takes any model")

    def require(holds: bool, layer: nn.Module, name: str) -> None:
        if not holds:
            raise ValueError(
                f"the {role}'s {type(layer).__name__} has {name}={getattr(layer, name)!r}, which tangent does not "
                "cover. nonvac.certify takes any model"
            )

    def side(layer: nn.Module, name: str) -> int:
        sides = set(np.atleast_1d(getattr(layer, name)).tolist())
        require(len(sides) == 1, layer, name)
        return int(sides.pop())

    require(side(conv, "dilation") == 1, conv, "dilation")
    require(conv.groups == 1, conv, "groups")
    require(conv.padding_mode == "zeros", conv, "padding_mode")
    kernel = side(conv, "kernel_size")
    require(conv.weight.shape[2:] == (kernel, kernel), conv, "kernel_size")
    require(conv.padding != "same" or kernel % 2 == 1, conv, "padding")
    padding = (
        {"valid": 0, "same": kernel // 2}[conv.padding] if isinstance(conv.padding, str) else side(conv, "padding")
    )
    pool = rest[0] if isinstance(rest[0], nn.AvgPool2d) else nn.AvgPool2d(1)
    require(side(pool, "stride") == side(pool, "kernel_size"), pool, "stride")
    require(side(pool, "padding") == 0, pool, "padding")
    require(not pool.ceil_mode, pool, "ceil_mode")
    require(pool.divisor_override is None, pool, "divisor_override")
    sizes = {"kernel": kernel, "stride": side(conv, "stride"), "padding": padding, "pool": side(pool, "kernel_size")}
    return {f"model.{name}": size for name, size in sizes.items()}


def _parts(module: nn.Module, role: str) -> Iterator[nn.Module]:
    """The layers of nested Sequentials and wrappers, without those that change nothing in eval mode."""
    has_own_forward = "forward" in vars(module) and not _is_compiled(module)
    if module._forward_hooks or module._forward_pre_hooks or has_own_forward:
        raise ValueError(f"the {role} has a hook on its {type(module).__name__}, which could change what it computes")
    if _is_patched(module):
        raise ValueError(
            f"the code of {type(module).__name__} was replaced, which could change what the {role} computes"
        )
    if (wrapped := _wrapped_by(module)) is not None:
        yield from _parts(wrapped, role)
    elif type(module) is nn.Sequential:
        for child in module:
            yield from _parts(child, role)
    elif type(module) not in (nn.Identity, nn.Dropout):
        yield module


def _wrapped_by(module: nn.Module) -> nn.Module | None:
    """The module inside a wrapper that changes only how fast, or where, each row is computed."""
    if _is_compiled(module):
        return module._orig_mod
    # Without a GPU it splits nothing, and has no `dim`.
    if type(module) is nn.DataParallel and getattr(module, "dim", 0) == 0:
        return module.module
    return None


def _is_compiled(module: nn.Module) -> bool:
    """Whether `torch.compile` made it, and it still has the forward that it was given then."""
    # Importing the compiler takes seconds, and whoever has compiled a module has imported it.
    compiler = sys.modules.get("torch._dynamo.eval_frame")
    if compiler is None or type(module) is not compiler.OptimizedModule:
        return False
    return hasattr(module.forward, "_torchdynamo_orig_callable")


def _is_patched(module: nn.Module) -> bool:
    kind = type(module)
    # functools.wraps copies a function's __module__, but not its globals.
    home = getattr(kind.forward, "__globals__", {}).get("__name__")
    is_covered = kind in (nn.Sequential, nn.Identity, nn.Dropout, nn.DataParallel, *_COVERED, *_PROBABILITIES)
    return is_covered and home != kind.__module__


def _copy(weights: torch.Tensor) -> NDArray[np.float32]:
    return np.array(weights.detach().cpu().float().numpy(), dtype=np.float32, order="C")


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
