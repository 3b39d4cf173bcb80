"""The `tangent` certificate, for a PyTorch net that was trained on all rows."""

import operator
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._certificates import Certified, certified, doubt_of_start
from ._dependence import refuse_dependent
from ._inputs import encoder_setting, labels_of, names_of, settings_of
from ._learnt import changed, findings, module_digests
from ._progress import Listener, warn
from ._rows import dense_rows
from ._seeds import seeded
from ._stored import Run
from ._tables import as_numbers

if TYPE_CHECKING:
    import torch

    from ._torch import Net

_PAPER_KINDS = {"full", "coupled", "margin", "gibbs"}
_HALF_PRECISION = (
    "the net has half-precision weights. The bounds are about those same weights in float32 arithmetic, as "
    "net.float() computes. Half-precision arithmetic may label rows otherwise, and is not certified"
)


def certify_net(
    net: "torch.nn.Module",
    X: Any,
    y: Any,
    *,
    prior: "torch.nn.Module",
    prior_rows: int,
    init: "torch.nn.Module | None" = None,
    X_test: Any = None,
    y_test: Any = None,
    encoder: str | None = None,
    candidates: int = 1,
    confidence: float | None = None,
    settings: Mapping[str, Any] | None = None,
    independent: bool = False,
) -> Run:
    """Bounds the true error of a trained net by its distance from a prior, as `nonvac certify` does.

    The bound rests on your word that the prior saw only `X[:prior_rows]`, and was not derived from the net. The
    kinds of certificate are by default those of the command.

    Args:
        net: One Linear layer, several with one kind of activation between them, or Conv2d, an activation, AvgPool2d,
            Flatten and Linear. It may end in a softmax, and be compiled or in a DataParallel. It may be trained in any
            way, and may be what `to_torch` gave. The bounds are about float32 arithmetic, whatever its weights' type.
        X: The rows as the net takes them, in a random order.
        y: Their classes, numbered from 0.
        prior: A net of the same shape. The nearer it is to `net`, the smaller is the bound.
        prior_rows: The number of first rows that the prior may have seen.
        init: The net before any training, which `full` needs.
        X_test: Further rows, which no net has seen and which guided no choice. They give the test errors.
        y_test: Their classes.
        encoder: The name of the model that made the rows, if they are embeddings. It is your word that this model never
            learnt from them, and is shown with every bound.
        candidates: The number of priors, declared in advance, among which you chose by looking at other rows.
        confidence: Of each certificate alone. The default is 0.965.
        settings: Any other keys of `nonvac certify`, such as `certify.kinds`. The paper's kinds need rows of length 1.
        independent: Your word that the rows are independent draws. Without it, rows that look otherwise are refused.
    """
    from ._torch import read

    values, labels = _numbered_rows(X, y)
    rows = dense_rows(values, X, X_test, y_test)
    are_rows_flat = values.ndim == 2
    trained = read(net, "net", are_rows_flat)
    reference = read(prior, "prior", are_rows_flat)
    start = None if init is None else read(init, "initialisation", are_rows_flat)
    if any(trained.shape() != other.shape() for other in [reference, start] if other):
        raise ValueError("the net and the prior must have the same layers and the same activation")
    if operator.index(candidates) < 1:
        raise ValueError(f"candidates must be at least 1, not {candidates}")
    chosen = {"certify.confidence": confidence, "data.independent": independent, **encoder_setting(encoder)}
    stated = {**trained.settings, "coupling.prefix_rows": prior_rows, "coupling.max_epochs": candidates - 1}
    for key, value in settings_of(settings):
        if key in stated or key.startswith(("data.", "model.", "coupling.")):
            raise ValueError(f"{key} follows from the net and the other arguments, and cannot be set")
        # Scaling such rows to length 1 changes nothing, and the paper's theorems ask for it.
        if key == "certify.kinds" and _PAPER_KINDS & set(np.atleast_1d(np.array(value))) and _are_unit(trained, values):
            stated["data.unit_length"] = True
    pairs = settings_of(chosen) + settings_of(settings) + settings_of(stated)
    names = names_of(labels)
    if not independent:
        refuse_dependent(X, names)
    others = reference.layers, start.layers if start else None
    listener = Listener()
    run = Run(_native.certify_net(rows, names, trained.layers, *others, pairs, listener))
    warn([*_doubts_of_precision([trained, reference]), *listener.doubts, *run._doubts()])
    return run


