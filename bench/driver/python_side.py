"""The sides in Python. They answer as the C++ sides do through harness.cpp.

A case is a statement, timed in `timeit`'s own loop so that no extra call is counted. Where several
idioms are plausible, each is timed as `case/idiom` and the best one counts.
"""

import ctypes
import importlib
import json
import os
import re
import statistics
import sys
import time
import timeit
from pathlib import Path
from typing import Any

import numpy as np

import fft
import gradients
import lazily
import loops
import ops
import products
import programs
import solvers
import tads
from inputs import Array, below, checksum, scoreboard_inputs
from variants import Variant

SHARED = {
    "add": "x + y",
    "add_row": "x + row",
    "greater_scalar": "x > 0.5",
    "equal_i32": "k == l",
    "tad_rows": "x > col",
    "tad_cols": "x > row",
    "tad_short": "x4 > s4",
    "bool_and": "m & m2",
    "mask_where": "lib.where(m, y, x)",
    "mask_select": "x[m]",
    "argwhere": "lib.argwhere(m)",
    "select_dim0": "x[pick]",
    "sum": "x.sum()",
    "sum_dim0": "x.sum(0)",
    "sum_dim1": "x.sum(1)",
    "argmax_dim0": "x.argmax(0)",
    "argmax_dim1": "x.argmax(1)",
    "any_dim1": "nothing.any(1)",
    "count": "lib.count_nonzero(m)",
    "div_scalar_i32": "k // divisor",
    "exp": "lib.exp(x)",
    "fused_chain": "lib.where(x > 0.5, x * y + 1, y)",
}

NUMPY = SHARED | {
    "bool_to_f32": "m.astype(lib.float32)",
    "mask_fill": "lib.where(m, lib.float32(0), x)",
    "mask_select/compress": "x.compress(m.ravel())",
    "gather_dim1": "lib.take_along_axis(x, idx, 1)",
    "gather_dim1/flat": "x.take(idx + row_starts)",
    "scatter_add_dim1": (
        "r = x.copy(); lib.add.at(r.ravel(), (idx + row_starts).ravel(), y.ravel()); r"
    ),
    "select_dim0/take": "x.take(pick, 0)",
    "select_add_dim0": "r = x.copy(); lib.add.at(r, pick, y); r",
    "cat_dim1": "lib.concatenate((x, y), 1)",
    "slice_step2": "x[:, ::2].copy()",
    "transpose": "x.T.copy()",
    "hwc_to_chw": "img.transpose(2, 0, 1).copy()",
}

TORCH = SHARED | {
    "bool_to_f32": "m.float()",
    "mask_fill": "x.masked_fill(m, 0)",
    "mask_select/function": "x.masked_select(m)",
    "gather_dim1": "x.gather(1, idx)",
    "scatter_add_dim1": "x.scatter_add(1, idx, y)",
    "select_dim0/function": "x.index_select(0, pick)",
    "select_add_dim0": "x.index_add(0, pick, y)",
    "cat_dim1": "lib.cat((x, y), 1)",
    "slice_step2": "x[:, ::2].contiguous()",
    "transpose": "x.T.contiguous()",
    "hwc_to_chw": "img.permute(2, 0, 1).contiguous()",
    "argmax_dim0/max": "x.max(0).indices",
    "argmax_dim1/max": "x.max(1).indices",
    "div_scalar_i32/trunc": "k.div(divisor, rounding_mode='trunc')",
}

SWEEP = {
    "add": "x + y",
    "add_broadcast": "x + r",
    "greater_scalar": "x > 50",
    "tad": "x > s",
    "tad_across": "x > r",
    "from_bool": "m.astype(x.dtype)",
    "floor_divide": "x // divisor",
    "mask_where": "lib.where(m, y, x)",
    "mask_select": "x[m]",
    "compress": "x.compress(keep, 0)",
    "argwhere": "lib.argwhere(m)",
    "gather": "lib.take_along_axis(x, idx, -1)",
    "scatter": "t = x.copy(); lib.put_along_axis(t, idx, y, -1); t",
    "select": "x.take(pick, 0)",
    "cat": "lib.concatenate((x, y), -1)",
    "step2": "x[..., ::2].copy()",
    "transpose": "x.mT.copy()",
    "sum_all": "x.sum()",
    "sum": "x.sum(axes)",
    "sum_across": "x.sum(others)",
    "max": "x.max(axes)",
    "argmax_first": "x.argmax(0)",
    "argmax_last": "x.argmax(-1)",
    "any": "m.any(axes)",
    "count": "lib.count_nonzero(m)",
}


def sweep_inputs(variant: Variant) -> dict[str, Any]:
    shape, axes = variant.shape, variant.axes
    others = tuple(axis for axis in range(len(shape)) if axis not in axes)

    def laid_out(a: Array) -> Array:
        if variant.layout == "flipped":
            return a[..., ::-1].copy()[..., ::-1]
        return a.swapaxes(-1, -2).copy().swapaxes(-1, -2) if variant.layout == "transposed" else a

    def numbers(stream: str, collapsed: tuple[int, ...] = ()) -> Array:
        sizes = (1 if axis in collapsed else size for axis, size in enumerate(shape))
        return below(stream, 100, *sizes).astype(variant.dtype)

    return {
        "x": laid_out(numbers("x")),
        "y": laid_out(numbers("y")),
        "m": laid_out(numbers("m") < variant.percent_true),
        "s": numbers("col", axes),
        "r": numbers("row", others),
        "idx": below("idx", shape[-1], *shape),
        "pick": below("pick", shape[0], shape[0]),
        "keep": below("m2", 100, shape[0]) < variant.percent_true,
        "axes": axes,
        "others": others,
    }


