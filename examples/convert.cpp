// Converts between .npy, .npz and .safetensors, or lists what a file holds.

#include <cctype>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>
#include <weft/io/npy.hpp>
#include <weft/io/npz.hpp>
#include <weft/io/safetensors.hpp>

namespace {

using std::filesystem::path;

const std::string usage =
    "usage: convert IN                  lists the names, types and shapes\n"
    "       convert IN OUT [OPTIONS]    converts\n"
    "Each file ends in .npy, .npz or .safetensors.\n"
    "  --deflate           compresses a .npz output\n"
    "  --no-inflate-limit  lets a .npz input inflate to more than 4 GiB";

enum class Format { npy, npz, safetensors };

Format format_of(const path& file) {
  std::string extension = file.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (extension == ".npy") return Format::npy;
  if (extension == ".npz") return Format::npz;
  if (extension == ".safetensors") return Format::safetensors;
  throw std::invalid_argument("'" + file.string() + "' does not end in .npy, .npz or .safetensors");
}

/// The one tensor of a .npy file is named for the file.
std::map<std::string, weft::TensorInfo> inspect(const path& in) {
  const Format format = format_of(in);
  if (format == Format::npy) return {{in.stem().string(), weft::inspect_npy(in)}};
  return format == Format::npz ? weft::inspect_npz(in) : weft::inspect_safetensors(in);
}

weft::NamedTensors load(const path& in, weft::InflateLimit limit) {
  const Format format = format_of(in);
  if (format == Format::npy) return {{in.stem().string(), weft::map_npy(in)}};
  return format == Format::npz ? weft::load_npz(in, limit) : weft::map_safetensors(in);
}

void list(const path& in) {
  for (const auto& [name, info] : inspect(in)) {
    // A name must not be able to send commands to the terminal.
    for (const char c : name)
      std::cout << (std::iscntrl(static_cast<unsigned char>(c)) != 0 ? '?' : c);
    std::cout << ": " << info.dtype << ' ' << info.shape << '\n';
  }
}

void convert(const path& in, const path& out, weft::Compression compression,
             weft::InflateLimit limit) {
  const Format format = format_of(out);
  if (compression == weft::Compression::deflated && format != Format::npz) {
    throw std::invalid_argument("only a .npz file can be deflated");
  }
  const weft::NamedTensors tensors = load(in, limit);
  const auto metadata =
      format_of(in) == Format::safetensors ? weft::safetensors_metadata(in) : weft::Metadata{};
  if (format == Format::safetensors) return weft::save_safetensors(out, tensors, metadata);
  if (format == Format::npz) {
    weft::save_npz(out, tensors, compression);
  } else if (tensors.size() == 1) {
    weft::save_npy(out, tensors.begin()->second);
  } else {
    throw std::invalid_argument("'" + in.string() + "' has " + std::to_string(tensors.size()) +
                                " tensors, but a .npy file holds one");
  }
  if (!metadata.empty())
    std::cerr << "convert: warning: the metadata has no place in " << out << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> files(argv + 1, argv + argc);
  const bool deflates = std::erase(files, "--deflate") > 0;
  weft::InflateLimit limit;
  if (std::erase(files, "--no-inflate-limit") > 0) limit.bytes = UINT64_MAX;
  if (std::erase(files, "--help") + std::erase(files, "-h") > 0) {
    std::cout << usage << '\n';
  } else if (files.size() == 1 && !deflates) {
    list(files[0]);
  } else if (files.size() == 2) {
    convert(files[0], files[1], deflates ? weft::Compression::deflated : weft::Compression::stored,
            limit);
  } else {
    throw std::invalid_argument(usage);
  }
} catch (const std::exception& error) {
  std::cerr << "convert: " << error.what() << '\n';
  return 1;
}
