"""The cases of gpu_models_side.cu in PyTorch. Their weights are random, with the real shapes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

import models
from gpu_timing import Inputs, measure
from models_torch import MODELS
from sides import Figures

Shapes = Iterator[tuple[str, tuple[int, ...]]]


def _with_bias(name: str, *shape: int, bias_axis: int = 0) -> Shapes:
    yield f"{name}.weight", shape
    yield f"{name}.bias", (shape[bias_axis],)


def _minilm() -> Shapes:
    width = models.MINILM_FEATURES
    for kind, rows in (("word", 30522), ("position", 512), ("token_type", 2)):
        yield f"embeddings.{kind}_embeddings.weight", (rows, width)
    yield from _with_bias("embeddings.LayerNorm", width)
    for layer in (f"encoder.layer.{number}" for number in range(models.LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            yield from _with_bias(f"{layer}.attention.{part}", width, width)
        yield from _with_bias(f"{layer}.intermediate.dense", 4 * width, width)
        yield from _with_bias(f"{layer}.output.dense", width, 4 * width)
        for part in ("attention.output", "output"):
            yield from _with_bias(f"{layer}.{part}.LayerNorm", width)


def _distilgpt2() -> Shapes:
    width = models.HEADS * models.GPT_HEAD_FEATURES
    yield "transformer.wte.weight", (50257, width)
    yield "transformer.wpe.weight", (1024, width)
    yield from _with_bias("transformer.ln_f", width)
    sizes = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for layer in (f"transformer.h.{number}" for number in range(models.LAYERS)):
        for part in ("ln_1", "ln_2"):
            yield from _with_bias(f"{layer}.{part}", width)
        for part, (inputs, outputs) in sizes.items():
            yield from _with_bias(f"{layer}.{part}", inputs * width, outputs * width, bias_axis=1)


def _resnet18() -> Shapes:
    def filtered(conv: str, norm: str, outputs: int, inputs: int, side: int) -> Shapes:
        yield f"{conv}.weight", (outputs, inputs, side, side)
        for part in ("running_mean", "running_var", "weight", "bias"):
            yield f"{norm}.{part}", (outputs,)

    inputs = 64
    yield from filtered("conv1", "bn1", inputs, 3, 7)
    for stage, width in enumerate((64, 128, 256, 512), 1):
        for block in (f"layer{stage}.0.", f"layer{stage}.1."):
            yield from filtered(f"{block}conv1", f"{block}bn1", width, inputs, 3)
            yield from filtered(f"{block}conv2", f"{block}bn2", width, width, 3)
            if inputs != width:
                yield from filtered(
                    f"{block}downsample.0", f"{block}downsample.1", width, inputs, 1
                )
            inputs = width
    yield from _with_bias("fc", 1000, inputs)


def _random(name: str, shape: tuple[int, ...]) -> torch.Tensor:
    is_near_one = len(shape) == 1 and name.endswith(("weight", "running_var"))
    return torch.randn(shape) * 0.02 + is_near_one


def write_weights(folder: Path) -> None:
    torch.manual_seed(1)
    for model, shapes in (
        ("minilm", _minilm),
        ("distilgpt2", _distilgpt2),
        ("resnet18", _resnet18),
    ):
        weights = {name: _random(name, shape) for name, shape in shapes()}
        save_file(weights, folder / f"{model}.safetensors")


def _inputs(case: str, dtype: torch.dtype) -> list[torch.Tensor]:
    if models.model_of(case) == "resnet18":
        count = int(case.partition("_")[2].partition("x")[0])
        return [(Inputs.uniform("img", count, 3, 224, 224) * 4 - 2).to(dtype)]
    return [torch.from_numpy(given).cuda() for given in models.inputs(case)]


def tolerance(case: str) -> float:
    if not case.endswith("_bfloat16"):
        return 1e-3
    # With so few digits the likeliest token can differ, and then so do all that follow it.
    return 1 if models.model_of(case) == "distilgpt2" else 3e-2


def pytorch(folder: Path, case: str) -> Figures:
    # By default PyTorch rounds the floats of a convolution to TF32, and weft does not.
    torch.backends.cudnn.allow_tf32 = False
    dtype = torch.bfloat16 if case.endswith("_bfloat16") else torch.float32
    model = models.model_of(case)
    stored = load_file(folder / f"{model}.safetensors", "cuda")
    weights = {name: tensor.to(dtype) for name, tensor in stored.items()}
    inputs = _inputs(case.removesuffix("_bfloat16"), dtype)
    with torch.inference_mode():
        return measure("run()", {"run": partial(MODELS[model], weights, *inputs)})
