"""The sides that are built both header-only and on `weft::compiled`, and their cases' families."""

import re

import ops

N = 2048

# Each side's name in CMakeLists.txt, and its argument.
SIDES = {
    "weft": str(N),
    "ops": str(N),
    "tads": str(N),
    "matmul": "weft",
    "fft": "1",
    "solvers": "weft",
    "layers": "1",
    "programs": "programs",
}
# One 4 × 4 matrix is no large input.
SMALL_CASES = r"\w+_1_4_4"

LAYERS = [
    "gelu",
    "linear",
    "layer_norm",
    "group_norm",
    "batch_norm",
    "conv2d",
    "depthwise",
    "conv_transpose2d",
    "max_pool2d",
    "avg_pool2d",
    "bilinear",
    "attention",
    "rotary",
]


def _cases_of(*families: str) -> str:
    return "|".join(case for family in families for case in ops.FAMILIES[family])


# For each family, a regular expression for its cases in each side.
FAMILIES = {
    "Element-wise": {
        "weft": r"add\w*|greater_scalar|equal_i32|tad_\w+|bool_\w+|mask_where|mask_fill"
        "|div_scalar_i32|exp|fused_chain",
        "ops": _cases_of("Math") + "|add_f16|to_f16",
    },
    "Reductions": {
        "weft": r"sum\w*|argmax_\w+|any_dim1|count",
        "ops": _cases_of("Softmax") + "|nanmean|nanstd",
    },
    "Scans": {"ops": _cases_of("Scans")},
    "Sorts and quantiles": {"ops": _cases_of("Sorting", "Top k") + "|median|nanmedian|quartiles"},
    "Searches and counts": {"ops": "searchsorted|unique|bincount|isin|histogram"},
    "Indexing and copies": {
        "weft": r"mask_select|argwhere|(gather|scatter|select|cat|slice)_\w+|transpose|hwc_to_chw",
        "ops": r"pad|roll|tril|repeat\w*",
    },
    "Signals and windows": {"ops": r"interp|convolve|gradient|trapezoid|rolling_\w+"},
    "Random numbers": {"ops": "uniform|normal|integers|permutation"},
    "`fuse_tads`": {"tads": ".+"},
    "Matrix products": {"matmul": ".+"},
    "Fourier transforms": {"fft": ".+"},
    "Solvers": {"solvers": ".+"},
    "Neural-network layers": {"layers": ".+"},
    "Whole programs": {"programs": ".+"},
}


def family_of(side: str, case: str) -> str:
    for family, patterns in FAMILIES.items():
        if side in patterns and re.fullmatch(patterns[side], case):
            return family
    raise ValueError(f"{case} of {side}_side is in no family")
