"""The tables of whole programs, products and models."""

from models import IN_FLOAT
from sides import Figures, Table
from tables import (
    COMPILED,
    ONNX,
    PEERS,
    TORCH_COMPILE,
    markdown,
    number,
    ratios,
    summary,
    time_of,
    times,
)


def tads(tables: dict[str, Table]) -> str:
    peers = ("NumPy", "PyTorch", TORCH_COMPILE)
    rows = (
        [f"{case}, {n}²", *(time_of(table, side, case) for side in ("weft", *peers)), times(ratio)]
        + [f"{table['weft'][case]['real_time'] / table['memcpy']['memcpy']['real_time']:.2f}"]
        for n, table in tables.items()
        for case, ratio in ratios(table, peers).items()
    )
    return markdown(["Case", "weft", *peers, "Ratio", "Time of weft over `memcpy`"], rows)


def programs(table: Table) -> str:
    peers = [side for side in table if side != "weft"]
    views = [ratios(table, [peer]) for peer in peers]
    rows = [
        [case, *(number(table[side][case]["real_time"] / 1e3) for side in table)]
        + [times(view[case]) for view in views]
        for case in table["weft"]
    ]
    rows.append(["All", *("" for _ in table), *map(summary, views)])
    return markdown(["Program", *table, *(f"Against {peer}" for peer in peers)], rows)


def matmul(table: Table) -> str:
    blas = ratios(table, [side for side in table if side.startswith(PEERS[2:])])
    rows = [
        [case, *(time_of(table, side, case) for side in table), times(ratio)]
        for case, ratio in blas.items()
    ]
    rows.append(["All", *("" for _ in table), summary(blas)])
    return markdown(["Case", *table, "Against the faster BLAS"], rows)


def merged(results: dict[str, dict[str, Table]], kind: str) -> Table:
    table: Table = {}
    for result in results.values():
        for side, figures in result[kind].items():
            table.setdefault(side, {}).update(figures)
    return table


def model_times(results: dict[str, dict[str, Table]]) -> str:
    table = merged(results, "times")
    views = {
        "Against PyTorch": ratios(table, ["PyTorch"]),
        "The same, compiled": ratios(table, ["PyTorch"], COMPILED),
        f"Against {ONNX}": ratios(table, [ONNX]),
    }
    rows = [
        [case, *(number(t[case]["real_time"] / 1e3) if case in t else "–" for t in table.values())]
        + [times(view[case]) if case in view else "–" for view in views.values()]
        for case in results
    ]
    in_float = ({c: r for c, r in view.items() if c in IN_FLOAT} for view in views.values())
    rows.append(["All in `float`", *("" for _ in table), *map(summary, in_float)])
    return markdown(["Milliseconds", *table, *views], rows)


def model_starts(results: dict[str, dict[str, Table]]) -> str:
    table = merged(results, "starts")

    def cell(figures: Figures | None) -> str:
        return (
            f"{figures['seconds']:.2f} s, {figures['peak_bytes'] / 1e6:.0f} MB" if figures else "–"
        )

    rows = [[case, *(cell(t.get(case)) for t in table.values())] for case in results]
    sizes = (max(figures["code_bytes"] for figures in t.values()) for t in table.values())
    rows.append(["Program and libraries", *(f"{number(size / 1e6)} MB" for size in sizes)])
    return markdown(["First result, peak memory", *table], rows)
