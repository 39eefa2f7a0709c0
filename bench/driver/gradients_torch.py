"""The losses of gradients.hpp in eager PyTorch."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from gradients import HEAD_FEATURES, STEPS, WITH_GPU_CASES, checksum, loss_of

Outcome = tuple[Tensor, tuple[Tensor, ...]]


def mlp(p: list[Tensor], x: Tensor, labels: Tensor) -> Tensor:
    hidden = functional.linear(x, p[0], p[1]).relu_()
    return functional.cross_entropy(functional.linear(hidden, p[2], p[3]), labels)


def cnn(p: list[Tensor], images: Tensor, labels: Tensor) -> Tensor:
    maps = functional.max_pool2d(functional.conv2d(images, p[0], p[1], padding=1).relu_(), 2)
    maps = functional.max_pool2d(functional.conv2d(maps, p[2], p[3], padding=1).relu_(), 2)
    return functional.cross_entropy(functional.linear(maps.flatten(1), p[4], p[5]), labels)


def block(p: list[Tensor], x: Tensor, wanted: Tensor) -> Tensor:
    texts, tokens, features = x.shape
    roles = functional.linear(functional.layer_norm(x, (features,), p[0], p[1]), p[2], p[3])
    q, k, v = (
        role.view(texts, tokens, -1, HEAD_FEATURES).transpose(1, 2) for role in roles.chunk(3, -1)
    )
    heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    mixed = x + functional.linear(heads.transpose(1, 2).reshape(x.shape), p[4], p[5])
    normed = functional.layer_norm(mixed, (features,), p[6], p[7])
    wide = functional.gelu(functional.linear(normed, p[8], p[9]))
    return functional.mse_loss(mixed + functional.linear(wide, p[10], p[11]), wanted)


def process(p: list[Tensor], x: Tensor, y: Tensor) -> Tensor:
    n = len(x)
    scaled = x / p[0].exp()
    halves = 0.5 * scaled.square().sum(1)
    kernel = (scaled @ scaled.T - halves[:, None] - halves + p[1]).exp()
    factor = torch.linalg.cholesky(kernel + p[2].exp() * torch.eye(n, dtype=x.dtype))
    whitened = torch.linalg.solve_triangular(factor, y, upper=False)
    constant = 0.5 * n * math.log(2 * math.pi)
    return 0.5 * whitened.square().sum() + factor.diagonal().log().sum() + constant


def heat(p: list[Tensor], observed: Tensor) -> Tensor:
    u = p[0].clone()
    inner = u[1:-1, 1:-1]
    for _ in range(STEPS):
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        inner += p[1] * (around - 4 * inner)
    return functional.mse_loss(u, observed)


def checksum_on_host(outcome: Outcome) -> float:
    return checksum((outcome[0], [slope.cpu() for slope in outcome[1]]))


def step(case: str, device: str = "cpu") -> Callable[[], Outcome]:
    loss = globals()[loss_of(case)]
    parameters, data = WITH_GPU_CASES[case]()
    p = [torch.tensor(array, device=device, requires_grad=True) for array in parameters]
    given = [torch.tensor(array, device=device) for array in data]

    def value_and_grad() -> Outcome:
        value = loss(p, *given)
        return value.detach(), torch.autograd.grad(value, p)

    return value_and_grad
