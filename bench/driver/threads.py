"""How a few kinds of op scale from one thread to all the cores that the process may use."""

import os
import re
from pathlib import Path

from sides import Side, Table, compare
from tables import markdown, number, times

# Memory-bound, compute-bound, reducing, strided and indexed.
KINDS = ("add", "exp", "sum", "transpose", "gather_dim1")

# For each label: a side's program, its argument and its cases.
GROUPS = {
    "512²": ("weft_side", "512", KINDS),
    "4096²": ("weft_side", "4096", KINDS),
    "`matmul`": ("matmul_side", "weft", ("square_256", "square", "matrix_vector")),
}


def thread_counts(cores: int) -> list[int]:
    """The powers of two below `cores`, and then `cores`."""
    return [2**power for power in range((cores - 1).bit_length())] + [cores]


def measure(build: Path, rounds: int, only: str) -> dict[str, Table]:
    """A table for each group, whose sides are the thread counts."""
    counts = [str(count) for count in thread_counts(len(os.sched_getaffinity(0)))]
    results = {}
    for label, (program, argument, cases) in GROUPS.items():
        if chosen := "|".join(case for case in cases if re.fullmatch(only, case)):
            command = (str(build / "bench" / program),)
            sides = [Side(count, command, {"WEFT_NUM_THREADS": count}) for count in counts]
            results[label] = compare(sides, [argument], rounds, chosen)
    return results


def speedups(results: dict[str, Table]) -> str:
    """Each case's time on one thread, and how many times faster each other count is."""
    counts = list(next(iter(results.values())))[1:]
    rows = [
        [
            f"{case}, {label}",
            number(alone["real_time"]),
            *(times(alone["real_time"] / table[count][case]["real_time"]) for count in counts),
        ]
        for label, table in results.items()
        for case, alone in table["1"].items()
    ]
    return markdown(["Case", "1 thread, µs", *(f"{count} threads" for count in counts)], rows)
