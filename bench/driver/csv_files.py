"""load_csv and save_csv against pandas and pyarrow, on tables of several kinds.

Each ratio is their best time over weft's. weft runs in a new process each time, so its time
includes starting its threads and faulting in the result; the others are warm.
"""

import argparse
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


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result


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
    out = path.with_name("out.csv")
    pandas_times, arrow_times = [], []
    runs: dict[Path, list[list[float]]] = {side: [] for side in sides}
    for _ in range(rounds):
        seconds, frame = timed(
            lambda: pd.read_csv(path, sep=separator, decimal=decimal, usecols=names, dtype=kind)
        )
        pandas_times.append(seconds)
        seconds, table = timed(lambda: pyarrow.csv.read_csv(path, **arrow_options))
        arrow_times.append(seconds)
        for side in sides:
            out.unlink(missing_ok=True)
            printed = subprocess.check_output([side, case.type, path, *([out] if saves else [])])
            runs[side].append([float(word) for word in printed.split()])

    values = frame.to_numpy()
    cells = []
    for results in runs.values():
        load, save, growth, size, total = np.array(results).T
        if (size != values.size).any() or not np.allclose(total, values[values > 0].sum(), 1e-9):
            raise RuntimeError("weft and pandas read different numbers")
        cells += [
            f"{load.min() * 1e3:.0f}",
            times(min(pandas_times) / load.min()),
            times(min(arrow_times) / load.min()),
        ]
    bound = path.stat().st_size + 1.2 * values.nbytes
    cells.append(f"{growth.max() / MEGABYTE:.0f} of {bound / MEGABYTE:.0f}")
    if saves:
        out.unlink()
        cells.append(times(timed(lambda: pyarrow.csv.write_csv(table, out))[0] / save.min()))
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
