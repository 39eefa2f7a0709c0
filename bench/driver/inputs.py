"""The inputs and the checksum of the C++ sides, bit for bit."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Maker = Callable[..., Any]

STREAMS = ["x", "y", "row", "col", "x4", "s4", "k", "l", "m", "m2", "idx", "pick", "img"]


def _random_bits(stream: str, shape: tuple[int, ...]) -> Array:
    bits = np.arange(math.prod(shape), dtype=np.uint64)
    bits += np.uint64((STREAMS.index(stream) << 40) + 1)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(0xD6E8FEB86659FD93)
    return (bits >> np.uint64(40)).astype(np.int64).reshape(shape)


def uniform(stream: str, *shape: int) -> Array:
    """Floats in [0, 1)."""
    return _random_bits(stream, shape).astype(np.float32) * np.float32(2**-24)


def doubles(stream: str, *shape: int) -> Array:
    return uniform(stream, *shape).astype(np.float64)


def below(stream: str, limit: int, *shape: int, dtype: str = "int64") -> Array:
    """Integers from 0 up to `limit`."""
    return (_random_bits(stream, shape) * limit >> 24).astype(dtype, copy=False)


def scoreboard_inputs(n: int, uniform: Maker = uniform, below: Maker = below) -> dict[str, Any]:
    return {
        "x": uniform("x", n, n),
        "y": uniform("y", n, n),
        "row": uniform("row", 1, n),
        "col": uniform("col", n, 1),
        "x4": uniform("x4", n * n // 4, 4),
        "s4": uniform("s4", n * n // 4, 1),
        "k": below("k", 1000, n, n, dtype="int32"),
        "l": below("l", 1000, n, n, dtype="int32"),
        "m": below("m", 2, n, n, dtype="bool"),
        "m2": below("m2", 2, n, n, dtype="bool"),
        "nothing": below("m", 1, n, n, dtype="bool"),
        "idx": below("idx", n, n, n),
        "pick": below("pick", n, n),
        "img": below("img", 256, n, n, 3, dtype="uint8"),
    }


def checksum(result: object) -> float:
    values = np.asarray(result).ravel()
    period = 1009
    whole = values.size - values.size % period
    totals = values[:whole].reshape(-1, period).sum(axis=0, dtype=np.float64)
    totals[: values.size - whole] += values[whole:]
    return float((totals * np.arange(1, period + 1)).sum())
