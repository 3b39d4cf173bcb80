"""The rival on a GPU: PyTorch, with all the seeds of a setting trained at once.

The seeds' first layers lie in one matrix, so a step has the products that `torch.func.vmap` would make. There is no
autograd tape, and on CUDA a whole epoch is one captured graph, so Python costs nothing between the steps.
"""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as nn
from pipeline import ACTIVATION, BETA, Net, sgd_step
from torch import Tensor

FEATURES, CLASSES, BATCH = 784, 10, 200
LEARNING_RATE, MOMENTUM = 0.01, 0.9


def made_up_rows(count: int) -> tuple[Tensor, Tensor]:
    """Rows of MNIST's shape, and labels. Dense products take the same time for any values."""
    return nn.normalize(torch.rand(count, FEATURES)), torch.randint(CLASSES, (count,))


class Stack:
    """Nets of one width and activation. The first axis of each tensor is the seed."""

    def __init__(self, activation: str, width: int, seeds: int) -> None:
        self.activation = activation
        self.weights = [0.1 * torch.randn(seeds, width, FEATURES), 0.1 * torch.randn(seeds, CLASSES, width)]
        self.velocities = [torch.zeros_like(weights) for weights in self.weights]

    def net(self, seed: int) -> Net:
        return [weights[seed].clone() for weights in self.weights]

    def step(self, x: Tensor, one_hot: Tensor) -> None:
        """`one_hot` is classes × rows."""
        (u, v), (u_velocity, v_velocity) = self.weights, self.velocities
        a = torch.empty(u.shape[0], u.shape[1], len(x))
        a.flatten(0, 1).addmm_(u.flatten(0, 1), x.T, beta=0, alpha=BETA)
        hidden = ACTIVATION[self.activation](a)
        errors = (v @ hidden).softmax(1).sub_(one_hot)
        if self.activation == "gelu":
            back, scale = torch.ops.aten.gelu_backward(v.mT @ errors, a), BETA
        else:
            back, scale = a.square_().neg_().exp_().mul_(v.mT @ errors), BETA * 2 / math.sqrt(math.pi)
        u_velocity.flatten(0, 1).addmm_(back.flatten(0, 1), x, beta=MOMENTUM, alpha=scale / len(x))
        v_velocity.baddbmm_(errors, hidden.mT, beta=MOMENTUM, alpha=1 / len(x))
        u.add_(u_velocity, alpha=-LEARNING_RATE)
        v.add_(v_velocity, alpha=-LEARNING_RATE)

    def epoch_on(self, x: Tensor, y: Tensor) -> Callable[[], None]:
        """A function that trains for an epoch. Making it takes one step."""
        one_hot = nn.one_hot(y, CLASSES).float()
        batches = [(rows, labels.T.contiguous()) for rows, labels in zip(x.split(BATCH), one_hot.split(BATCH))]

        def epoch() -> None:
            for batch in batches:
                self.step(*batch)

        # CUDA's libraries must have started before a capture.
        self.step(*batches[0])
        if not x.is_cuda:
            return epoch
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            epoch()

        def replay(_kept_alive: object = batches) -> None:
            graph.replay()

        return replay

    def distances(self, others: list[Tensor]) -> list[float]:
        """Each seed's squared distance from `others`. Reading them waits for the device."""
        first, second = ((ours - theirs).square().sum((1, 2)) for ours, theirs in zip(self.weights, others))
        return [float(distance) for distance in (first + second).cpu()]


def check_against_one_net() -> None:
    """Raises unless a seed of a stack trains as the reference trains it alone."""
    x, y = made_up_rows(2 * BATCH)
    for activation in ACTIVATION:
        stack = Stack(activation, width=30, seeds=3)
        alone = stack.net(1)
        velocity = [torch.zeros_like(weights) for weights in alone]
        stack.epoch_on(x, y)()
        for first in (0, 0, BATCH):
            rows = slice(first, first + BATCH)
            sgd_step(activation, alone, velocity, x[rows], y[rows], LEARNING_RATE, MOMENTUM)
        torch.testing.assert_close([ours[1] for ours in stack.velocities], velocity)
