"""The tables of the part `lazily`."""

from sides import Table
from tables import (
    JAX,
    LAZILY,
    LAZILY_COMPILED,
    LAZILY_INTERPRETED,
    TORCH_COMPILE,
    markdown,
    number,
    overall,
    ratios,
    time_of,
    times,
)

RIVALS = {"eager weft": "weft", JAX: JAX, "Numba's loops": "Numba"}
FIRST_CALLS = {LAZILY: "longer", "weft": "eagerly", JAX: f"under {JAX}", "Numba": "in Numba"}


def first_call(table: Table, side: str, case: str) -> float:
    """The milliseconds by which the first call is longer than a later one."""
    figures = table[side][case]
    return max(0, figures["first_time"] - figures["real_time"]) / 1e3


def summary(table: Table) -> str:
    views = {
        f"programs against {name}": ratios(table, [side], LAZILY) for name, side in RIVALS.items()
    }
    builds = {"with `weft::compiled`": LAZILY_COMPILED, "with `WEFT_JIT=0`": LAZILY_INTERPRETED}
    for name, side in builds.items():
        views[f"programs {name}, against {JAX}"] = ratios(table, [JAX], side)
    longest = (
        f"{max((first_call(table, side, case) for case in table[side]), default=0):.0f} ms {words}"
        for side, words in FIRST_CALLS.items()
        if side in table
    )
    return f"{overall(views)}\n- The first call takes at most {', '.join(longest)}"


def programs(table: Table) -> str:
    views = {
        f"Against {name}": ratios(table, [side], LAZILY)
        for name, side in RIVALS.items()
        if side in table
    }
    rows = (
        [case, *(number(figures[case]["real_time"] / 1e3) for figures in table.values())]
        + [times(view[case]) for view in views.values()]
        + [f"{first_call(table, LAZILY, case):.1f}"]
        for case in table[LAZILY]
    )
    return markdown(["Milliseconds", *table, *views, "First call, extra"], rows)


def on_gpu(table: Table) -> dict[str, str]:
    by_case = ratios(table, [TORCH_COMPILE], LAZILY)
    firsts = {side: {c: first_call(table, side, c) for c in by_case} for side in table}
    views = {
        f"programs in `{name}`, against {TORCH_COMPILE}": {
            case: ratio for case, ratio in by_case.items() if case.endswith("_bf16") == is_half
        }
        for name, is_half in (("float", False), ("bfloat16", True))
    }
    views["cases against eager weft"] = ratios(table, ["weft"], LAZILY)
    views[f"first calls against those of {TORCH_COMPILE}"] = {
        case: table[TORCH_COMPILE][case]["first_time"] / table[LAZILY][case]["first_time"]
        for case in by_case
    }
    rows = (
        [case, *(time_of(table, side, case) for side in table), times(ratio)]
        + [f"{firsts[side][case]:.0f}" for side in (LAZILY, TORCH_COMPILE)]
        for case, ratio in by_case.items()
    )
    head = ["Microseconds", *table, "Ratio", "First call, extra ms", f"Of {TORCH_COMPILE}"]
    return {"gpu_lazily_summary": overall(views), "gpu_lazily": markdown(head, rows)}
