"""Prints recorded.inc: what PyTorch gives, in double, for seeded cases of each layer.

A case is a name, its arguments, the result's shape, and some projections of its elements.
pytorch_test.cpp makes the same inputs and projections.
"""

import math
import random

import torch
from torch.nn import functional

PROJECTIONS = 3
pick = random.Random(1).choice


def wave(salt: int, *shape: int) -> torch.Tensor:
    """Values from -2 up to 2, which every float type holds exactly."""
    i = torch.arange(math.prod(shape))
    return ((i * i * 7 + i * (2 * salt + 11) + salt) % 1009 % 64 / 16 - 2).double().reshape(shape)


def record(name: str, arguments: list[int], result: torch.Tensor) -> None:
    values = result.flatten()
    sums = [f"{values @ wave(20 + i, len(values)):.12g}" for i in range(PROJECTIONS)]
    lists = (", ".join(map(str, part)) for part in (arguments, result.shape, sums))
    print(f'{{"{name}", {", ".join(f"{{{text}}}" for text in lists)}}},')


def pair(*choices: int) -> list[int]:
    return [pick(choices), pick(choices)]


def images() -> list[int]:
    return [pick([0, 1, 1, 2, 3]), pick([1, 3, 4]), *pair(7, 9, 12, 19, 34)]


def convolutions(case: int) -> None:
    batch, inputs, *size = images()
    groups, outputs = pick([1, 1, 2, 5]), pick([1, 2, 7, 13])
    taps = [1, 1] if case % 8 == 0 else pair(1, 2, 3, 3, 4)
    stride, padding, dilation = pair(1, 1, 2, 3), pair(0, 1, 1, 3), pair(1, 1, 2)
    arguments = [batch, groups, inputs, outputs, *size, *taps, *stride, *padding, *dilation]
    x, bias = wave(1, batch, groups * inputs, *size), wave(3, groups * outputs)
    weight = wave(2, groups * outputs, inputs, *taps)
    result = functional.conv2d(x, weight, bias, stride, padding, dilation, groups)
    record("conv2d", arguments, result)
    if case % 3 == 0:
        options = (stride[1], padding[1], dilation[1], groups)
        record("conv1d", arguments, functional.conv1d(x[:, :, 0], weight[:, :, 0], None, *options))
    if case % 2 == 0:
        weight, extra = wave(2, groups * inputs, outputs, *taps), [stride[0] - 1, 0]
        result = functional.conv_transpose2d(
            x, weight, bias, stride, padding, extra, groups, dilation
        )
        record("conv_transpose2d", arguments, result)


def resizings() -> None:
    shape, size, stride = images(), pair(1, 2, 3, 5), pair(1, 2, 3)
    x, padding = wave(1, *shape), [pick(range(side // 2 + 1)) for side in size]
    arguments = [*shape, *size, *stride, *padding]
    record("max_pool2d", arguments, functional.max_pool2d(x, size, stride, padding))
    record("avg_pool2d", arguments, functional.avg_pool2d(x, size, stride, padding))
    size, aligned = pair(1, 3, 4, 9, 24, 41), pick([0, 1])
    record("adaptive_avg_pool2d", [*shape, *size], functional.adaptive_avg_pool2d(x, size))
    record("nearest", [*shape, *size], functional.interpolate(x.float(), size).double())
    for mode in ("bilinear", "bicubic"):
        result = functional.interpolate(x, size, mode=mode, align_corners=bool(aligned))
        record(mode, [*shape, *size, aligned], result)


def rows() -> None:
    shape, groups = images(), pick([1, 2, 3])
    shape[1] *= groups
    x, last = wave(1, *shape), shape[pick([-1, -2]) :]
    arguments = [*shape, groups, len(last)]
    gain, bias = wave(2, *last), wave(3, *last)
    record("layer_norm", arguments, functional.layer_norm(x, last, gain, bias, 0.01))
    record("rms_norm", arguments, functional.rms_norm(x, last, gain, 0.01))
    gain, bias, mean, variance = (wave(salt, shape[1]) for salt in (2, 3, 4, 5))
    record("group_norm", arguments, functional.group_norm(x, groups, gain, bias, 0.01))
    result = functional.batch_norm(x, mean, variance.abs(), gain, bias, eps=0.01)
    record("batch_norm", arguments, result)
    record("linear", arguments, functional.linear(x, wave(2, shape[1], shape[3]), bias))


def attentions(case: int) -> None:
    batch, groups, heads = pick([0, 1, 1, 2, 2]), pick([1, 2, 3]), pick([1, 1, 2])
    queries, keys = pick([1, 5, 33, 150]), pick([1, 7, 40, 700])
    features, values, causal, masks = *pair(3, 8, 20), pick([0, 1]), case % 3
    q = wave(1, batch, groups * heads, queries, features)
    k, v = wave(2, batch, groups, keys, features), wave(3, batch, groups, keys, values)
    mask = [torch.zeros(queries, keys), wave(4, batch, 1, 1, keys), wave(4, queries, keys)][masks]
    if masks == 1:
        mask = torch.where(mask > -1, 0, -math.inf)
    if causal:
        mask = mask + torch.full((queries, keys), -math.inf).triu(1)
    result = functional.scaled_dot_product_attention(
        q, k, v, mask.double(), scale=0.25 if case % 2 else None, enable_gqa=True
    )
    arguments = [batch, groups, heads, queries, keys, features, values, causal, masks, case % 2]
    record("attention", arguments, result)


print(f"// Written by record.py, with PyTorch {torch.__version__}.")
wide = wave(1, 200) * 16
record("relu", [200], functional.relu(wide))
record("leaky_relu", [200], functional.leaky_relu(wide, 0.25))
record("gelu", [200], functional.gelu(wide / 8))
record("gelu_tanh", [200], functional.gelu(wide / 8, approximate="tanh"))
record("silu", [200], functional.silu(wide))
record("softplus", [200], functional.softplus(wide))
for number in range(48):
    convolutions(number)
for number in range(30):
    attentions(number)
for _ in range(12):
    resizings()
for _ in range(6):
    rows()
