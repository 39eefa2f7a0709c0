"""Turns measurements into Markdown."""

from collections.abc import Callable, Iterable
from statistics import geometric_mean
from typing import Any

import builds
import report_fft
import report_gradients
import report_lazily
import report_programs
import report_small_ops
import small
import threads
from ops import FAMILIES
from sides import Table
from tables import (
    BASELINE,
    COMPILED,
    COMPILED_DEBUG,
    DEBUG,
    KEEPING_PAGES,
    PEERS,
    markdown,
    number,
    overall,
    ratios,
    summary,
    time_of,
    times,
)

# The bytes that a case must read and write for each of the n² elements.
STREAMING_BYTES = {
    "add": 12,
    "add_row": 8,
    "greater_scalar": 5,
    "equal_i32": 9,
    "tad_rows": 5,
    "tad_cols": 5,
    "tad_short": 6,
    "bool_and": 3,
    "bool_to_f32": 5,
    "mask_where": 13,
    "mask_fill": 9,
    "select_dim0": 8,
    "cat_dim1": 16,
    "slice_step2": 6,
    "hwc_to_chw": 6,
    "sum": 4,
    "sum_dim0": 4,
    "sum_dim1": 4,
    "argmax_dim0": 4,
    "argmax_dim1": 4,
    "any_dim1": 1,
    "count": 1,
    "div_scalar_i32": 8,
    "exp": 8,
    "fused_chain": 12,
}
MEMCPY_BYTES = 8
EITHER_MALLOC = [*PEERS, *(peer + KEEPING_PAGES for peer in PEERS)]


def headline(tables: dict[str, Table]) -> str:
    views = {
        "The fastest peer of each case": [ratios(t) for t in tables.values()],
        "The same, with weft at plain `-O2`": [ratios(t, weft=BASELINE) for t in tables.values()],
        "The same, with a malloc that keeps its pages": [
            ratios(t, EITHER_MALLOC) for t in tables.values()
        ],
        **{f"{peer} alone": [ratios(t, [peer]) for t in tables.values()] for peer in PEERS},
    }
    return markdown(
        ["weft against", *(f"{n}²" for n in tables)],
        ([view, *map(summary, columns)] for view, columns in views.items() if any(columns)),
    )


def readme(tables: dict[str, Table]) -> str:
    def means(peers: Iterable[str], weft: str) -> list[str]:
        return [times(geometric_mean(ratios(t, peers, weft).values())) for t in tables.values()]

    rows = [
        [BUILDS["weft"], *(f"**{mean}**" for mean in means(PEERS, "weft"))],
        [BUILDS[BASELINE], *means(PEERS, BASELINE)],
        ["The first, with the peers' `malloc` keeping freed memory", *means(EITHER_MALLOC, "weft")],
    ]
    return markdown(["Build", *(f"{n}²" for n in tables)], rows)


def cases(tables: dict[str, Table]) -> str:
    def one_size(n: str, table: Table) -> str:
        sides = [side for side in ("weft", *PEERS) if side in table]
        warm = ratios(table, [side for side in table if side.startswith(PEERS)])
        views = [ratios(table), ratios(table, weft=BASELINE), warm]
        rows = (
            [case]
            + [time_of(table, side, case) for side in sides]
            + [times(view[case]) if case in view else "–" for view in views]
            for case in table["weft"]
        )
        return f"### n = {n}\n\n" + markdown(
            ["Case", *sides, "Ratio", "Plain -O2", "Kept pages"], rows
        )

    return "\n\n".join(one_size(n, table) for n, table in tables.items())


def bandwidth(tables: dict[str, Table]) -> str:
    n, table = list(tables.items())[-1]
    limit = MEMCPY_BYTES / table["memcpy"]["memcpy"]["real_time"]
    rates = {
        c: b / table["weft"][c]["real_time"]
        for c, b in STREAMING_BYTES.items()
        if c in table["weft"]
    }
    scale = int(n) ** 2 / 1e3
    rows = ([case, f"{rate * scale:.0f}", f"{rate / limit:.0%}"] for case, rate in rates.items())
    return markdown(
        ["Case", "GB/s", "Of memcpy"], [["memcpy", f"{limit * scale:.0f}", "100%"], *rows]
    )


def scaling(tables: dict[str, Table]) -> str:
    def figures(case: str, key: str, scale: float) -> list[str]:
        return [f"{scale * t['weft'][case][key] / int(n) ** 2:.2f}" for n, t in tables.items()]

    header = [
        f"{unit}, {n}²" for unit in ("ns per element", "Peak bytes per element") for n in tables
    ]
    rows = (
        [case, *figures(case, "real_time", 1e3), *figures(case, "peak_bytes", 1)]
        for case in next(iter(tables.values()))["weft"]
    )
    return markdown(["Case", *header], rows)


