#pragma once

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <algorithm>
#include <filesystem>
#include <vector>

#include "weft/io/npy_header.hpp"
#include "weft/weft.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Reads the elements that follow a header straight into their tensor.
template <class T>
Tensor<T> read_npy_data(InputFile& file, const npy::Header& header) {
  const Shape& shape = header.shape;
  auto stored = Access::allocate<T>("load_npy", shape, Cpu{});
  auto* const bytes = reinterpret_cast<unsigned char*>(Access::output(stored).data);
  const std::size_t count = static_cast<std::size_t>(stored.size()) * sizeof(T);
  file.read(bytes, count, "the data");
  if constexpr (Boolean<T>) {
    std::transform(bytes, bytes + count, bytes, [](unsigned char byte) { return byte != 0; });
  } else if (header.is_byte_swapped) {
    for (std::size_t at = 0; at < count; at += sizeof(T))
      std::reverse(bytes + at, bytes + at + sizeof(T));
  }
  if (!header.is_fortran_order) return stored;

  Strides strides;
  std::int64_t stride = 1;
  for (const std::int64_t size : shape) strides.push_back(std::exchange(stride, stride * size));
  return Access::wrap(Access::buffer(stored), stored.data(), Layout(shape, strides), Cpu{});
}

/// Writes the elements in row-major order. A strided tensor is copied a piece at a time.
template <class T, class D>
void write_elements(AtomicFile& file, const Tensor<T, D>& t) {
  constexpr std::int64_t piece = (std::int64_t{1} << 20) / size_of<T>;
  if (t.size() <= piece || (std::is_same_v<D, Cpu> && t.is_contiguous())) {
    file.write(t.to(Cpu{}).contiguous().data(), static_cast<std::size_t>(t.size()) * sizeof(T));
  } else if (const std::int64_t rows = t.size(0); rows == 1) {
    write_elements(file, t.squeeze(0));
  } else {
    const std::int64_t step = std::max<std::int64_t>(piece / (t.size() / rows), 1);
    for (std::int64_t row = 0; row < rows; row += step) {
      write_elements(file, t.narrow(0, row, std::min(step, rows - row)));
    }
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Loads a .npy file that holds `T`. Any other type, or any fault in the file, throws `IoError`.
/// A file in Fortran order gives a column-major tensor, as it does in NumPy.
template <Element T>
[[nodiscard]] Tensor<T> load_npy(const std::filesystem::path& path) {
  detail::InputFile file("load_npy", path);
  const auto header = detail::npy::read_header(file);
  if (header.type.dtype != dtype_of<T>) {
    file.reject("it holds {}, not {}", header.type.dtype, dtype_of<T>);
  }
  return detail::read_npy_data<T>(file, header);
}

/// Loads a .npy file of any element type.
template <std::same_as<void> = void>
[[nodiscard]] AnyTensor load_npy(const std::filesystem::path& path) {
  detail::InputFile file("load_npy", path);
  const auto header = detail::npy::read_header(file);
  return detail::visit_dtype(header.type.dtype, [&]<class T>(std::type_identity<T>) {
    return AnyTensor(detail::read_npy_data<T>(file, header));
  });
}

/// Saves a .npy file. It replaces any file at `path` only once the new one is whole.
template <class T, class D>
void save_npy(const std::filesystem::path& path, const Tensor<T, D>& t) {
  detail::AtomicFile file("save_npy", path);
  if (dtype_of<T> == DType::bfloat16) file.reject(".npy has no bfloat16; cast it to float");
  const std::string header = detail::npy::format_header(dtype_of<T>, t.shape());
  file.write(header.data(), header.size());
  detail::write_elements(file, t);
  file.commit();
}

template <std::same_as<AnyTensor> Any>
void save_npy(const std::filesystem::path& path, const Any& t) {
  t.visit([&](const auto& typed) { save_npy(path, typed); });
}

}  // namespace weft::inline WEFT_ISA

#pragma pop_macro("max")
#pragma pop_macro("min")