def certify_training(
    train: Callable[["torch.Tensor", "torch.Tensor", "torch.Tensor"], "torch.nn.Module"],
    X: Any,
    y: Any,
    *,
    X_test: Any = None,
    y_test: Any = None,
    encoder: str | None = None,
    seed: int = 0,
    held_out: float | None = None,
    confidence: float | None = None,
    choices: int = 1,
    threshold: float | None = None,
    independent: bool = False,
    start_independent: bool = False,
) -> Certified:
    """Has `train` make a net from all rows, a scout and a twin, and gives `tangent`, `twin` and `scout`.

    Every call gets the same number of rows in the same order, and the same state of PyTorch's generator. A row that
    the call may not see has weight 0, and its values and its label are set to 0.

    Args:
        train: A function from tensors `(X, y, weights)` to a new net that `certify_net` would take. It should multiply
            each row's loss by its weight, and must keep nothing from one call to the next. A net in half
            precision comes back in float32, with the same weights, since that is what the bounds are about.
        X: The rows as the net takes them. `train` gets them in float32.
        y: Their classes, numbered from 0.
        X_test: Further rows, which no net has seen and which guided no choice. They give the test errors, and the
            certificate `test` if `choices` is 1.
        y_test: Their classes.
        encoder: The name of the model that made the rows, if they are embeddings. It is your word that this model never
            learnt from them, and is shown with every bound.
        seed: Decides the order of the rows, which are held out, and the state of the random generators.
        held_out: The share of the rows that is held out. The default falls from 0.4 as the rows grow in number.
        confidence: Of each certificate alone. The default is 0.965.
        choices: The number of calls on these rows among which you will choose, declared before the first.
        threshold: The scout's lead above which a row is sure. By default one of 8 is picked, and that is paid for.
        independent: Your word that the rows are independent draws. Without it, rows that look otherwise are refused.
        start_independent: Your word that nothing which `train` can reach, such as a pretrained net, was learnt from
            these rows. Without it, anything there that looks learnt is refused.
    """
    import torch

    from ._torch import read, share_weights

    if not callable(train) or isinstance(train, torch.nn.Module):
        raise TypeError("train must be a function that trains a new net. For a trained net, see certify_net")
    values, labels = _numbered_rows(X, y)
    rows = dense_rows(values, X, X_test, y_test)
    of_encoder = encoder_setting(encoder)
    named = (names_of(labels), None, independent)
    if not independent:
        refuse_dependent(X, named[0])
    coupling = _native.Coupling(rows, named, seed, held_out, choices, confidence)
    unchecked = [str(finding) for finding in findings(train)]
    of_start = doubt_of_start(unchecked, start_independent)
    doubts = [*coupling.warnings(), *of_start]
    warn(doubts)
    order = np.array(coupling.order(), dtype=np.intp)
    made: dict[str, tuple[torch.nn.Module, Net]] = {}

    def make(role: str, row_weights: list[float]) -> "Net":
        inputs, targets, weights = values[order], labels[order], np.array(row_weights, dtype=np.float32)
        inputs[weights == 0], targets[weights == 0] = 0, 0
        outside = module_digests(train)
        with seeded(seed):
            module = train(torch.from_numpy(inputs), torch.from_numpy(targets), torch.from_numpy(weights))
        net = read(module, role, are_rows_flat=values.ndim == 2)
        has_trained_outside = changed(outside, module_digests(train))
        if has_trained_outside or any(share_weights(module, other) for other, _ in made.values()):
            raise ValueError("train must build a new net on each call, or the twin would inherit what it may not see")
        if any(net.shape() != other.shape() for _, other in made.values()):
            raise ValueError("train must give the same layers and the same activation on each call")
        made[role] = module.eval(), net
        return net

    scout = make("scout", coupling.scout_weights())
    net = make("net", [1.0] * len(order))
    plan = coupling.plan_twin(settings_of(net.settings | of_encoder), net.layers, scout.layers, threshold)
    twin = make("twin", plan.weights())

    of_precision = _doubts_of_precision([scout, net, twin])
    about = ("a net that your own code trained", [*of_start, *of_precision])
    counted, run = plan.certify(twin.layers, about)
    later_doubts = [*of_precision, *run.withheld()]
    warn(later_doubts)
    modules = {}
    for role, (module, copy) in made.items():
        modules[role] = module.float() if copy.has_half_precision else module
    held = order[np.array(coupling.held_out())]
    return certified(counted, held, [*doubts, *later_doubts], bool(unchecked), run=Run(run), **modules)


def _doubts_of_precision(nets: list["Net"]) -> list[str]:
    return [_HALF_PRECISION] if any(net.has_half_precision for net in nets) else []


def _are_unit(net: "Net", values: NDArray[np.float32]) -> bool:
    lengths = np.linalg.norm(values.reshape(len(values), -1), axis=1)
    return net.takes_rows_as_they_are() and bool(np.allclose(lengths, 1, rtol=0, atol=1e-5))


def _numbered_rows(X: Any, y: Any) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    values = as_numbers(X, "X")
    labels = labels_of(y, len(values))
    classes = np.unique(labels) if labels.dtype.kind in "biuf" else None
    if classes is None or not np.array_equal(classes, np.arange(len(classes))):
        raise ValueError("y must number the classes 0, 1, 2 and so on, as the net's outputs are, and have each of them")
    return values, labels.astype(np.int64)
