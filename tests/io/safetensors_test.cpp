#include <array>
#include <bit>
#include <filesystem>
#include <map>
#include <string>

#include "support/allocations.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "weft/io/safetensors.hpp"

namespace weft::test {
namespace {

/// A file built by hand from the format's description.
std::string safetensors(const std::string& json, const std::string& data) {
  const auto length = std::bit_cast<std::array<char, 8>>(u64{json.size()});
  return std::string(length.data(), length.size()) + json + data;
}

std::string entry(const std::string& name, const std::string& type, const std::string& shape,
                  const std::string& offsets) {
  return '"' + name + R"(":{"dtype":")" + type + R"(","shape":[)" + shape +
         R"(],"data_offsets":[)" + offsets + "]}";
}

std::string safetensors_refusal(const std::string& bytes) {
  std::string cause = why_refused("load_safetensors", bytes,
                                  [](const std::string& path) { return load_safetensors(path); });
  CHECK(why_refused("map_safetensors", bytes, WEFT_OP(map_safetensors)) == cause);
  return cause;
}

TEST_CASE("a safetensors header may start with spaces") {
  const ScratchDirectory directory;
  const std::string bytes = safetensors(" \n\t{" + entry("a", "U8", "1", "0,1") + "} ", "\7");
  CHECK(is(load_safetensors<u8>(directory.write("t", bytes), "a"), {7}));
}

TEST_CASE("safetensors keeps every type, layout, name and piece of metadata") {
  const ScratchDirectory directory;
  const std::string path = directory / "t.safetensors";
  const Metadata metadata{{"\"}", "\\\n\u00fc"}, {"dtype", ""}};
  for (const NamedTensors& tensors : {NamedTensors{}, assorted_tensors(true)}) {
    save_safetensors(path, tensors, metadata);
    CHECK(same_tensors(load_safetensors(path), tensors));
    CHECK(same_tensors(map_safetensors(path), tensors));
    CHECK(safetensors_metadata(path) == metadata);
  }
  CHECK(load_safetensors<double>(path, "größe/重み").item() == 2.5);
  CHECK(inspect_safetensors(path).at("bfloat16") == TensorInfo{DType::bfloat16, {3, 67}});
  CHECK(WEFT_ERROR(IoError, load_safetensors<float>(path, "int8"))
            .ends_with("member 'int8': it holds int8, not float32"));
  CHECK(
      WEFT_ERROR(IoError, load_safetensors(path, "other")).ends_with("there is no member 'other'"));
}

TEST_CASE("what weft saves maps with no copy, and one tensor loads alone") {
  const ScratchDirectory directory;
  const std::string path = directory / "t.safetensors";
  save_safetensors(
      path,
      {{"a", ones<bool>({1'000'001})}, {"b", ones<double>({1'000'000})}, {"c", Tensor<i16>{5}}});
  CHECK(uncached_allocations_of([&] { static_cast<void>(map_safetensors(path)); }).bytes < 100'000);
  CHECK(uncached_allocations_of([&] { static_cast<void>(load_safetensors(path, "c")); }).bytes <
        100'000);
}

TEST_CASE("safetensors from other writers load") {
  const ScratchDirectory directory;
  // The data starts at an odd offset, in another order than the header's.
  std::string json = "{ " + entry("x", "F32", "2", "3,11") + ",\n" +
                     entry("\\u00e9", "BOOL", "3", "0,3") + R"(, "__metadata__": null,
      "none": {"data_offsets": [3, 3], "note": {"a": [1]}, "shape": [0], "dtype": "I64"}}  )";
  const std::string data("\2\4\0\0\0\xC0\x3F\0\0\0\xC0", 11);
  const NamedTensors expected{{"x", Tensor<float>{1.5, -2}},
                              {"é", Tensor<bool>{true, true, false}},
                              {"none", Tensor<i64>{}}};
  for (int padding = 0; padding < 4; ++padding, json += ' ') {
    const std::string path = directory.write("t", safetensors(json, data));
    CHECK(same_tensors(load_safetensors(path), expected));
    const NamedTensors mapped = map_safetensors(path);
    CHECK(same_tensors(mapped, expected));
    CHECK(reinterpret_cast<std::uintptr_t>(mapped.at("x").as<float>().data()) % alignof(float) ==
          0);
  }
  const std::string mixed = safetensors(
      "{" + entry("a", "F8_E8M0", "1", "0,1") + "," + entry("b", "U8", "", "1,2") + "}", "xy");
  CHECK(load_safetensors<u8>(directory.write("t", mixed), "b").item() == 'y');
  CHECK(safetensors_refusal(mixed) == "member 'a': the element type 'F8_E8M0' is not supported");
  SkippedMembers skipped;
  CHECK(same_tensors(load_safetensors(directory / "t", skipped), {{"b", full<u8>({}, 121)}}));
  CHECK(skipped == SkippedMembers{{"a", "the element type 'F8_E8M0' is not supported"}});
  CHECK(map_safetensors(directory / "t", skipped).size() == 1);
  CHECK(inspect_safetensors(directory / "t", skipped).size() == 1);
}

TEST_CASE("safetensors holds complex64, and refuses complex128") {
  const ScratchDirectory directory;
  const Tensor<c64> z{c64(1, -2)};
  save_safetensors(directory / "t", {{"z", z.view()}});
  CHECK(WEFT_ERROR(IoError, save_safetensors(directory / "t", {{"z", cast<c128>(z)}}))
            .ends_with(
                "member 'z': safetensors has no complex128; cast it to complex64, or use .npz"));
  CHECK(is(load_safetensors<c64>(directory / "t", "z"), z));
}

TEST_CASE("a bad safetensors file is refused, with its cause") {
  const auto cause = [](const std::string& members) {
    return safetensors_refusal(safetensors("{" + members + "}", "12345678"));
  };
  const std::string first = entry("a", "F32", "1", "0,4") + ",";
  CHECK(cause(first + entry("b", "U8", "6", "2,8")) ==
        "member 'b': it overlaps the one before, at byte 2");
  CHECK(cause(first + entry("b", "U8", "2", "6,8")) ==
        "bytes 4 to 6 of the data belong to no tensor");
  CHECK(cause(first + entry("b", "U8", "2", "4,6")) ==
        "bytes 6 to 8 of the data belong to no tensor");
  CHECK(cause(first + entry("b", "U8", "5", "4,9"))
            .starts_with("member 'b': it ends at byte 9, past the end of the 8 bytes"));
  CHECK(cause(first + entry("a", "F32", "1", "4,8")) == "member 'a': it is listed twice");
  CHECK(cause(entry("a", "F32", "3", "0,8")) ==
        "member 'a': float32 of shape [3] needs 12 bytes, but its offsets are [0, 8]");
  CHECK(cause(entry("a", "U8", "8", "8,0")) ==
        "member 'a': its offsets [8, 0] are not a begin and an end");
  CHECK(cause(entry("a", "U8", "-8", "0,8")) ==
        "member 'a': its 'shape' must hold whole numbers of 0 or more");
  CHECK(cause(entry("a", "U8", "8", "0,8.0")) ==
        "member 'a': its 'data_offsets' must hold whole numbers of 0 or more");
  CHECK(cause(entry("a", "U8", "4294967296,4294967296", "0,0")) ==
        "member 'a': the byte count of shape [4294967296, 4294967296] overflows");
  CHECK(cause(entry("a", "U8", "1,1,1,1,1,1,1,1,1,1,1,1,8", "0,8")) ==
        "member 'a': its 'shape' has more than 12 numbers");
  CHECK(cause(entry("a", "U8", std::string(1'000'000, '['), "0,8")) ==
        "member 'a': its 'shape' must hold whole numbers of 0 or more");
  CHECK(cause(R"("a": [1])") == "member 'a': it is not a JSON object");
  CHECK(cause(R"("a": {})") == "member 'a': it has no 'dtype'");
  CHECK(cause(R"("__metadata__": {"k": 1})") == "the metadata 'k' is not text, or is listed twice");
  CHECK(cause(R"("__metadata__": [])") == "member '__metadata__': it is not a JSON object");
  CHECK(cause(first + "oops") == "the header is not valid JSON, at or after 'a'");
  CHECK(safetensors_refusal(safetensors("[]", "")).starts_with("it is not a safetensors file"));
  CHECK(safetensors_refusal(std::string(9, '\x7F'))
            .starts_with("the file is cut short: the header needs"));

  const std::string whole =
      safetensors("{" + first + entry("b", "I16", "2", "4,8") + "}", "12345678");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK(safetensors_refusal(whole.substr(0, size)).find("cut short") != std::string::npos);
  }
  const ScratchDirectory directory;
  const std::string path = directory.write("t", std::string("\1\xE1\xF5\5\0\0\0\0", 8));
  std::filesystem::resize_file(path, 200'000'000);
  CHECK(WEFT_ERROR(IoError, load_safetensors(path))
            .ends_with("the header has 100000001 bytes, over the limit of 100000000"));
}

TEST_CASE("a failed save leaves the old safetensors file whole") {
  const ScratchDirectory directory;
  const std::string path = directory.write("t", "old");
  const Tensor<int> t = zeros<int>({100000});
  CHECK(WEFT_ERROR(IoError, save_safetensors(path, {{"__metadata__", t}}))
            .ends_with("the format keeps that name for itself"));
  CHECK(WEFT_ERROR(IoError, save_safetensors(path, {{"a\xC3", t}})).ends_with("is not UTF-8"));
  CHECK(WEFT_ERROR(IoError, save_safetensors(path, {}, {{"k", "\xFF"}})).ends_with("is not UTF-8"));
#if !defined(_WIN32)
  const std::string when_full = when_the_disk_is_full([&] { save_safetensors(path, {{"a", t}}); });
  CHECK(when_full.ends_with("File too large"));
#endif
  CHECK(directory.read("t") == "old");
  CHECK(directory.entries() == 1);
}

TEST_CASE("save_safetensors takes a map of tensors or of views") {
  const ScratchDirectory directory;
  const std::string path = directory / "t.safetensors";
  const Tensor<float> t{{1, 2}, {3, 4}};
  save_safetensors(path, std::map<std::string, Tensor<float>>{{"a", t}, {"b", t[1]}}, {{"k", "v"}});
  CHECK(same_tensors(load_safetensors(path), {{"a", t}, {"b", t[1]}}));
  CHECK(safetensors_metadata(path).at("k") == "v");
  const auto there = t.to(Reference{});
  save_safetensors(path, std::map{std::pair(std::string("a"), there.view().transpose())});
  CHECK(is(load_safetensors<float>(path, "a"), t.transpose()));
}

}  // namespace
}  // namespace weft::test
