"""The programs of programs_side.cpp as Numba's users write them: parallel loops, fused by hand."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba import prange

from inputs import Array

F = TypeVar("F", bound=Callable[..., Any])
f32 = np.float32


def parallel(function: F) -> F:
    compiled: F = numba.njit(parallel=True, fastmath=True)(function)
    return compiled


@parallel
def wave(start: Array) -> Array:
    earlier, now = start.copy(), start.copy()
    for _ in range(20):
        for i in prange(1, now.shape[0] - 1):
            for j in range(1, now.shape[1] - 1):
                around = now[i - 1, j] + now[i + 1, j] + now[i, j - 1] + now[i, j + 1]
                earlier[i, j] = 0.25 * around + now[i, j] - earlier[i, j]
        earlier, now = now, earlier
    return now


@parallel
def reaction(u: Array, v: Array) -> Array:
    rows, cols = u.shape
    u, v, next_u, next_v = u.copy(), v.copy(), np.empty_like(u), np.empty_like(v)
    for _ in range(30):
        for i in prange(rows):
            up, down = (i + rows - 1) % rows, (i + 1) % rows
            for j in range(cols):
                left, right = j - 1, j + 1 if j + 1 < cols else 0
                a, b = u[i, j], v[i, j]
                spread_u = u[up, j] + u[down, j] + u[i, left] + u[i, right] - f32(4) * a
                spread_v = v[up, j] + v[down, j] + v[i, left] + v[i, right] - f32(4) * b
                next_u[i, j] = a + f32(0.16) * spread_u - a * b * b + f32(0.035) * (f32(1) - a)
                next_v[i, j] = b + f32(0.08) * spread_v + a * b * b - f32(0.1) * b
        u, v, next_u, next_v = next_u, next_v, u, v
    return v


@parallel
def tridiagonal(diagonal: Array, right: Array) -> Array:
    result = np.empty_like(right)
    for i in prange(right.shape[0]):
        factor, x = 0.0, 0.0
        for j in range(right.shape[1]):
            x = right[i, j] + factor * x
            factor = 1 / (diagonal[i, j] - factor)
            result[i, j] = x * factor
    return result


@parallel
def closest(origins: Array, targets: Array) -> Array:
    result = np.empty(len(origins), f32)
    for i in prange(len(origins)):
        least = f32(1e30)
        for j in range(len(targets)):
            square = f32(0)
            for k in range(origins.shape[1]):
                square += (origins[i, k] - targets[j, k]) ** 2
            least = min(least, square)
        result[i] = np.sqrt(least)
    return result


@parallel
def asian_option(shocks: Array) -> Array:
    paths, days = shocks.shape
    result = np.empty(paths, f32)
    for i in prange(paths):
        growth, total = f32(0), f32(0)
        for j in range(days):
            growth += f32(0.04) * (shocks[i, j] - f32(0.5))
            total += np.exp(growth)
        result[i] = max(100 * total / days - 100, 0)
    return result


@parallel
def principal_axis(x: Array) -> Array:
    centred = x - 0.4
    scatter = centred.T @ centred
    axis = np.ones(x.shape[1])
    for _ in range(50):
        axis = scatter @ axis
        axis /= np.linalg.norm(axis)
    return axis


@parallel
def classifier(x: Array, labels: Array) -> Array:
    weights = np.ones((x.shape[1], 10), f32)
    for _ in range(10):
        errors = x @ weights
        for i in prange(len(x)):
            top, total = errors[i, 0], f32(0)
            for k in range(10):
                top = max(top, errors[i, k])
            for k in range(10):
                errors[i, k] = np.exp(errors[i, k] - top)
                total += errors[i, k]
            for k in range(10):
                errors[i, k] /= total
            errors[i, labels[i]] -= 1
        weights -= f32(1e-5) * (x.T @ errors)
    return weights


@parallel
def equalise(image: Array) -> Array:
    bands = numba.get_num_threads()
    counts = np.zeros((bands, 256), np.int64)
    for band in prange(bands):
        for i in range(band, image.shape[0], bands):
            for j in range(image.shape[1]):
                counts[band, image[i, j]] += 1
    table = (np.cumsum(counts.sum(0)) * 255 // image.size).astype(np.uint8)
    result = np.empty_like(image)
    for i in prange(image.shape[0]):
        for j in range(image.shape[1]):
            result[i, j] = table[image[i, j]]
    return result


@parallel
def despike(signal: Array) -> Array:
    result = np.empty(len(signal) - 6, f32)
    for i in prange(len(result)):
        result[i] = np.median(signal[i : i + 7])
    return result


@parallel
def group_means(keys: Array, values: Array) -> Array:
    numbers = {keys[0]: 0}
    distinct, totals, counts = np.empty_like(keys), np.zeros(len(keys)), np.zeros(len(keys))
    for i in range(len(keys)):
        number = numbers.setdefault(keys[i], len(numbers))
        distinct[number] = keys[i]
        totals[number] += values[i]
        counts[number] += 1
    order = np.argsort(distinct[: len(numbers)])
    return totals[order] / counts[order]


@parallel
def page_rank(origins: Array, targets: Array, pages: int) -> Array:
    links = np.maximum(np.bincount(origins, minlength=pages), 1)
    bands = numba.get_num_threads()
    rank: Array = np.ones(pages)
    for _ in range(5):
        share, totals = rank / links, np.zeros((bands, pages))
        for band in prange(bands):
            for i in range(band * len(origins) // bands, (band + 1) * len(origins) // bands):
                totals[band, targets[i]] += share[origins[i]]
        rank = 0.15 + 0.85 * totals.sum(0)
    return rank


@parallel
def skinning(bones: Array, bone_of: Array, points: Array) -> Array:
    result = np.empty_like(points)
    for i in prange(len(points)):
        for row in range(3):
            total = points[i, row]
            for k in range(3):
                total += bones[bone_of[i], row, k] * points[i, k]
            result[i, row] = total
    return result
