// A libFuzzer target for the reader that WEFT_FUZZ_FORMAT names. Any input must load or throw
// `IoError`, and whatever loads must be readable to its last element.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>
#include <weft/io/npy.hpp>
#include <weft/io/npz.hpp>
#include <weft/io/safetensors.hpp>

namespace {

const std::string format = std::getenv("WEFT_FUZZ_FORMAT");
const std::string path = "input." + format;

weft::NamedTensors load(bool maps) {
  if (format == "npy") return {{"", maps ? weft::map_npy(path) : weft::load_npy(path)}};
  if (format == "npz") return weft::load_npz(path, weft::InflateLimit{1U << 24U});
  return maps ? weft::map_safetensors(path) : weft::load_safetensors(path);
}

/// The bytes of all the elements, or the word that the file was refused.
std::string contents(bool maps) try {
  std::string bytes;
  for (const auto& [name, tensor] : load(maps)) {
    weft::detail::ElementBytes elements(tensor);
    for (auto piece = elements.next(); !piece.empty(); piece = elements.next()) {
      bytes.append(reinterpret_cast<const char*>(piece.data()), piece.size());
    }
  }
  return bytes;
} catch (const weft::IoError&) {
  return "refused";
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
  if (contents(false) != contents(true)) std::abort();
  return 0;
}
