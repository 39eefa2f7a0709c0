#include <cstdlib>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "weft/io/csv.hpp"
#include "weft/io/npy.hpp"

namespace weft::test {
namespace {

class Screen : public ScratchDirectory {
 public:
  /// Runs the program in this directory, and returns whether it succeeded.
  bool run(const std::string& arguments, const std::string& program = "'" WEFT_SCREEN "'") {
    const std::string command =
        "cd '" + *this / "" + "' && " + program + ' ' + arguments + " >log 2>&1";
    const bool succeeded = std::system(command.c_str()) == 0;
    log_ = read("log");
    return succeeded;
  }

  [[nodiscard]] Verdict says(const std::string& text) const {
    return {log_.find(text) == std::string::npos ? "the output was:\n" + log_ : ""};
  }

 private:
  std::string log_;
};

/// An alternating column with an outlier in row 5, a constant one, and one with two outliers.
Tensor<i16> table() {
  auto t = stack({arange<i16>(100) % 2, full<i16>({100}, 7), zeros<i16>({100})}, 1);
  t.set({5, 0}, 50);
  t.set({5, 2}, -9);
  t.set({60, 2}, 9);
  return t;
}

TEST_CASE("screen flags outliers and saves the other rows in their own type") {
  Screen screen;
  save_npy(screen / "t.npy", table());
  REQUIRE(screen.run("t.npy --out clean.npy"));
  CHECK(screen.says("flagged cells: 3 "));
  CHECK(screen.says("clean rows: 98 of 100"));
  CHECK(screen.says("column 2: 2 flagged\n  column 0: 1 flagged\n"));
  CHECK(screen.says("instruction set: "));
  const auto rows = arange<int>(100);
  CHECK(is(load_npy<i16>(screen / "clean.npy"), compress(table(), 0, (rows != 5) & (rows != 60))));

  REQUIRE(screen.run("--sigma 8 t.npy"));
  CHECK(screen.says("flagged cells: 1 "));
}

TEST_CASE("screen reports NaN, and still screens that column") {
  Screen screen;
  auto t = cast<float>(table());
  t.set({9, 0}, not_a_number);
  save_npy(screen / "t.npy", t);
  REQUIRE(screen.run("t.npy"));
  CHECK(screen.says("column 0 has 1 NaN"));
  CHECK(screen.says("clean rows: 97 of 100"));
}

TEST_CASE("screen names a CSV file's columns, counts its gaps apart, and carries its text") {
  Screen screen;
  std::string kept = "who;size;note;mass\n";
  for (int row = 0; row < 30; ++row)
    kept += "\"Al; " + std::to_string(row) + "\";" + std::to_string(row % 2) + ",50;5\" pipe;007\n";
  screen.write("t.CSV", "A title\n" + kept + "Bo;99;x;7\nCy;;x;NA\nDi;1;x;\nEd;1;=A1;7\n");
  REQUIRE(screen.run("t.CSV --out clean.csv --cells cells.csv"));
  CHECK(screen.says("columns not screened: 'who', 'note'\n"));
  CHECK(screen.says("flagged cells: 4 (gaps: 3, outliers: 1 beyond 3 sigma)\n"));
  CHECK(screen.says("worst columns:\n  column 'size': 1 flagged\nwarning: column 'mass' has 2 "));
  CHECK(screen.says("; column 'size' has 1\n"));
  CHECK(screen.read("cells.csv") == "row,column\n30,1\n31,1\n31,3\n32,3\n");
  const std::string clean = screen.read("clean.csv");
  CHECK(clean.starts_with("who;size;note;mass\n\"Al; 0\";0,50;\"5\"\" pipe\";007\n"));
  CHECK(clean.ends_with(";007\nEd;1;\"'=A1\";7\n"));

  REQUIRE(screen.run("t.CSV --columns mass --out clean.npy"));
  CHECK(screen.says("only the screened columns"));
  CHECK(is(load_npy<double>(screen / "clean.npy"), full<double>({32, 1}, 7)));
}

TEST_CASE("screen saves the rows of a .npy file as CSV") {
  Screen screen;
  save_npy(screen / "t.npy", table());
  REQUIRE(screen.run("t.npy --out clean.npy"));
  REQUIRE(screen.run("t.npy --out clean.csv"));
  CHECK(is(load_csv<i16>(screen / "clean.csv").values, load_npy<i16>(screen / "clean.npy")));
}

TEST_CASE("screen takes an empty table, or none") {
  Screen screen;
  save_npy(screen / "t.npy", zeros<float>({0, 3}));
  REQUIRE(screen.run("t.npy --out clean.npy"));
  CHECK(load_npy(screen / "clean.npy").shape() == Shape{0, 3});
  REQUIRE(screen.run(""));
  CHECK(screen.says("table: generated, float32 [1000000, 32]"));
}

TEST_CASE("screen names what is wrong with its input") {
  Screen screen;
  save_npy(screen / "line.npy", zeros<float>({3}));
  save_npy(screen / "z.npy", zeros<c64>({3, 2}));
  screen.write("bad.csv", "a,b\n1,2\n3,?\n");
  screen.write("book.xlsx", "PK, and a workbook");
  CHECK(screen.run("bad.csv --gaps '?'"));
  for (const auto& [arguments, cause] :
       {std::pair{"none.npy", "'none.npy': No such file"},
        {"line.npy", "has shape [3]"},
        {"z.npy", "has complex numbers"},
        {"bad.csv", "line 3, column 2 ('b'): '?' is not a number\nMend the file, or use"},
        {"book.xlsx", "Save the table as CSV"},
        {"line.npy --decimal ,", "need a .csv"},
        {"bad.csv --header maybe", "yes or no"},
        {"--sigma 3x", "not '3x'"},
        {"--sigma -1", "positive"},
        {"--out", "--out needs a value"},
        {"--fast", "unexpected argument '--fast'"}}) {
    CHECK_FALSE(screen.run(arguments));
    CHECK(screen.says(cause));
  }
}

#if defined(WEFT_TWO_RANKS)
TEST_CASE("two MPI ranks flag the same cells as one program") {
  Screen screen;
  Philox random(1);
  // The second half is shifted, so a rank that kept to its own statistics would flag other cells.
  auto shifted =
      normal<float>(random, {2001, 5}) + cast<float>(arange<int>(2001) > 1000).unsqueeze(1);
  shifted.set({1500, 2}, not_a_number);
  for (const auto& rows : {shifted, shifted.narrow(0, 1500, 1)}) {
    save_npy(screen / "t.npy", rows);
    REQUIRE(screen.run("t.npy --sigma 2 --cells one.npy --out one_clean.npy"));
    REQUIRE(screen.run("t.npy --sigma 2 --cells two.npy --out two_clean.npy", WEFT_TWO_RANKS));
    CHECK(screen.says("ranks: 2\n"));
    CHECK(screen.says("column 2 has 1 NaN"));
    CHECK(load_npy<i64>(screen / "one.npy").size(0) > rows.size() / 50);
    CHECK(screen.read("two.npy") == screen.read("one.npy"));
    CHECK(screen.read("two_clean.npy") == screen.read("one_clean.npy"));
  }
}
#endif

}  // namespace
}  // namespace weft::test
