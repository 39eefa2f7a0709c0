#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace weft::test {
namespace {

/// What a program prints to stderr with a value of WEFT_PROFILE.
std::string printed_by(const std::string& program, const std::string& setting) {
  const ScratchDirectory directory;
  const std::string command =
      "WEFT_PROFILE=" + setting + " '" + program + "' 2>'" + directory / "printed" + "'";
  REQUIRE(std::system(command.c_str()) == 0);  // NOLINT(cert-env33-c)
  return directory.read("printed");
}

using Counts = std::map<std::string, std::vector<i64>>;

/// A printed profile. An op has its calls, operand bytes and allocated bytes, and a copy its count
/// and bytes.
struct Profile {
  explicit Profile(const std::string& printed) {
    std::istringstream lines(printed);
    for (std::string line; std::getline(lines, line);) {
      if (line.empty() || line.starts_with("weft:")) continue;
      const bool is_copy = line.find(']') != std::string::npos;
      const std::size_t name_end = is_copy ? line.find(']') + 1 : line.find(' ');
      std::istringstream numbers(line.substr(name_end));
      auto& counts = (is_copy ? copies : ops)[line.substr(0, name_end)];
      numbers >> counts.emplace_back();
      if (double each = 0; !is_copy) numbers >> times.emplace_back() >> each;
      for (i64 bytes = 0; numbers >> bytes;) counts.push_back(bytes);
    }
  }

  Counts ops;
  Counts copies;
  std::vector<double> times;
};

TEST_CASE("WEFT_PROFILE lists each outermost op, and the copies that writes made") {
  for (const char* const program : {WEFT_PROFILED_PROGRAMS}) {
    const std::string printed = printed_by(program, "1");
    CAPTURE(program, printed);
    Profile profile(printed);
    // The warm-up for the NoAllocationScope, a minus, is left out of a sanitized build.
    profile.ops.erase("operator-");
    constexpr i64 big = i64{64} * 32768 * 4;
    CHECK(profile.ops == Counts{{"eye", {1, 0, 64}},
                                {"ones", {1, 0, 512}},
                                {"operator+", {3, 3072, 1536}},
                                {"matmul", {1, 1024, 256}},
                                {"outer", {1, 128, 1024}},
                                {"cat", {1, 1024, 1024}},
                                {"contiguous", {1, 512, 512}},
                                {"cumsum", {1, 512, 0}},
                                {"exp", {1, 512, 512}},
                                {"zeros", {1, 0, big}},
                                {"for_each_tad", {1, big, big}},
                                {"sum", {1000, 64000, 4000}},
                                {"full", {1, 0, 1600}},
                                {"at", {4, 480, 4800}},
                                {"set", {2, 3200, 3200}},
                                {"operator+=", {2, 3200, 1600}},
                                {"slice_assign", {1, 0, 1600}},
                                {"clone", {1, 1600, 1600}},
                                {"sqrt", {1, 64, 64}}});
    CHECK(profile.copies == Counts{{"at on [10, 20]", {3, 4800}},
                                   {"set on [10, 20]", {1, 1600}},
                                   {"operator+= on [10, 20]", {1, 1600}},
                                   {"slice_assign on [10, 20]", {1, 1600}}});
    CHECK(std::is_sorted(profile.times.rbegin(), profile.times.rend()));
    CHECK(profile.times.at(0) > 0);
  }
}

/// The rows of the table whose heading has `title`, with single spaces, and without their first
/// `skipped` words.
std::multiset<std::string> rows_under(const std::string& printed, const std::string& title,
                                      int skipped) {
  std::istringstream lines(printed.substr(printed.find(title)));
  std::multiset<std::string> rows;
  std::string line;
  std::getline(lines, line);
  while (std::getline(lines, line) && !line.empty()) {
    std::istringstream words(line);
    std::string row;
    int number = 0;
    for (std::string word; words >> word; ++number) {
      if (number >= skipped) row += (row.empty() ? "" : " ") + word;
    }
    rows.insert(row);
  }
  return rows;
}

TEST_CASE("WEFT_PROFILE lists the groups that lazily ran, and what forced each evaluation") {
  using Rows = std::multiset<std::string>;
  for (const char* const program : {WEFT_FUSED_PROGRAMS}) {
    const std::string printed = printed_by(program, "1");
    CAPTURE(program, printed);
    CHECK(rows_under(printed, "evaluation forced by", 0) ==
          Rows{"the end of lazily 3 8", "item 1 3"});
    // The bytes are those of the inputs and the result alone, so no temporary was stored.
    CHECK(rows_under(printed, "bytes  group", 2) ==
          Rows{"160008 [20001] 4 ops: + * + -", "160016 [20002] 1 op: +",
               "240036 [20003] 3 ops: + * sum", "240060 [20005] 1 op: -"});
  }
}

TEST_CASE("a program prints no profile unless it is asked to") {
  for (const char* const program : {WEFT_PROFILED_PROGRAMS}) {
    for (const char* const setting : {"", "0"}) CHECK(printed_by(program, setting).empty());
  }
}

}  // namespace
}  // namespace weft::test
