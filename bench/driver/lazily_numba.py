"""The programs of lazily_side.cpp as Numba's users write them: loops, fused by hand.

Inner loops count from zero. Numba then sees that no index is negative, and can vectorise them.
"""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np
from numba import prange

from inputs import Array
from lazily import INPUTS

f32 = np.float32
jit = partial(numba.njit, fastmath=True, error_model="numpy")


def _around(t: Array, i: int, j: int) -> float:
    total: float = t[i, j + 1] + t[i + 2, j + 1] + t[i + 1, j] + t[i + 1, j + 2]
    return total


def _limited(flux: float, slope: float) -> float:
    return 0.0 if flux * slope > 0 else flux


# `around` adds the four neighbours of `t[i + 1, j + 1]`.
around, limited = jit(_around, inline="always"), jit(_limited, inline="always")


def diffusion(start: Array) -> Array:
    heat, later = start.copy(), start.copy()
    for _ in range(40):
        for i in prange(heat.shape[0] - 2):
            for j in range(heat.shape[1] - 2):
                here = heat[i + 1, j + 1]
                later[i + 1, j + 1] = here + 0.2 * (around(heat, i, j) - 4 * here)
        heat, later = later, heat
    return heat


def acoustics(start: Array) -> Array:
    earlier, now = start.copy(), start.copy()
    for _ in range(16):
        for k in prange(now.shape[0] - 2):
            below, level, above, result = now[k], now[k + 1], now[k + 2], earlier[k + 1]
            for i in range(now.shape[1] - 2):
                for j in range(now.shape[2] - 2):
                    neighbours = below[i + 1, j + 1] + above[i + 1, j + 1] + around(level, i, j)
                    pulled = f32(0.125) * neighbours + f32(1.25) * level[i + 1, j + 1]
                    result[i + 1, j + 1] = pulled - result[i + 1, j + 1]
        earlier, now = now, earlier
    return now


def limited_diffusion(field: Array) -> Array:
    levels, rows, cols = field.shape
    result = np.empty((levels, rows - 4, cols - 4))
    for k in prange(levels):
        level, curvature = field[k], np.empty((rows - 2, cols - 2))
        for i in range(rows - 2):
            for j in range(cols - 2):
                curvature[i, j] = 4 * level[i + 1, j + 1] - around(level, i, j)
        for i in range(rows - 4):
            for j in range(cols - 4):
                here, bend = level[i + 2, j + 2], curvature[i + 1, j + 1]
                south = limited(curvature[i + 2, j + 1] - bend, level[i + 3, j + 2] - here)
                north = limited(bend - curvature[i, j + 1], here - level[i + 1, j + 2])
                east = limited(curvature[i + 1, j + 2] - bend, level[i + 2, j + 3] - here)
                west = limited(bend - curvature[i + 1, j], here - level[i + 2, j + 1])
                result[k, i, j] = here - 0.025 * (south - north + east - west)
    return result


def cavity(start: Array) -> Array:
    n = len(start)
    vorticity, old = start.copy(), start.copy()
    stream, spare = np.zeros((n, n)), np.zeros((n, n))
    for _ in range(50):
        vorticity, old = old, vorticity
        for _ in range(6):
            for i in prange(n - 2):
                for j in range(n - 2):
                    spare[i + 1, j + 1] = 0.25 * (around(stream, i, j) + old[i + 1, j + 1])
            stream, spare = spare, stream
        for k in range(n):
            old[0, k], old[-1, k] = -2 * stream[1, k], -2 * stream[-2, k] - 2
            old[k, 0], old[k, -1] = -2 * stream[k, 1], -2 * stream[k, -2]
        for i in prange(n - 2):
            for j in range(n - 2):
                u = stream[i + 2, j + 1] - stream[i, j + 1]
                v = stream[i + 1, j] - stream[i + 1, j + 2]
                carried = u * (old[i + 1, j + 2] - old[i + 1, j])
                carried += v * (old[i + 2, j + 1] - old[i, j + 1])
                spread = 0.2 * (old[i + 1, j + 1] + around(old, i, j))
                vorticity[i + 1, j + 1] = spread - 0.01 * carried
    return stream


def _separated(here: np.float32, neighbours: np.float32) -> np.float32:
    return here + f32(0.1) * (neighbours - f32(3) * here - here * here * here)


