"""Runs the scoreboard on a GPU for weft and for PyTorch, and prints the report as Markdown."""

import argparse
import json
import math
import statistics
import subprocess
import time
import timeit
from pathlib import Path
from typing import Any

import torch

import report
from inputs import STREAMS, scoreboard_inputs
from python_side import TORCH
from sides import Figures, Table, require_agreement

SIZES = (32, 4096, 16384)
COMPILED = "torch.compile"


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


def measure(statement: str, names: dict[str, Any]) -> Figures:
    timer = timeit.Timer(statement, globals=names)

    def microseconds(calls: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        timer.timeit(calls)
        torch.cuda.synchronize()
        return 1e6 * (time.perf_counter() - start) / calls

    result = eval(statement, names).flatten()
    weights = torch.arange(result.numel(), device="cuda") % 1009 + 1
    checksum = float((result.double() * weights).sum())
    timer.timeit(1)
    calls = max(3, int(20000 / microseconds(3)))
    return {
        "real_time": statistics.median(microseconds(calls) for _ in range(5)),
        "checksum": checksum,
    }


def pytorch(n: int) -> Table:
    names = scoreboard_inputs(n, Inputs.uniform, Inputs.below) | {"lib": torch, "divisor": 7}
    eager: dict[str, Figures] = {}
    for name, statement in TORCH.items():
        case, figures = name.split("/")[0], measure(statement, names)
        eager[case] = min(eager.get(case, figures), figures, key=lambda f: f["real_time"])
    chain = eval(f"lambda x, y: {TORCH['fused_chain']}", {"lib": torch})
    names |= {
        "compiled": torch.compile(chain, dynamic=False),
        "spare": torch.empty_like(names["x"]),
    }
    return {
        "PyTorch": eager,
        COMPILED: {"fused_chain": measure("compiled(x, y)", names)},
        "memcpy": {"memcpy": measure("spare.copy_(x)", names)},
    }


def compare(program: Path, n: int) -> Table:
    lines = map(str.split, subprocess.check_output([program, str(n)], text=True).splitlines())
    weft = {case: {"real_time": float(t), "checksum": float(c)} for case, t, c in lines}
    table = {"weft": weft} | pytorch(n)
    for case, figures in weft.items():
        require_agreement(case, "weft and PyTorch", figures, table["PyTorch"][case])
    torch.cuda.empty_cache()
    return table


def main() -> None:
    parser = argparse.ArgumentParser(prog="cmake/build.sh gpu-bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--publish", action="store_true", help="rewrite docs/cuda.md's figures")
    options = parser.parse_args()

    tables = {str(n): compare(options.build / "bench/cuda_side", n) for n in SIZES}
    (options.build / "results.json").write_text(json.dumps(tables))
    sections = report.gpu_sections(tables, COMPILED)
    sections["setup"] = f"{torch.cuda.get_device_name()}, with PyTorch {torch.__version__}."
    for name, text in sections.items():
        print(f"## {name}\n\n{text}\n")
    if options.publish:
        report.publish(sections, Path(__file__).parents[2] / "docs/cuda.md")


if __name__ == "__main__":
    main()
