"""The cases of ops_side.cpp and files_side.cpp for NumPy and PyTorch."""

from pathlib import Path

import numpy as np

from inputs import Array, below, uniform

# A case has one statement for both, or NumPy's and then PyTorch's. An empty one is no such op.
Cases = dict[str, str | tuple[str, str]]


def _each(functions: str, argument: str) -> Cases:
    return {name: f"lib.{name}({argument})" for name in functions.split()}


def _shifted(axis: int, rest: str) -> str:
    return f"m = wide.max({axis}, keepdims=True); e = wide - m; {rest}"


def _numpy_top(k: int, source: str) -> str:
    return f"lib.sort(lib.partition({source}, -{k})[..., -{k}:])[..., ::-1]"


def _windows(length: int) -> str:
    return f"lib.lib.stride_tricks.sliding_window_view(line, {length})"


FAMILIES: dict[str, Cases] = {
    "Math": {
        **_each("log log2 acosh", "above_one"),
        **_each("log1p tan asin acos atanh", "x"),
        **_each("expm1 sin cos atan sinh cosh tanh asinh round floor sign", "wide"),
        "pow": "lib.pow(above_one, wide)",
        "rsqrt": ("r = lib.sqrt(above_one); lib.reciprocal(r, out=r)", "above_one.rsqrt()"),
        "recip": "lib.reciprocal(above_one)",
        "atan2": "lib.atan2(y, wide)",
        "hypot": "lib.hypot(x, y)",
        "erf": ("", "wide.erf()"),
        "sigmoid": ("1 / (1 + lib.exp(-wide))", "wide.sigmoid()"),
        "isclose": "lib.isclose(x, y, 0.125, 0)",
        "log1p_f64": "lib.log1p(y64)",
        "sin_f64": "lib.sin(x64)",
        "tanh_f64": "lib.tanh(x64)",
        "pow_f64": "lib.pow(y64, y64)",
    },
    "Scans": {
        "cumsum_dim0": "x.cumsum(0)",
        "cumsum_dim1": "x.cumsum(1)",
        "cumsum_flat": "x.ravel().cumsum(0)",
        "cumsum_i32": "k.cumsum(1)",
        "cumprod_dim1": "near_one.cumprod(1)",
        "cummax_dim1": ("lib.maximum.accumulate(x, 1)", "x.cummax(1).values"),
    },
    "Softmax": {
        **{
            f"softmax_dim{axis}": (
                _shifted(axis, f"lib.exp(e, out=e); e /= e.sum({axis}, keepdims=True); e"),
                f"wide.softmax({axis})",
            )
            for axis in (0, 1)
        },
        "log_softmax": (
            _shifted(1, "e -= lib.log(lib.exp(e).sum(1, keepdims=True)); e"),
            "wide.log_softmax(1)",
        ),
        "logsumexp": (
            _shifted(1, "lib.log(lib.exp(e, out=e).sum(1, keepdims=True)) + m"),
            "wide.logsumexp(1)",
        ),
    },
    "Top k": {
        "top5": (_numpy_top(5, "x"), "x.topk(5, 1).values"),
        "top50": (_numpy_top(50, "x"), "x.topk(50, 1).values"),
        "top5_dim0": (_numpy_top(5, "x.T") + ".T", "x.topk(5, 0).values"),
        "top100_flat": (_numpy_top(100, "x.ravel()"), "x.ravel().topk(100).values"),
    },
    "Sorting": {
        **{
            name: (f"lib.sort({arguments})", f"lib.sort({arguments}).values")
            for name, arguments in {
                "sort_dim1": "x, 1",
                "sort_dim0": "x, 0",
                "sort_line": "line",
                "sort_i32": "k, 1",
                "sort_f64": "x64, 1",
            }.items()
        },
        "argsort_dim1": "x.argsort(stable=True)",
        "argsort_line": "line.argsort(stable=True)",
    },
    "Others": {
        # PyTorch's own median is the lower of the middle two.
        "median": ("lib.median(x, 1)", "x.quantile(0.5, 1)"),
        "searchsorted": "lib.searchsorted(edges, line)",
        "unique": "lib.unique(k)",
        "bincount": "lib.bincount(k.ravel())",
        "nanmean": "lib.nanmean(gappy, 1)",
        "pad": (
            "lib.pad(x, 2, 'reflect')",
            "lib.nn.functional.pad(x[None], (2, 2, 2, 2), 'reflect')",
        ),
        "roll": "lib.roll(x, 7, 1)",
        "tril": "lib.tril(x)",
        "add_f16": "h + h",
        "to_f16": ("x.astype(lib.float16)", "x.half()"),
        "uniform": ("random.random(x.shape, lib.float32)", "lib.rand(x.shape)"),
        "normal": (
            "r = random.standard_normal(x.shape, lib.float32); r += 5; r",
            "lib.normal(5.0, 1.0, x.shape)",
        ),
        "integers": ("random.integers(0, 1000, x.shape)", "lib.randint(1000, x.shape)"),
    },
    "Statistics and signals": {
        "repeat": ("lib.repeat(x, 2, 1)", "x.repeat_interleave(2, 1)"),
        "repeat_counts": ("lib.repeat(line, counts)", "line.repeat_interleave(counts)"),
        "permutation": ("random.permutation(line)", "line[lib.randperm(len(line))]"),
        "isin": "lib.isin(k, keys)",
        "histogram": ("lib.histogram(x, 128, (0, 1))[0]", "lib.histc(x, 128, 0, 1)"),
        "interp": ("lib.interp(line, edges, edges * edges)", ""),
        "convolve": (
            "lib.convolve(line, taps, 'same')",
            "lib.conv1d(line[None], taps.flip(0)[None, None], padding=7)",
        ),
        "gradient": ("lib.gradient(x, 0.5, axis=1)", "lib.gradient(x, spacing=0.5, dim=1)[0]"),
        "trapezoid": "lib.trapezoid(x, dx=0.5)",
        "nanstd": ("lib.nanstd(gappy, 1)", ""),
        "nanmedian": ("lib.nanmedian(gappy, 1)", "gappy.nanquantile(0.5, 1)"),
        "quartiles": (
            "lib.quantile(x, [0.25, 0.5, 0.75], 1)",
            "x.quantile(lib.tensor([0.25, 0.5, 0.75]), 1)",
        ),
        "rolling_mean": (f"{_windows(50)}.mean(1)", "line.unfold(0, 50, 1).mean(1)"),
        "rolling_max": (f"{_windows(50)}.max(1)", "line.unfold(0, 50, 1).amax(1)"),
        "rolling_median": (
            f"lib.median({_windows(51)}, 1)",
            "line.unfold(0, 51, 1).median(1).values",
        ),
    },
}


