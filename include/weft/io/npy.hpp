#pragma once

// NumPy's .npy files. Any fault in a file throws `IoError`. A file in Fortran order gives a
// column-major tensor, as it does in NumPy.

#include "weft/core/hide_min_max.inc"

#include <concepts>
#include <filesystem>
#include <optional>
#include <string>

#include "weft/io/elements.hpp"
#include "weft/io/npy_header.hpp"

namespace weft::detail::inline WEFT_ISA {

inline AnyTensor read_npy(Input& input, std::optional<DType> wanted) {
  const StoredForm form = npy::read_header(input);
  form.require_type(input, wanted);
  return read_elements(input, form);
}

inline AnyTensor map_npy_file(const std::filesystem::path& path, std::optional<DType> wanted) {
  InputFile file = open_stored("map_npy", path);
  const StoredForm form = npy::read_header(file);
  form.require_type(file, wanted);
  return tensor_in_mapping(file.map(), file.position(), form);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Loads a .npy file as a tensor of `T`, with the file's shape. Throws `IoError` if the file is
/// unreadable or damaged, or holds another type.
template <Element T>
[[nodiscard]] Tensor<T> load_npy(const std::filesystem::path& path) {
  const detail::OpCall call(__func__);
  detail::InputFile file = detail::open_stored("load_npy", path);
  return detail::read_npy(file, dtype_of<T>).template as<T>();
}

/// Loads a .npy file, with the file's element type and shape. Throws `IoError` if the file is
/// unreadable or damaged, or holds a type that weft lacks.
[[nodiscard]] inline AnyTensor load_npy(const std::filesystem::path& path) {
  const detail::OpCall call(__func__);
  detail::InputFile file = detail::open_stored("load_npy", path);
  return detail::read_npy(file, std::nullopt);
}

/// A tensor of `T` over a memory-mapped .npy file, which must not change while any tensor uses it.
/// A write copies the tensor first. Throws `IoError` if the file is unreadable or damaged, or holds
/// another type.
template <Element T>
[[nodiscard]] Tensor<T> map_npy(const std::filesystem::path& path) {
  return detail::map_npy_file(path, dtype_of<T>).template as<T>();
}

/// A tensor of the file's element type and shape over a memory-mapped .npy file, which must not
/// change while any tensor uses it. Throws `IoError` if the file is unreadable or damaged, or holds
/// a type that weft lacks.
[[nodiscard]] inline AnyTensor map_npy(const std::filesystem::path& path) {
  return detail::map_npy_file(path, std::nullopt);
}

/// The element type and shape of a .npy file, from its header alone. Throws `IoError` if the file
/// is unreadable or damaged, or holds a type that weft lacks.
[[nodiscard]] inline TensorInfo inspect_npy(const std::filesystem::path& path) {
  detail::InputFile file = detail::open_stored("inspect_npy", path);
  return detail::npy::read_header(file);
}

/// Saves an `AnyTensor` as a .npy file, which replaces any file at `path` only once it is whole.
/// Throws `IoError` if the file cannot be written, or NumPy lacks the element type.
template <std::same_as<AnyTensor> Any>
void save_npy(const std::filesystem::path& path, const Any& t) {
  const detail::OpCall call(__func__);
  detail::OutputFile file("save_npy", path);
  const detail::StoredForm form = detail::stored_form(t);
  const std::string header = detail::npy::format_header(file, form);
  file.reserve(header.size() + form.bytes());
  file.write(header.data(), header.size());
  detail::write_elements(file, t);
  file.commit();
}

/// Saves a tensor or a view, on any device, as a .npy file, which replaces any file at `path` only
/// once it is whole. Throws `IoError` if the file cannot be written, or NumPy lacks the element
/// type.
template <detail::Source A>
void save_npy(const std::filesystem::path& path, A&& t) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  save_npy(path, AnyTensor(detail::host_input(__func__, t)));
}

}  // namespace weft::inline WEFT_ISA

#include "weft/core/restore_min_max.inc"
