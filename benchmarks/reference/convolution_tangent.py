"""`tangent` and the choice of γ for a convolutional GELU net in PyTorch, with the symbols of docs/proofs.md.

A net is Sequential(Conv2d, GELU, AvgPool2d, Flatten, Linear), with biases and no padding. The rows are chosen by its
fast `f32` scores, and what enters the bound is in `f64`.
"""

import torch
import torch.nn.functional as nn
from margin import leads
from tangent import ACTIVATIONS, OFFSETS, SCALES, barred, cheapest_threshold, least_risk, nearest_scale, stratified
from torch import Tensor
from torch.nn import Sequential

GELU, BEND_BELOW, BEND_ABOVE = ACTIVATIONS["gelu"], 0.054, 0.399
# Few enough for a block's tensors to stay in the cache.
BLOCK_ROWS = 32


def scores(net: Sequential, x: Tensor) -> Tensor:
    return torch.cat([net(block) for block in x.split(500)])


def root_and_inverse(moment: Tensor) -> tuple[Tensor, Tensor]:
    spectrum, basis = torch.linalg.eigh(moment)
    spectrum = spectrum.clamp(min=1e-30)
    variances = (spectrum / spectrum.mean() + 0.03).rsqrt()
    deviations = (variances / (variances @ spectrum)).sqrt()
    return basis * deviations, basis / deviations


class Exact:
    """A net's W̄ and V̄. Its tensors go by row, region, position in the region, and filter or patch value."""

    def __init__(self, net: Sequential) -> None:
        weights = net.state_dict()
        self.w = barred((weights["0.weight"].flatten(1), weights["0.bias"])).double()
        self.v = barred((weights["4.weight"], weights["4.bias"])).double()
        self.kernel, self.stride = weights["0.weight"].shape[-1], vars(net[0])["stride"][0]
        self.pool = vars(net[2])["kernel_size"]

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """x̄, h̄, and u: the mean over each region of a filter's slope times x̄."""
        windows = x.double()
        for size, step in [(self.kernel, self.stride), (self.pool, self.pool)]:
            windows = windows.unfold(2, size, step).unfold(3, size, step)
        patches = windows.permute(0, 2, 3, 6, 7, 1, 4, 5).flatten(5).flatten(3, 4).flatten(1, 2)
        patches = nn.pad(patches, (0, 1), value=1.0)
        a = patches @ self.w.T
        hidden = nn.pad(GELU.value(a).mean(2).mT.flatten(1), (0, 1), value=1.0)
        return patches, hidden, GELU.slope(a).mT @ patches / self.pool**2

    def pull_back(self, own: Tensor, rival: Tensor) -> Tensor:
        """c, by row, region and filter."""
        return (self.v[own] - self.v[rival])[:, :-1].unflatten(1, (len(self.w), -1)).mT


