"""The models that models_torch.py exported, in ONNX Runtime."""

import os
from collections.abc import Callable

import numpy as np
import onnxruntime

import models
from inputs import Array


def runner(folder: str, case: str) -> Callable[[], object]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(f"{folder}/{case}.onnx", options)
    inputs = models.inputs(case)

    def run(*given: Array) -> list[Array]:
        return list(session.run(None, {f"input{i}": array for i, array in enumerate(given)}))

    def continuation() -> object:
        shape = (models.LAYERS, 2, models.HEADS, 0, models.GPT_HEAD_FEATURES)
        chosen, known, end = [inputs[0]], list(np.zeros(shape, np.float32)), 0
        for _ in range(models.NEW_TOKENS):
            start, end = end, end + len(chosen[-1])
            places = np.arange(start, end)
            scores, *known = run(chosen[-1], places, places[:, None] >= np.arange(end), *known)
            chosen.append(scores.argmax(-1))
        return np.concatenate(chosen[1:])

    return continuation if models.model_of(case) == "distilgpt2" else lambda: run(*inputs)[0]
