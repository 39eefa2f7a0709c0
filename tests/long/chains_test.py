"""Each step of the random chains that `record_chains` (the argument) saves, against NumPy."""

import collections
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

SEEDS, SEEDS_AT_ONCE = 400, 10


def tamed(t):
    bounded = np.nan_to_num(t.astype(float)).clip(-128, 127) if t.dtype.kind == "f" else t
    return bounded.astype(np.int8).astype(t.dtype).astype(float if t.dtype.kind == "f" else int)


def floor_mod(t, s):
    if t.dtype.kind != "f" and t.size > 0 and not s.other.all():
        raise ValueError("NumPy only warns of a division by zero")
    return t % s.other


def topk(t, s):
    if s.number > t.shape[s.axis]:
        raise ValueError("k is too large")
    return np.flip(np.sort(t, s.axis), s.axis).take(range(s.number), s.axis)


def scatter(t, s):
    result = t.copy()
    places, values = (np.broadcast_to(a, t.shape).copy() for a in (s.places, s.other))
    np.put_along_axis(result, places, values, s.axis)
    return result


def select_add(t, s):
    result = t.copy()
    np.add.at(np.moveaxis(result, s.axis, 0), s.picks, t.dtype.type(s.number))
    return result


def slice_assign(t, s):
    result = t.copy()
    result[:: -s.number] = t[-1]
    return result


OPS = {
    "flip": lambda t, s: np.flip(t, s.axis),
    "swap": lambda t, s: t.swapaxes(s.axis, -1),
    "stride": lambda t, s: np.moveaxis(t, s.axis, 0)[1 :: s.number],
    "reshape": lambda t, s: t.reshape(-1, t.shape[s.axis]),
    "add": lambda t, s: t + s.other,
    "add_flipped": lambda t, s: t + np.flip(t, s.axis),
    "floor_mod": floor_mod,
    "floor_divide": lambda t, s: t // s.number,
    "multiply_in_place": lambda t, s: t * s.other,
    "mask_where": lambda t, s: np.where(s.mask, s.other, t),
    "fuse": lambda t, s: np.where(t < s.other, t * s.other + 1, t),
    "is_largest": lambda t, s: t == t.max(s.axis, keepdims=True),
    "sum": lambda t, s: tamed(t).sum(s.axis, keepdims=True),
    "cumsum": lambda t, s: tamed(t).cumsum(s.axis),
    "at_argmin": lambda t, s: np.take_along_axis(t, t.argmin(s.axis, keepdims=True), s.axis),
    "sort": lambda t, s: np.sort(t, s.axis),
    "topk": topk,
    "select": lambda t, s: t.take(s.picks, s.axis),
    "gather": lambda t, s: np.take_along_axis(t, s.places, s.axis),
    "scatter": scatter,
    "select_add": select_add,
    "slice_assign": slice_assign,
    "mask_select": lambda t, s: t[np.broadcast_to(s.mask, t.shape)],
    "cat": lambda t, s: np.concatenate([t, np.broadcast_to(s.other, t.shape)], s.axis),
    "roll": lambda t, s: np.roll(t, s.number, s.axis),
    "pad": lambda t, s: np.pad(t, (0, s.number), "reflect"),
}


def check(path: Path) -> str:
    """Returns the op's name, or the word that both sides refused."""
    name = path.name.split("-")[0]
    with np.load(path) as archive:
        step = SimpleNamespace(**archive)
    step.axis, step.number = int(step.axis), int(step.number)
    try:
        expected = OPS[name](step.t, step).astype(step.t.dtype)
    except (IndexError, ValueError):
        assert not hasattr(step, "result"), f"only NumPy refuses {path.name}"
        return "refused"
    if not hasattr(step, "result"):
        # NumPy does not look at indices that reach no element.
        assert expected.size == 0, f"only weft refuses {path.name}"
        return "refused"
    np.testing.assert_array_equal(step.result, expected, path.name, strict=True)
    return name


def main() -> None:
    np.seterr(all="ignore")
    counts: collections.Counter[str] = collections.Counter()
    for seed in range(0, SEEDS, SEEDS_AT_ONCE):
        with tempfile.TemporaryDirectory() as directory:
            subprocess.run(
                [sys.argv[1], directory, str(seed), str(seed + SEEDS_AT_ONCE)], check=True
            )
            counts.update(check(path) for path in Path(directory).iterdir())
    assert counts.keys() == {*OPS, "refused"}
    print(f"{counts.total()} steps agree, of which both refuse {counts['refused']}")


main()
