"""The tables of small matrices and their batches, against Eigen."""

from sides import Table
from tables import COMPILED, markdown, number, ratios, summary, times

SIDES = (2, 3, 4, 6, 8)
# Eigen returns these as a number in a register, and weft as a tensor.
SCALAR_RESULTS = ("sum", "max", "dot")


def by_case(tables: dict[str, Table], peer: str, weft: str = "weft") -> dict[str, float]:
    return {
        f"{case} at {n}": ratio
        for n, table in tables.items()
        for case, ratio in ratios(table, [peer], weft).items()
    }


def overall(tables: dict[str, Table]) -> str:
    against_eigen = by_case(tables, "Eigen")
    of_matrices = {c: r for c, r in against_eigen.items() if c.split()[0] not in SCALAR_RESULTS}
    views = {
        "Every case against `MatrixXd`": against_eigen,
        "Without the sums, maxima and dot products": of_matrices,
        "A Kalman step": {c: r for c, r in against_eigen.items() if c.startswith("kalman")},
        "`weft::compiled` at `-O2` against header-only": by_case(tables, "weft", COMPILED),
    }
    return "\n".join(f"- {label}: {summary(view)}" for label, view in views.items() if view)


def cases(tables: dict[str, Table]) -> str:
    def cell(table: Table, case: str) -> str:
        if case not in table["weft"]:
            return "–"
        ours, theirs = (table[side][case]["real_time"] * 1e3 for side in ("weft", "Eigen"))
        return f"{number(ours)} ({times(theirs / ours)})"

    names = max((list(table["weft"]) for table in tables.values()), key=len)
    rows = ([case, *(cell(table, case) for table in tables.values())] for case in names)
    return markdown(["Case", *(f"n = {n}" for n in tables)], rows)
