"""The time of every public op on a few elements. A row is a family, a call and its nanoseconds."""

from statistics import median

from tables import markdown

COLUMNS = ("3 elements", "9", "64", "3, strided", "9, strided", "64, strided")
SLOWEST_SHOWN = 5


def nanoseconds(row: list[str]) -> list[float]:
    return [float(time) for time in row[2:]]


def families_of(rows: list[list[str]]) -> dict[str, list[list[str]]]:
    names = dict.fromkeys(row[0] for row in rows)
    return {name: [row for row in rows if row[0] == name] for name in names}


def calls(rows: list[list[str]]) -> str:
    def line(row: list[str]) -> list[str]:
        call = row[1].replace("|", r"\|")
        return [f"`{call}`", *(f"{time:.0f}" for time in nanoseconds(row))]

    return "\n\n".join(
        markdown([name, *COLUMNS], map(line, family)) for name, family in families_of(rows).items()
    )


def summary(rows: list[list[str]]) -> str:
    medians = [f"{median(column):.0f}" for column in zip(*map(nanoseconds, rows), strict=True)]
    at_nine = sorted(((nanoseconds(row)[1], row[1]) for row in rows), reverse=True)
    slowest = ", ".join(f"`{call}` {time:.0f}" for time, call in at_nine[:SLOWEST_SHOWN])
    table = markdown(["Nanoseconds", *COLUMNS], [[f"The median of {len(rows)} calls", *medians]])
    return f"{table}\n\nThe slowest on 9 dense elements: {slowest}."
