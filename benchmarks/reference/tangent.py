"""The tangent certificate in PyTorch, with the symbols of docs/proofs.md.

It is the plain form of the theorem: Ω is I, Σ₁ has the power 1/3, and the scales are sought along one ray.
A net is a list of (weight, bias or None), in f64, with β folded in and at least two outputs.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as nn
from margin import cdf, clopper_pearson, leads, pdf
from pipeline import pac_bayes
from torch import Tensor

Layer = tuple[Tensor, Tensor | None]

SCALES = [2 ** (j / 2) for j in range(-24, 8)]
OFFSETS = [-0.25, 0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0]
THRESHOLDS = [0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8]


@dataclass
class Activation:
    value: Callable[[Tensor], Tensor]
    slope: Callable[[Tensor], Tensor]
    lipschitz: float
    bends: list[float]

    def minorant(self, c: Tensor, a: Tensor, bend: Tensor) -> tuple[Tensor, Tensor]:
        """g and e for each unit."""
        if self.value is not torch.relu:
            return c * self.slope(a), torch.zeros_like(c)
        w = torch.where(c < 0, -c / (4 * bend), 1.0)
        rounded = (0.5 + a / (2 * w)).clamp(0, 1)
        return c * torch.where(c < 0, rounded, self.slope(a)), (-c).relu() * (w - a.abs()).relu().square() / (4 * w)


ACTIVATIONS = {
    "gelu": Activation(nn.gelu, lambda a: cdf(a) + a * pdf(a), 1.129, [0.399]),
    "shel": Activation(torch.erf, lambda a: 2 / math.sqrt(math.pi) * torch.exp(-a * a), 1.1284, [0.484]),
    "tanh": Activation(torch.tanh, lambda a: torch.cosh(a) ** -2, 1.0, [0.385]),
    "relu": Activation(torch.relu, lambda a: (a > 0).double(), 1.0, [0.25, 0.5, 1.0, 2.0]),
}


def barred(layer: Layer) -> Tensor:
    weight, bias = layer
    return weight if bias is None else torch.column_stack([weight, bias])


def forward(phi: Activation, net: list[Layer], x: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    """Each layer's h̄ and a."""
    h, a = [], []
    for layer in net:
        h.append(x if layer[1] is None else nn.pad(x, (0, 1), value=1.0))
        a.append(h[-1] @ barred(layer).T)
        x = phi.value(a[-1])
    return h, a


def geometry(phi: Activation, twin: list[Layer], seen: Tensor) -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
    """For each layer a root of Σ and one of its inverse, and for each hidden layer d."""
    top = forward(phi, twin, seen)[1][-1].softmax(1).topk(2, 1)
    weights, rows = (top.values.prod(1) + 1e-300).topk(min(8192, len(seen)))
    weights /= weights.sum()
    h, a = forward(phi, twin, seen[rows])
    roots, inverse_roots = [], []
    for layer, inputs in enumerate(h):
        spectrum, basis = torch.linalg.eigh(inputs.T * weights @ inputs)
        spectrum = spectrum.clamp(min=1e-30)
        variances = (spectrum / spectrum.mean() + (0.03 if layer else 0.01)) ** (-1 / 2 if layer else -1 / 3)
        deviations = (variances / (variances @ spectrum)).sqrt()
        roots.append(basis * deviations)
        inverse_roots.append(basis / deviations)
    classes = torch.eye(len(twin[-1][0]), dtype=torch.float64)
    g, d = classes[top.indices[rows, 0]] - classes[top.indices[rows, 1]], []
    for layer in range(len(twin) - 1, 0, -1):
        c = g @ twin[layer][0]
        sizes = (weights @ c.square()).sqrt() + 1e-30
        d.append(0.1 + sizes / sizes.mean())
        g = c * phi.slope(a[layer - 1])
    return roots, inverse_roots, d[::-1]


def nearest_scale(value: float) -> float:
    return min(SCALES, key=lambda scale: abs(math.log(scale / (value + 1e-300))))


