#pragma once

// The memory of a Python array, found through the buffer protocol or DLPack. Neither needs the
// headers of NumPy, so a module works with any version of it.

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "weft/core/dtype.hpp"
#include "weft/core/error.hpp"
#include "weft/core/layout.hpp"
#include "weft/interop/python/references.hpp"

namespace weft::detail::python {

/// The type that NumPy names by a kind and a width, as `int` and 32, if weft has it.
inline std::optional<DType> find_dtype(std::string_view kind, std::int64_t bits) {
  if (kind == "bool") return bits == CHAR_BIT ? std::optional(DType::boolean) : std::nullopt;
  const std::string name = std::string(kind) + number_text(bits);
  for (std::size_t number = 0; number < dtype_count; ++number) {
    if (const auto type = static_cast<DType>(number); to_string(type) == name) return type;
  }
  return std::nullopt;
}

/// The kind of number that a `struct` module format stands for. `format` has no byte-order prefix.
inline std::string_view kind_of_format(std::string_view format) {
  const auto is_one_of = [&](std::string_view letters) {
    return format.size() == 1 && letters.find(format[0]) != std::string_view::npos;
  };
  if (is_one_of("?")) return "bool";
  if (is_one_of("bhilqn")) return "int";
  if (is_one_of("BHILQN")) return "uint";
  if (is_one_of("efd")) return "float";
  return format == "Zf" || format == "Zd" || is_one_of("FD") ? "complex" : "";
}

/// DLPack's structs, whose layout its standard fixes, so that an extension needs no `dlpack.h`.
struct DlpackTensor {
  std::byte* data;
  std::int32_t device_type, device_number, rank;
  std::uint8_t code, bits;
  std::uint16_t lanes;
  const std::int64_t* shape;
  const std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct VersionedDlpackTensor {
  static constexpr std::uint64_t read_only = 1;
  static constexpr std::uint64_t copied = 2;

  std::uint32_t major_version, minor_version;
  void* manager;
  void (*deleter)(VersionedDlpackTensor*);
  std::uint64_t flags;
  DlpackTensor tensor;
};

/// The struct in a capsule called `name`, or null for any other object.
template <class Struct>
Struct* capsule_contents(PyObject* capsule, const char* name) {
  if (PyCapsule_IsValid(capsule, name) == 0) return nullptr;
  return static_cast<Struct*>(PyCapsule_GetPointer(capsule, name));
}

/// Whether an array has a mask, which its buffer leaves out. A masked class of NumPy or Astropy has
/// a `mask` property, and PyTorch's has `get_mask`. Testing for a heap type first spares a plain
/// array, whose class is static, both look-ups.
inline bool is_masked(PyObject* array) {
  auto* const type = reinterpret_cast<PyObject*>(Py_TYPE(array));
  if ((PyType_GetFlags(Py_TYPE(array)) & Py_TPFLAGS_HEAPTYPE) == 0) return false;
  const Object mask = attribute(type, "mask");
  return mask ? PyCallable_Check(mask.get()) == 0 : attribute(type, "get_mask") != nullptr;
}

/// An argument's elements, which last as long as `owner`.
class ForeignArray {
 public:
  /// Fills in the members, or returns false, perhaps with Python's error set. The elements must be
  /// of the `wanted` type, or without one, of any type that weft has. Byte-swapped or unaligned
  /// elements are copied if `may_copy`, and otherwise refused.
  bool open(PyObject* source, std::optional<DType> wanted, bool may_copy) {
    source_ = source;
    wanted_ = wanted;
    const bool has_buffer = PyObject_CheckBuffer(source) != 0;
    if (!has_buffer && PyObject_HasAttrString(source, "__dlpack__") == 0) return false;
    if (is_masked(source)) return false;
    return has_buffer ? open_buffer(may_copy) : open_dlpack();
  }

  Object owner;
  DType dtype = DType::boolean;
  void* data = nullptr;
  Layout layout;
  bool is_writable = false;
  bool is_copy = false;

 private:
  struct HeldBuffer : Py_buffer {
    ~HeldBuffer() { PyBuffer_Release(this); }
  };

  bool accept(std::optional<DType> found, int rank) {
    if (!found || wanted_.value_or(*found) != *found) return false;
    dtype = *found;
    return rank >= 0 && rank <= max_rank;
  }

  void set_memory(void* first, const Shape& shape, const Strides* strides) {
    const bool is_empty = std::find(shape.begin(), shape.end(), 0) != shape.end();
    data = is_empty ? nullptr : first;
    layout = external_layout("the array", data, element_size(dtype), part_size(dtype), shape,
                             is_empty ? nullptr : strides);
  }