separated = jit(_separated, inline="always")


def phase_field(start: Array) -> Array:
    phase, later = start.copy(), np.empty_like(start)
    rows, cols = start.shape
    for _ in range(30):
        for i in prange(rows):
            up, row, down = phase[np.int64(i) - 1], phase[i], phase[(np.int64(i) + 1) % rows]
            for j in range(cols - 2):
                neighbours = up[j + 1] + down[j + 1] + row[j] + row[j + 2]
                later[i, j + 1] = separated(row[j + 1], neighbours)
            for j in (-1, 0):
                later[i, j] = separated(row[j], up[j] + down[j] + row[j - 1] + row[j + 1])
        phase, later = later, phase
    return phase


def moist_air(celsius: Array, humidity: Array, pressure: Array) -> Array:
    result = np.empty_like(celsius)
    for i in prange(len(result)):
        kelvin = celsius[i] + 273.15
        vapour = humidity[i] * 6.112 * np.exp(17.67 * celsius[i] / (celsius[i] + 243.5))
        mixing = 0.622 * vapour / (pressure[i] - vapour)
        condensing = 2840 / (3.5 * np.log(kelvin) - np.log(vapour) - 4.805) + 55
        dry = kelvin * (1000 / pressure[i]) ** (0.2854 * (1 - 0.28 * mixing))
        result[i] = dry * np.exp((3376 / condensing - 2.54) * mixing * (1 + 0.81 * mixing))
    return result


def neurons(drive: Array) -> Array:
    voltage, spikes = np.zeros_like(drive), np.zeros_like(drive)
    for _ in range(100):
        for i in prange(len(drive)):
            charged = voltage[i] + 0.1 * (drive[i] - voltage[i])
            voltage[i] = 0.0 if charged > 1 else charged
            spikes[i] += charged > 1
    return spikes


def potential(x: Array, y: Array, charge: Array) -> Array:
    result = np.empty_like(x)
    for i in prange(len(x)):
        total = f32(0)
        for j in range(len(x)):
            dx, dy = x[i] - x[j], y[i] - y[j]
            total += charge[j] / np.sqrt(dx * dx + dy * dy + f32(0.01))
        result[i] = total
    return result


def normalise_rows(x: Array, gain: Array, bias: Array) -> Array:
    result, cols = np.empty_like(x), x.shape[1]
    for i in prange(len(x)):
        total, squares = f32(0), f32(0)
        for j in range(cols):
            total += x[i, j]
        centre = total / f32(cols)
        for j in range(cols):
            squares += (x[i, j] - centre) * (x[i, j] - centre)
        scale = f32(1) / np.sqrt(squares / f32(cols) + f32(1e-5))
        for j in range(cols):
            result[i, j] = (x[i, j] - centre) * scale * gain[j] + bias[j]
    return result


def converge(source: Array) -> Array:
    solution, better = np.zeros_like(source), np.zeros_like(source)
    # A count of the points that still change vectorises, and their greatest change does not.
    changing = 1
    while changing:
        count = 0
        for i in prange(source.shape[0] - 2):
            for j in range(source.shape[1] - 2):
                value = 0.23 * around(solution, i, j) + source[i + 1, j + 1]
                count += abs(value - solution[i + 1, j + 1]) > 1e-9
                better[i + 1, j + 1] = value
        solution, better, changing = better, solution, count
    return solution


def springs(start: Array) -> Array:
    x, speed = start.copy(), np.zeros_like(start)
    for _ in range(2000):
        for i in range(len(x)):
            speed[i] -= 0.01 * (x[i] + x[i] * x[i] * x[i] + 0.05 * speed[i])
            x[i] += 0.01 * speed[i]
    return np.asarray(x * x + speed * speed)


def calls(case: str) -> dict[str, Callable[[], object]]:
    """The idioms of a case: its loops on one thread, and on all if it has a `prange`."""
    program, inputs = globals()[case], INPUTS[case]()
    idioms: dict[str, Callable[[], object]] = {"serial": partial(jit(program), *inputs)}
    if "prange" in program.__code__.co_names:
        idioms["parallel"] = partial(jit(program, parallel=True), *inputs)
    return idioms