def against_numpy(title: str, tables: dict[str, Table]) -> str:
    def row(label: str, by_case: dict[str, float]) -> list[str]:
        slower = ", ".join(f"{case} {times(r)}" for case, r in by_case.items() if r < 1)
        return [label, summary(by_case), slower or "none"]

    rows = (row(label, ratios(table, ["NumPy"])) for label, table in tables.items())
    return markdown([title, "Against NumPy", "Slower than NumPy"], rows)


def paused(tables: dict[str, Table]) -> str:
    idle = [f["idle_cpu"] for t in tables.values() for f in t["weft"].values() if "idle_cpu" in f]
    note = (
        f"\n\nIn the 200 ms after a burst of ops, the process used {max(idle):.2%} of a core."
        if idle
        else ""
    )
    return against_numpy("n", tables) + note


def families(tables: dict[str, Table]) -> str:
    def row(label: str, family: str, peers: list[str]) -> list[str]:
        by_size = (ratios(table, peers) for table in tables.values())
        chosen = ({c: r for c, r in each.items() if c in FAMILIES[family]} for each in by_size)
        return [label, *map(summary, chosen)]

    rows = [row(family, family, ["NumPy", "PyTorch"]) for family in FAMILIES if family != "Sorting"]
    rows += [row(f"Sorting, against {peer}", "Sorting", [peer]) for peer in ("PyTorch", "NumPy")]
    return markdown(["Family", *(f"{n}²" for n in tables)], rows)


def side_by_side(
    tables: dict[str, Table], sides: tuple[str, ...] = ("weft", "NumPy", "PyTorch")
) -> str:
    def cells(table: Table, case: str) -> list[str]:
        ratio = ratios(table).get(case)
        return [*(time_of(table, side, case) for side in sides), times(ratio) if ratio else "–"]

    return markdown(
        ["Case", *(title for n in tables for title in (f"weft, {n}²", *sides[1:], "Ratio"))],
        (
            [case, *(cell for table in tables.values() for cell in cells(table, case))]
            for case in next(iter(tables.values()))["weft"]
        ),
    )


def files(table: Table) -> str:
    tensor_bytes = 4 * 4096**2
    rows = (
        [case, *(time_of(table, side, case) for side in ("weft", "NumPy")), times(ratio)]
        + [f"{table['weft'][case]['peak_bytes'] / tensor_bytes:.2f}"]
        for case, ratio in ratios(table).items()
    )
    return markdown(["Case", "weft", "NumPy", "Ratio", "weft's peak memory"], rows)


def accuracy(rows: list[list[str]]) -> str:
    return markdown(
        ["Function", "`float`", "`double`"],
        ([f"`{name}`", *(f"{float(ulp):.2f}" for ulp in errors)] for name, *errors in rows),
    )


def costs(rows: list[list[str]]) -> str:
    """Each kind of input, with the ops whose worst ratio is over the limit."""
    limit = 3
    lines = []
    for kind in dict.fromkeys(row[0] for row in rows):
        measured = sorted((float(r), op, given) for k, op, given, r in rows if k == kind)
        worst = {op: f"{op} {times(r)} ({given})" for r, op, given in measured if r > limit}
        within = sum(r <= limit for r, _, _ in measured)
        lines.append([kind, f"{within} of {len(measured)}", "; ".join(worst.values()) or "none"])
    return markdown(["Kind", f"Within {limit}×", "The others"], lines)


def compiling(seconds: dict[str, float]) -> str:
    def label(name: str) -> str:
        return f"`#include <{name}>` alone" if "/" in name else f"`bench/sides/{name}_side.cpp`"

    return markdown(["File", "Seconds"], ([label(name), f"{s:.1f}"] for name, s in seconds.items()))


BUILDS = {
    "weft": "Header-only, `-O3 -march=native`",
    COMPILED: "`weft::compiled`, plain `-O2`",
    COMPILED_DEBUG: "`weft::compiled`, `-O0`",
    BASELINE: "Header-only, plain `-O2`",
    DEBUG: "Header-only, `-O0`",
}


def builds_by_family(tables: dict[str, Table]) -> str:
    def row(family: str) -> list[str]:
        views = [
            {
                case: ratio
                for side, table in tables.items()
                for case, ratio in ratios(table, ["weft"], build).items()
                if builds.family_of(side, case) == family
            }
            for build in compiled
        ]
        return [family, str(len(views[0])), *map(summary, views)]

    compiled = (COMPILED, COMPILED_DEBUG)
    header = ["Against the native build", "Cases", *(BUILDS[build] for build in compiled)]
    return markdown(header, map(row, builds.FAMILIES))


