"""Runs weft and its peers side by side, and prints the report as Markdown."""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

import builds
import fft
import models
import publishing
import report
import small
import tables
import threads
from inputs import uniform
from ops import FAMILIES, FILES
from publishing import ROOT
from sides import Side, Table, built_side, compare, first_result, python_side
from variants import VARIANTS

SIZES = (32, 512, 4096)
TEN_TIMES_LARGER = 12952
SCREENED_ROWS = 1_000_000
ALL_CASES = "[a-z0-9_]+"
KEEP_PAGES = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**36)}


class Benchmark:
    def __init__(self, build: Path, rounds: int, only: str, variants: str) -> None:
        self.build, self.rounds, self.only, self.variants = build, rounds, only, variants
        self.few_rounds = min(rounds, 3)
        self.weft = self.own("weft", "weft_side")
        self.peers = {
            "Eigen": built_side("Eigen", build / "bench/eigen_side"),
            "xtensor": built_side("xtensor", build / "bench/xtensor_side"),
            "NumPy": python_side("NumPy", "numpy", "numpy"),
            "PyTorch": python_side("PyTorch", "torch", "torch"),
        }
        self.installed = [side for side in self.peers.values() if side]

    def own(self, name: str, program: str, *arguments: str) -> Side:
        return Side(name, (str(self.build / "bench" / program), *arguments))

    def against_python(self, sides: list[Side], n: int, cases: Iterable[str]) -> Table:
        peers = [
            python_side("NumPy", "numpy", "numpy_ops"),
            python_side("PyTorch", "torch", "torch_ops"),
        ]
        only = "|".join(case for case in cases if re.fullmatch(self.only, case))
        return compare([*sides, *filter(None, peers)], [str(n)], self.few_rounds, only)

    def ops(self) -> dict[str, Table]:
        cases = [case for family in FAMILIES.values() for case in family]
        weft = self.own("weft", "ops_side")
        return {str(n): self.against_python([weft], n, cases) for n in SIZES[1:]}

    def tads(self) -> dict[str, Table]:
        peers = [
            python_side("NumPy", "numpy", "numpy_tads"),
            python_side("PyTorch", "torch", "torch_tads"),
            python_side(tables.TORCH_COMPILE, "torch", "torch_tads_compiled"),
        ]
        sides = [self.own("weft", "tads_side"), *filter(None, peers)]
        sides.append(self.own("memcpy", "memcpy_side"))
        return {
            str(n): compare(sides, [str(n)], self.rounds, self.only + "|memcpy") for n in SIZES[1:]
        }

    def programs(self) -> Table:
        peers = [
            python_side("NumPy", "numpy", "programs"),
            python_side("Numba", "numba", "programs_numba"),
        ]
        sides = [
            self.own("weft", "programs_side", "eager"),
            self.own(tables.LAZILY, "programs_side", "lazily"),
        ]
        return compare([*sides, *filter(None, peers)], ["programs"], self.rounds, self.only, 0.1)

    def lazily(self) -> Table:
        interpreted = self.own(tables.LAZILY_INTERPRETED, "lazily_side", "lazily")
        sides = [
            self.own("weft", "lazily_side", "eager"),
            self.own(tables.LAZILY, "lazily_side", "lazily"),
            self.own(tables.LAZILY_COMPILED, "lazily_compiled_side", "lazily"),
            interpreted.under("", {"WEFT_JIT": "0"}),
            python_side(tables.JAX, "jax", "lazily_jax"),
            python_side("Numba", "numba", "lazily_numba"),
        ]
        return compare([*filter(None, sides)], ["lazily"], self.rounds, self.only, 0.03)

    def gradients(self) -> Table:
        by_hand = tables.BY_HAND.items()
        sides = [
            self.own("weft", "gradients_side", "eager"),
            self.own(tables.LAZILY, "gradients_side", "lazily"),
            self.own(tables.LAZILY_COMPILED, "gradients_compiled_side", "lazily"),
            python_side("PyTorch", "torch", "gradients_torch"),
            python_side(tables.JAX, "jax", "gradients_jax"),
            *(self.own(name, "gradients_side", mode, "by_hand") for mode, name in by_hand),
        ]
        return compare([*filter(None, sides)], ["gradients"], self.rounds, self.only, 0.05)

    def loops(self) -> Table:
        sides = [self.own("weft", "loops_side"), python_side("NumPy", "numpy", "loops")]
        return compare([*filter(None, sides)], ["loops"], self.rounds, self.only)

    def small(self) -> dict[str, Table]:
        sides = [
            self.own("weft", "small_side"),
            self.own(tables.COMPILED, "small_compiled_side"),
            self.own("Eigen", "small_eigen_side"),
        ]
        return {
            str(n): compare(sides, [str(n)], self.few_rounds, self.only, 0.005) for n in small.SIDES
        }

    def batches(self) -> Table:
        sides = [self.own("weft", "small_side"), self.own("Eigen", "small_eigen_side")]
        return compare(sides, ["batches"], self.rounds, self.only, 0.1)

    def matmul(self) -> Table:
        modes = {"weft": "weft", "weft, one thread": "serial", "Eigen, one thread": "eigen"}
        sides = [self.own(name, "matmul_side", mode) for name, mode in modes.items()]
        numpy = python_side("NumPy", "numpy", "numpy_products")
        # conda-forge's NumPy shares PyTorch's MKL, and the one from PyPI has OpenBLAS.
        openblas = {"PYTHONPATH": f"{sys.prefix}/openblas"}
        peers = [
            numpy and numpy.under(", OpenBLAS", openblas),
            python_side("PyTorch, MKL", "torch", "torch_products"),
        ]
        return compare([*sides, *filter(None, peers)], ["1"], self.rounds, self.only, 0.05)

    def fft(self) -> Table:
        programs = {
            "weft": "fft_side",
            tables.COMPILED: "fft_compiled_side",
            tables.BASELINE: "fft_baseline_side",
        }
        sides = [self.own(name, program) for name, program in programs.items()]
        scipy = python_side("SciPy", "scipy", "scipy_fft")
        warm = scipy and scipy.under(tables.KEEPING_PAGES, KEEP_PAGES)
        sides += filter(None, [python_side("NumPy", "numpy", "numpy_fft"), scipy, warm])
        if (self.build / "bench/fft_peers_side").exists():
            sides += [self.own(name, "fft_peers_side", name) for name in fft.LIBRARIES]
        return compare(sides, ["1"], self.few_rounds, self.only)

    def solvers(self) -> Table:
        modes = {"weft": "weft", "weft, one thread": "serial"}
        sides = [self.own(name, "solvers_side", mode) for name, mode in modes.items()]
        peers = [
            python_side("NumPy", "numpy", "numpy_solvers"),
            python_side("PyTorch", "torch", "torch_solvers"),
        ]
        return compare([*sides, *filter(None, peers)], ["1"], self.few_rounds, self.only)

    def models(self) -> dict[str, dict[str, Table]]:
        """For each case, its times and the cost of its first result."""
        cases = [case for case in models.CASES if re.fullmatch(self.only, case)]
        torch = python_side("PyTorch", "torch", "models_torch")
        onnx = torch and python_side(tables.ONNX, "onnxruntime", "models_onnx")
        results = {}
        for case in cases:
            fetch = f"source packages.sh && source models.sh && fetch_model {models.model_of(case)}"
            path = subprocess.check_output(["bash", "-c", fetch], cwd=ROOT / "cmake", text=True)
            arguments = [str(Path(path.strip()).parent), case]
            sides = [
                self.own("weft", "models_side"),
                self.own(tables.COMPILED, "models_compiled_side"),
            ]
            sides += filter(None, [torch])
            if onnx and case in models.IN_FLOAT:
                export = Path(__file__).with_name("models_torch.py")
                subprocess.run([sys.executable, "-W", "ignore", export, *arguments], check=True)
                sides.append(onnx)
            times = compare(sides, arguments, self.rounds, case, 0.3)
            starts = {side.name: {case: first_result(side, arguments)} for side in sides}
            results[case] = {"times": times, "starts": starts}
        return results

    def files(self) -> Table:
        n = SIZES[-1]
        with tempfile.TemporaryDirectory(dir=self.build) as folder:
            np.save(f"{folder}/x.npy", uniform("x", n, n))
            create_sparse: Callable[..., object] = np.lib.format.open_memmap
            create_sparse(f"{folder}/huge.npy", "w+", np.float32, (2**30,))
            os.environ["BENCH_FOLDER"] = folder
            return self.against_python([self.own("weft", "files_side")], n, FILES)

    def accuracy(self) -> list[list[str]]:
        output = subprocess.check_output([self.build / "bench/accuracy"], text=True)
        return [line.split() for line in output.splitlines()]

    def rows_of(self, program: str) -> list[list[str]]:
        """The output of a program that times itself, and prints fields between tabs."""
        output = subprocess.check_output([self.build / "bench" / program, self.only], text=True)
        return [line.split("\t") for line in output.splitlines()]

    def costs(self) -> list[list[str]]:
        return self.rows_of("costs")

    def small_ops(self) -> list[list[str]]:
        return self.rows_of("small_ops")

    def scoreboard(self) -> dict[str, Table]:
        sides = [self.weft, self.own(tables.BASELINE, "weft_baseline_side"), *self.installed]
        warm = [side.under(tables.KEEPING_PAGES, KEEP_PAGES) for side in self.installed]
        memcpy = self.own("memcpy", "memcpy_side")
        # The smallest results never come from fresh pages, so the other malloc changes nothing.
        extra = {512: warm, 4096: [*warm, memcpy]}
        return {
            str(n): compare(sides + extra.get(n, []), [str(n)], self.rounds, self.only + "|memcpy")
            for n in SIZES
        }

    def scaling(self) -> dict[str, Table]:
        sizes = (SIZES[-1], TEN_TIMES_LARGER)
        return {str(n): compare([self.weft], [str(n)], self.few_rounds, self.only) for n in sizes}

    def threads(self) -> dict[str, Table]:
        return threads.measure(self.build, self.rounds, self.only)

    def paused(self) -> dict[str, Table]:
        sides = [side for side in (self.weft, self.peers["NumPy"]) if side]
        pausing = [side.under("", {"BENCH_PAUSE": "1"}) for side in sides]
        return {str(n): compare(pausing, [str(n)], self.few_rounds, self.only) for n in (128, 512)}

    def sweep(self) -> dict[str, Table]:
        numpy = python_side("NumPy", "numpy", "sweep")
        if not numpy:
            return {}
        sides = [self.own("weft", "sweep_side"), numpy]
        chosen = [variant for variant in VARIANTS if re.search(self.variants, variant.label())]
        return {
            v.label(): compare(sides, v.arguments(), self.few_rounds, self.only, 0.005)
            for v in chosen
        }

    def builds(self) -> dict[str, Table]:
        """Every family on large inputs: `weft::compiled` against the native build."""
        suffixes = {
            "weft": "side",
            tables.COMPILED: "compiled_side",
            tables.COMPILED_DEBUG: "compiled_debug_side",
        }
        only = f"(?!{builds.SMALL_CASES}$)(?:{self.only})"
        return {
            side: compare(
                [self.own(name, f"{side}_{suffix}") for name, suffix in suffixes.items()],
                [argument],
                self.few_rounds,
                only,
            )
            for side, argument in builds.SIDES.items()
        }

    def builds_by_size(self) -> dict[str, Table]:
        """The scoreboard at each size: the builds that users have against the native one."""
        programs = {
            tables.BASELINE: "weft_baseline_side",
            tables.COMPILED: "weft_compiled_side",
            tables.COMPILED_DEBUG: "weft_compiled_debug_side",
        }
        sides = [self.weft, *(self.own(name, program) for name, program in programs.items())]
        return {str(n): compare(sides, [str(n)], self.rounds, self.only) for n in SIZES}

    def screening(self) -> Table:
        programs = {
            "weft": "screen_side",
            tables.COMPILED_DEBUG: "screen_compiled_debug_side",
            tables.DEBUG: "screen_debug_side",
        }
        sides = [self.own(name, program) for name, program in programs.items()]
        return compare(sides, [str(SCREENED_ROWS)], self.rounds, "screen", 0.3)

    def compiler_of(self, side: str) -> list[str]:
        """The build's own command for a side, without its files."""
        for entry in json.loads((self.build / "compile_commands.json").read_text()):
            if f"/{side}_side.dir/" in entry["command"]:
                command = shlex.split(entry["command"])
                return command[: command.index("-o")]
        return []

    def compile_times(self, jobs: dict[str, tuple[str, str]]) -> dict[str, float]:
        """Seconds to compile each job: a side's command, and a file or header to include."""

        def seconds(side: str, included: str) -> float:
            command = [*self.compiler_of(side), "-o", os.devnull, "-x", "c++", "-c", "-"]
            start = time.perf_counter()
            subprocess.run(command, input=f"#include <{included}>\n", text=True, check=True)
            return time.perf_counter() - start

        runs = [{name: seconds(*job) for name, job in jobs.items()} for _ in range(self.few_rounds)]
        return {name: statistics.median(run[name] for run in runs) for name in jobs}

    def compiling(self) -> dict[str, float]:
        sides = filter(self.compiler_of, ("weft", "eigen", "xtensor"))
        jobs = {side: (side, f"{ROOT}/bench/sides/{side}_side.cpp") for side in sides}
        headers = {header: ("weft", header) for header in ("weft/weft.hpp", "xsimd/xsimd.hpp")}
        return self.compile_times(jobs | headers)

    def compiling_users(self) -> dict[str, dict[str, float]]:
        files = {
            "`#include <weft/weft.hpp>` alone": "weft/weft.hpp",
            "The README's program": f"{ROOT}/tests/consumers/main.cpp",
            "The scoreboard's 31 cases": f"{ROOT}/bench/sides/weft_side.cpp",
        }
        sides = {tables.BASELINE: "weft_baseline", tables.COMPILED: "weft_compiled"}
        return {
            label: self.compile_times({name: (side, file) for name, side in sides.items()})
            for label, file in files.items()
        }


