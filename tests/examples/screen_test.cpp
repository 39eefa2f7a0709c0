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

TEST_CASE("screen says how it read a file") {
  Screen screen;
  for (const auto& [text, line] :
       {std::pair{"1,5\n2,25\n3,75\n",
                  "separator ',', decimal mark '.', no header, 0 lines skipped\n"},
        {"Title\n\na\tb\n1,5\t2\n", "tab, decimal mark ',', header on line 3, 2 lines skipped\n"},
        {"a,b\n\"1,5\",1.250\n", "decimal mark ',' or '.' by column"},
        {"a,b\n1,2\n,\n3,4\n,\n", "0 lines skipped, 1 empty row left out\n"},
        {"% a b c\n% d\n4 2\n", "separator space, decimal mark '.', no header, 2 lines skipped"},
        {"team,seed,p\nA,1,0.5\nB,16a,0.1\nC,2,0.4\n", "'seed' is left out, since '16a' on line 3"},
        {"x,share\n1,5%\n", "'share': '5%' on line 2 is not a number, with its per cent sign"}}) {
    screen.write("t.dat", text);
    CHECK(screen.run("t.dat"));
    CHECK(screen.says(line));
  }
}

TEST_CASE("screen keeps a row of units, and signed amounts, in what it saves") {
  Screen screen;
  const std::string text = "time,temp,change,cost\ns,degC,,\n0,20.1,-34%,-$5.00\n1,20.3,+2%,$1\n";
  screen.write("t.csv", text);
  REQUIRE(screen.run("t.csv --out clean.csv"));
  CHECK(screen.says("header on line 1, units on line 2, 0 lines skipped"));
  CHECK(screen.says("clean rows: 2 of 2"));
  CHECK(screen.read("clean.csv") == text);
}

TEST_CASE("screen asks about a first row that is unlike the rest") {
  Screen screen;
  std::string rows = "3.1,90.5,2.9\n";
  for (int row = 0; row < 15; ++row) rows += "2.9,3.1,3\n3,2.9,3.1\n";
  for (const std::string header : {"2019,2020,2021\n", "0,1,2\n", "450,532.5,635\n"}) {
    screen.write("t.csv", header + rows);
    CHECK_FALSE(screen.run("t.csv"));
    CHECK(screen.says("line 1 is unlike the rows below it"));
    CHECK(screen.says("--header yes|no"));
    CHECK(screen.run("t.csv --header no"));
    CHECK(screen.run("t.csv --header yes"));
    CHECK(screen.says("clean rows: 30 of 31"));
  }
  for (const std::string& text : {rows, "0,0,0\n" + rows, std::string("1,2,3\n4,5,6\n7,8,9\n")}) {
    screen.write("t.csv", text);
    CHECK(screen.run("t.csv"));
  }
}

TEST_CASE("screen has a flag for each refusal's advice") {
  Screen screen;
  for (const auto& [text, flag] : std::vector<std::pair<std::string, std::string>>{
           {"name,x\r\r\nA,-\r\r\nB,1\r\r\n", "--gaps -"},
           {"x,y\n1,2\n3,4\nSource: me,\nEnd\n", "--skip-footer 2"},
           {"time,temp\n\ns,degC\n0,20.1\n", "--skip-below-header 1"},
           {"group,1,1\nside,lh,rh\n0,5.5,6.5\n", "--skip-lines 1"},
           {"lat;temp\n48.137;20,5\n", "--decimal ."},
           {"rank,x\n# 1,1.5\n", "--comments no"},
           {"x\n1,5\n2,5\n", "--separator ';'"},
           {std::string("x\0\n\0"
                        "1\0",
                        6),
            "--encoding UTF-16LE"}}) {
    screen.write("t.csv", text);
    CHECK_FALSE(screen.run("t.csv"));
    CHECK(screen.says("\n  " + flag.substr(0, flag.find(' '))));
    CHECK(screen.run("t.csv " + flag));
  }
  screen.write("t.csv", "a,b,c\n1,2,3\n,,\n4,5,6\n");
  CHECK(screen.run("t.csv --skip-columns b --keep-empty-rows yes"));
  CHECK(screen.says("columns not screened: 'b'\n"));
  CHECK(screen.says("clean rows: 2 of 3"));
}

TEST_CASE("screen refuses a table with no rows, and makes one if it is given none") {
  Screen screen;
  save_npy(screen / "t.npy", zeros<float>({0, 3}));
  screen.write("t.csv", "a line of text");
  for (const std::string name : {"t.npy", "t.csv"}) {
    CHECK_FALSE(screen.run(name));
    CHECK(screen.says("has no rows"));
  }
  REQUIRE(screen.run(""));
  CHECK(screen.says("table: generated, float32 [1000000, 32]"));
}

TEST_CASE("screen names what is wrong with its input") {
  Screen screen;
  save_npy(screen / "line.npy", zeros<float>({3}));
  save_npy(screen / "z.npy", zeros<c64>({3, 2}));
  screen.write("bad.csv", "a,b\n1,2\n3,?\n");
  screen.write("book.xlsx", std::string("PK\3\4\0\0", 6));
  CHECK(screen.run("bad.csv --gaps '?'"));
  for (const auto& [arguments, cause] :
       {std::pair{"none.npy", "'none.npy': No such file"},
        {"line.npy", "has shape [3]"},
        {"z.npy", "has complex numbers"},
        {"bad.csv", "line 3, column 2 ('b'): '?' is not a number; set gaps"},
        {"book.xlsx", "save a workbook's sheet as CSV"},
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