def fresh(path: str) -> str:
    """The path, with nothing there."""
    Path(path).unlink(missing_ok=True)
    return path


FILES: Cases = {
    "load_npy": ("lib.load(f'{folder}/x.npy')", ""),
    "save_new": ("lib.save(fresh(f'{folder}/numpy.npy'), x); x[0]", ""),
    "save_over": ("lib.save(f'{folder}/numpy.npy', x); x[0]", ""),
    # NumPy would save the transpose in Fortran order, which is no other work than `save_new`.
    "save_transposed": ("lib.save(fresh(f'{folder}/numpy.npy'), x.T.copy()); x[0]", ""),
    "map_npy": ("lib.load(f'{folder}/huge.npy', mmap_mode='c')[:1]", ""),
}


def statements(library: str) -> dict[str, str]:
    chosen = {
        name: case if isinstance(case, str) else case[library == "torch"]
        for family in (*FAMILIES.values(), FILES)
        for name, case in family.items()
    }
    return {name: statement for name, statement in chosen.items() if statement}


def ops_inputs(n: int) -> dict[str, Array]:
    x, y = uniform("x", n, n), uniform("y", n, n)
    k = below("k", 1000, n, n).astype(np.int32)
    return {
        "x": x,
        "y": y,
        "k": k,
        "wide": x * 8 - 3,
        "above_one": x + 1,
        "near_one": x / 64 + 0.9921875,
        "x64": (x * 8 - 3).astype(np.float64),
        "y64": y.astype(np.float64),
        "h": x.astype(np.float16),
        "gappy": np.where(y < 0.1, np.nan, x),
        "line": x.ravel()[: n * n // 16],
        "edges": np.sort(y[0]),
        "taps": y[0, :15],
        "keys": k[0, :50],
        "counts": k.ravel()[: n * n // 16] % 4,
    }
