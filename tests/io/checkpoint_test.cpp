// Checkpoints in shards.

#include "support/files.hpp"
#include "weft/io/safetensors.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

std::string index_of(const ScratchDirectory& directory, const std::string& weights) {
  return directory.write("model/model.safetensors.index.json",
                         R"({"metadata": {"total_size": 14}, "weight_map": {)" + weights + "}}");
}

TEST_CASE("a checkpoint opens by its index") {
  const ScratchDirectory directory;
  const std::string index = index_of(directory, R"("a": "one", "b": "two", "c": "./one")");
  const NamedTensors all{
      {"a", Tensor<float>{1, 2}}, {"b", Tensor<int>{3}}, {"c", Tensor<float8_e5m2>{4, 5}}};
  save_safetensors(directory / "model/one", {{"a", all.at("a")}, {"c", all.at("c")}});
  CHECK(load_safetensors<float>(index, "a")(1) == 2);
  CHECK(WEFT_ERROR(IoError, load_safetensors(index))
            .ends_with("member 'b': its shard 'two': No such file or directory"));
  save_safetensors(directory / "model/two", {{"b", all.at("b")}});
  CHECK(same_tensors(load_safetensors(index), all));
  CHECK(same_tensors(map_safetensors(index), all));
  CHECK(inspect_safetensors(index).at("c") == TensorInfo{DType::float8_e5m2, {2}});
  CHECK(safetensors_metadata(index) == Metadata{{"total_size", "14"}});
  CHECK(directory.read("model/one").find("F8_E5M2") != std::string::npos);
  CHECK(WEFT_ERROR(IoError, load_safetensors(index, "d")).ends_with("there is no member 'd'"));
  CHECK(WEFT_ERROR(IoError, load_safetensors(index_of(directory, R"("b": "one")")))
            .ends_with("one': there is no member 'b'"));
  CHECK(WEFT_ERROR(IoError, load_safetensors(index_of(directory, R"("b": 1)")))
            .ends_with("its shard is not a file's name"));
  CHECK(WEFT_ERROR(IoError, load_safetensors(index_of(directory, "?")))
            .ends_with("the index is not valid JSON"));
  CHECK(WEFT_ERROR(IoError, load_safetensors(directory.write("config.json", "[]")))
            .ends_with("it has no object 'weight_map'"));
}

#if !defined(_WIN32)
TEST_CASE("a shard's name never leads out of its folder") {
  const ScratchDirectory directory;
  fs::create_directories(directory / "blobs");
  fs::create_directories(directory / "model");
  save_safetensors(directory / "blobs/1", {{"a", Tensor<int>{7}}});
  fs::create_symlink("../blobs/1", directory / "model/link");
  fs::create_directory_symlink("..", directory / "model/up");
  for (const std::string& name :
       {std::string("../blobs/1"), directory / "blobs/1", std::string("link"),
        std::string("up/blobs/1"), std::string("link\\u0000")}) {
    CAPTURE(name);
    CHECK(WEFT_ERROR(IoError, load_safetensors(index_of(directory, R"("a": ")" + name + '"')))
              .ends_with("is outside the index's folder"));
  }
  // In Hugging Face's cache, the index and the shards are all links into one folder.
  const std::string index = index_of(directory, R"("a": "link")");
  fs::rename(index, directory / "blobs/2");
  fs::create_symlink("../blobs/2", index);
  CHECK(load_safetensors(index).at("a").as<int>()(0) == 7);
}
#endif

}  // namespace
}  // namespace weft::test
