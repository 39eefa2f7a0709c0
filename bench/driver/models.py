"""The cases of models_side.cpp, and their inputs."""

import numpy as np

from inputs import Array, below, uniform

IN_FLOAT = ("minilm_1x16", "minilm_16x128", "distilgpt2_32", "resnet18_224")
CASES = (*IN_FLOAT, "distilgpt2_32_bfloat16")

LAYERS = 6
HEADS = 12
MINILM_FEATURES = 384
GPT_HEAD_FEATURES = 64
NEW_TOKENS = 32


def model_of(case: str) -> str:
    return case.partition("_")[0]


def inputs(case: str) -> list[Array]:
    if model_of(case) == "distilgpt2":
        return [below("k", 5000, 8)]
    if model_of(case) == "resnet18":
        return [uniform("img", 1, 3, 224, 224) * 4 - 2]
    texts, length = map(int, case.partition("_")[2].split("x"))
    present = np.arange(length) < length - 4 * np.arange(texts)[:, None]
    return [below("k", 30522, texts, length), present]
