"""The models of examples/models in PyTorch. As a script, it exports one case to ONNX."""

import sys
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

import models

Weights = dict[str, Tensor]
Remember = Callable[[int, Tensor], Tensor]
"""Given a layer and its new keys and values, it returns all of that layer's."""


def minilm(weights: Weights, tokens: Tensor, present: Tensor) -> Tensor:
    def dense(x: Tensor, name: str) -> Tensor:
        return functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def normalized(x: Tensor, name: str) -> Tensor:
        gain, bias = (weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, (models.MINILM_FEATURES,), gain, bias, 1e-12)

    words, places, kinds = (
        weights[f"embeddings.{name}_embeddings.weight"]
        for name in ("word", "position", "token_type")
    )
    texts, length = tokens.shape
    x = normalized(functional.embedding(tokens, words) + (places[:length] + kinds[0]), "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(models.LAYERS)):
        q, k, v = (
            dense(x, f"{layer}.attention.self.{role}")
            .view(texts, length, models.HEADS, -1)
            .transpose(1, 2)
            for role in ("query", "key", "value")
        )
        mixed = functional.scaled_dot_product_attention(q, k, v, present[:, None, None])
        mixed = dense(mixed.transpose(1, 2).reshape(x.shape), f"{layer}.attention.output.dense")
        x = normalized(mixed.add_(x), f"{layer}.attention.output")
        wide = functional.gelu(dense(x, f"{layer}.intermediate.dense"))
        x = normalized(dense(wide, f"{layer}.output.dense").add_(x), f"{layer}.output")
    return functional.normalize((x * present[..., None]).sum(1)).abs()


def distilgpt2(
    weights: Weights, tokens: Tensor, places: Tensor, sees: Tensor | None, remember: Remember
) -> Tensor:
    def dense(x: Tensor, name: str) -> Tensor:
        return torch.addmm(weights[f"{name}.bias"], x, weights[f"{name}.weight"])

    def norm(x: Tensor, name: str) -> Tensor:
        gain, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return functional.layer_norm(x, (features,), gain, bias)

    features = models.HEADS * models.GPT_HEAD_FEATURES
    words = weights["transformer.wte.weight"]
    x = words[tokens] + weights["transformer.wpe.weight"][places]
    for number in range(models.LAYERS):
        layer = f"transformer.h.{number}"
        parts = dense(norm(x, f"{layer}.ln_1"), f"{layer}.attn.c_attn")
        parts = parts.view(-1, 3, models.HEADS, models.GPT_HEAD_FEATURES).permute(1, 2, 0, 3)
        known = remember(number, parts[1:])
        mixed = functional.scaled_dot_product_attention(parts[:1], known[:1], known[1:], sees)
        x = x + dense(mixed.transpose(1, 2).reshape(-1, features), f"{layer}.attn.c_proj")
        wide = dense(norm(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc")
        x = x + dense(functional.gelu(wide, approximate="tanh"), f"{layer}.mlp.c_proj")
    return functional.linear(norm(x[-1:], "transformer.ln_f"), words)


def continuation(weights: Weights, prompt: Tensor) -> Tensor:
    shape = (2, models.HEADS, len(prompt) + models.NEW_TOKENS, models.GPT_HEAD_FEATURES)
    caches = weights["transformer.wte.weight"].new_empty(models.LAYERS, *shape)

    def remember(layer: int, new: Tensor) -> Tensor:
        caches[layer, :, :, start:end] = new
        return caches[layer, :, :, :end]

    chosen, end = [prompt], 0
    for _ in range(models.NEW_TOKENS):
        start, end = end, end + len(chosen[-1])
        places = torch.arange(start, end, device=prompt.device)
        sees = places[:, None] >= places if start == 0 else None
        chosen.append(distilgpt2(weights, chosen[-1], places, sees, remember).argmax(-1))
    return torch.cat(chosen[1:])


def resnet18(weights: Weights, images: Tensor) -> Tensor:
    def filtered(x: Tensor, conv: str, norm: str, stride: int) -> Tensor:
        kernel = weights[f"{conv}.weight"]
        parts = ("running_mean", "running_var", "weight", "bias")
        sums = functional.conv2d(x, kernel, None, stride, int(kernel.shape[-1]) // 2)
        return functional.batch_norm(sums, *(weights[f"{norm}.{part}"] for part in parts))

    x = functional.max_pool2d(filtered(images, "conv1", "bn1", 2).relu_(), 3, 2, 1)
    for block in (f"layer{stage}.{number}." for stage in (1, 2, 3, 4) for number in (0, 1)):
        shrinks = f"{block}downsample.0.weight" in weights
        inner = filtered(x, f"{block}conv1", f"{block}bn1", 2 if shrinks else 1).relu_()
        if shrinks:
            x = filtered(x, f"{block}downsample.0", f"{block}downsample.1", 2)
        x = filtered(inner, f"{block}conv2", f"{block}bn2", 1).add_(x).relu_()
    return functional.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"]).abs()


MODELS: dict[str, Callable[..., Tensor]] = {
    "minilm": minilm,
    "distilgpt2": continuation,
    "resnet18": resnet18,
}


def load(folder: str, case: str) -> tuple[Weights, list[Tensor]]:
    weights = load_file(f"{folder}/{models.model_of(case)}.safetensors")
    if case.endswith("bfloat16"):
        weights = {name: tensor.bfloat16() for name, tensor in weights.items()}
    return weights, [torch.from_numpy(given) for given in models.inputs(case)]


def runner(folder: str, case: str) -> Callable[[], object]:
    weights, inputs = load(folder, case)
    run: Callable[[], object] = torch.inference_mode()(
        lambda: MODELS[models.model_of(case)](weights, *inputs)
    )
    return run


def export(folder: str, case: str, path: Path) -> None:
    weights, inputs = load(folder, case)

    def one_step(tokens: Tensor, places: Tensor, sees: Tensor, *earlier: Tensor) -> list[Tensor]:
        known: list[Tensor] = []

        def remember(layer: int, new: Tensor) -> Tensor:
            known.append(torch.cat([earlier[layer], new], 2))
            return known[-1]

        return [distilgpt2(weights, tokens, places, sees, remember), *known]

    module, varying = torch.nn.Module(), []
    if models.model_of(case) == "distilgpt2":
        earlier = torch.zeros(models.LAYERS, 2, models.HEADS, 1, models.GPT_HEAD_FEATURES)
        count = len(inputs[0])
        inputs += [torch.arange(count), torch.ones(count, count + 1, dtype=torch.bool), *earlier]
        module.forward, varying = one_step, [[0], [0], [0, 1], *[[2]] * models.LAYERS]
    else:
        module.forward = lambda *given: MODELS[models.model_of(case)](weights, *given)
    names = [f"input{number}" for number in range(len(inputs))]
    axes = dict(zip(names, varying, strict=False))
    partial = path.with_suffix(".part")
    torch.onnx.export(
        module, tuple(inputs), partial, input_names=names, dynamic_axes=axes, dynamo=False
    )
    partial.rename(path)


if __name__ == "__main__" and not (target := Path(sys.argv[1], f"{sys.argv[2]}.onnx")).exists():
    export(sys.argv[1], sys.argv[2], target)
