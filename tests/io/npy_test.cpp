#include <sys/resource.h>
#include <csignal>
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
  return load_npy<T>(ScratchDirectory().write("t.npy", bytes));
}

/// Why a file is refused. The message must begin by naming it.
std::string refusal(const std::string& bytes) {
  const ScratchDirectory directory;
  const std::string path = directory.write("t.npy", bytes);
  const std::string message = WEFT_ERROR(IoError, load_npy(path));
  const std::string prefix = "load_npy: '" + path + "': ";
  return message.starts_with(prefix) ? message.substr(prefix.size()) : "unnamed: " + message;
}

TEMPLATE_TEST_CASE("every type and layout survives a round trip", "", WEFT_ELEMENTS) {
  const ScratchDirectory directory;
  Samples samples;
  for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{2}, Shape{5, 1, 7}}) {
    const auto t = samples.tensor<TestType>(shape);
    save_npy(directory / "t.npy", t);
    CHECK(is(load_npy<TestType>(directory / "t.npy"), t));
    save_npy(directory / "t.npy", load_npy(directory / "t.npy"));
    CHECK(is(load_npy(directory / "t.npy").template as<TestType>(), t));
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
  CHECK(is(load<u8>(npy(dict("|u1", "(2, 3)", "True"), "\1\2\3\4\5\6")), {{1, 3, 5}, {2, 4, 6}}));
  CHECK(is(load<bool>(npy(dict("|b1", "(3,)"), "\2\4\0"s)), {true, true, false}));
  CHECK(load<float>(npy(dict("<f4", "(0, 3)"), "")).shape() == Shape{0, 3});

  std::string padded = dict("<i2", "(2,)");
  padded.resize(501, ' ');
  CHECK(is(load<i16>(npy(padded, one_two)), {1, 2}));
  CHECK(is(load<i16>(npy(R"({"shape":(1L,2L,),"fortran_order":False,u"descr":"int16"})", one_two)),
           {{1, 2}}));
  CHECK(is(load<i16>(npy(dict("=h", "( 2 , )"), one_two + "another array")), {1, 2}));
}

TEST_CASE("a bad file is refused, with its name and the cause") {
  CHECK(refusal("") == "the file is empty");
  CHECK(refusal("a,b\n1,2\n") == "it is not a .npy file: the magic string is missing");
  CHECK(refusal(npy(dict("<i2", "(2,)"), "", 4)) ==
        "version 4.0 of the .npy format is not supported");
  CHECK(refusal(npy(dict("<c8", "(0,)"), "")) == "the element type '<c8' is not supported");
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
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tiny{100, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int size : {10, 1000000}) {
    setrlimit(RLIMIT_FSIZE, &tiny);
    const std::string message = WEFT_ERROR(IoError, save_npy(path, zeros<int>({size})));
    setrlimit(RLIMIT_FSIZE, &before);
    CHECK(message == "save_npy: '" + path + "': File too large");
  }
  CHECK_THROWS_AS(save_npy(directory / "none/t.npy", zeros<int>({1})), IoError);
  CHECK_THROWS_AS(save_npy(directory / ".", zeros<int>({1})), IoError);
  CHECK(directory.read("t.npy") == "old");
  CHECK(directory.entries() == 1);
}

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

}  // namespace
}  // namespace weft::test
