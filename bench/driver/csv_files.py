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

from tables import markdown, times

RANDOM = np.random.default_rng(1)
MEGABYTE = 1e6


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
    "long floats": Case(lambda: floats(20)),
    "short floats": Case(lambda: floats(20, 2)),
    "integers": Case(lambda: integers(20, 6), "int64"),
    "digits": Case(lambda: integers(64, 1), "int64"),
    "integers as floats": Case(lambda: integers(20, 6)),
    "5,000 columns": Case(lambda: floats(5000, 4)),
    "one column": Case(lambda: floats(1, 4)),
    "quoted, CRLF": Case(
        lambda: floats(20, 4), style={"quoting": QUOTE_ALL, "lineterminator": "\r\n"}
    ),
    "decimal commas": Case(lambda: floats(20, 4), style={"sep": ";", "decimal": ","}),
    "20% gaps": Case(lambda: with_gaps(floats(20, 4))),
    "a text column": Case(lambda: with_text(floats(8, 4)), "mixed"),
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


def measure(case: Case, path: Path, sides: list[Path], rounds: int, saves: bool) -> list[str]:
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
    cells = []
    for side in sides:
        program = str(side.resolve())
        command = [program, case.type, str(rounds), str(path), *([str(out)] if saves else [])]
        load, save, growth, size, total = map(float, subprocess.check_output(command).split())
        out.unlink(missing_ok=True)
        if size != values.size or not math.isclose(total, values[values > 0].sum()):
            raise RuntimeError("weft and pandas read different numbers")
        cells += [f"{load * 1e3:.0f}", times(pandas_time / load), times(arrow_time / load)]
    bound = path.stat().st_size + 1.2 * values.nbytes
    cells.append(f"{growth / MEGABYTE:.0f} of {bound / MEGABYTE:.0f}")
    if saves:
        cells.append(times(best_of(1, lambda: pyarrow.csv.write_csv(table, out))[0] / save))
        out.unlink()
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sides", nargs="+", type=Path, help="builds of csv_side")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), metavar="CASE")
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--saves", action="store_true", help="also time the last side's save_csv")
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name in arguments.cases:
            write(CASES[name], path, arguments.megabytes * MEGABYTE)
            rows.append(
                [
                    name,
                    *measure(CASES[name], path, arguments.sides, arguments.rounds, arguments.saves),
                ]
            )
    titles = [
        title for side in arguments.sides for title in (f"{side.name}, ms", "pandas", "pyarrow")
    ]
    print(
        f"pandas {pd.__version__}, pyarrow {pyarrow.__version__} on {pyarrow.cpu_count()} threads\n"
    )
    print(
        markdown(
            [
                "Table",
                *titles,
                "Peak MB, of the bound",
                *(["Saving, pyarrow"] if arguments.saves else []),
            ],
            rows,
        )
    )


if __name__ == "__main__":
    main()
