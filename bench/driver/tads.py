"""The cases of tads_side.cpp for NumPy, PyTorch and `torch.compile`."""

from typing import Any

from inputs import Array, uniform

NUMPY = {
    "layer_norm": (
        "c = x - x.mean(1, keepdims=True); "
        "c *= 1 / lib.sqrt(lib.vecdot(c, c)[:, None] / len(c) + 1e-5); c *= gain; c += bias; c"
    ),
    "rms_norm": "r = x / lib.sqrt(lib.vecdot(x, x)[:, None] / len(x) + 1e-5); r *= gain; r",
    "softmax": "e = x - x.max(1, keepdims=True); lib.exp(e, e); e /= e.sum(1, keepdims=True); e",
    "column_z_score": "c = x - x.mean(0); c /= lib.sqrt(lib.einsum('ij,ij->j', c, c) / len(c)); c",
    "min_max": "r = x - x.min(1, keepdims=True); r /= r.max(1, keepdims=True); r",
}

TORCH = {
    "layer_norm": "lib.nn.functional.layer_norm(x, gain.shape, gain, bias)",
    "rms_norm": "lib.nn.functional.rms_norm(x, gain.shape, gain, 1e-5)",
    "softmax": "x.softmax(1)",
    "column_z_score": "(x - x.mean(0)) / x.std(0, correction=0)",
    "column_z_score/squares": "(c := x - x.mean(0)) / (c * c).mean(0).sqrt()",
    "min_max": "(x - (low := x.amin(1, True))) / (x.amax(1, True) - low)",
}


def inputs(n: int) -> dict[str, Array]:
    gain = uniform("row", n)
    return {"x": uniform("x", n, n) * 8 - 3, "gain": gain, "bias": gain + 1}


def compiled(names: dict[str, Any]) -> dict[str, str]:
    """Cases that call `torch.compile` of the eager ones, which are added to `names`."""
    names["compiled"] = {
        name: names["lib"].compile(eval(f"lambda x, gain, bias: {expression}", names))
        for name, expression in TORCH.items()
    }
    return {name: f"compiled[{name!r}](x, gain, bias)" for name in TORCH}