  bool open_buffer(bool may_copy) {
    owner.reset(PyMemoryView_FromObject(source_));
    std::optional<DType> found;
    if (!owner) {
      // No format stands for the bfloat16 that ml_dtypes adds to NumPy, so its bits are asked for.
      PyErr_Clear();
      if (text_of(attribute(source_, "dtype").get()) != "bfloat16") return false;
      found = DType::bfloat16;
      const Object bits(PyObject_CallMethod(source_, "view", "s", "uint16"));
      if (bits) owner.reset(PyMemoryView_FromObject(bits.get()));
    }
    HeldBuffer buffer{};
    if (!owner || PyObject_GetBuffer(owner.get(), &buffer, PyBUF_RECORDS_RO) != 0) return false;
    std::string_view format = buffer.format;
    const std::string_view other_order = std::endian::native == std::endian::little ? ">!" : "<";
    const bool is_swapped = buffer.itemsize > 1 && format.find_first_of(other_order) == 0;
    if (format.find_first_of("@=<>!^") == 0) format.remove_prefix(1);
    if (!found) found = find_dtype(kind_of_format(format), buffer.itemsize * CHAR_BIT);
    if (!accept(found, buffer.ndim)) return false;

    Shape shape;
    Strides strides;
    bool is_aligned = reinterpret_cast<std::uintptr_t>(buffer.buf) % part_size(dtype) == 0;
    for (int axis = 0; axis < buffer.ndim; ++axis) {
      shape.push_back(buffer.shape[axis]);
      strides.push_back(buffer.strides[axis] / buffer.itemsize);
      if (buffer.shape[axis] > 1 && buffer.strides[axis] % buffer.itemsize != 0) is_aligned = false;
    }
    if (buffer.len == 0 || (is_aligned && !is_swapped)) {
      is_writable = buffer.readonly == 0;
      set_memory(buffer.buf, shape, &strides);
      return true;
    }
    return may_copy && copy(buffer, shape, is_swapped);
  }

  bool copy(HeldBuffer& buffer, const Shape& shape, bool is_swapped) {
    owner.reset(PyByteArray_FromStringAndSize(nullptr, buffer.len));
    char* const bytes = owner ? PyByteArray_AsString(owner.get()) : nullptr;
    if (bytes == nullptr || PyBuffer_ToContiguous(bytes, &buffer, buffer.len, 'C') != 0)
      return false;
    const std::size_t width = part_size(dtype);
    for (char* number = bytes; is_swapped && number != bytes + buffer.len; number += width) {
      std::reverse(number, number + width);
    }
    is_copy = true;
    set_memory(bytes, shape, nullptr);
    return true;
  }

  /// The capsule is not renamed as consumed, so its own destructor calls the producer's deleter.
  bool open_dlpack() {
    // PyTorch leaves a negation pending in some views, and exports them without it.
    if (const Object is_negated = attribute(source_, "is_neg");
        is_negated && Object(PyObject_CallNoArgs(is_negated.get())).get() == Py_True) {
      return false;
    }
    PyErr_Clear();
    const Object method = attribute(source_, "__dlpack__");
    const Object none(PyTuple_New(0));
    const Object version(Py_BuildValue("{s(ii)}", "max_version", 1, 0));
    if (method && none && version) {
      owner.reset(PyObject_Call(method.get(), none.get(), version.get()));
      // A producer from before DLPack 1.0 takes no `max_version`.
      if (!owner && PyErr_ExceptionMatches(PyExc_TypeError) != 0) {
        PyErr_Clear();
        owner.reset(PyObject_CallNoArgs(method.get()));
      }
    }
    if (!owner) return false;

    if (const auto* const tensor = capsule_contents<DlpackTensor>(owner.get(), "dltensor")) {
      // DLPack before 1.0 cannot mark memory as read-only, so none of it counts as writable.
      return read_dlpack(*tensor);
    }
    using Versioned = VersionedDlpackTensor;
    const auto* const versioned = capsule_contents<Versioned>(owner.get(), "dltensor_versioned");
    if (versioned == nullptr || versioned->major_version != 1) return false;
    // A write to a copy would not reach the caller's array.
    is_writable = (versioned->flags & (Versioned::read_only | Versioned::copied)) == 0;
    return read_dlpack(versioned->tensor);
  }

  bool read_dlpack(const DlpackTensor& given) {
    constexpr std::int32_t cpu = 1;
    constexpr std::int32_t pinned = 3;
    // The kinds of number, in the order of DLPack's `DLDataTypeCode`.
    constexpr std::array kinds{"int", "uint", "float", "", "bfloat", "complex", "bool"};
    if (given.device_type != cpu && given.device_type != pinned) return false;
    const bool is_known = given.code < kinds.size() && given.lanes == 1;
    if (!accept(find_dtype(is_known ? kinds[given.code] : "", given.bits), given.rank))
      return false;
    Shape shape;
    Strides strides;
    for (int axis = 0; axis < given.rank; ++axis) {
      shape.push_back(given.shape[axis]);
      if (given.strides != nullptr) strides.push_back(given.strides[axis]);
    }
    set_memory(given.data == nullptr ? nullptr : given.data + given.byte_offset, shape,
               given.strides != nullptr ? &strides : nullptr);
    return true;
  }

  PyObject* source_ = nullptr;
  std::optional<DType> wanted_;
};

}  // namespace weft::detail::python
