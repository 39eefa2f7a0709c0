#pragma once

// NumPy's .npy files. Any fault in a file throws `IoError`. A file in Fortran order gives a
// column-major tensor, as it does in NumPy.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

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

inline AnyTensor npy_mapping(const std::filesystem::path& path, std::optional<DType> wanted) {
  InputFile file = open_stored("map_npy", path);
  const StoredForm form = npy::read_header(file);
  form.require_type(file, wanted);
  return mapped_elements(file.map(), file.position(), form);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Loads a file that must hold `T`.
template <Element T>
[[nodiscard]] Tensor<T> load_npy(const std::filesystem::path& path) {
  detail::InputFile file = detail::open_stored("load_npy", path);
  return detail::read_npy(file, dtype_of<T>).template as<T>();
}

/// Loads a file of any element type.
template <std::same_as<void> = void>
[[nodiscard]] AnyTensor load_npy(const std::filesystem::path& path) {
  detail::InputFile file = detail::open_stored("load_npy", path);
  return detail::read_npy(file, std::nullopt);
}

/// A tensor over the file itself, which is read as it is used. The mapping lasts as long as any
/// tensor needs it, and a write to a tensor copies it first. The file must not change meanwhile.
template <Element T>
[[nodiscard]] Tensor<T> map_npy(const std::filesystem::path& path) {
  return detail::npy_mapping(path, dtype_of<T>).template as<T>();
}

[[nodiscard]] inline AnyTensor map_npy(const std::filesystem::path& path) {
  return detail::npy_mapping(path, std::nullopt);
}

/// The type and the shape, from the header alone.
[[nodiscard]] inline TensorInfo inspect_npy(const std::filesystem::path& path) {
  detail::InputFile file = detail::open_stored("inspect_npy", path);
  return detail::npy::read_header(file);
}

/// Saves a tensor. It replaces any file at `path` only once the new one is whole.
template <std::same_as<AnyTensor> Any>
void save_npy(const std::filesystem::path& path, const Any& t) {
  detail::OutputFile file("save_npy", path);
  const detail::StoredForm form = detail::stored_form(t);
  const std::string header = detail::npy::format_header(file, form);
  file.reserve(header.size() + form.bytes());
  file.write(header.data(), header.size());
  detail::write_elements(file, t);
  file.commit();
}

template <detail::Source A>
void save_npy(const std::filesystem::path& path, A&& t) {
  const detail::LetGoOnReturn<A> operands(t);
  save_npy(path, AnyTensor(tensor_of(t).to(Cpu{})));
}

}  // namespace weft::inline WEFT_ISA

#pragma pop_macro("max")
#pragma pop_macro("min")
