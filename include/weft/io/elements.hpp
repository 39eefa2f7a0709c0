#pragma once

// Between the elements of a file and a tensor, for every format.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>

#include "weft/core/slabs.hpp"
#include "weft/io/output_file.hpp"
#include "weft/io/stored.hpp"
#include "weft/weft.hpp"

namespace weft {

/// The tensors of an archive, by name.
using NamedTensors = std::map<std::string, AnyTensor>;

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

/// A new tensor of the bytes that `fill` writes. Bools are then made 0 or 1, and bytes are swapped
/// into this machine's order.
inline AnyTensor decode_elements(const StoredForm& form,
                                 FunctionRef<void(unsigned char*, std::size_t)> fill) {
  const std::size_t count = form.bytes();
  Buffer buffer = Cpu::allocate(count);
  auto* const bytes = static_cast<unsigned char*>(buffer.data());
  fill(bytes, count);
  if (form.dtype == DType::boolean) {
    std::transform(bytes, bytes + count, bytes, [](unsigned char byte) { return byte != 0; });
  } else if (const std::size_t size = part_size(form.dtype); form.is_byte_swapped) {
    for (std::size_t at = 0; at < count; at += size) std::reverse(bytes + at, bytes + at + size);
  }
  return AnyAccess::wrap(form.dtype, std::move(buffer), bytes, form.layout());
}

/// Reads the next elements straight into their tensor.
inline AnyTensor read_elements(Input& input, const StoredForm& form) {
  return decode_elements(
      form, [&](unsigned char* to, std::size_t count) { input.read(to, count, "the data"); });
}

/// A tensor over the elements at an offset in a mapped file. Elements that are misaligned or
/// byte-swapped, and bools other than 0 and 1, are copied.
inline AnyTensor tensor_in_mapping(const std::shared_ptr<const void>& mapping,
                                   std::uintmax_t offset, const StoredForm& form) {
  const auto* const bytes = static_cast<const unsigned char*>(mapping.get()) + offset;
  const std::size_t size = part_size(form.dtype);
  const bool is_usable = form.dtype == DType::boolean
                             ? std::reduce(bytes, bytes + form.bytes(), std::uint8_t{},
                                           std::bit_or<std::uint8_t>{}) <= 1
                             : offset % size == 0 && !form.is_byte_swapped;
  if (is_usable)
    return AnyAccess::wrap(form.dtype, Buffer::borrowing(mapping), bytes, form.layout());
  return decode_elements(
      form, [&](unsigned char* to, std::size_t count) { std::memcpy(to, bytes, count); });
}

/// The elements of a tensor in row-major order, as bytes. A strided tensor is copied a piece at a
/// time, so that saving needs no whole copy.
class ElementBytes {
 public:
  explicit ElementBytes(const AnyTensor& t)
      : whole_(t), size_(static_cast<std::int64_t>(element_size(t.dtype()))) {}

  /// The next piece, which lasts until the next call, or an empty span after the last piece.
  std::span<const std::byte> next() {
    const auto& first_bytes = AnyAccess::first_bytes(whole_);
    const Layout& layout = first_bytes.layout();
    if (done_ == layout.size()) return {};
    const std::int64_t limit = layout.is_contiguous() ? layout.size() : piece_bytes / size_;
    const Placement place = Slab(layout.shape(), limit, slabs_++).place_in(layout);
    const unsigned char* data = Access::input(first_bytes).data + place.offset * size_;
    const Layout part(place.shape, place.strides);
    if (!layout.is_contiguous()) {
      piece_ = Cpu::allocate(piece_bytes);
      const Layout dense(part.shape());
      RawOperand from(Operand<const unsigned char>{data, part});
      RawOperand to(Operand<std::byte>{static_cast<std::byte*>(piece_.data()), dense});
      from.element_size = to.element_size = size_;
      copy_kernel(to, from);
      data = static_cast<const unsigned char*>(piece_.data());
    }
    done_ += part.size();
    return std::as_bytes(std::span(data, static_cast<std::size_t>(part.size() * size_)));
  }

 private:
  static constexpr std::int64_t piece_bytes = 4 * tuning::mib;

  AnyTensor whole_;
  std::int64_t size_;
  std::int64_t done_ = 0;
  std::int64_t slabs_ = 0;
  Buffer piece_;
};

inline void write_elements(OutputFile& file, const AnyTensor& t) {
  ElementBytes bytes(t);
  for (auto piece = bytes.next(); !piece.empty(); piece = bytes.next())
    file.write(piece.data(), piece.size());
}

inline StoredForm stored_form(const AnyTensor& t) {
  return {{t.dtype(), t.shape()}};
}

}  // namespace weft::detail::inline WEFT_ISA
