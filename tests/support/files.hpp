#pragma once

#if !defined(_WIN32)
#include <sys/resource.h>
#endif

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <sstream>
#include <string>

#include "support/checks.hpp"
#include "weft/io/elements.hpp"

namespace weft::test {

/// A fresh directory that is removed at the end.
class ScratchDirectory {
 public:
  ScratchDirectory() { std::filesystem::create_directory(path_); }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() { std::filesystem::remove_all(path_); }

  [[nodiscard]] std::string operator/(const std::string& name) const {
    return (path_ / name).string();
  }

  [[nodiscard]] std::ptrdiff_t entries() const {
    return std::distance(std::filesystem::directory_iterator(path_), {});
  }

  /// Writes a file and returns its path.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string write(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return *this / name;
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(path_ / name, std::ios::binary).rdbuf();
    return bytes.str();
  }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() /
                                ("weft-test-" + std::to_string(std::random_device{}()));
};

/// Why `open` refuses a file of some bytes. The message must begin by naming the op and the file.
template <class Open>
std::string why_refused(const std::string& op, const std::string& bytes, Open open) {
  const ScratchDirectory directory;
  const std::string path = directory.write("file", bytes);
  const std::string message = WEFT_ERROR(IoError, open(path));
  const std::string prefix = op + ": '" + path + "': ";
  return message.starts_with(prefix) ? message.substr(prefix.size()) : "unnamed: " + message;
}

/// One tensor of each type, in awkward layouts and under awkward names.
inline NamedTensors assorted_tensors(bool has_bfloat16) {
  NamedTensors tensors{{"größe/重み", full<double>({}, 2.5)},
                       {R"(../"up"\')", zeros<int>({0, 3})},
                       {"", Tensor<u8>{1, 2, 3}}};
  Samples samples;
  for (int type = 0; type <= static_cast<int>(DType::float64); ++type) {
    detail::visit_dtype(static_cast<DType>(type), [&]<class T>(std::type_identity<T>) {
      if (has_bfloat16 || dtype_of<T> != DType::bfloat16)
        tensors.emplace(to_string(dtype_of<T>), samples.tensor<T>({3, 67}));
    });
  }
  return tensors;
}

inline Verdict same_tensors(const NamedTensors& actual, const NamedTensors& expected) {
  if (actual.size() != expected.size())
    return {"there are " + std::to_string(actual.size()) + " tensors"};
  for (const auto& [name, tensor] : expected) {
    if (const Verdict verdict = identical(actual.at(name), tensor); !verdict)
      return {name + ": " + verdict.difference};
  }
  return {};
}

#if !defined(_WIN32)
/// The message of the `IoError` that `save` throws when no file can grow past a few bytes.
inline std::string when_the_disk_is_full(FunctionRef<void()> save) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tiny{50, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  std::string message = message_of<IoError>(save);
  setrlimit(RLIMIT_FSIZE, &before);
  return message;
}
#endif

}  // namespace weft::test
