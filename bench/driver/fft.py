"""The cases of fft_cases.hpp for NumPy and SciPy. Each name is the function, type and shape."""

import numpy as np

from inputs import Array, uniform

GROUPS = {
    "Batched 1-D": [
        "fft_c64_16384x64",
        "fft_c64_1024x1024",
        "fft_c128_1000x1000",
        "ifft_c128_64x8192",
        "rfft_f32_2048x512",
        "irfft_c128_512x1025",
        "rfft_f64_512x1001",
        "fft_c128_1048576",
    ],
    "2-D": [
        "fft2_c64_1024x1024",
        "fft2_c128_256x256",
        "ifft2_c128_64x96x96",
        "rfft2_f32_1080x1920",
        "irfft2_c128_1024x513",
    ],
    "Primes": [
        "fft_c128_8192x31",
        "fft_c64_1024x251",
        "fft_c128_64x1009",
        "rfft_f64_32x4099",
        "fft_c128_100003",
    ],
}
CASES = [case for group in GROUPS.values() for case in group]
LIBRARIES = ("KissFFT", "Eigen")

_TYPES = {"f32": np.float32, "f64": np.float64, "c64": np.complex64, "c128": np.complex128}


def is_single(case: str) -> bool:
    return case.split("_")[1] in ("f32", "c64")


def statements(library: str) -> dict[str, str]:
    workers = ", workers=2" if library == "scipy" else ""
    return {case: f"lib.{case.split('_')[0]}({case}{workers})" for case in CASES}


def _input(case: str) -> Array:
    _, kind, sizes = case.split("_")
    shape = map(int, sizes.split("x"))
    if kind.startswith("f"):
        return uniform("x", *shape).astype(_TYPES[kind])
    return uniform("x", *shape, 2).view(np.complex64)[..., 0].astype(_TYPES[kind])


def inputs() -> dict[str, Array]:
    return {case: _input(case) for case in CASES}