def builds_by_size(tables: dict[str, Table]) -> str:
    rows = (
        [BUILDS[side], *(summary(ratios(table, ["weft"], side)) for table in tables.values())]
        for side in (COMPILED, COMPILED_DEBUG, BASELINE)
    )
    return markdown(["Against the native build", *(f"{n}²" for n in tables)], rows)


def screening(table: Table) -> str:
    time = {side: cases["screen"]["real_time"] for side, cases in table.items()}
    rows = ([BUILDS[s], number(t / 1e3), times(t / time["weft"])] for s, t in time.items())
    return markdown(["Build", "Milliseconds", "Of the native time"], rows)


def compiling_users(seconds: dict[str, dict[str, float]]) -> str:
    rows = (
        [file, f"{s[BASELINE]:.1f}", f"{s[COMPILED]:.1f}", f"{s[COMPILED] / s[BASELINE]:.0%}"]
        for file, s in seconds.items()
    )
    return markdown(["Seconds at `-O2`", "Header-only", "`weft::compiled`", "Share"], rows)


def solvers(table: Table) -> str:
    by_peer = {peer: ratios(table, [peer]) for peer in PEERS if peer in table}
    rows = [
        [case, *(time_of(table, side, case) for side in table)]
        + [times(by_case[case]) for by_case in by_peer.values()]
        for case in table["weft"]
    ]
    return markdown(["Microseconds", *table, *(f"Against {peer}" for peer in by_peer)], rows)


def solvers_summary(table: Table) -> str:
    return overall({f"cases against {peer}": ratios(table, [peer]) for peer in PEERS})


# For each part, the writer of each of its blocks.
WRITERS: dict[str, dict[str, Callable[[Any], str]]] = {
    "scoreboard": {"readme": readme, "headline": headline, "cases": cases, "bandwidth": bandwidth},
    "scaling": {"scaling": scaling},
    "threads": {"threads": threads.speedups},
    "paused": {"paused": paused},
    "sweep": {"sweep": lambda tables: against_numpy("Input", tables)},
    "costs": {"costs": costs},
    "small": {"small_summary": small.overall, "small": small.cases},
    "batches": {"batches": report_programs.programs},
    "loops": {
        "loops_summary": report_programs.programs_summary,
        "loops": report_programs.programs,
    },
    "small_ops": {
        "small_ops_summary": report_small_ops.summary,
        "small_ops": report_small_ops.calls,
    },
    "ops": {"families": families, "ops": side_by_side},
    "tads": {"tads_summary": report_programs.tads_summary, "tads": report_programs.tads},
    "programs": {
        "programs_summary": report_programs.programs_summary,
        "programs": report_programs.programs,
    },
    "lazily": {"lazily_summary": report_lazily.summary, "lazily": report_lazily.programs},
    "gradients": {
        "gradients_summary": report_gradients.summary,
        "gradients": report_gradients.cases,
        "gradients_by_hand": report_gradients.by_hand,
        "gradients_memory": report_gradients.memory,
    },
    "matmul": {"matmul_summary": report_programs.matmul_summary, "matmul": report_programs.matmul},
    "fft": {
        "fft_summary": report_fft.builds,
        "fft_cases": report_fft.cases,
        "fft_libraries": report_fft.libraries,
    },
    "solvers": {"solvers_summary": solvers_summary, "solvers": solvers},
    "models": {
        "models_summary": report_programs.models_summary,
        "models": report_programs.model_times,
        "starts": report_programs.model_starts,
    },
    "files": {"files": files},
    "accuracy": {"accuracy": accuracy},
    "compiling": {"compiling": compiling},
    "builds": {"builds": builds_by_family},
    "builds_by_size": {"builds_by_size": builds_by_size},
    "screening": {"screening": screening},
    "compiling_users": {"compiling_users": compiling_users},
}


def gpu_scoreboard(tables: dict[str, Table], compiled: str) -> dict[str, str]:
    rows = [
        [label, *(summary(ratios(table, [side])) for table in tables.values())]
        for label, side in (("PyTorch eager", "PyTorch"), (f"`{compiled}`, fused", compiled))
    ]
    return {
        "gpu_headline": markdown(["weft against", *(f"{n}²" for n in tables)], rows),
        "gpu_cases": side_by_side(tables, ("weft", "PyTorch")),
        "gpu_bandwidth": bandwidth(tables),
    }


def gpu_case_by_case(name: str, label: str, table: Table) -> dict[str, str]:
    """The blocks `name` and `name_summary`, against the fastest of the other sides."""
    by_case = ratios(table, [side for side in table if side != "weft"])
    rows = (
        [case, *(time_of(table, side, case) for side in table), times(ratio)]
        for case, ratio in by_case.items()
    )
    return {
        f"{name}_summary": overall({label: by_case}),
        name: markdown(["Case", *table, "Ratio"], rows),
    }
