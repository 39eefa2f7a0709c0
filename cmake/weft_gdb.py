"""gdb's pretty-printers for weft. Load them with `source weft_gdb.py`."""

import math
import struct
from collections.abc import Iterator

import gdb
import gdb.printing

TYPE_NAMES = {
    "boolean": "bool",
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "int64": "long long",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned int",
    "uint64": "unsigned long long",
    "float16": "weft::detail::HalfFloat<10>",
    "bfloat16": "weft::detail::HalfFloat<7>",
    "float32": "float",
    "float64": "double",
    "float8_e4m3": "weft::detail::ByteFloat<3>",
    "float8_e5m2": "weft::detail::ByteFloat<2>",
    "complex64": "std::complex<float>",
    "complex128": "std::complex<double>",
}


def sizes_of(shape: gdb.Value) -> list[int]:
    return [int(shape["values_"][axis]) for axis in range(int(shape["rank_"]))]


class ShapePrinter:
    def __init__(self, value: gdb.Value) -> None:
        self.value = value

    def to_string(self) -> str:
        return str(sizes_of(self.value))


class HalfPrinter:
    def __init__(self, value: gdb.Value) -> None:
        self.value = value

    def to_string(self) -> str:
        bits = int(self.value["bits_"]).to_bytes(2, "little")
        is_brain = str(self.value.type.strip_typedefs()).endswith("<7>")
        (number,) = struct.unpack("<f", b"\0\0" + bits) if is_brain else struct.unpack("<e", bits)
        return f"{number:.5g}"


class BytePrinter:
    def __init__(self, value: gdb.Value) -> None:
        self.value = value

    def to_string(self) -> str:
        bits = int(self.value["bits_"])
        if str(self.value.type.strip_typedefs()).endswith("<2>"):
            return f"{struct.unpack('<e', bytes([0, bits]))[0]:.5g}"
        if bits & 0x7F == 0x7F:
            return "nan"
        # With one more bit of exponent it is a float16, whose bias is 8 more.
        half = (bits & 0x80) << 8 | (bits & 0x7F) << 7
        return f"{struct.unpack('<e', half.to_bytes(2, 'little'))[0] * 2**8:.5g}"


class TensorPrinter:
    """A Tensor or a View. Elements are read only as gdb asks for them, up to `print elements`."""

    def __init__(self, value: gdb.Value) -> None:
        self.title = str(value.type.strip_typedefs().unqualified())
        self.data = value["data_"]
        self.shape = sizes_of(value["layout_"]["shape_"])
        self.strides = sizes_of(value["layout_"]["strides_"])

    def to_string(self) -> str:
        return f"{self.title} of shape {self.shape} and strides {self.strides}"

    def children(self) -> Iterator[tuple[str, gdb.Value | int]]:
        # Another device's memory may not be readable from here.
        count = math.prod(self.shape) if self.title.endswith(("weft::Cpu>", "AnyTensor")) else 0
        for flat in range(count):
            position = [
                flat // math.prod(self.shape[axis + 1 :]) % size
                for axis, size in enumerate(self.shape)
            ]
            element = self.data[
                sum(i * stride for i, stride in zip(position, self.strides, strict=True))
            ]
            is_byte = (
                element.type.sizeof == 1
                and element.type.strip_typedefs().code != gdb.TYPE_CODE_BOOL
            )
            yield str(position), int(element) if is_byte else element


class AnyTensorPrinter(TensorPrinter):
    def __init__(self, value: gdb.Value) -> None:
        super().__init__(value["first_bytes_"])
        dtype = str(value["dtype_"]).rpartition(":")[2]
        self.title = f"{dtype} weft::AnyTensor"
        self.data = self.data.cast(gdb.lookup_type(TYPE_NAMES[dtype]).pointer())


printers = gdb.printing.RegexpCollectionPrettyPrinter("weft")
printers.add_printer("Tensor", r"^weft::(Tensor|View)<.*>$", TensorPrinter)
printers.add_printer("AnyTensor", r"^weft::AnyTensor$", AnyTensorPrinter)
printers.add_printer("Shape", r"^weft::Shape$", ShapePrinter)
printers.add_printer("half", r"^weft::detail::HalfFloat<\d+>$", HalfPrinter)
printers.add_printer("float8", r"^weft::detail::ByteFloat<\d>$", BytePrinter)
gdb.printing.register_pretty_printer(gdb.current_objfile(), printers, replace=True)
