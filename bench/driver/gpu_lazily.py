"""The programs of gpu_lazily_side.cu in PyTorch, for `torch.compile`."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from gpu_timing import Inputs

Program = Callable[..., Tensor | tuple[Tensor, ...]]


def tolerance(case: str) -> float:
    """weft rounds a half after each op, as eager PyTorch does, and `torch.compile` at the end."""
    return 3e-2 if case.endswith("_bf16") else 1e-4


def heat(start: Tensor) -> Tensor:
    u = start.clone()
    for _ in range(4):
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        u[1:-1, 1:-1] += 0.1 * (around - 4 * u[1:-1, 1:-1])
    return u


def reaction(u: Tensor, v: Tensor) -> Tensor:
    def spread(t: Tensor) -> Tensor:
        return t.roll(1, 0) + t.roll(-1, 0) + t.roll(1, 1) + t.roll(-1, 1) - 4 * t

    for _ in range(4):
        rate = u * v * v
        u = u + 0.16 * spread(u) - rate + 0.035 * (1 - u)
        v = v + 0.08 * spread(v) + rate - 0.1 * v
    return v


def options(spot: Tensor, strike: Tensor, years: Tensor) -> Tensor:
    def normal(d: Tensor) -> Tensor:
        return 0.5 * (1 + torch.erf(d * (1 / math.sqrt(2))))

    width = 0.3 * years.sqrt()
    d = ((spot / strike).log() + 0.065 * years) / width
    return spot * normal(d) - strike * (-0.02 * years).exp() * normal(d - width)


def forces(points: Tensor) -> Tensor:
    apart = points.unsqueeze(1) - points
    inverse = ((apart * apart).sum(-1, keepdim=True) + 0.01).rsqrt()
    return (apart * (inverse * inverse * inverse)).sum(1).abs()


def nearest_centre(points: Tensor, centres: Tensor) -> Tensor:
    apart = points.unsqueeze(1) - centres
    return (apart * apart).sum(-1).amin(1).sqrt()


def adam(weights: Tensor, slope: Tensor, mean: Tensor, square: Tensor) -> tuple[Tensor, ...]:
    mean = 0.9 * mean + 0.1 * slope
    square = 0.999 * square + 0.001 * slope * slope
    return weights - 0.001 * (mean / 0.5) / ((square / 0.25).sqrt() + 1e-8), mean, square


def layer_norm(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    variance = x.var(-1, correction=0, keepdim=True)
    return (x - x.mean(-1, keepdim=True)) / (variance + 1e-5).sqrt() * gain + bias


def cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    shifted = logits - logits.amax(-1, keepdim=True)
    return -(wanted * (shifted - shifted.exp().sum(-1, keepdim=True).log())).sum(-1)


def gated_unit(both: Tensor) -> Tensor:
    gate, value = both.chunk(2, 1)
    return gate * gate.sigmoid() * value


def column_scores(table: Tensor) -> Tensor:
    centred = table - table.mean(0)
    return centred * (centred * centred).mean(0).rsqrt() + 2


def pendulums(angle: Tensor, speed: Tensor) -> Tensor:
    for _ in range(10):
        speed = 0.99 * speed - 0.05 * angle.sin()
        angle = angle + 0.05 * speed
    return angle


def cases(dtype: torch.dtype) -> Iterator[tuple[Program, list[Tensor]]]:
    """Each program with its inputs."""

    def floats(stream: str, *shape: int, least: float = 0) -> Tensor:
        return (Inputs.uniform(stream, *shape) + least).to(dtype)

    n = 2**24
    yield heat, [floats("x", 4096, 4096)]
    yield reaction, [floats("x", 2048, 2048), floats("y", 2048, 2048) / 4]
    yield options, [floats("x", n, least=1), floats("y", n, least=0.5), floats("k", n, least=0.25)]
    yield forces, [floats("x", 4096, 3)]
    yield nearest_centre, [floats("x", 100000, 32), floats("y", 16, 32)]
    yield adam, [floats("x", n), floats("y", n), floats("k", n), floats("l", n, least=0.5)]
    yield layer_norm, [floats("x", 32768, 1024), floats("row", 1024), floats("col", 1024, least=1)]
    yield cross_entropy, [floats("x", 8192, 4000) * 8, floats("y", 8192, 4000)]
    yield gated_unit, [floats("x", 8192, 6000)]
    yield column_scores, [floats("x", 100000, 300)]
    yield pendulums, [floats("x", 5000, least=1), floats("y", 5000)]
