"""The programs of programs_side.cpp in NumPy, and their inputs."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inputs import Array, below, doubles, uniform


def wave(start: Array) -> Array:
    earlier, now = start.copy(), start.copy()
    for _ in range(20):
        around = now[:-2, 1:-1] + now[2:, 1:-1] + now[1:-1, :-2] + now[1:-1, 2:]
        earlier[1:-1, 1:-1] = 0.25 * around + now[1:-1, 1:-1] - earlier[1:-1, 1:-1]
        earlier, now = now, earlier
    return now


def reaction(u: Array, v: Array) -> Array:
    def spread(t: Array) -> Array:
        vertical = np.roll(t, 1, 0) + np.roll(t, -1, 0)
        return np.asarray(vertical + np.roll(t, 1, 1) + np.roll(t, -1, 1) - 4 * t)

    u, v = u.copy(), v.copy()
    for _ in range(30):
        rate = u * v * v
        u += 0.16 * spread(u) - rate + 0.035 * (1 - u)
        v += 0.08 * spread(v) + rate - 0.1 * v
    return v


def tridiagonal(diagonal: Array, right: Array) -> Array:
    pivots, x = diagonal.copy(), right.copy()
    for j in range(1, x.shape[1]):
        factor = 1 / pivots[:, j - 1]
        pivots[:, j] = diagonal[:, j] - factor
        x[:, j] += factor * x[:, j - 1]
    return x / pivots


def closest(origins: Array, targets: Array) -> Array:
    apart = origins[:, None] - targets
    return np.asarray(np.sqrt((apart * apart).sum(-1).min(1)))


def asian_option(shocks: Array) -> Array:
    prices = 100 * np.exp(np.cumsum(0.04 * (shocks - 0.5), 1))
    return np.asarray(np.maximum(prices.mean(1) - 100, 0))


def principal_axis(x: Array) -> Array:
    centred = x - 0.4
    scatter = centred.T @ centred
    axis = np.ones(x.shape[1])
    for _ in range(50):
        axis = scatter @ axis
        axis /= np.linalg.norm(axis)
    return axis


def classifier(x: Array, labels: Array) -> Array:
    wanted = np.eye(10, dtype=np.float32)[labels]
    weights = np.ones((x.shape[1], 10), np.float32)
    for _ in range(10):
        scores = x @ weights
        odds = np.exp(scores - scores.max(1, keepdims=True))
        weights -= 1e-5 * (x.T @ (odds / odds.sum(1, keepdims=True) - wanted))
    return weights


def equalise(image: Array) -> Array:
    up_to = np.cumsum(np.bincount(image.ravel(), minlength=256))
    return (up_to * 255 // image.size).astype(np.uint8).take(image)


def despike(signal: Array) -> Array:
    return np.asarray(np.median(sliding_window_view(signal, 7), 1))


def group_means(keys: Array, values: Array) -> Array:
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.bincount(inverse, values) / counts


def page_rank(origins: Array, targets: Array, pages: int) -> Array:
    links = np.maximum(np.bincount(origins, minlength=pages), 1)
    rank: Array = np.ones(pages)
    for _ in range(5):
        rank = 0.15 + 0.85 * np.bincount(targets, (rank / links).take(origins), pages)
    return rank


def skinning(bones: Array, bone_of: Array, points: Array) -> Array:
    return np.asarray(np.einsum("nij,nj->ni", bones.take(bone_of, 0), points) + points)


def inputs() -> dict[str, tuple[object, ...]]:
    return {
        "wave": (doubles("x", 700, 700),),
        "reaction": (uniform("x", 400, 400), uniform("y", 400, 400) / 4),
        "tridiagonal": (doubles("x", 300, 600) + 3, doubles("y", 300, 600)),
        "closest": (uniform("x", 1500, 3), uniform("y", 1000, 3)),
        "asian_option": (uniform("x", 20000, 250),),
        "principal_axis": (doubles("x", 6000, 300),),
        "classifier": (uniform("x", 20000, 64), below("k", 10, 20000)),
        "equalise": (below("img", 200, 2000, 2000, dtype="uint8"),),
        "despike": (uniform("x", 500000),),
        "group_means": (below("k", 20000, 1000000) * 7919, doubles("x", 1000000)),
        "page_rank": (below("k", 50000, 1000000), below("l", 50000, 1000000), 50000),
        "skinning": (uniform("x", 64, 3, 3), below("k", 64, 300000), uniform("y", 300000, 3)),
    }
