#include <locale>

#include "support/allocations.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "weft/io/npy.hpp"

namespace weft::test {
namespace {

using namespace std::string_literals;

/// A file built by hand from the format's description.
std::string npy(const std::string& dict, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>((dict.size() + 1) % 256);
  length[1] = static_cast<char>((dict.size() + 1) / 256);
  return "\x93NUMPY"s + version + '\0' + length + dict + '\n' + data;
}

std::string dict(const std::string& descr, const std::string& shape,
                 const std::string& fortran = "False") {
  return "{'descr': '" + descr + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }";
}

template <class T>
Tensor<T> load(const std::string& bytes) {
  const ScratchDirectory directory;
  const std::string path = directory.write("t.npy", bytes);
  auto loaded = load_npy<T>(path);
  CHECK(is(map_npy<T>(path), loaded));
  return loaded;
}

std::string refusal(const std::string& bytes) {
  std::string cause = why_refused("load_npy", bytes, WEFT_OP(load_npy));
  CHECK(why_refused("map_npy", bytes, WEFT_OP(map_npy)) == cause);
  return cause;
}

TEMPLATE_TEST_CASE("every type and layout survives a round trip", "", WEFT_ELEMENTS, float16,
                   WEFT_COMPLEXES) {
  const ScratchDirectory directory;
  Samples samples;
  for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{2}, Shape{5, 1, 7}}) {
    const auto t = samples.tensor<TestType>(shape);
    save_npy(directory / "t.npy", t);
    CHECK(is(load_npy<TestType>(directory / "t.npy"), t));
    CHECK(is(map_npy<TestType>(directory / "t.npy"), t));
    CHECK(inspect_npy(directory / "t.npy") == TensorInfo{dtype_of<TestType>, shape});
    save_npy(directory / "t.npy", load_npy(directory / "t.npy"));
    CHECK(is(load_npy(directory / "t.npy").template as<TestType>(), t));
    save_npy(directory / "t.npy", t.view());
    CHECK(is(load_npy<TestType>(directory / "t.npy"), t));
  }
  CHECK(directory.entries() == 1);
}

TEST_CASE("files are read as NumPy reads them") {
  const std::string one_two = "\1\0\2\0"s;
  for (const char version : {'\1', '\2', '\3'}) {
    CHECK(is(load<i16>(npy(dict("<i2", "(2,)"), one_two, version)), {1, 2}));
  }
  CHECK(is(load<i16>(npy(dict(">i2", "(2,)"), one_two)), {256, 512}));
  CHECK(is(load<double>(npy(dict(">f8", "()"), "\x3f\xf8\0\0\0\0\0\0"s)), full<double>({}, 1.5)));
  CHECK(is(load<c64>(npy(dict(">c8", "(1,)"), "\x3f\x80\0\0\x40\0\0\0"s)), {c64(1, 2)}));
  CHECK(is(load<u8>(npy(dict("|u1", "(2, 3)", "True"), "\1\2\3\4\5\6")), {{1, 3, 5}, {2, 4, 6}}));
  CHECK(is(load<bool>(npy(dict("|b1", "(3,)"), "\2\4\0"s)), {true, true, false}));
  CHECK(load<float>(npy(dict("<f4", "(0, 3)"), "")).shape() == Shape{0, 3});

  std::string padded = dict("<i2", "(2,)");
  padded.resize(501, ' ');
  CHECK(is(load<i16>(npy(padded, one_two)), {1, 2}));
  CHECK(is(load<i16>(npy(R"({"shape":(1L,2L,),"fortran_order":False,u"descr":"int16"})", one_two)),
           {{1, 2}}));
  CHECK(is(load<i16>(npy(dict("=h", "( 2 , )"), one_two + "another array")), {1, 2}));
  const std::string eight_zeros(8, '\0');
  CHECK(is(load<long>(npy(dict("<l", "(1,)"), eight_zeros)), {0}));
  CHECK(is(load<i64>(npy(dict("int", "(1,)"), eight_zeros)), {0}));
  CHECK(is(load<double>(npy(dict("double", "(1,)"), eight_zeros)), {0}));
  CHECK(is(load<float>(npy(dict("single", "(2,)"), eight_zeros)), {0, 0}));
}

