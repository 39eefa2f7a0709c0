"""The losses of gradients.hpp under `jax.jit`."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.linalg import solve_triangular

from gradients import CASES, HEAD_FEATURES, STEPS, loss_of
from lazily_jax import IN, around

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")


def linear(x: Array, weight: Array, bias: Array) -> Array:
    return x @ weight.T + bias


def layer_norm(x: Array, gain: Array, bias: Array) -> Array:
    return jax.nn.standardize(x, epsilon=1e-5) * gain + bias


def cross_entropy(logits: Array, labels: Array) -> Array:
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()


def mlp(p: list[Array], x: Array, labels: Array) -> Array:
    return cross_entropy(linear(jax.nn.relu(linear(x, p[0], p[1])), p[2], p[3]), labels)


def cnn(p: list[Array], images: Array, labels: Array) -> Array:
    # Channels come last, as in Flax, since XLA's convolutions on a CPU want them there.
    def stage(x: Array, weight: Array, bias: Array) -> Array:
        axes = ("NHWC", "OIHW", "NHWC")
        sums = lax.conv_general_dilated(x, weight, (1, 1), "SAME", dimension_numbers=axes)
        batch, side, _, channels = sums.shape
        # The gradient of `reduce_window` is much slower than that of this maximum.
        windows = jax.nn.relu(sums + bias).reshape(batch, side // 2, 2, side // 2, 2, channels)
        return windows.max((2, 4))

    maps = stage(stage(images.transpose(0, 2, 3, 1), p[0], p[1]), p[2], p[3])
    flat = maps.transpose(0, 3, 1, 2).reshape(len(images), -1)
    return cross_entropy(linear(flat, p[4], p[5]), labels)


def block(p: list[Array], x: Array, wanted: Array) -> Array:
    roles = linear(layer_norm(x, p[0], p[1]), p[2], p[3])
    q, k, v = (role.reshape(*x.shape[:2], -1, HEAD_FEATURES) for role in jnp.split(roles, 3, -1))
    heads = jax.nn.dot_product_attention(q, k, v, is_causal=True)
    mixed = x + linear(heads.reshape(x.shape), p[4], p[5])
    wide = jax.nn.gelu(linear(layer_norm(mixed, p[6], p[7]), p[8], p[9]), approximate=False)
    return jnp.square(mixed + linear(wide, p[10], p[11]) - wanted).mean()


def process(p: list[Array], x: Array, y: Array) -> Array:
    n = len(x)
    scaled = x / jnp.exp(p[0])
    halves = 0.5 * jnp.square(scaled).sum(1)
    kernel = jnp.exp(scaled @ scaled.T - halves[:, None] - halves + p[1])
    factor = jnp.linalg.cholesky(kernel + jnp.exp(p[2]) * jnp.eye(n))
    whitened = solve_triangular(factor, y, lower=True)
    constant = 0.5 * n * math.log(2 * math.pi)
    return 0.5 * jnp.square(whitened).sum() + jnp.log(factor.diagonal()).sum() + constant


def heat(p: list[Array], observed: Array) -> Array:
    # Padding is quicker to differentiate than `u.at[IN, IN].add`.
    def advance(_: int, u: Array) -> Array:
        return u + jnp.pad(p[1] * (around(u) - 4 * u[IN, IN]), 1)

    return jnp.square(lax.fori_loop(0, STEPS, advance, p[0]) - observed).mean()


def step(case: str) -> Callable[[], object]:
    """JAX returns before its work is done, unless it is told to wait."""
    program = jax.jit(jax.value_and_grad(globals()[loss_of(case)]))
    parameters, data = jax.device_put(CASES[case]())
    return lambda: jax.block_until_ready(program(parameters, *data))
