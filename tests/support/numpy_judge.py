"""Answers `check_numpy`. Each line in is an expression, a tolerance, and the files of the result
and the inputs, between tabs. Each line out is how they differ, and is empty if they do not."""

import os
import string
import sys
import warnings

import numpy as np


def difference(actual: np.ndarray, expected: np.ndarray, tolerance: float) -> str:
    if actual.shape != expected.shape:
        return f"the shape is {actual.shape}, and NumPy's is {expected.shape}"
    agrees = (actual == expected) | ((actual != actual) & (expected != expected))
    if tolerance > 0:
        wide = expected.astype(np.result_type(expected, np.float64))
        scale = np.abs(wide[np.isfinite(wide)]).max(initial=0)
        agrees |= np.abs(actual - wide) <= tolerance * scale
    if agrees.all():
        return ""
    place = tuple(np.argwhere(~agrees)[0].tolist())
    return f"at {place} of {actual.shape} it is {actual[place]}, and NumPy has {expected[place]}"


def answer(expression: str, tolerance: str, *paths: str) -> str:
    actual, *inputs = (np.load(path) for path in paths)
    for path in paths:
        os.remove(path)
    names = {"np": np, **dict(zip(string.ascii_lowercase, inputs, strict=False))}
    try:
        expected = np.asarray(eval(expression, names))
    except Exception as error:
        return f"NumPy raises {error!r}"
    return difference(actual, expected, float(tolerance))


warnings.simplefilter("ignore")
for line in sys.stdin:
    print(answer(*line.rstrip("\n").split("\t"))[:500], flush=True)