class Lifted:
    """What the theorem measures on the sure held-out rows (x, y), before σ, σ′, t and q are chosen."""

    def __init__(
        self, phi: Activation, net: list[Layer], twin: list[Layer], seen: Tensor, x: Tensor, y: Tensor
    ) -> None:
        self.phi, self.twin, self.y = phi, twin, y
        roots, inverse_roots, self.d = geometry(phi, twin, seen)
        moved = [barred(ours) - barred(theirs) for ours, theirs in zip(net, twin)]
        whitened = [matrix @ root for matrix, root in zip(moved, inverse_roots)]
        blocks = whitened + [z.T * d @ z for z, d in zip(whitened, self.d)]
        self.norms = torch.stack([block.square().sum() for block in blocks])

        h, self.a = forward(phi, twin, x)
        self.z = [inputs @ matrix.T for inputs, matrix in zip(h, moved)]
        self.rho = [(inputs @ root).square().sum(1) for inputs, root in zip(h, roots)]
        self.shift = [z.square() @ d for z, d in zip(self.z, self.d)]
        self.classes = len(twin[-1][0])
        others = (y[:, None] + torch.arange(1, self.classes)) % self.classes
        self.leads, order = leads(self.a[-1], y).gather(1, others).sort(1)
        self.rivals = others.gather(1, order)
        self.close = self.leads[:, 0] <= self.leads[:, 0].quantile(0.1)

        above = [(ours[0] - theirs[0]) / d.sqrt() for ours, theirs, d in zip(net[1:], twin[1:], self.d)]
        needed = [torch.linalg.matrix_norm(matrix, 2) for matrix in above[:-1]]
        needed.append(torch.pdist(above[-1]).max() / math.sqrt(2))
        self.m = [next((scale for scale in SCALES if scale >= m * (1 + 1e-9)), math.inf) for m in needed]
        self.zeta = [nearest_scale(float(shift[self.close].mean().sqrt())) for shift in self.shift]
        self.gain, self.tau = [0.0], [self.zeta[0]]
        for layer, d in enumerate(self.d[1:], 1):
            spread = torch.linalg.matrix_norm(d.sqrt()[:, None] * twin[layer][0] / self.d[layer - 1].sqrt(), 2)
            self.gain.append(phi.lipschitz * float(spread + self.m[layer - 1] * d.max().sqrt()) * (1 + 1e-9))
            self.tau.append(self.zeta[layer] + self.gain[layer] * self.tau[-1])

    def line(self, rank: int, q: float) -> tuple[Tensor, Tensor]:
        """μ against each row's rank-th nearest rival, and what multiplies each σ² and σ′² in s²."""
        g = (nn.one_hot(self.y, self.classes) - nn.one_hot(self.rivals[:, rank], self.classes)).double()
        mu, carry = self.leads[:, rank] + (g * self.z[-1]).sum(1), 0.0
        of_z, of_m = [2 * self.rho[-1]], []
        for layer, d in reversed(list(enumerate(self.d))):
            c, tau = g @ self.twin[layer + 1][0], self.tau[layer]
            cross, bend = self.phi.lipschitz * self.m[layer] * g.norm(dim=1), q * (c.abs() / d).amax(1)
            g, e = self.phi.minorant(c, self.a[layer], torch.outer(bend, d))
            total = bend + cross / (2 * tau) + carry
            b, carry = total * tau / self.zeta[layer], total * tau * self.gain[layer] / self.tau[layer - 1]
            mu = mu + (g * self.z[layer] - e).sum(1) - b * self.shift[layer] - cross * tau / 2
            of_z.append(g.square().sum(1) * self.rho[layer])
            of_m.append((b * self.rho[layer]).square())
        return mu, torch.stack(of_z[::-1] + of_m[::-1], 1)


def cheapest_threshold(lead: Tensor, reach: float) -> float:
    return min(THRESHOLDS, key=lambda gamma: int((lead <= gamma).sum()) + (reach / gamma) ** 2 / 2)


def choose_threshold(lifted: Lifted) -> float:
    """From the net, its scout in the twin's place, and all held-out rows."""
    typical = lifted.line(0, lifted.phi.bends[0])[1][lifted.close].mean(0)
    return cheapest_threshold(lifted.leads[:, 0], float((lifted.norms * typical)[: len(lifted.twin)].sqrt().sum()))


def least_risk(norms: Tensor, typical: Tensor, mu: Tensor, features: Tensor, cells: int) -> float:
    """The best bound on the error among the sure rows."""
    reach, risk = (norms * typical).sqrt() + 1e-300, 1.0
    for step in range(-24, 13):
        ideal = 2 ** (step / 4) * (reach / reach.sum() / typical).sqrt()
        variances = torch.tensor([nearest_scale(float(sigma)) ** 2 for sigma in ideal], dtype=torch.float64)
        kl, clearance = float((norms / variances).sum() / 2), mu / (features @ variances).sqrt()
        for t in OFFSETS:
            loss = float(cdf(t - clearance).nan_to_num(1.0).sum(1).clamp(max=1).mean())
            risk = min(risk, 2 * pac_bayes(loss, kl, len(mu), cells, 0.015) / math.erfc(-t / math.sqrt(2)))
    return risk


def stratified(risk: float, unsure: int, sure: int, choices: int) -> float:
    mass = clopper_pearson(unsure, unsure + sure, 0.02 / choices)
    return float(mass + (1 - mass) * risk)


def tangent_bound(lifted: Lifted, unsure: int, choices: int) -> float:
    risk = 1.0
    cells = len(SCALES) ** (4 * len(lifted.d) + 1) * len(OFFSETS) * len(lifted.phi.bends)
    for q in [] if math.inf in lifted.m else lifted.phi.bends:
        lines = [lifted.line(rank, q) for rank in range(lifted.classes - 1)]
        mu, features = (torch.stack(part, 1) for part in zip(*lines))
        typical = features[lifted.close, 0].mean(0) + 1e-300
        risk = min(risk, least_risk(lifted.norms, typical, mu, features, choices * cells))
    return stratified(risk, unsure, len(lifted.y), choices)
