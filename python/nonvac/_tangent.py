"""The `tangent` certificate, for a PyTorch net that was trained on all rows."""

import operator
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._certificates import Certified, certified, doubt_of_start
from ._dependence import refuse_dependent
from ._inputs import as_array, as_float32, labels_of, names_of, settings_of
from ._kinds import is_sparse
from ._learnt import changed, findings, module_digests
from ._progress import Listener, warn
from ._seeds import seeded
from ._stored import Run
from ._tables import as_table

if TYPE_CHECKING:
    import torch

    from ._torch import Net

_PAPER_KINDS = {"full", "coupled", "margin", "gibbs"}


def certify_net(
    net: "torch.nn.Sequential",
    X: Any,
    y: Any,
    *,
    prior: "torch.nn.Sequential",
    prior_rows: int,
    init: "torch.nn.Sequential | None" = None,
    candidates: int = 1,
    confidence: float | None = None,
    settings: Mapping[str, Any] | None = None,
    independent: bool = False,
) -> Run:
    """Bounds the true error of a trained net by its distance from a prior, as `nonvac certify` does.

    The bound rests on your word that the prior saw only `X[:prior_rows]`, and was not derived from the net.

    Args:
        net: Linear layers with one kind of activation between them, or Conv2d, an activation, AvgPool2d, Flatten and
            Linear. It may be trained in any way, and may be what `to_torch` gave.
        X: The rows as the net takes them, in a random order.
        y: Their classes, numbered from 0.
        prior: A net of the same shape. The nearer it is to `net`, the smaller is the bound.
        prior_rows: The number of first rows that the prior may have seen.
        init: The net before any training, which `full` needs.
        candidates: The number of priors, declared in advance, among which you chose by looking at other rows.
        confidence: Of each certificate alone. The default is 0.965.
        settings: Any other keys of `nonvac certify`, such as `certify.kinds`. The paper's kinds need rows of length 1.
        independent: Your word that the rows are independent draws. Without it, rows that look otherwise are refused.
    """
    from ._torch import read

    trained, reference = read(net, "net"), read(prior, "prior")
    start = None if init is None else read(init, "initialisation")
    if any(trained.shape() != other.shape() for other in [reference, start] if other):
        raise ValueError("the net and the prior must have the same layers and the same activation")
    if operator.index(candidates) < 1:
        raise ValueError(f"candidates must be at least 1, not {candidates}")
    values, labels = _numbered_rows(X, y)
    chosen = {
        "certify.kinds": ["tangent", "holdout"],
        "certify.confidence": confidence,
        "data.independent": independent,
    }
    stated = {**trained.settings, "coupling.prefix_rows": prior_rows, "coupling.max_epochs": candidates - 1}
    for key, value in settings_of(settings):
        if key in stated or key.startswith(("data.", "model.", "coupling.")):
            raise ValueError(f"{key} follows from the net and the other arguments, and cannot be set")
        # Scaling such rows to length 1 changes nothing, and the paper's theorems ask for it.
        if key == "certify.kinds" and _PAPER_KINDS & set(np.atleast_1d(np.array(value))) and _are_unit(trained, values):
            stated["data.unit_length"] = True
    pairs = settings_of(chosen) + settings_of(settings) + settings_of(stated)
    rows, listener = _native.Rows.dense(values), Listener()
    if not independent:
        refuse_dependent(X, names_of(labels))
    others = reference.layers, start.layers if start else None
    run = Run(_native.certify_net(rows, names_of(labels), trained.layers, *others, pairs, listener))
    warn([*listener.doubts, *run._doubts()])
    return run


def certify_training(
    train: Callable[["torch.Tensor", "torch.Tensor", "torch.Tensor"], "torch.nn.Sequential"],
    X: Any,
    y: Any,
    *,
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
            each row's loss by its weight, and must keep nothing from one call to the next.
        X: The rows as the net takes them.
        y: Their classes, numbered from 0.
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
    rows, named = _native.Rows.dense(values), (names_of(labels), None, independent)
    if not independent:
        refuse_dependent(X, named[0])
    coupling = _native.Coupling(rows, named, seed, held_out, choices, confidence)
    unchecked = [str(finding) for finding in findings(train)]
    of_start = doubt_of_start(unchecked, start_independent)
    doubts = [*coupling.warnings(), *of_start]
    warn(doubts)
    order = np.array(coupling.order(), dtype=np.intp)
    made: dict[str, tuple[torch.nn.Sequential, Net]] = {}

    def make(role: str, row_weights: list[float]) -> "Net":
        inputs, targets, weights = values[order], labels[order], np.array(row_weights, dtype=np.float32)
        inputs[weights == 0], targets[weights == 0] = 0, 0
        outside = module_digests(train)
        with seeded(seed):
            module = train(torch.from_numpy(inputs), torch.from_numpy(targets), torch.from_numpy(weights))
        net = read(module, role)
        has_trained_outside = changed(outside, module_digests(train))
        if has_trained_outside or any(share_weights(module, other) for other, _ in made.values()):
            raise ValueError("train must build a new net on each call, or the twin would inherit what it may not see")
        if any(net.shape() != other.shape() for _, other in made.values()):
            raise ValueError("train must give the same layers and the same activation on each call")
        made[role] = module.eval(), net
        return net

    scout = make("scout", coupling.scout_weights())
    net = make("net", [1.0] * len(order))
    plan = coupling.plan_twin(settings_of(net.settings), net.layers, scout.layers, threshold)
    about = ("a net that your own code trained", of_start)
    counted, run = plan.certify(make("twin", plan.weights()).layers, about)
    modules = {role: module for role, (module, _) in made.items()}
    return certified(counted, order[np.array(coupling.held_out())], doubts, bool(unchecked), run=Run(run), **modules)


def _are_unit(net: "Net", values: NDArray[np.float32]) -> bool:
    lengths = np.linalg.norm(values.reshape(len(values), -1), axis=1)
    return "data.scale" not in net.settings and bool(np.allclose(lengths, 1, rtol=0, atol=1e-5))


def _numbered_rows(X: Any, y: Any) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    values = X.toarray() if is_sparse(X) else as_array(X)
    as_table(values.reshape(len(values), -1) if values.ndim > 2 else values)
    labels = labels_of(y, len(values))
    if labels.dtype.kind not in "biuf" or not np.array_equal(np.unique(labels), np.arange(len(np.unique(labels)))):
        raise ValueError("y must number the classes 0, 1, 2 and so on, as the net's outputs are, and have each of them")
    return as_float32(values), labels.astype(np.int64)
