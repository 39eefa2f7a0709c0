"""The names of the sides, and what every table is made of. A ratio is their time over weft's."""

from collections.abc import Iterable
from statistics import geometric_mean

from sides import Table

PEERS = ("Eigen", "xtensor", "NumPy", "PyTorch")
BASELINE = "weft, plain -O2"
COMPILED = "compiled, plain -O2"
COMPILED_DEBUG = "compiled, -O0"
DEBUG = "weft, -O0"
TORCH_COMPILE = "`torch.compile`"
LAZILY = "`lazily`"
LAZILY_COMPILED = "`lazily`, compiled"
LAZILY_INTERPRETED = "`lazily`, `WEFT_JIT=0`"
BY_HAND = {"eager": "By hand", "lazily": "By hand, `lazily`"}
JAX = "`jax.jit`"
ONNX = "ONNX Runtime"
KEEPING_PAGES = ", keeping pages"


def markdown(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    titles = list(header)
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.0f}×"


def ratios(table: Table, peers: Iterable[str] = PEERS, weft: str = "weft") -> dict[str, float]:
    """Each case against the fastest of `peers` that has it."""
    rivals = [table[peer] for peer in peers if peer in table]
    return {
        case: min(theirs) / own["real_time"]
        for case, own in table[weft].items()
        if (theirs := [rival[case]["real_time"] for rival in rivals if case in rival])
    }


def summary(by_case: dict[str, float]) -> str:
    if not by_case:
        return ""
    if len(by_case) == 1:
        return times(*by_case.values())
    worst = min(by_case, key=lambda case: by_case[case])
    return f"**{times(geometric_mean(by_case.values()))}** (worst {times(by_case[worst])}, {worst})"


def overall(views: dict[str, dict[str, float]]) -> str:
    """A line for each view that has cases. Its label follows their count."""
    return "\n".join(
        f"- {len(by_case)} {label}: {summary(by_case)}"
        for label, by_case in views.items()
        if by_case
    )


def time_of(table: Table, side: str, case: str) -> str:
    return number(table[side][case]["real_time"]) if case in table.get(side, {}) else "–"
