"""The tables of whole programs, products and models."""

from models import IN_FLOAT
from sides import Figures, Table
from tables import (
    COMPILED,
    LAZILY,
    ONNX,
    PEERS,
    TORCH_COMPILE,
    markdown,
    number,
    overall,
    ratios,
    time_of,
    times,
)

TAD_PEERS = ("NumPy", "PyTorch", TORCH_COMPILE)


def tads_summary(tables: dict[str, Table]) -> str:
    return overall({f"programs at {n}²": ratios(table, TAD_PEERS) for n, table in tables.items()})


def tads(tables: dict[str, Table]) -> str:
    rows = (
        [f"{case}, {n}²", *(time_of(table, side, case) for side in ("weft", *TAD_PEERS))]
        + [times(ratio)]
        + [f"{table['weft'][case]['real_time'] / table['memcpy']['memcpy']['real_time']:.2f}"]
        for n, table in tables.items()
        for case, ratio in ratios(table, TAD_PEERS).items()
    )
    return markdown(["Case", "weft", *TAD_PEERS, "Ratio", "Time of weft over `memcpy`"], rows)


def against_peers(table: Table) -> dict[str, dict[str, float]]:
    """Eager weft against each peer, and then `lazily` if it is one of the sides."""
    peers = [side for side in table if side not in ("weft", LAZILY)]
    views = {f"against {peer}": ratios(table, [peer]) for peer in peers}
    if LAZILY in table:
        views |= {f"in {LAZILY}, against {peer}": ratios(table, [peer], LAZILY) for peer in peers}
        views[f"in {LAZILY}, against eager weft"] = ratios(table, ["weft"], LAZILY)
    return views


def programs_summary(table: Table) -> str:
    return overall({f"programs {label}": view for label, view in against_peers(table).items()})


def programs(table: Table) -> str:
    views = against_peers(table)
    rows = [
        [case, *(number(table[side][case]["real_time"] / 1e3) for side in table)]
        + [times(view[case]) for view in views.values()]
        for case in table["weft"]
    ]
    return markdown(["Program", *table, *(label[0].upper() + label[1:] for label in views)], rows)


def against_blas(table: Table) -> dict[str, float]:
    return ratios(table, [side for side in table if side.startswith(PEERS[2:])])


def matmul_summary(table: Table) -> str:
    return overall({"products against the faster of OpenBLAS and MKL": against_blas(table)})


def matmul(table: Table) -> str:
    rows = [
        [case, *(time_of(table, side, case) for side in table), times(ratio)]
        for case, ratio in against_blas(table).items()
    ]
    return markdown(["Case", *table, "Against the faster BLAS"], rows)


def merged(results: dict[str, dict[str, Table]], kind: str) -> Table:
    table: Table = {}
    for result in results.values():
        for side, figures in result[kind].items():
            table.setdefault(side, {}).update(figures)
    return table


def models_summary(results: dict[str, dict[str, Table]]) -> str:
    table = merged({case: results[case] for case in results if case in IN_FLOAT}, "times")
    views = {
        "cases in `float` against PyTorch": ratios(table, ["PyTorch"]),
        "cases in `float`, compiled, against PyTorch": ratios(table, ["PyTorch"], COMPILED),
        f"cases in `float` against {ONNX}": ratios(table, [ONNX]),
    }
    return overall(views)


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