class Lifted:
    """The shapes of the noise, and the net's distance from its twin in them."""

    def __init__(self, net: Sequential, twin: Sequential, seen: Tensor) -> None:
        self.twin, self.fast_twin, ours = Exact(twin), twin, Exact(net)
        self.moved_w, self.moved_v = ours.w - self.twin.w, ours.v - self.twin.v
        top = scores(twin, seen[:8192]).double().softmax(1).topk(2, 1)
        doubt, rows = top.values.prod(1).topk(2048)
        parts = []
        for block, root in zip(rows.split(BLOCK_ROWS), (doubt / doubt.sum()).sqrt().split(BLOCK_ROWS)):
            patches, hidden, u = self.twin.forward(seen[block])
            gradient = (self.twin.pull_back(*top.indices[block].T)[..., None] * u).sum(1)
            weighted = (patches * root.view(-1, 1, 1, 1)).flatten(0, 2)
            moment = weighted.T @ weighted * len(block) / len(weighted)
            parts.append((gradient * root.view(-1, 1, 1), hidden * root[:, None], moment[None]))
        gradients, hidden, moments = map(torch.cat, zip(*parts))
        self.linear, linear_inverse = root_and_inverse(torch.einsum("rfi,rfj->ij", gradients, gradients))
        coloured = gradients @ self.linear
        self.omega, omega_inverse = root_and_inverse(torch.einsum("rfi,rgi->fg", coloured, coloured))
        self.hidden, hidden_inverse = root_and_inverse(hidden.T @ hidden)
        self.square, square_inverse = root_and_inverse(moments.sum(0))
        blocks = [omega_inverse.T @ self.moved_w @ linear_inverse, self.moved_v @ hidden_inverse]
        blocks.append((self.moved_w @ square_inverse).square().sum(1))
        self.norms = torch.stack([block.square().sum() for block in blocks])
        needed = (torch.pdist(self.moved_v[:, :-1], order).max() for order in (2, torch.inf))
        self.m, self.m_entry = (next(scale for scale in SCALES if scale >= m * (1 + 1e-9)) for m in needed)

    def block(self, x: Tensor, y: Tensor, tau: float) -> tuple[Tensor, Tensor, Tensor]:
        """μ and what multiplies each σ² in s², by row and rival, and each row's ‖v‖²."""
        patches, hidden, u = self.twin.forward(x)
        squares, v = (patches @ self.moved_w.T).square().mean(2), (u * self.moved_w).sum(3)
        shift, cross = v.square().sum((1, 2)), self.m / (2 * tau)
        coloured, coloured_u = patches @ self.square, (u @ self.square).transpose(1, 2)
        moments = (coloured.mT @ coloured).flatten(2) / patches.shape[2]
        crosses = cross * (coloured_u.mT @ coloured_u).flatten(2)
        overlaps, mixed, fixed = moments @ moments.mT, moments @ crosses.mT, crosses.square().sum((1, 2))
        lead = leads(hidden @ (self.twin.v + self.moved_v).T, y)
        of_head, classes, mu, features = 2 * (hidden @ self.hidden).square().sum(1), len(self.twin.v), [], []
        for rival in ((y + step) % classes for step in range(1, classes)):
            c = self.twin.pull_back(y, rival)
            b = torch.maximum(BEND_BELOW * (self.m_entry + c), BEND_ABOVE * (self.m_entry - c))
            level = lead[torch.arange(len(y)), rival] + (c * v - b * squares).sum((1, 2))
            mu.append(level - cross * shift - self.m * tau / 2)
            of_filters = (self.omega.T @ (c[..., None] * u).sum(1) @ self.linear).square().sum((1, 2))
            of_squares = (b * (overlaps @ b + 2 * mixed)).sum((1, 2)) + fixed
            features.append(torch.stack([of_filters, of_head, of_squares], 1))
        return torch.stack(mu, 1), torch.stack(features, 1), shift

    def lines(self, x: Tensor, y: Tensor, tau: float) -> list[Tensor]:
        blocks = (self.block(*rows, tau) for rows in zip(x.split(BLOCK_ROWS), y.split(BLOCK_ROWS)))
        return [torch.cat(part) for part in zip(*blocks)]

    def survey(self, x: Tensor, y: Tensor) -> tuple[Tensor, float, Tensor]:
        """The twin's leads, then τ and the typical features, from a third of the tenth with the least lead."""
        lead = leads(scores(self.fast_twin, x), y).amin(1)
        close = lead.argsort()[: len(y) // 10 : 3]
        tau = nearest_scale(float(self.lines(x[close], y[close], 1.0)[2].mean().sqrt()))
        mu, features, _ = self.lines(x[close], y[close], tau)
        return lead, tau, features[torch.arange(len(close)), mu.argmin(1)].mean(0)


@torch.no_grad()
def choose_threshold(net: Sequential, scout: Sequential, seen: Tensor, x: Tensor, y: Tensor) -> float:
    lifted = Lifted(net, scout, seen)
    lead, _, typical = lifted.survey(x, y)
    return cheapest_threshold(lead, 2**0.5 * float((lifted.norms * typical)[:2].sqrt().sum()))


@torch.no_grad()
def tangent_bound(net: Sequential, twin: Sequential, seen: Tensor, x: Tensor, y: Tensor, unsure: int) -> float:
    """For the sure held-out rows (x, y), after one of eight values of γ was chosen."""
    lifted = Lifted(net, twin, seen)
    _, tau, typical = lifted.survey(x, y)
    mu, features, _ = lifted.lines(x, y, tau)
    risk = least_risk(lifted.norms, typical, mu, features, 8 * len(SCALES) ** 6 * len(OFFSETS))
    return stratified(risk, unsure, len(y), 8)
