"""The cases of solvers_side.cpp for NumPy and PyTorch."""

from collections.abc import Callable

import numpy as np

from inputs import Array, uniform

Dimensions = tuple[int, ...]


def _noise(shape: Dimensions, stream: str = "x") -> Array:
    return uniform(stream, *shape).astype(np.float64)


def _regular(shape: Dimensions) -> Array:
    return _noise(shape) / shape[-1] + np.eye(shape[-1])[::-1]


def _definite(shape: Dimensions) -> Array:
    a = _noise(shape)
    return (a + a.mT) / shape[-1] + np.eye(shape[-1]) * 2


def _squares(*sizes: tuple[int, int]) -> list[Dimensions]:
    return [(count, n, n) for count, n in sizes]


_DIRECT = _squares((100000, 4), (2000, 16), (100, 64), (1, 4), (1, 100), (1, 1000))
_ORTHOGONAL = _squares((10000, 3), (500, 12), (1, 100), (1, 500))
_TABLE: list[Dimensions] = [(50000, 20)]

# Each op's call, its matrices, and their shapes.
_OPS: dict[str, tuple[str, Callable[[Dimensions], Array], list[Dimensions]]] = {
    "solve": ("solve({0}_a, {0}_b)", _regular, _DIRECT),
    "inv": ("inv({0}_a)", _regular, _DIRECT),
    "det": ("det({0}_a)", _regular, _DIRECT),
    "cholesky": ("cholesky({0}_a)", _definite, _DIRECT),
    "qr": ("qr({0}_a)[1]", _noise, _ORTHOGONAL),
    "svd": ("svd({0}_a, full_matrices=False)[1]", _noise, _ORTHOGONAL + _TABLE),
    "eigh": ("eigh({0}_a)[0]", _noise, _ORTHOGONAL),
    "lstsq": ("lstsq({0}_a, {0}_b)[0]", _noise, _TABLE),
}


def _name(op: str, shape: Dimensions) -> str:
    return "_".join([op, *map(str, shape)])


CASES = {
    _name(op, shape): "lib.linalg." + call.format(_name(op, shape))
    for op, (call, _, shapes) in _OPS.items()
    for shape in shapes
}


def inputs() -> dict[str, Array]:
    arrays = {
        f"{_name(op, shape)}_a": make(shape)
        for op, (_, make, shapes) in _OPS.items()
        for shape in shapes
    }
    arrays |= {f"{_name('solve', shape)}_b": _noise((*shape[:-1], 1), "y") for shape in _DIRECT}
    return arrays | {f"{_name('lstsq', shape)}_b": _noise(shape[:1], "y") for shape in _TABLE}
