#include <cstring>
#include <string>

#include "support/allocations.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "weft/io/npz.hpp"

namespace weft::test {
namespace {

std::string npz_of(const NamedTensors& tensors, Compression compression = Compression::stored) {
  const ScratchDirectory directory;
  save_npz(directory / "t.npz", tensors, compression);
  return directory.read("t.npz");
}

std::string npz_refusal(const std::string& bytes) {
  return why_refused("load_npz", bytes, [](const std::string& path) { return load_npz(path); });
}

/// An archive with a 32-bit field of its last member's directory record changed.
std::string with_field(std::string archive, std::size_t offset, u32 value) {
  std::memcpy(&archive[archive.rfind("PK\1\2") + offset], &value, sizeof value);
  return archive;
}

TEST_CASE("a .npz keeps every type, layout and name") {
  const ScratchDirectory directory;
  const std::string path = directory / "t.npz";
  for (const Compression compression : {Compression::stored, Compression::deflated}) {
    for (const NamedTensors& tensors : {NamedTensors{}, assorted_tensors(false)}) {
      save_npz(path, tensors, compression);
      CHECK(same_tensors(load_npz(path), tensors));
    }
    CHECK(load_npz<double>(path, "größe/重み").item() == 2.5);
    CHECK(inspect_npz(path).at("int16") == TensorInfo{DType::int16, {3, 67}});
    CHECK(WEFT_ERROR(IoError, load_npz<float>(path, "int8"))
              .ends_with("member 'int8': it holds int8, not float32"));
    CHECK(WEFT_ERROR(IoError, load_npz(path, "other")).ends_with("there is no member 'other'"));
    CHECK(directory.entries() == 1);
  }
}

TEST_CASE("the members of a .npz that weft has no type for can be skipped") {
  const ScratchDirectory directory;
  std::string bytes = npz_of({{"kept", Tensor<int>{7}},
                              {"notes", ones<u8>({9})},
                              {"record", ones<i16>({9})},
                              {"text", ones<float>({9})}});
  bytes.replace(bytes.find("<f4"), 3, "<U1");
  bytes.replace(bytes.find("'<i2'"), 5, "[(),]");
  bytes.replace(bytes.find("NUMPY", bytes.find("notes")), 5, "OTHER");
  const std::string path = directory.write("t.npz", bytes);
  SkippedMembers skipped{{"stale", ""}};
  CHECK(same_tensors(load_npz(path, skipped), {{"kept", Tensor<int>{7}}}));
  CHECK(skipped == SkippedMembers{{"notes", "it is not a .npy file: the magic string is missing"},
                                  {"record", "structured element types are not supported"},
                                  {"text", "the element type '<U1' is not supported"}});
  CHECK(inspect_npz(path, skipped).size() == 1);
  CHECK(npz_refusal(bytes).starts_with("member 'notes': it is not a .npy file"));
}

TEST_CASE("the names and the bytes of a .npz are exact") {
  const ScratchDirectory directory;
  const NamedTensors tensors{{"a\1b", Tensor<int>{1}}, {"first", Tensor<int>{2}}};
  std::string bytes = npz_of(tensors);
  CHECK(same_tensors(load_npz(directory.write("t.npz", bytes)), tensors));
  constexpr std::size_t time_and_date = 10;
  CHECK(bytes.substr(time_and_date, 4) == std::string("\0\0\x21\0", 4));
  bytes.replace(bytes.rfind("first"), 5, "other");
  CHECK(npz_refusal(bytes) ==
        "member 'first.npy': it is corrupt: the directory gives it another name or checksum");
}

TEST_CASE("one member of a .npz loads without the others, and neither way makes a second copy") {
  const ScratchDirectory directory;
  const NamedTensors tensors{{"large", ones<u8>({20'000'000})}, {"small", Tensor<int>{7}}};
  CHECK(uncached_allocations_of([&] { save_npz(directory / "t.npz", tensors); }).bytes < 100'000);
  CHECK(uncached_allocations_of([&] { static_cast<void>(load_npz(directory / "t.npz")); }).bytes <
        25'000'000);
  std::string bytes = directory.read("t.npz");
  bytes[bytes.size() / 2] = 2;
  CHECK(npz_refusal(bytes) == "member 'large': it is corrupt: CRC error");
  CHECK(is(load_npz<int>(directory.write("t.npz", bytes), "small"), {7}));
}

TEST_CASE("a damaged .npz is refused, or still gives the right values") {
  const NamedTensors tensors{{"a", arange<int>(40)}, {"b", Tensor<double>{1, 2}}};
  for (const Compression compression : {Compression::stored, Compression::deflated}) {
    const std::string whole = npz_of(tensors, compression);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      INFO("byte " << at);
      CHECK(!npz_refusal(whole.substr(0, at)).starts_with("unnamed"));
      std::string changed = whole;
      changed[at] = static_cast<char>(~changed[at]);
      const std::string cause = why_refused("load_npz", changed, [&](const std::string& path) {
        return same_tensors({{"a", load_npz(path, "a")}, {"b", load_npz(path, "b")}}, tensors)
                   ? 0
                   : throw std::logic_error("misread");
      });
      CHECK((cause == "unnamed: no error" || !cause.starts_with("unnamed")));
    }
  }
}

TEST_CASE("the false sizes of a .npz cost no memory") {
  constexpr std::size_t packed_size = 20;
  constexpr std::size_t inflated_size = 24;
  const std::string stored = npz_of({{"a", arange<int>(40)}, {"b", arange<int>(40)}});
  const std::string deflated =
      npz_of({{"a", zeros<int>({300000})}, {"b", zeros<int>({300000})}}, Compression::deflated);
  CHECK(npz_refusal("").starts_with("it cannot be opened as a zip archive"));
  CHECK(npz_refusal(stored.substr(0, 300)).starts_with("it cannot be opened as a zip archive"));
  CHECK(npz_refusal(with_field(stored, packed_size, 600)) ==
        "member 'b': it overlaps another, or runs past the end");
  CHECK(npz_refusal(with_field(stored, inflated_size, 1U << 30U)) ==
        "member 'b': its 288 bytes in the file cannot hold the 1073741824 that it claims");
  CHECK(npz_refusal(with_field(deflated, inflated_size, 1U << 30U))
            .ends_with("cannot hold the 1073741824 that it claims"));
  const auto load_little = [](const std::string& path) {
    return load_npz(path, InflateLimit{2'000'000});
  };
  CHECK(why_refused("load_npz", deflated, load_little) ==
        "member 'b': its 1200128 bytes take the inflated size over the limit of 2000000; pass a "
        "higher InflateLimit");
}

TEST_CASE("a failed save leaves the old .npz whole") {
  const ScratchDirectory directory;
  const std::string path = directory.write("t.npz", "old");
  const auto failure = [&](const std::string& name, const AnyTensor& t) {
    return WEFT_ERROR(IoError, save_npz(path, {{"a", Tensor<int>{1}}, {name, t}}));
  };
  CHECK(failure("b", Tensor<bfloat16>{1})
            .ends_with("member 'b': NumPy has no bfloat16; cast it, or use safetensors"));
  CHECK(failure("b\xFF", Tensor<int>{1}).ends_with("its name is not UTF-8"));
  CHECK(failure(std::string(70000, 'b'), Tensor<int>{1}).ends_with("holds a zero byte"));
  CHECK(failure(std::string("b\0c", 3), Tensor<int>{1}).ends_with("holds a zero byte"));
#if !defined(_WIN32)
  const std::string when_full = when_the_disk_is_full([&] {
    save_npz(path, {{"a", zeros<int>({100000})}});
  });
  CHECK(when_full.ends_with("File too large"));
#endif
  CHECK(directory.read("t.npz") == "old");
  CHECK(directory.entries() == 1);
}

}  // namespace
}  // namespace weft::test
