"""The cases of matmul_side.cpp for NumPy and PyTorch."""

import numpy as np

from inputs import Array, uniform

# Each product, and the shapes of its a and b.
_PRODUCTS: dict[str, tuple[str, tuple[int, ...], tuple[int, ...] | None]] = {
    "square": ("a @ b", (1024, 1024), (1024, 1024)),
    "square_transposed": ("a @ b.T", (1024, 1024), (1024, 1024)),
    "square_f64": ("a @ b", (1024, 1024), (1024, 1024)),
    "square_256": ("a @ b", (256, 256), (256, 256)),
    "matrix_vector": ("b @ a", (4096,), (4096, 4096)),
    "vector_matrix": ("a @ b", (4096,), (4096, 4096)),
    "eight_rows": ("a @ b", (8, 4096), (4096, 4096)),
    "linear_16_rows": ("a @ b.T", (16, 384), (1536, 384)),
    "linear_2048_rows": ("a @ b.T", (2048, 384), (1536, 384)),
    "gram_f64": ("a.T @ a", (4000, 500), None),
    "tall": ("a @ b", (100000, 16), (16, 32)),
    "points": ("a @ b", (1000000, 3), (3, 3)),
    "batch_of_64": ("a @ b", (256, 64, 64), (256, 64, 64)),
    "batch_of_4": ("a @ b", (200000, 4, 4), (200000, 4, 4)),
}

CASES = {
    name: " @ ".join(f"{name}_{factor}" for factor in product.split(" @ "))
    for name, (product, _, _) in _PRODUCTS.items()
}


def inputs() -> dict[str, Array]:
    return {
        f"{name}_{factor}": uniform(stream, *shape).astype(
            np.float64 if name.endswith("f64") else np.float32
        )
        for name, (_, *shapes) in _PRODUCTS.items()
        for factor, stream, shape in zip("ab", "xy", shapes, strict=True)
        if shape
    }
