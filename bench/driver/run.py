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

import report
from inputs import uniform
from ops import FAMILIES, FILES, MATMUL
from sides import Side, Table, built_side, compare, python_side
from variants import VARIANTS

SIZES = (32, 512, 4096)
TEN_TIMES_LARGER = 12952
MATMUL_SIZE = 1024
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

    def matmul(self) -> Table:
        modes = {"weft": "weft", "weft, one thread": "serial", "Eigen, one thread": "eigen"}
        sides = [self.own(name, "matmul_side", mode) for name, mode in modes.items()]
        return self.against_python(sides, MATMUL_SIZE, MATMUL)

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

    def scoreboard(self) -> dict[str, Table]:
        sides = [self.weft, self.own(report.BASELINE, "weft_baseline_side"), *self.installed]
        warm = [side.under(report.KEEPING_PAGES, KEEP_PAGES) for side in self.installed]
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

    def compiling(self) -> dict[str, float]:
        """Seconds to compile each side with the build's own command, and to include each header."""
        entries = json.loads((self.build / "compile_commands.json").read_text())
        commands = {
            match[1]: shlex.split(entry["command"])
            for entry in entries
            if (match := re.search(r"/(weft|xtensor|eigen)_side\.dir/", entry["command"]))
        }
        jobs = {
            side: (command[: command.index("-o")], command[-1], "")
            for side, command in commands.items()
        }
        for header in ("weft/weft.hpp", "xsimd/xsimd.hpp"):
            jobs[header] = (jobs["weft"][0], "-", f"#include <{header}>\n")

        def seconds(compiler: list[str], source: str, text: str) -> float:
            start = time.perf_counter()
            command = [*compiler, "-o", os.devnull, "-x", "c++", "-c", source]
            subprocess.run(command, input=text, text=True, check=True)
            return time.perf_counter() - start

        runs = [{name: seconds(*job) for name, job in jobs.items()} for _ in range(self.few_rounds)]
        return {name: statistics.median(run[name] for run in runs) for name in jobs}


PARTS: dict[str, Callable[[Benchmark], Any]] = {
    "scoreboard": Benchmark.scoreboard,
    "scaling": Benchmark.scaling,
    "paused": Benchmark.paused,
    "sweep": Benchmark.sweep,
    "ops": Benchmark.ops,
    "matmul": Benchmark.matmul,
    "files": Benchmark.files,
    "accuracy": Benchmark.accuracy,
    "compiling": Benchmark.compiling,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="cmake/build.sh bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS))
    parser.add_argument("--only", default="[a-z0-9_]+", help="a regular expression for the cases")
    parser.add_argument(
        "--variants", default="", help="a regular expression for the sweep's inputs"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--publish", action="store_true", help="rewrite the figures in docs")
    options = parser.parse_args()

    benchmark = Benchmark(options.build, options.rounds, options.only, options.variants)
    results = {part: PARTS[part](benchmark) for part in options.parts}
    (options.build / "results.json").write_text(json.dumps(results))
    sections = report.sections(results)
    sections["setup"] = report.setup(
        options.build, [n for n, side in benchmark.peers.items() if not side]
    )
    for name, text in sections.items():
        print(f"## {name}\n\n{text}\n")
    if options.publish:
        import chart

        docs = Path(__file__).parents[2] / "docs"
        for page in ("performance.md", "edges.md"):
            report.publish(sections, docs / page)
        if "scoreboard" in results:
            chart.draw(results["scoreboard"], docs / "scoreboard.svg")
        print(f"The figures in {docs} are rewritten.", file=sys.stderr)


if __name__ == "__main__":
    main()
