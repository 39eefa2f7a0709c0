"""The tables of the Fourier transforms."""

from fft import GROUPS, LIBRARIES
from sides import Table
from tables import BASELINE, COMPILED, markdown, ratios, summary, time_of

BUILDS = ("weft", COMPILED, BASELINE)


def peers_of(table: Table) -> list[str]:
    return [side for side in table if side.startswith(("NumPy", "SciPy"))]


def builds(table: Table) -> str:
    peers = peers_of(table)
    rows = [[build, *(summary(ratios(table, [p], build)) for p in peers)] for build in BUILDS]
    return markdown(["Build", *(f"Against {peer}" for peer in peers)], rows)


def cases(table: Table) -> str:
    rows = [
        [f"`{case}`", *(time_of(table, side, case) for side in table)] for case in table["weft"]
    ]
    return markdown(["Microseconds", *table], rows)


def libraries(table: Table) -> str:
    """weft and the libraries that it might have used, on the cases that all of them have."""
    sides = [side for side in (*LIBRARIES, "weft") if side in table]
    shared = set.intersection(*(set(table[side]) for side in sides))

    def speed(side: str, peer: str, group: list[str]) -> str:
        by_case = ratios(table, [peer], side)
        return summary({case: by_case[case] for case in group if case in shared}).split(" (")[0]

    rows = [
        [f"{side} against {peer}", *(speed(side, peer, group) for group in GROUPS.values())]
        + [speed(side, peer, list(shared))]
        for peer in ("NumPy", "SciPy")
        if peer in table
        for side in sides
    ]
    return markdown(["Speed", *GROUPS, "All"], [[c.strip("*") for c in row] for row in rows])
