"""Inputs and a clock for PyTorch on a GPU, as gpu_timer.hpp has them for weft."""

import math
import statistics
import time
import timeit
from collections.abc import Callable
from typing import Any

import torch

from inputs import STREAMS
from sides import Figures


class Inputs:
    """Those of inputs.py, made on the GPU."""

    @staticmethod
    def below(stream: str, limit: int, *shape: int, dtype: str = "int64") -> torch.Tensor:
        # PyTorch has only signed 64-bit arithmetic, so its shifts are masked.
        bits = torch.arange(math.prod(shape), device="cuda") + ((STREAMS.index(stream) << 40) + 1)
        bits *= 0x9E3779B97F4A7C15 - 2**64
        for _ in range(2):
            bits ^= (bits >> 32) & (2**32 - 1)
            bits *= 0xD6E8FEB86659FD93 - 2**64
        draws = (bits >> 40) & (2**24 - 1)
        return (draws * limit >> 24).to(getattr(torch, dtype)).reshape(shape)

    @staticmethod
    def uniform(stream: str, *shape: int) -> torch.Tensor:
        return Inputs.below(stream, 2**24, *shape, dtype="float32") * 2**-24


def tensor_checksum(results: torch.Tensor | tuple[torch.Tensor, ...]) -> float:
    """That of a tensor, or of the first of several."""
    result = (results[0] if isinstance(results, tuple) else results).flatten()
    weights = torch.arange(result.numel(), device="cuda") % 1009 + 1
    return float((result.double() * weights).sum())


def measure(
    statement: str, names: dict[str, Any], checksum: Callable[[Any], float] = tensor_checksum
) -> Figures:
    timer = timeit.Timer(statement, globals=names)

    def microseconds(calls: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        timer.timeit(calls)
        torch.cuda.synchronize()
        return 1e6 * (time.perf_counter() - start) / calls

    first = microseconds(1)
    total = checksum(eval(statement, names))
    calls = max(3, int(20000 / microseconds(3)))
    return {
        "real_time": statistics.median(microseconds(calls) for _ in range(5)),
        "checksum": total,
        "first_time": first,
    }
