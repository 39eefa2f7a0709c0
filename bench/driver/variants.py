"""The inputs of the sweep, which looks for cliffs beside the scoreboard's cases."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variant:
    dtype: str = "float32"
    shape: tuple[int, ...] = (1000, 1000)
    axes: tuple[int, ...] = (1,)
    """The axes of the TADs and reductions. The `_across` ops take the others."""
    layout: str = "dense"
    percent_true: int = 50

    def arguments(self) -> list[str]:
        shape, axes = (",".join(map(str, numbers)) for numbers in (self.shape, self.axes))
        return [self.dtype, shape, axes, self.layout, str(self.percent_true)]

    @staticmethod
    def from_arguments(words: list[str]) -> "Variant":
        shape, axes = (tuple(map(int, word.split(","))) for word in words[1:3])
        return Variant(words[0], shape, axes, words[3], int(words[4]))

    def label(self) -> str:
        notes = [f"axes {list(self.axes)}"] if len(self.shape) > 2 else []
        notes += [self.layout] if self.layout != "dense" else []
        notes += [f"masks {self.percent_true}% true"] if self.percent_true != 50 else []
        return ", ".join([f"{self.dtype} {list(self.shape)}", *notes])


VARIANTS = [
    *(Variant(dtype) for dtype in ("uint8", "int16", "int32", "int64", "float32", "float64")),
    *(Variant(dtype, (1021, 1021)) for dtype in ("uint8", "float32", "float64")),
    *(
        Variant(dtype, (1_000_000 // inner, inner))
        for dtype in ("uint8", "float32")
        for inner in (2, 3, 5, 17)
    ),
    Variant("float64", (333_333, 3)),
    Variant(shape=(100, 100, 100), axes=(0, 2)),
    Variant(shape=(8, 32, 56, 56), axes=(0, 2, 3)),  # NCHW, per channel
    Variant(shape=(8, 56, 56, 32), axes=(0, 1, 2)),  # NHWC, per channel
    Variant("uint8", (8, 3, 224, 224), (0, 2, 3)),
    Variant("uint8", (8, 224, 224, 3), (0, 1, 2)),
    Variant(shape=(8, 16, 12, 28, 28), axes=(0, 2, 3, 4)),
    Variant(shape=(200, 30, 7, 5, 3), axes=(1, 3)),
    *(
        Variant(dtype, layout=layout)
        for dtype in ("uint8", "float32")
        for layout in ("flipped", "transposed")
    ),
    Variant(percent_true=1),
    Variant(percent_true=99),
]
