#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "weft/core/layout.hpp"
#include "weft/io/file.hpp"

namespace weft {

/// A tensor's element type and shape, as a file's header gives them.
struct TensorInfo {
  DType dtype;
  Shape shape;

  friend bool operator==(const TensorInfo&, const TensorInfo&) = default;
};

/// The members of an archive that weft has no type for, each with the reason.
using SkippedMembers = std::map<std::string, std::string>;

namespace detail {

/// Opens a file of tensors. A Git LFS pointer, a git-annex pointer or a web page, which a clone or
/// a download often leaves in the file's place, is refused with advice.
inline InputFile open_stored(const char* op, const std::filesystem::path& path) {
  constexpr const char* lfs = "a Git LFS pointer, not the file itself; run 'git lfs pull'";
  constexpr const char* annex = "a git-annex pointer, not the file itself; run 'git annex get'";
  constexpr const char* page =
      "a web page, not the file itself; download that from its raw address";
  constexpr std::array<std::pair<std::string_view, const char*>, 6> stand_ins{
      {{"version https://git-lfs", lfs},
       {"version https://hawser", lfs},
       {"/annex/objects/", annex},
       {"<!DOCTYPE html", page},
       {"<!doctype html", page},
       {"<html", page}}};
  constexpr std::uintmax_t most = 64;
  InputFile file(op, path);
  std::string start = file.read_header(std::min(most, file.remaining()), most);
  start.erase(0, start.find_first_not_of(" \r\n"));
  for (const auto& [opening, what] : stand_ins) {
    if (start.starts_with(opening)) file.reject("it is {}", what);
  }
  file.seek(0);
  return file;
}

/// How a tensor is stored in a file: its type, shape, byte order and axis order.
struct StoredForm : TensorInfo {
  [[nodiscard]] std::size_t bytes() const {
    return static_cast<std::size_t>(Layout(shape).size()) * element_size(dtype);
  }

  [[nodiscard]] Layout layout() const {
    if (!is_fortran_order) return Layout(shape);
    Strides strides;
    std::int64_t stride = 1;
    for (const std::int64_t size : shape) strides.push_back(std::exchange(stride, stride * size));
    return {shape, strides};
  }

  void require_countable(const File& file) const {
    if (overflows(shape, element_size(dtype)))
      file.reject("the byte count of shape {} overflows", shape);
  }

  void require_type(const File& file, std::optional<DType> wanted) const {
    if (wanted && dtype != *wanted) file.reject("it holds {}, not {}", dtype, *wanted);
  }

  bool is_byte_swapped = false;
  bool is_fortran_order = false;
};

}  // namespace detail

}  // namespace weft