TEST_CASE("a bad file is refused, with its name and the cause") {
  CHECK(refusal("") == "the file is empty");
  CHECK(refusal("a,b\n1,2\n") == "it is not a .npy file: the magic string is missing");
  CHECK(refusal(npy(dict("<i2", "(2,)"), "", 4)) ==
        "version 4.0 of the .npy format is not supported");
  CHECK(refusal(npy(dict("<c32", "(0,)"), "")) == "the element type '<c32' is not supported");
  CHECK(refusal(npy(dict("|O", "(0,)"), "")) == "the element type '|O' is not supported");
  CHECK(refusal(npy("{'descr': [('a', '<i4')]}", "")) ==
        "structured element types are not supported");
  CHECK(refusal(npy("{'descr': '<i2'}", "")) ==
        "the header must have 'descr', 'fortran_order' and 'shape'");
  CHECK(refusal(npy("{'extra': 1}", "")) == "the header has the unknown key 'extra'");
  CHECK(refusal(npy(dict("<i2", "(-1,)"), ""))
            .starts_with("the header is malformed: expected a size"));
  CHECK(refusal(npy(dict("<i2", "(1,1,1,1,1,1,1,1,1,1,1,1,1)"), "ab")) ==
        "the rank is over the limit of 12");
  CHECK(refusal(npy(dict("<i2", "(4294967296, 4294967296)"), "")) ==
        "the byte count of shape [4294967296, 4294967296] overflows");

  const std::string whole = npy(dict("<i2", "(2,)"), "abcd");
  for (std::size_t length = 1; length < whole.size(); ++length) {
    CHECK(refusal(whole.substr(0, length)).starts_with("the file is cut short"));
  }

  const ScratchDirectory directory;
  CHECK(WEFT_ERROR(IoError, load_npy(directory / "none")) ==
        "load_npy: '" + directory / "none" + "': No such file or directory");
  CHECK_THROWS_AS(load_npy(directory / "."), IoError);
  CHECK(WEFT_ERROR(IoError, load<float>(whole)).ends_with("it holds int16, not float32"));
}

TEST_CASE("a false size costs no memory") {
  const Allocations used = allocations_of([] {
    CHECK(refusal(npy(dict("<f8", "(1000000000,)"), "abcd")) ==
          "the file is cut short: the data of shape [1000000000] needs 8000000000 bytes, but 4 are "
          "left");
    CHECK(
        refusal("\x93NUMPY\2\0\xff\xff\xff\xff"s).starts_with("the file is cut short: the header"));
  });
  CHECK(used.bytes < 1000000);
}

TEST_CASE("the header is NumPy's, in any locale") {
  struct Grouping : std::numpunct<char> {
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
  };
  const ScratchDirectory directory;
  const std::locale before = std::locale::global(std::locale(std::locale(), new Grouping));
  save_npy(directory / "t.npy", zeros<float>({1234, 2}));
  std::locale::global(before);
  std::string expected = dict("<f4", "(1234, 2)");
  expected.resize(117, ' ');
  CHECK(directory.read("t.npy") == npy(expected, std::string(9872, '\0')));
}

TEST_CASE("a large strided tensor saves its logical values") {
  const ScratchDirectory directory;
  const auto base = arange<int>(900000).reshape({300000, 3});
  for (const auto& t :
       {base.transpose(), base.flip(0), base.narrow(0, 0, 1).expand({2, 200000, 3})}) {
    save_npy(directory / "t.npy", t);
    CHECK(is(load_npy<int>(directory / "t.npy"), t));
  }
}