def seconds_per_call(timer: timeit.Timer, least_time: float) -> float:
    timer.timeit(1)
    if "BENCH_PAUSE" in os.environ:

        def after_a_pause() -> float:
            time.sleep(0.001)
            return timer.timeit(1)

        return statistics.median(after_a_pause() for _ in range(61))
    calls = 1
    while (elapsed := timer.timeit(calls)) < least_time:
        calls = int(calls * min(10, 1.4 * least_time / elapsed)) + 1
    return elapsed / calls


def memory_status(field: str) -> int:
    """A field of /proc/self/status, in bytes."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def array_checksum(value: Array) -> float:
    if np.iscomplexobj(value):
        value = np.ascontiguousarray(value).view(value.real.dtype)
    return checksum(value)


def check(statement: str, names: dict[str, Any]) -> dict[str, float]:
    """The figures of a statement's first run, which includes any compiling.

    If `names` has a `reset`, the run begins with it. A `checksum` there replaces that of an array.
    """
    steps, _, result = statement.rpartition("; ")
    scope = dict(names)
    if "reset" in names:
        names["reset"]()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = memory_status("VmRSS")
    start = time.perf_counter()
    exec(steps, scope)
    value = eval(result, scope)
    seconds = time.perf_counter() - start
    peak = memory_status("VmHWM") - before
    total = names.get("checksum", array_checksum)(value)
    return {"checksum": total, "first_time": 1e6 * seconds, "peak_bytes": peak}


def serve(cases: dict[str, str], names: dict[str, Any], least_time: float) -> None:
    """Lists the cases, and then times each one named on standard input."""
    checked: dict[str, dict[str, float]] = {}
    print(*cases, "\nready", flush=True)
    for line in sys.stdin:
        rows = []
        for name, statement in cases.items():
            if name.split("/")[0] != line.strip():
                continue
            if name not in checked:
                checked[name] = check(statement, names)
            seconds = seconds_per_call(timeit.Timer(statement, globals=names), least_time)
            rows.append({"name": name, "real_time": 1e6 * seconds, **checked[name]})
        print(json.dumps({"benchmarks": rows}), "\nready", flush=True)


def main() -> None:
    side, *arguments = (word for word in sys.argv[1:] if not word.startswith("--"))
    flags = dict(word.split("=", 1) for word in sys.argv[1:] if word.startswith("--"))
    names: dict[str, Any] = {"lib": np, "divisor": 7}
    if side == "sweep":
        cases = SWEEP
        names |= sweep_inputs(Variant.from_arguments(arguments))
    elif side.startswith("models"):
        names["run"] = importlib.import_module(side).runner(*arguments)
        names["run"]()
        cases = {arguments[1]: "run()"}
    elif side.startswith(("programs", "loops")):
        inputs = loops.inputs() if side == "loops" else programs.inputs()
        names |= {"programs": importlib.import_module(side), "inputs": inputs}
        cases = {name: f"programs.{name}(*inputs[{name!r}])" for name in names["inputs"]}
    elif side.startswith("lazily"):
        calls = importlib.import_module(side).calls
        names["calls"] = {
            f"{case}/{idiom}": call for case in lazily.INPUTS for idiom, call in calls(case).items()
        }
        cases = {name: f"calls[{name!r}]()" for name in names["calls"]}
    elif side.startswith("gradients"):
        names["steps"] = {c: importlib.import_module(side).step(c) for c in gradients.CASES}
        # Memory that an earlier case freed would otherwise hide part of the next one's peak.
        names["reset"] = lambda: ctypes.CDLL(None).malloc_trim(0)
        names["checksum"] = gradients.checksum
        cases = {case: f"steps[{case!r}]()" for case in gradients.CASES}
    else:
        library, _, part = side.partition("_")
        n = int(arguments[0])
        if part == "products":
            cases, arrays = products.CASES, products.inputs()
        elif part == "solvers":
            cases, arrays = solvers.CASES, solvers.inputs()
        elif part == "fft":
            cases, arrays = fft.statements(library), fft.inputs()
            names["lib"] = importlib.import_module(f"{library}.fft")
        elif part == "ops":
            cases, arrays = ops.statements(library), ops.ops_inputs(n)
            names |= {"random": np.random.default_rng(1), "folder": os.getenv("BENCH_FOLDER")}
            names["fresh"] = ops.fresh
        elif part.startswith("tads"):
            cases, arrays = tads.NUMPY if library == "numpy" else tads.TORCH, tads.inputs(n)
        else:
            cases = NUMPY if library == "numpy" else TORCH
            arrays = scoreboard_inputs(n) | {"row_starts": np.arange(n)[:, None] * n}
        names |= arrays
        if library == "torch":
            import torch

            torch.set_grad_enabled(False)
            names |= {"lib": torch} | {k: torch.from_numpy(a).clone() for k, a in arrays.items()}
        if part == "tads_compiled":
            cases = tads.compiled(names)

    serve(cases, names, float(flags["--benchmark_min_time"]))


if __name__ == "__main__":
    main()
