// Checkpoints in shards.

#include "support/files.hpp"
#include "weft/io/npy.hpp"
#include "weft/io/safetensors.hpp"

#if defined(WEFT_TEST_NPZ)
#include "weft/io/npz.hpp"
#endif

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

TEST_CASE("a pointer or a web page in place of a model is named") {
  const ScratchDirectory directory;
  const std::string index = index_of(directory, R"("a": "one")");
  for (const auto& [text, name] :
       {std::pair{"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
                  "it is a Git LFS pointer"},
        {"/annex/objects/SHA256E-s12--4d7a.npy\n", "it is a git-annex pointer"},
        {"\n\n<!DOCTYPE html>\n<html></html>\n", "it is a web page"}}) {
    const std::string path = directory.write("model/one", text);
    const std::string bad_index = directory.write("index.json", text);
    std::vector messages{WEFT_ERROR(IoError, load_safetensors(path)),
                         WEFT_ERROR(IoError, safetensors_metadata(path)),
                         WEFT_ERROR(IoError, map_safetensors(index)),
                         WEFT_ERROR(IoError, load_safetensors(bad_index)),
                         WEFT_ERROR(IoError, load_npy(path)),
                         WEFT_ERROR(IoError, map_npy(path)),
                         WEFT_ERROR(IoError, inspect_npy(path))};
#if defined(WEFT_TEST_NPZ)
    messages.push_back(WEFT_ERROR(IoError, load_npz(path)));
#endif
    for (const std::string& message : messages) {
      CAPTURE(message);
      CHECK(message.find(name) != std::string::npos);
    }
  }
}

#if !defined(_WIN32)
TEST_CASE("a shard's name never leads out of its folder") {
  const ScratchDirectory directory;
  fs::create_directories(directory / "blobs");
  fs::create_directories(directory / "model");
  save_safetensors(directory / "blobs/1", {{"a", Tensor<int>{7}}});
  fs::create_symlink("../blobs/1", directory / "model/link");
  for (const std::string& name : {std::string("../blobs/1"), directory / "blobs/1",
                                  std::string("a/../../blobs/1"), std::string("link\\u0000")}) {
    CAPTURE(name);
    CHECK(WEFT_ERROR(IoError, load_safetensors(index_of(directory, R"("a": ")" + name + '"')))
              .ends_with("is outside the index's folder"));
  }
}

TEST_CASE("the user's own links may lead anywhere, as in Hugging Face's cache") {
  const ScratchDirectory directory;
  for (const char* folder : {"shared", "blobs", "model"})
    fs::create_directories(directory / folder);
  save_safetensors(directory / "shared/1", {{"a", Tensor<int>{7}}});
  fs::create_symlink("../shared/1", directory / "blobs/1");
  fs::create_symlink("../blobs/1", directory / "model/link");
  fs::create_directory_symlink("../shared", directory / "model/folder");
  CHECK(load_safetensors<int>(index_of(directory, R"("a": "folder/1")"), "a")(0) == 7);
  const std::string index = index_of(directory, R"("a": "link")");
  CHECK(load_safetensors<int>(index, "a")(0) == 7);
  fs::rename(index, directory / "blobs/2");
  fs::create_symlink("../blobs/2", index);
  CHECK(map_safetensors(index).at("a").as<int>()(0) == 7);
  fs::remove(directory / "shared/1");
  CHECK(WEFT_ERROR(IoError, load_safetensors(index))
            .ends_with("its shard 'link': No such file or directory"));
}
#endif

}  // namespace
}  // namespace weft::test
