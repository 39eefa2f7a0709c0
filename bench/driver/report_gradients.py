"""The tables of the part `gradients`."""

from sides import Table
from tables import (
    BY_HAND,
    JAX,
    LAZILY,
    LAZILY_COMPILED,
    markdown,
    number,
    overall,
    ratios,
    time_of,
    times,
)

RIVALS = {"eager PyTorch": "PyTorch", JAX: JAX, "eager weft": "weft"}


def memory_ratios(table: Table) -> dict[str, float]:
    """PyTorch's peak over weft's. A rise of less than a page counts as one."""

    def peak(side: str, case: str) -> float:
        return max(4096, table[side][case]["peak_bytes"])

    return {case: peak("PyTorch", case) / peak(LAZILY, case) for case in table.get("PyTorch", {})}


def summary(table: Table) -> str:
    views = {
        f"cases against {name}": ratios(table, [side], LAZILY) for name, side in RIVALS.items()
    }
    views["cases with `weft::compiled`, against eager PyTorch"] = ratios(
        table, ["PyTorch"], LAZILY_COMPILED
    )
    views["cases against gradients written by hand"] = ratios(table, BY_HAND.values(), LAZILY)
    views["peaks of memory, PyTorch's over weft's"] = memory_ratios(table)
    return overall(views)


def cases(table: Table) -> str:
    sides = [side for side in table if side not in BY_HAND.values()]
    views = {
        f"Against {name}": ratios(table, [side], LAZILY)
        for name, side in RIVALS.items()
        if side in table
    }
    rows = (
        [case, *(number(table[side][case]["real_time"] / 1e3) for side in sides)]
        + [times(view[case]) for view in views.values()]
        for case in table[LAZILY]
    )
    return markdown(["Milliseconds", *sides, *views], rows)


def by_hand(table: Table) -> str:
    sides = ["weft", LAZILY, *BY_HAND.values()]
    rows = (
        [case, *(time_of(table, side, case) for side in sides), times(ratio)]
        for case, ratio in ratios(table, BY_HAND.values(), LAZILY).items()
    )
    return markdown(["Microseconds", *sides, f"{LAZILY} against the quicker by hand"], rows)


def memory(table: Table) -> str:
    sides = [side for side in ("weft", LAZILY, "PyTorch") if side in table]
    by_case = memory_ratios(table)
    rows = (
        [case, *(number(table[side][case]["peak_bytes"] / 1e6) for side in sides)]
        + [times(by_case[case]) if case in by_case else "–"]
        for case in table[LAZILY]
    )
    return markdown(["Megabytes", *sides, f"PyTorch over {LAZILY}"], rows)


def on_gpu(table: Table) -> dict[str, str]:
    lazy, eager = (ratios(table, ["PyTorch"], side) for side in (LAZILY, "weft"))
    views = {
        f"cases under {LAZILY}, against eager PyTorch": lazy,
        "eager cases against eager PyTorch": eager,
    }
    rows = (
        [case, *(time_of(table, side, case) for side in table), times(ratio), times(eager[case])]
        for case, ratio in lazy.items()
    )
    head = ["Microseconds", *table, f"Ratio of {LAZILY}", "Of eager weft"]
    return {"gpu_gradients_summary": overall(views), "gpu_gradients": markdown(head, rows)}
