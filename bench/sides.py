"""Runs the sides of a comparison, and checks that they compute the same results."""

import json
import math
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

LEAST_SECONDS = 0.04

# A float sum's rounding depends on its order, and some peers add millions of terms in sequence.
TOLERANCES = {"sum": 2e-3, "sum_all": 1e-5, "sum_across": 1e-3, "sum_dim0": 1e-5, "sum_dim1": 1e-5}
TOLERANCE = 2e-7

Figures = dict[str, float]
"""`real_time` in microseconds, `checksum`, and whatever else a side reports."""

Table = dict[str, dict[str, Figures]]
"""Figures by side and then by case."""


@dataclass(frozen=True)
class Side:
    name: str
    command: tuple[str, ...]
    environment: dict[str, str] = field(default_factory=dict)

    def under(self, suffix: str, environment: dict[str, str]) -> "Side":
        return Side(self.name + suffix, self.command, self.environment | environment)

    def run(self, arguments: list[str], only: str) -> dict[str, Figures]:
        """The figures of each case, from its quickest idiom."""
        flags = [
            "--benchmark_format=json",
            f"--benchmark_min_time={LEAST_SECONDS}",
            f"--benchmark_filter=^({only})/",
        ]
        done = subprocess.run(
            [*self.command, *arguments, *flags],
            env=os.environ | self.environment,
            capture_output=True,
            text=True,
        )
        if done.returncode != 0:
            sys.exit(f"{self.name} ended with status {done.returncode} on {arguments}:\n{done.stderr}")
        best: dict[str, Figures] = {}
        rows = json.loads(done.stdout or "{}").get("benchmarks", [])
        for row in rows:
            case = row["name"].split("/")[0]
            figures = {k: row[k] for k in ("real_time", "checksum", "peak_bytes", "idle_cpu") if k in row}
            other = best.setdefault(case, figures)
            require_agreement(case, f"two idioms of {self.name}", figures, other)
            best[case] = min(figures, other, key=lambda f: f["real_time"])
        return best


def built_side(name: str, program: Path) -> Side | None:
    return Side(name, (str(program),)) if program.exists() else None


def python_side(name: str, module: str, mode: str) -> Side | None:
    probe = subprocess.run([sys.executable, "-c", f"import {module}, numpy"], capture_output=True)
    script = Path(__file__).with_name("python_side.py")
    return Side(name, (sys.executable, str(script), mode)) if probe.returncode == 0 else None


def require_agreement(case: str, who: str, a: Figures, b: Figures) -> None:
    if not math.isclose(a["checksum"], b["checksum"], rel_tol=TOLERANCES.get(case, TOLERANCE)):
        sys.exit(f"{case}: {who} disagree: checksums {a['checksum']} and {b['checksum']}")


def compare(sides: list[Side], arguments: list[str], rounds: int, only: str) -> Table:
    """The median of each figure. The sides take turns, so that a slow spell hits them all."""
    print(f"{' '.join(arguments)}: {', '.join(side.name for side in sides)}", file=sys.stderr)
    runs = [{side.name: side.run(arguments, only) for side in sides} for _ in range(rounds)]
    table: Table = {
        side: {
            case: {key: statistics.median(run[side][case][key] for run in runs) for key in figures}
            for case, figures in cases.items()
        }
        for side, cases in runs[0].items()
    }
    first, *others = table
    for side in others:
        for case in table[side].keys() & table[first].keys():
            require_agreement(case, f"{first} and {side}", table[first][case], table[side][case])
    return table
