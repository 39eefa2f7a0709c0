"""The inputs of the programs of lazily_side.cpp."""

from collections.abc import Callable

from inputs import Array, doubles, uniform

INPUTS: dict[str, Callable[[], list[Array]]] = {
    "diffusion": lambda: [doubles("x", 600, 600)],
    "acoustics": lambda: [uniform("x", 128, 128, 128)],
    "limited_diffusion": lambda: [doubles("x", 60, 200, 200)],
    "cavity": lambda: [doubles("x", 64, 64)],
    "phase_field": lambda: [uniform("x", 512, 512)],
    "moist_air": lambda: [
        30 * doubles("x", 1000000),
        0.5 * doubles("y", 1000000) + 0.5,
        300 * doubles("k", 1000000) + 700,
    ],
    "neurons": lambda: [3 * doubles("x", 100000)],
    "potential": lambda: [uniform(stream, 2000) for stream in ("x", "y", "k")],
    "normalise_rows": lambda: [uniform("x", 8192, 768), uniform("y", 768), uniform("k", 768)],
    "converge": lambda: [doubles("x", 128, 128)],
    "springs": lambda: [doubles("x", 16)],
}
