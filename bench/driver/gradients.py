"""The inputs and the checksum of gradients.hpp. A case's name starts with its loss."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

import inputs
from inputs import STREAMS, Array, below, doubles, uniform

CLASSES = 10
HEAD_FEATURES = 32
STEPS = 200

Problem = tuple[list[Array], list[Array]]
"""The parameters of a loss, and its data."""


def _centred(stream: str, *shape: int) -> Array:
    return 2 * uniform(stream, *shape) - 1


def _add_layer(p: list[Array], *shape: int) -> None:
    limit = np.float32(1 / math.sqrt(math.prod(shape[1:])))
    p.append(limit * _centred(STREAMS[len(p)], *shape))
    p.append(limit * _centred(STREAMS[len(p)], shape[0]))


def _add_norm(p: list[Array], features: int) -> None:
    p.append(uniform(STREAMS[len(p)], features) + 0.5)
    p.append(uniform(STREAMS[len(p)], features) - 0.5)


def _mlp(batch: int) -> Problem:
    p: list[Array] = []
    _add_layer(p, 128, 64)
    _add_layer(p, CLASSES, 128)
    return p, [_centred("img", batch, 64), below("idx", CLASSES, batch)]


def _cnn(batch: int, colours: int, side: int, channels: int) -> Problem:
    p: list[Array] = []
    _add_layer(p, channels, colours, 3, 3)
    _add_layer(p, 2 * channels, channels, 3, 3)
    _add_layer(p, CLASSES, 2 * channels * (side // 4) ** 2)
    return p, [_centred("img", batch, colours, side, side), below("idx", CLASSES, batch)]


def _block(texts: int, tokens: int, features: int) -> Problem:
    p: list[Array] = []
    _add_norm(p, features)
    _add_layer(p, 3 * features, features)
    _add_layer(p, features, features)
    _add_norm(p, features)
    _add_layer(p, 4 * features, features)
    _add_layer(p, features, 4 * features)
    return p, [_centred(stream, texts, tokens, features) for stream in ("img", "pick")]


def _process(points: int) -> Problem:
    p = [doubles("x", 8) - 0.5, doubles("y"), doubles("row") - 3]
    return p, [doubles("img", points, 8), doubles("pick", points, 1)]


def _heat(side: int) -> Problem:
    return [doubles("x", side, side), 0.1 * doubles("y") + 0.1], [doubles("img", side, side)]


CASES: dict[str, Callable[[], Problem]] = {
    "mlp_64": lambda: _mlp(64),
    "mlp_1797": lambda: _mlp(1797),
    "cnn_28": lambda: _cnn(64, 1, 28, 8),
    "cnn_32": lambda: _cnn(64, 3, 32, 32),
    "block_64": lambda: _block(8, 32, 64),
    "block_256": lambda: _block(8, 128, 256),
    "process_128": lambda: _process(128),
    "process_1000": lambda: _process(1000),
    "heat_64": lambda: _heat(64),
    "heat_256": lambda: _heat(256),
}
WITH_GPU_CASES = CASES | {
    "cnn_64": lambda: _cnn(256, 3, 64, 64),
    "block_768": lambda: _block(8, 512, 768),
}

# Rounding can move an activation across a kink, or change which of a pool's is the largest.
_TOLERANCES = {"mlp": 1e-4, "cnn": 1e-3, "block": 1e-4, "process": 1e-8, "heat": 1e-8}


def loss_of(case: str) -> str:
    return case.partition("_")[0]


TOLERANCES = {case: _TOLERANCES[loss_of(case)] for case in WITH_GPU_CASES}


def checksum(outcome: tuple[Any, Iterable[Any]]) -> float:
    value, slopes = outcome
    terms = (np.asarray(slope).astype(np.float64) for slope in slopes)
    return float(value) * math.prod(inputs.checksum(t + 2 * np.abs(t)) for t in terms)
