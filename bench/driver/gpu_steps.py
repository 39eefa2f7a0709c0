"""The steps of gpu_steps_side.cu in PyTorch."""

from typing import Any

import torch

from gpu_timing import Inputs

# What torch.compile may fuse. It hands the others to the same kernels as eager PyTorch does.
FUSABLE = {
    "layer_norm": "functional.layer_norm(x, (1024,), gain, gain)",
    "layer_norm_bf16": "functional.layer_norm(short_x, (1024,), short_gain, short_gain)",
    "rms_norm_f16": "functional.rms_norm(wide, (4096,), wide_gain, 1e-5)",
    "softmax": "x.softmax(1)",
    "softmax_long": "logits.softmax(1)",
    "log_softmax_bf16": "short_logits.log_softmax(1)",
    "logsumexp_long": "logits.logsumexp(1)",
    "column_score": "(table - table.mean(0)) / table.std(0, correction=0) + 2",
    "min_max_short": "(groups - (low := groups.amin(1, True))) / (groups.amax(1, True) - low)",
    "bias_gelu": "functional.gelu(x + gain)",
    "add_transposed": "square + square.T",
    "cumsum_rows": "x.cumsum(1)",
    "cumsum_columns": "x.cumsum(0)",
    "cumsum_flat": "x.flatten().cumsum(0)",
    "normal": "torch.randn_like(x) + 1",
}
STEPS = FUSABLE | {
    "normal": "torch.empty_like(x).normal_(1)",
    "matmul_bf16": "a @ a",
    "batched_gram_f16": "batch @ batch.mT",
    "attention_bf16": "functional.scaled_dot_product_attention(*[heads] * 3, is_causal=True)",
    "attention_128_bf16": "functional.scaled_dot_product_attention(*[wide_heads] * 3)",
    "svdvals_tall": "torch.linalg.svdvals(tall)",
    "max_pool_5x5": "functional.max_pool2d(x.view(32, 64, 128, 128), 5, 1, 2)",
    "top50": "logits.topk(50).values",
    "top8_short": "x.topk(8).values",
    "sort_rows": "x.sort().values",
    "sort_long": "logits.sort().values",
    "argsort_rows": "x.argsort()",
    "median_rows": "x.median(1).values",
    "median_long": "logits.median(1).values",
    "bincount": "labels.bincount()",
    "histogram": "x.histc(100, 0, 1)",
    "take_rows": "x.index_select(0, rows)",
    "unique": "ids.unique()",
}

# Halves are rounded at other points, and PyTorch's median is the lower of the middle two.
TOLERANCE = 5e-3


def names() -> dict[str, Any]:
    x, gain = Inputs.uniform("x", 32768, 1024), Inputs.uniform("row", 1024)
    return {
        "torch": torch,
        "functional": torch.nn.functional,
        "a": Inputs.uniform("x", 4096, 4096).bfloat16(),
        "batch": Inputs.uniform("y", 256, 512, 64).half(),
        "heads": Inputs.uniform("y", 8, 16, 1024, 64).bfloat16(),
        "wide_heads": Inputs.uniform("y", 8, 16, 1024, 128).bfloat16(),
        "tall": Inputs.uniform("x", 4096, 256),
        "rows": Inputs.below("k", 32768, 32768),
        "x": x,
        "square": Inputs.uniform("y", 5000, 5000),
        "gain": gain,
        "table": x.view(2048, -1),
        "groups": x.view(-1, 16),
        "logits": Inputs.uniform("y", 256, 50257),
        "short_x": x.bfloat16(),
        "short_gain": gain.bfloat16(),
        "wide": x.half().view(8192, 4096),
        "wide_gain": Inputs.uniform("row", 4096).half(),
        "short_logits": Inputs.uniform("y", 1024, 32000).bfloat16(),
        "labels": Inputs.below("k", 1000, 2**24),
        "ids": Inputs.below("l", 2**20, 2**24, dtype="int32"),
    }


def compiled(case: str, given: dict[str, Any]) -> object:
    # They all pass through one wrapper, which PyTorch would soon refuse to compile again.
    torch.compiler.reset()
    return torch.compile(eval(f"lambda: {FUSABLE[case]}", given), dynamic=False)
