"""Runs weft and PyTorch on a GPU, and prints the report as Markdown."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import torch

import gpu_lazily
import gpu_steps
import gradients_torch
import publishing
import report
import report_gradients
import report_lazily
from gpu_timing import Inputs, measure
from inputs import scoreboard_inputs
from python_side import TORCH
from sides import Figures, Table, require_agreement
from tables import LAZILY, TORCH_COMPILE, markdown, number

SIZES = (32, 4096, 16384)
COMPILED = "torch.compile"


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


def weft_side(*command: object) -> dict[str, Figures]:
    output = subprocess.check_output([str(word) for word in command], text=True)
    keys = ("real_time", "checksum", "first_time")
    lines = map(str.split, output.splitlines())
    return {case: dict(zip(keys, map(float, figures), strict=True)) for case, *figures in lines}


def compare(program: Path, n: int) -> Table:
    table = {"weft": weft_side(program, n)} | pytorch(n)
    for case, figures in table["weft"].items():
        require_agreement(case, "weft and PyTorch", figures, table["PyTorch"][case])
    torch.cuda.empty_cache()
    return table


def scoreboard(programs: Path) -> dict[str, str]:
    tables = {str(n): compare(programs / "cuda_side", n) for n in SIZES}
    (programs.parent / "results.json").write_text(json.dumps(tables))
    return report.gpu_scoreboard(tables, COMPILED)


def steps(programs: Path) -> dict[str, str]:
    weft, names = weft_side(programs / "gpu_steps_side"), gpu_steps.names()
    eager = {case: measure(statement, names) for case, statement in gpu_steps.STEPS.items()}
    for case, figures in eager.items():
        require_agreement(case, "weft and PyTorch", weft[case], figures, gpu_steps.TOLERANCE)
    fused = {c: measure("f()", {"f": gpu_steps.compiled(c, names)}) for c in gpu_steps.FUSABLE}
    own = ([case, number(weft[case]["real_time"])] for case in weft if case not in eager)
    table = {"weft": weft, "PyTorch": eager, f"`{COMPILED}`": fused}
    label = f"whole steps against the faster of eager PyTorch and `{COMPILED}`"
    blocks = report.gpu_case_by_case("gpu_steps", label, table)
    return blocks | {"gpu_own": markdown(["Case", "weft"], own)}


def models(programs: Path) -> dict[str, str]:
    # Only this part needs the package safetensors.
    import gpu_models

    with tempfile.TemporaryDirectory() as folder:
        gpu_models.write_weights(Path(folder))
        weft = weft_side(programs / "gpu_models_side", folder)
        eager = {case: gpu_models.pytorch(Path(folder), case) for case in weft}
    for case, figures in eager.items():
        require_agreement(case, "weft and PyTorch", weft[case], figures, gpu_models.tolerance(case))
    label = "cases of three models against eager PyTorch"
    return report.gpu_case_by_case("gpu_models", label, {"weft": weft, "PyTorch": eager})


def lazily(programs: Path) -> dict[str, str]:
    eager, lazy = (weft_side(programs / "gpu_lazily_side", mode) for mode in ("eager", "lazily"))
    compiled: dict[str, Figures] = {}
    with tempfile.TemporaryDirectory() as cache:
        # With an empty cache, a first call includes its compiling, as weft's does.
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.environ["TRITON_CACHE_DIR"] = cache
        for suffix, dtype in (("", torch.float32), ("_bf16", torch.bfloat16)):
            for program, inputs in gpu_lazily.cases(dtype):
                names = {"f": torch.compile(program, dynamic=False), "inputs": inputs}
                compiled[program.__name__ + suffix] = measure("f(*inputs)", names)
    for case, figures in lazy.items():
        tolerance = gpu_lazily.tolerance(case)
        require_agreement(case, "eager and lazy weft", eager[case], figures, tolerance)
        require_agreement(case, "weft and PyTorch", figures, compiled[case], tolerance)
    return report_lazily.on_gpu({"weft": eager, LAZILY: lazy, TORCH_COMPILE: compiled})


def gradients(programs: Path) -> dict[str, str]:
    program = programs / "gpu_gradients_side"
    eager, lazy = (weft_side(program, mode) for mode in ("eager", "lazily"))
    # By default PyTorch rounds the floats of a convolution to TF32, and weft does not.
    torch.backends.cudnn.allow_tf32 = False
    peer: dict[str, Figures] = {}
    for case, figures in lazy.items():
        names = {"step": gradients_torch.step(case, "cuda")}
        peer[case] = measure("step()", names, gradients_torch.checksum_on_host)
        require_agreement(case, "eager and lazy weft", eager[case], figures)
        require_agreement(case, "weft and PyTorch", figures, peer[case])
    return report_gradients.on_gpu({"weft": eager, LAZILY: lazy, "PyTorch": peer})


PARTS = {part.__name__: part for part in (scoreboard, steps, models, lazily, gradients)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="cmake/build.sh gpu-bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--publish", action="store_true", help="rewrite these parts' figures")
    options = parser.parse_args()

    setup = [f"{torch.cuda.get_device_name()}, with PyTorch {torch.__version__}"]
    for part in options.parts:
        blocks = publishing.with_setup(PARTS[part](options.build / "bench"), setup)
        publishing.show(blocks)
        if options.publish:
            publishing.publish(blocks)


if __name__ == "__main__":
    main()