TEST_CASE("a failed save leaves the old file whole, and nothing else") {
  const ScratchDirectory directory;
  const std::string path = directory.write("t.npy", "old");
#if !defined(_WIN32)
  for (const int size : {10, 1000000}) {
    const std::string message = when_the_disk_is_full([&] { save_npy(path, zeros<int>({size})); });
    CHECK(message == "save_npy: '" + path + "': File too large");
  }
#endif
  CHECK_THROWS_AS(save_npy(directory / "none/t.npy", zeros<int>({1})), IoError);
  CHECK_THROWS_AS(save_npy(directory / ".", zeros<int>({1})), IoError);
  CHECK(directory.read("t.npy") == "old");
  CHECK(directory.entries() == 1);
}

#if !defined(_WIN32)
TEST_CASE("saving over a file keeps its permissions, and links to it") {
  namespace fs = std::filesystem;
  const ScratchDirectory directory;
  const std::string path = directory.write("t.npy", "old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path, directory / "link.npy");
  save_npy(directory / "link.npy", Tensor<int>{1});
  CHECK(is(load_npy<int>(path), {1}));
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}
#endif

TEST_CASE("a strided tensor is saved in pieces, whichever axis they end on") {
  const ScratchDirectory directory;
  const auto numbers = arange<i64>(1'800'000);
  for (const auto& t : {numbers.flip(0), numbers.reshape({3, 600, 1000}).flip(2),
                        numbers.reshape({-1, 3}).transpose()}) {
    save_npy(directory / "t.npy", t);
    CHECK(is(load_npy<i64>(directory / "t.npy"), t));
  }
  CHECK(WEFT_ERROR(IoError, save_npy(directory / "t.npy", Tensor<bfloat16>{1}))
            .ends_with("NumPy has no bfloat16; cast it, or use safetensors"));
}

#if !defined(_WIN32)
TEST_CASE("a mapping outlives its file, and a write to its tensor stays private") {
  const ScratchDirectory directory;
  const std::string path = directory / "t.npy";
  save_npy(path, Tensor<int>{{1, 2}, {3, 4}});
  const auto row = map_npy<int>(path).slice({1});
  auto written = map_npy<int>(path);
  written += 10;
  CHECK(is(load_npy<int>(path), {{1, 2}, {3, 4}}));
  save_npy(path, written);
  std::filesystem::remove(path);
  CHECK(is(row, {3, 4}));
  CHECK(is(written, {{11, 12}, {13, 14}}));
}
#endif

TEST_CASE("a path may hold any letters") {
  const ScratchDirectory directory;
  const auto path = std::filesystem::path(directory / "") / u8"größe 重み.npy";
  save_npy(path, Tensor<int>{1});
  save_npy(path, Tensor<int>{2});
  CHECK(is(load_npy<int>(path), {2}));
  CHECK(is(map_npy<int>(path), {2}));
  CHECK(WEFT_ERROR(IoError, load_npy<float>(path))
            .ends_with("größe 重み.npy': it holds int32, not float32"));
}

TEST_CASE("mapping a file of over 4 GiB takes no memory") {
  const ScratchDirectory directory;
  std::string header = dict("<f8", "(600000, 1000)");
  header.resize(117, ' ');
  const std::string path = directory.write("t.npy", npy(header, ""));
  std::filesystem::resize_file(path, 128 + 4'800'000'000 - sizeof(double));
  std::ofstream(path, std::ios::app | std::ios::binary) << "\0\0\0\0\0\0\xF8\x3F"s;
  Tensor<double> t;
  CHECK(uncached_allocations_of([&] { t = map_npy<double>(path); }).bytes < 10000);
  CHECK(t(-1, -1) == 1.5);
  CHECK(WEFT_ERROR(IoError, map_npy<float>(path)).ends_with("it holds float64, not float32"));
}

}  // namespace
}  // namespace weft::test
