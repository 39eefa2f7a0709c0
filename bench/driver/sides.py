"""Runs the sides of a comparison, and checks that they compute the same results."""

import json
import math
import os
import re
import signal
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import builds
import fft
import gradients
import lazily
import models
import products
import programs
import solvers
import tads
from ops import FAMILIES

# A float sum's rounding depends on its order, and some peers add millions of terms in sequence.
TOLERANCES = {"sum": 2e-3, "sum_all": 1e-5, "sum_across": 1e-3, "sum_dim0": 1e-5, "sum_dim1": 1e-5}
TOLERANCE = 2e-7
# Math differs in its last digits.
TOLERANCES |= dict.fromkeys(
    [*products.CASES, *(case for cases in FAMILIES.values() for case in cases)], 1e-5
)
TOLERANCES |= dict.fromkeys(FAMILIES["Sorting"] | FAMILIES["Top k"], 1e-12)
# Whole programs gather rounding errors. A z-score's terms nearly cancel, which leaves few digits.
TOLERANCES |= dict.fromkeys([*tads.NUMPY, *vars(programs), *models.IN_FLOAT], 1e-4) | {
    "column_z_score": 1e-2
}
TOLERANCES |= dict.fromkeys(lazily.INPUTS, 1e-5)
TOLERANCES |= gradients.TOLERANCES
# A spectrum's terms nearly cancel too.
TOLERANCES |= {case: 1e-2 if fft.is_single(case) else 1e-8 for case in fft.CASES}
TOLERANCES |= dict.fromkeys([*solvers.CASES, *builds.LAYERS], 1e-4)
# NumPy's long chains of floats drift, and random draws only share a distribution.
TOLERANCES |= {"cumsum_flat": 1e-3}
TOLERANCES |= dict.fromkeys(["uniform", "normal", "integers", "permutation"], 2e-2)
# With so few digits the likeliest token can differ, and then so do all that follow it.
TOLERANCES |= {"distilgpt2_32": 0, "distilgpt2_32_bfloat16": 1}

FIGURES = ("real_time", "first_time", "checksum", "peak_bytes", "idle_cpu")

Figures = dict[str, float]
"""Those of `FIGURES` that a side reports. Times are in microseconds."""

Table = dict[str, dict[str, Figures]]
"""Figures by side and then by case."""


@dataclass(frozen=True)
class Side:
    name: str
    command: tuple[str, ...]
    environment: dict[str, str] = field(default_factory=dict)

    def under(self, suffix: str, environment: dict[str, str]) -> "Side":
        return Side(self.name + suffix, self.command, self.environment | environment)


class Runner:
    """A side's process. It is stopped between turns, so that its spinning slows no other."""

    def __init__(self, side: Side, arguments: list[str], least_seconds: float) -> None:
        self.name = side.name
        self.process = subprocess.Popen(
            [*side.command, *arguments, f"--benchmark_min_time={least_seconds}"],
            env=os.environ | side.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def answer(self) -> str:
        assert self.process.stdout
        lines: list[str] = []
        for line in self.process.stdout:
            if line == "ready\n":
                self.process.send_signal(signal.SIGSTOP)
                return "".join(lines)
            lines.append(line)
        sys.exit(f"{self.name} ended with status {self.process.wait()}")

    def time(self, case: str) -> Figures:
        """The figures of the quickest idiom for a case."""
        self.process.send_signal(signal.SIGCONT)
        print(case, file=self.process.stdin, flush=True)
        idioms: list[Figures] = [
            {key: row[key] for key in FIGURES if key in row}
            for row in json.loads(self.answer())["benchmarks"]
        ]
        for idiom in idioms:
            require_agreement(case, f"two idioms of {self.name}", idioms[0], idiom)
        return min(idioms, key=lambda figures: figures["real_time"])

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


def first_result(side: Side, arguments: list[str]) -> Figures:
    """The seconds until a side is ready, its peak memory by then, and the size of its code."""
    start = time.perf_counter()
    with closing(Runner(side, arguments, 0)) as runner:
        runner.answer()
        seconds = time.perf_counter() - start
        folder = Path(f"/proc/{runner.process.pid}")
        peak = re.findall(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[0]
        code = set(re.findall(r" r-xp .* (/.*)", (folder / "maps").read_text()))
    code_bytes = sum(os.path.getsize(path) for path in code if os.path.exists(path))
    return {"seconds": seconds, "peak_bytes": 1024 * int(peak), "code_bytes": code_bytes}


def built_side(name: str, program: Path) -> Side | None:
    return Side(name, (str(program),)) if program.exists() else None


def python_side(name: str, module: str, mode: str) -> Side | None:
    probe = subprocess.run([sys.executable, "-c", f"import {module}, numpy"], capture_output=True)
    script = Path(__file__).with_name("python_side.py")
    return Side(name, (sys.executable, str(script), mode)) if probe.returncode == 0 else None


def require_agreement(case: str, who: str, a: Figures, b: Figures, tolerance: float = 0) -> None:
    tolerance = tolerance or TOLERANCES.get(case, TOLERANCE)
    if not math.isclose(a["checksum"], b["checksum"], rel_tol=tolerance):
        sys.exit(f"{case}: {who} disagree: checksums {a['checksum']} and {b['checksum']}")


def compare(
    sides: list[Side], arguments: list[str], rounds: int, only: str, least_seconds: float = 0.02
) -> Table:
    """Each figure's median. The sides take turns at each case, so a slow spell hits them all."""
    print(f"{' '.join(arguments)}: {', '.join(side.name for side in sides)}", file=sys.stderr)
    with ExitStack() as stack:
        runners = [stack.enter_context(closing(Runner(s, arguments, least_seconds))) for s in sides]
        turns: dict[str, dict[Runner, list[Figures]]] = {}
        for runner in runners:
            for name in runner.answer().split():
                if re.fullmatch(only, case := name.split("/")[0]):
                    turns.setdefault(case, {})[runner] = []
        for _ in range(rounds):
            for case, entrants in turns.items():
                for runner, runs in entrants.items():
                    runs.append(runner.time(case))

    table: Table = {side.name: {} for side in sides}
    for case, entrants in turns.items():
        first = next(iter(entrants))
        for runner, runs in entrants.items():
            require_agreement(case, f"{first.name} and {runner.name}", entrants[first][0], runs[0])
            table[runner.name][case] = {
                key: statistics.median(run[key] for run in runs) for key in runs[0]
            }
    return table
