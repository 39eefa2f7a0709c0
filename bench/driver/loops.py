"""The algorithms of loops_side.cpp in NumPy, and their inputs."""

import math

import numpy as np

from inputs import Array, below, doubles


def doolittle(a: Array) -> Array:
    a = a.copy()
    for row in range(len(a)):
        for col in range(len(a)):
            done = min(row, col)
            a[row, col] -= np.dot(a[row, :done], a[:done, col])
            if col < row:
                a[row, col] /= a[col, col]
    return a


def gauss_jordan(a: Array) -> Array:
    a = a.copy()
    for pivot in range(len(a)):
        a[pivot] /= a[pivot, pivot]
        for row in range(len(a)):
            if row != pivot:
                a[row] -= a[row, pivot] * a[pivot]
    return a


def gauss_seidel(a: Array, b: Array) -> Array:
    x = np.zeros_like(b)
    for _ in range(50):
        for i in range(len(x)):
            x[i] += (b[i] - np.dot(a[i], x)) / a[i, i]
    return x


def jacobi_rotations(a: Array) -> Array:
    a = a.copy()
    for p in range(a.shape[1]):
        for q in range(p):
            left, right = a[:, p].copy(), a[:, q].copy()
            gap = np.dot(left, left) - np.dot(right, right)
            angle = math.atan(2 * np.dot(left, right) / gap) / 2
            a[:, p] = math.cos(angle) * left + math.sin(angle) * right
            a[:, q] = math.cos(angle) * right - math.sin(angle) * left
    return a


def levinson(correlations: Array) -> Array:
    x = np.zeros_like(correlations)
    error = 1.0
    for k in range(len(x)):
        reflection = (correlations[k] - np.dot(correlations[:k][::-1], x[:k])) / error
        x[:k] -= reflection * x[:k][::-1]
        x[k] = reflection
        error *= 1 - reflection * reflection
    return x


def thomas(diagonal: Array, x: Array) -> Array:
    diagonal, x = diagonal.copy(), x.copy()
    for j in range(1, x.shape[1]):
        diagonal[:, j] -= 1 / diagonal[:, j - 1]
        x[:, j] += x[:, j - 1] / diagonal[:, j - 1]
    x[:, -1] /= diagonal[:, -1]
    for j in range(x.shape[1] - 2, -1, -1):
        x[:, j] = (x[:, j] + x[:, j + 1]) / diagonal[:, j]
    return x


def neighbour_means(ends: Array, neighbours: Array, values: Array) -> Array:
    means = np.empty(len(ends))
    start = 0
    for node, end in enumerate(ends):
        means[node] = values[neighbours[start:end]].mean()
        start = end
    return means


def viterbi(transitions: Array, emissions: Array) -> Array:
    scores: Array = emissions[0]
    for emission in emissions[1:]:
        scores = (transitions + scores).max(1) + emission
    return scores


def inputs() -> dict[str, tuple[Array, ...]]:
    def dominant(rows: int, cols: int) -> Array:
        return doubles("x", rows, cols) + np.eye(rows, cols) * rows

    return {
        "doolittle": (dominant(120, 120),),
        "gauss_jordan": (dominant(100, 130),),
        "gauss_seidel": (dominant(150, 150), doubles("y", 150)),
        "jacobi_rotations": (dominant(90, 70),),
        "levinson": (doubles("x", 500) / 1000,),
        "thomas": (doubles("x", 60, 900) + 3, doubles("y", 60, 900)),
        "neighbour_means": (
            np.cumsum(below("k", 7, 5000) + 1),
            below("l", 5000, 35000),
            doubles("x", 5000),
        ),
        "viterbi": (doubles("x", 6, 6), doubles("y", 4000, 6)),
    }
