"""The programs of lazily_side.cpp under `jax.jit`. Each is traced whole, with its loops."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array
from jax.lax import fori_loop, while_loop

from lazily import INPUTS

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")

Pair = tuple[Array, Array]
IN, LO, HI = slice(1, -1), slice(None, -2), slice(2, None)


def around(t: Array) -> Array:
    return t[..., LO, IN] + t[..., HI, IN] + t[..., IN, LO] + t[..., IN, HI]


def diffusion(start: Array) -> Array:
    def step(_: int, heat: Array) -> Array:
        return heat.at[IN, IN].set(heat[IN, IN] + 0.2 * (around(heat) - 4 * heat[IN, IN]))

    return fori_loop(0, 40, step, start)


def acoustics(start: Array) -> Array:
    def advance(earlier: Array, now: Array) -> Array:
        neighbours = now[LO, IN, IN] + now[HI, IN, IN] + around(now[IN])
        later = 0.125 * neighbours + 1.25 * now[IN, IN, IN] - earlier[IN, IN, IN]
        return earlier.at[IN, IN, IN].set(later)

    # XLA would copy arrays that swap places in a loop's state.
    def two_steps(_: int, state: Pair) -> Pair:
        later = advance(*state)
        return later, advance(state[1], later)

    return fori_loop(0, 8, two_steps, (start, start))[1]


def limited_diffusion(field: Array) -> Array:
    inner = field[:, IN, IN]
    curvature = 4 * inner - around(field)

    def limited(flux: Array, slope: Array) -> Array:
        return jnp.where(flux * slope > 0, 0, flux)

    south = limited(*(t[:, 1:, IN] - t[:, :-1, IN] for t in (curvature, inner)))
    east = limited(*(t[:, IN, 1:] - t[:, IN, :-1] for t in (curvature, inner)))
    outflow = south[:, 1:] - south[:, :-1] + east[:, :, 1:] - east[:, :, :-1]
    return inner[:, IN, IN] - 0.025 * outflow


def cavity(start: Array) -> Array:
    def down(t: Array) -> Array:
        return t[HI, IN] - t[LO, IN]

    def across(t: Array) -> Array:
        return t[IN, HI] - t[IN, LO]

    def step(_: int, state: Pair) -> Pair:
        stream, old = state
        for _ in range(6):
            stream = stream.at[IN, IN].set(0.25 * (around(stream) + old[IN, IN]))
        old = old.at[0].set(-2 * stream[1]).at[-1].set(-2 * stream[-2] - 2)
        old = old.at[:, 0].set(-2 * stream[:, 1]).at[:, -1].set(-2 * stream[:, -2])
        carried = down(stream) * across(old) - across(stream) * down(old)
        return stream, old.at[IN, IN].set(0.2 * (old[IN, IN] + around(old)) - 0.01 * carried)

    return fori_loop(0, 50, step, (jnp.zeros_like(start), start))[0]


def phase_field(start: Array) -> Array:
    def step(_: int, phase: Array) -> Array:
        neighbours = sum(jnp.roll(phase, shift, axis) for axis in (0, 1) for shift in (1, -1))
        return phase + 0.1 * (neighbours - 3 * phase - phase * phase * phase)

    return fori_loop(0, 30, step, start)


def moist_air(celsius: Array, humidity: Array, pressure: Array) -> Array:
    kelvin = celsius + 273.15
    vapour = humidity * 6.112 * jnp.exp(17.67 * celsius / (celsius + 243.5))
    mixing = 0.622 * vapour / (pressure - vapour)
    condensing = 2840 / (3.5 * jnp.log(kelvin) - jnp.log(vapour) - 4.805) + 55
    dry = kelvin * (1000 / pressure) ** (0.2854 * (1 - 0.28 * mixing))
    return dry * jnp.exp((3376 / condensing - 2.54) * mixing * (1 + 0.81 * mixing))


def neurons(drive: Array) -> Array:
    def step(_: int, state: Pair) -> Pair:
        voltage, spikes = state
        voltage += 0.1 * (drive - voltage)
        fired = voltage > 1
        return jnp.where(fired, 0, voltage), spikes + fired

    return fori_loop(0, 100, step, (jnp.zeros_like(drive), jnp.zeros_like(drive)))[1]


def potential(x: Array, y: Array, charge: Array) -> Array:
    dx, dy = x[:, None] - x, y[:, None] - y
    return (charge / jnp.sqrt(dx * dx + dy * dy + 0.01)).sum(1)


def normalise_rows(x: Array, gain: Array, bias: Array) -> Array:
    centre, variance = x.mean(1, keepdims=True), x.var(1, keepdims=True)
    return (x - centre) / jnp.sqrt(variance + 1e-5) * gain + bias


def converge(source: Array) -> Array:
    def sweep(state: Pair) -> Pair:
        solution = state[0]
        better = 0.23 * around(solution) + source[IN, IN]
        return solution.at[IN, IN].set(better), jnp.abs(better - solution[IN, IN]).max()

    return while_loop(lambda state: state[1] > 1e-9, sweep, (jnp.zeros_like(source), 1.0))[0]


def springs(start: Array) -> Array:
    def step(_: int, state: Pair) -> Pair:
        x, speed = state
        speed -= 0.01 * (x + x * x * x + 0.05 * speed)
        return x + 0.01 * speed, speed

    x, speed = fori_loop(0, 2000, step, (start, jnp.zeros_like(start)))
    return x * x + speed * speed


def calls(case: str) -> dict[str, Callable[[], object]]:
    """The idioms of a case. JAX returns before its work is done, unless it is told to wait."""
    program, inputs = jax.jit(globals()[case]), jax.device_put(INPUTS[case]())
    return {"jit": lambda: program(*inputs).block_until_ready()}
