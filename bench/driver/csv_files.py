"""load_csv and save_csv against pandas and pyarrow, on tables of several kinds.

Each ratio is their best time over weft's. Every side repeats the load within one process.
"""

import argparse
import math
import subprocess
import tempfile
import time
from collections.abc import Callable
from csv import QUOTE_ALL
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.csv

import publishing
from tables import markdown, overall, times

RANDOM = np.random.default_rng(1)
MEGABYTE = 1e6
PEERS = ("pandas", "pyarrow")


def floats(columns: int, decimals: int | None = None) -> pd.DataFrame:
    values = RANDOM.normal(0, 100, (400_000 // columns, columns))
    return pd.DataFrame(values if decimals is None else values.round(decimals)).add_prefix("c")


def integers(columns: int, digits: int) -> pd.DataFrame:
    return pd.DataFrame(RANDOM.integers(0, 10**digits, (400_000 // columns, columns))).add_prefix(
        "c"
    )


def with_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.mask(RANDOM.random(frame.shape) < 0.2)


def with_text(frame: pd.DataFrame) -> pd.DataFrame:
    notes = ["fine", "checked, twice", 'a "big" one', "two\nlines"]
    return frame.assign(note=RANDOM.choice(notes, len(frame)))


@dataclass
class Case:
    make: Callable[[], pd.DataFrame]
    type: str = "float64"
    # Arguments of pandas' to_csv.
    style: dict[str, Any] = field(default_factory=dict)


CASES = {
    "Floats with all their digits": Case(lambda: floats(20)),
    "Floats with 2 decimals": Case(lambda: floats(20, 2)),
    "Integers": Case(lambda: integers(20, 6), "int64"),
    "Single digits": Case(lambda: integers(64, 1), "int64"),
    "Integers, loaded as floats": Case(lambda: integers(20, 6)),
    "5,000 columns": Case(lambda: floats(5000, 4)),
    "One column": Case(lambda: floats(1, 4)),
    "Quoted, with CRLF": Case(
        lambda: floats(20, 4), style={"quoting": QUOTE_ALL, "lineterminator": "\r\n"}
    ),
    "Decimal commas": Case(lambda: floats(20, 4), style={"sep": ";", "decimal": ","}),
    "20% gaps": Case(lambda: with_gaps(floats(20, 4))),
    "A text column with line breaks": Case(lambda: with_text(floats(8, 4)), "mixed"),
}


def write(case: Case, path: Path, size: float) -> None:
    header, rows = case.make().to_csv(index=False, **case.style).encode().split(b"\n", 1)
    path.write_bytes(header + b"\n" + rows * max(round(size / len(rows)), 1))


def best_of(rounds: int, run: Callable[[], Any]) -> tuple[float, Any]:
    least = math.inf
    for _ in range(rounds):
        result = None
        start = time.perf_counter()
        result = run()
        least = min(least, time.perf_counter() - start)
    return least, result


@dataclass
class Result:
    seconds: float
    ratios: dict[str, float]
    peak_bytes: float
    # The file's size plus 1.2 times the result's.
    allowed_bytes: float


def measure(case: Case, path: Path, side: Path, rounds: int, saves: bool) -> Result:
    separator, decimal = case.style.get("sep", ","), case.style.get("decimal", ".")
    names = pd.read_csv(path, sep=separator, nrows=0).filter(regex=r"^c\d").columns.tolist()
    kind = "int64" if case.type == "int64" else "float64"
    # The others are told the dialect, the columns and their type, which weft works out.
    arrow_options = {
        "parse_options": pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=case.type == "mixed"
        ),
        "convert_options": pyarrow.csv.ConvertOptions(
            decimal_point=decimal, include_columns=names, column_types=dict.fromkeys(names, kind)
        ),
    }
    pandas_time, frame = best_of(
        rounds, lambda: pd.read_csv(path, sep=separator, decimal=decimal, usecols=names, dtype=kind)
    )
    arrow_time, table = best_of(rounds, lambda: pyarrow.csv.read_csv(path, **arrow_options))
    values = frame.to_numpy()
    out = path.with_name("out.csv")
    command = [str(side), case.type, str(rounds), str(path), *([str(out)] if saves else [])]
    load, save, growth, size, total = map(float, subprocess.check_output(command).split())
    if size != values.size or not math.isclose(total, values[values > 0].sum()):
        raise RuntimeError("weft and pandas read different numbers")
    ratios = {"pandas": pandas_time / load, "pyarrow": arrow_time / load}
    if saves:
        out.unlink()
        ratios["Saving, pyarrow"] = best_of(1, lambda: pyarrow.csv.write_csv(table, out))[0] / save
        out.unlink()
    return Result(load, ratios, growth, path.stat().st_size + 1.2 * values.nbytes)


def blocks(results: dict[str, Result]) -> dict[str, str]:
    rows = (
        [name, f"{result.seconds * 1e3:.0f}", *map(times, result.ratios.values())]
        + [f"{result.peak_bytes / MEGABYTE:.0f} of {result.allowed_bytes / MEGABYTE:.0f}"]
        for name, result in results.items()
    )
    views = {
        f"tables against {peer}": {name: result.ratios[peer] for name, result in results.items()}
        for peer in PEERS
    }
    titles = next(iter(results.values())).ratios
    return {
        "csv_summary": overall(views),
        "csv": markdown(["Table", "ms", *titles, "Memory, MB"], rows),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="cmake/build.sh csv-bench", description=__doc__)
    parser.add_argument("side", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), metavar="CASE")
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--saves", action="store_true", help="also time save_csv")
    parser.add_argument("--publish", action="store_true", help="rewrite the manual's figures")
    options = parser.parse_args()
    sizes = ("cases", "megabytes", "rounds")
    if options.publish and any(vars(options)[size] != parser.get_default(size) for size in sizes):
        parser.error("--publish takes the default --cases, --megabytes and --rounds")

    side = options.side.resolve()
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name in options.cases:
            write(CASES[name], path, options.megabytes * MEGABYTE)
            results[name] = measure(CASES[name], path, side, options.rounds, options.saves)
    figures = publishing.with_setup(blocks(results), publishing.cpu_setup(side.parents[1], PEERS))
    publishing.show(figures)
    if options.publish:
        publishing.publish(figures)


if __name__ == "__main__":
    main()