# Each part, with the Python peers whose versions its figures name.
PARTS: dict[str, tuple[Callable[[Benchmark], Any], list[str]]] = {
    "scoreboard": (Benchmark.scoreboard, ["NumPy", "PyTorch"]),
    "scaling": (Benchmark.scaling, []),
    "threads": (Benchmark.threads, []),
    "paused": (Benchmark.paused, ["NumPy"]),
    "sweep": (Benchmark.sweep, ["NumPy"]),
    "costs": (Benchmark.costs, []),
    "small": (Benchmark.small, []),
    "batches": (Benchmark.batches, []),
    "loops": (Benchmark.loops, ["NumPy"]),
    "small_ops": (Benchmark.small_ops, []),
    "ops": (Benchmark.ops, ["NumPy", "PyTorch"]),
    "tads": (Benchmark.tads, ["NumPy", "PyTorch"]),
    "programs": (Benchmark.programs, ["NumPy", "Numba"]),
    "lazily": (Benchmark.lazily, ["JAX", "Numba"]),
    "gradients": (Benchmark.gradients, ["PyTorch", "JAX"]),
    "matmul": (Benchmark.matmul, ["NumPy", "PyTorch"]),
    "fft": (Benchmark.fft, ["NumPy", "SciPy"]),
    "solvers": (Benchmark.solvers, ["NumPy", "PyTorch"]),
    "models": (Benchmark.models, ["PyTorch", tables.ONNX]),
    "files": (Benchmark.files, ["NumPy"]),
    "accuracy": (Benchmark.accuracy, []),
    "compiling": (Benchmark.compiling, []),
    "builds": (Benchmark.builds, []),
    "builds_by_size": (Benchmark.builds_by_size, []),
    "screening": (Benchmark.screening, []),
    "compiling_users": (Benchmark.compiling_users, []),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="cmake/build.sh bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS))
    parser.add_argument("--only", default=ALL_CASES, help="a regular expression for the cases")
    parser.add_argument(
        "--variants", default="", help="a regular expression for the sweep's inputs"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--publish", action="store_true", help="rewrite these parts' figures")
    options = parser.parse_args()
    if options.publish and (options.only != ALL_CASES or options.variants):
        parser.error("--publish replaces whole tables, so it takes no --only or --variants")

    benchmark = Benchmark(options.build, options.rounds, options.only, options.variants)
    results = {part: PARTS[part][0](benchmark) for part in options.parts}
    (options.build / "results.json").write_text(json.dumps(results))
    blocks: dict[str, str] = {}
    for part in filter(results.get, results):
        setup = publishing.cpu_setup(options.build, PARTS[part][1])
        if part == "scoreboard" and not benchmark.peers["xtensor"]:
            setup.append("no xtensor")
        texts = {name: write(results[part]) for name, write in report.WRITERS[part].items()}
        blocks |= publishing.with_setup(texts, setup)
    publishing.show(blocks)
    if options.publish:
        publishing.publish(blocks)
        if "scoreboard" in results:
            import chart

            chart.draw(results["scoreboard"], ROOT / "docs/scoreboard.svg")


if __name__ == "__main__":
    main()
