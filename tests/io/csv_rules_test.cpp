// The rules of docs/csv.md: tables in every form, and what is refused for being ambiguous.

#include <random>

#include "io/csv_support.hpp"

namespace weft::test {
namespace {

/// A seeded table, and one of the ways in which people save it.
class SavedTable {
 public:
  SavedTable(unsigned seed, std::int64_t rows) : random_(seed) {
    separator_ = one_of({",", ";", "\t", "|", " ", "   ", " , ", " \t"});
    const bool is_spaced =
        separator_.find_first_not_of(" \t") == std::string::npos && separator_ != "\t";
    const bool has_header = pick(4) > 0;
    const bool has_labels = has_header && pick(3) == 0;
    const bool has_notes = has_header && !is_spaced && pick(4) == 0;
    quotes_all_ = pick(5) == 0;
    const std::size_t width = 2 + pick(4);
    std::vector<char> marks(width, pick(2) == 0 ? ',' : '.');
    if (pick(4) == 0) marks[0] = marks[0] == ',' ? '.' : ',';
    const std::string ending = !is_spaced && !has_notes && pick(5) == 0 ? separator_ + '\n' : "\n";

    text = one_of({"", "", "Survey\n\n", "# Made in 2021, by me\n# at 5 sites\n#\n",
                   "% Two lines\n% of 1 remark\n%\n"});
    if (has_header) add_header(width, has_labels, has_notes, ending);
    std::vector<double> numbers;
    for (std::int64_t row = 0; row < rows; ++row) {
      if (has_labels) add(one_of({"Al", "Bo, jr", "Cy \"5\"", "Di\nEd"}));
      for (std::size_t i = 0; i < width; ++i)
        numbers.push_back(add_number(marks[i], row > 2 && i > 0 && pick(6) == 0));
      if (has_notes && (row == 1 || pick(2) == 0)) add("seen");
      end_row(ending + (row > 0 ? one_of({"", "", "", "", "\n", "  \n", "#\n"}) : ""));
    }
    values = from_data(numbers).reshape({rows, static_cast<std::int64_t>(width)});
    if (pick(3) == 0) text.pop_back();
    text = substituted(text, "\n", one_of({"\n", "\r\n", "\r", "\r\r\n"}));
    if (pick(4) == 0) text.insert(0, "\xEF\xBB\xBF");
  }

  std::string text;
  CsvNames names;
  Tensor<double> values;

 private:
  std::size_t pick(std::size_t count) { return random_() % count; }
  std::string one_of(const CsvNames& choices) { return choices[pick(choices.size())]; }

  void add_header(std::size_t width, bool has_labels, bool has_notes, const std::string& ending) {
    for (std::size_t i = 0; i < width; ++i)
      names.push_back(one_of({"x", "mass kg", "Größe", "a,b", "t;2"}) + std::to_string(i));
    if (has_labels) add("who");
    for (const std::string& name : names) add(name);
    if (has_notes) add("note");
    end_row(ending);
  }

  void add(const std::string& cell) {
    const bool quotes = quotes_all_ ||
                        cell.find_first_of(separator_ + "\"\n") != std::string::npos ||
                        (cell.empty() && separator_[0] == ' ');
    text += (quotes ? '"' + substituted(cell, "\"", "\"\"") + '"' : cell) + separator_;
  }

  void end_row(const std::string& ending) {
    text.replace(text.size() - separator_.size(), separator_.size(), ending);
  }

  double add_number(char mark, bool is_gap) {
    if (is_gap) {
      add(one_of({"", "NA", "nan", "#N/A", "null"}));
      return not_a_number;
    }
    const std::size_t cents = pick(pick(2) == 0 ? 1000 : 90'000'000);
    std::string whole = std::to_string(cents / 100);
    if (whole.size() > 3)
      whole.insert(whole.size() - 3, one_of({"", "", "'", "\xC2\xA0", mark == ',' ? "." : ","}));
    const std::string sign = one_of({"", "", "-", "+"});
    add(sign + whole + mark + std::to_string(100 + cents % 100).substr(1));
    return static_cast<double>(cents) / (sign == "-" ? -100 : 100);
  }

  std::mt19937 random_;
  std::string separator_;
  bool quotes_all_ = false;
};

TEST_CASE("a seeded table reads back in every form that people save") {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    // The largest are cut into several chunks.
    const SavedTable saved(seed, seed % 150 == 0 ? 12'000 : 3 + seed % 9);
    INFO("seed " << seed << ":\n" << saved.text.substr(0, 600));
    CsvTable<double> table;
    CHECK_NOTHROW(table = from_csv(saved.text, {.skip_text = true}));
    CHECK(is(table.values, saved.values));
    CHECK(table.names == saved.names);
  }
}

/// A file's last rows, repeated past the threshold for threads.
std::string with_more_rows(const std::string& head, const std::string& rows) {
  std::string text = head;
  while (text.size() < 400'000) text += rows;
  return text;
}

struct PlainCsv {
  std::string head;
  std::string rows;
  CsvNames names;
  Tensor<double> values;
};

TEST_CASE("ordinary files load with no option but skip_text") {
  const double gap = not_a_number;
  for (const auto& [head, rows, names, values] : std::vector<PlainCsv>{
           {"item,sizes,kg\n", "A,\"38,40\",1.250\n", {"sizes", "kg"}, {{38.4, 1.25}}},
           {"n,x\n", "\"1,234\",0.5\n", {"n", "x"}, {{1234, 0.5}}},
           {"lat;x\n", "48.137;0.5\n", {"lat", "x"}, {{48.137, 0.5}}},
           {"sample,Na\n", "A,140\nB,138\n", {"Na"}, {{140}, {138}}},
           {"region,1/22/20\n", "A,1\n", {"1/22/20"}, {{1}}},
           {"# fit\t\t\n#\t\t\n# year\tco2\tt\n",
            "1990\t1.5\t2\n",
            {"year", "co2", "t"},
            {{1990, 1.5, 2}}},
           {"# fit,,\n#,,\n# year,co2,t\n", "1990,1.5,2\n", {"year", "co2", "t"}, {{1990, 1.5, 2}}},
           {"# of items,price\n", "3,1.5\n", {"# of items", "price"}, {{3, 1.5}}},
           {"#\tx\n", "1\t2\n", {"#", "x"}, {{1, 2}}},
           {"% fat,x\n", "1,2\n", {"% fat", "x"}, {{1, 2}}},
           {"", "#1,1.5\n#2,2.5\n", {}, {{1.5}, {2.5}}},
           {"name,x\n", "A,1\n# remark\n# 3,4\nB,2\n", {"x"}, {{1}, {4}, {2}}},
           {"a,b,note\n", "1,2,\n3,4\n5,6\n", {"a", "b"}, {{1, 2}, {3, 4}, {5, 6}}},
           {"a,b,note\n", "1,\n3,4,hi\n", {"a", "b"}, {{1, gap}, {3, 4}}},
           {"% It has 3 parts\n% made in 2020 by us\n%\n% Year Rise\n\n",
            " 1850  -0.5\n",
            {"Year", "Rise"},
            {{1850, -0.5}}},
           {"%a remark, with 1 comma\n", "4 2\n", {}, {{4, 2}}},
           {"Prose that ends so;\n\n", "MLO 4 2\nMLO 3 1\n", {}, {{4, 2}, {3, 1}}},
           {"Report,,\nSamples,40,\n,,\nw,x,y\n", "1,2,3\n", {"w", "x", "y"}, {{1, 2, 3}}},
           {"#by me, in 5\n#and more\nx,y\n", "1,2\n", {"x", "y"}, {{1, 2}}},
           {"sep=;\r\nMessung 5, Halle 2\n\nx;y\n", "1,5;2\n", {"x", "y"}, {{1.5, 2}}},
           {"", "5.1,3.5,setosa\n4.9,3,setosa\n", {}, {{5.1, 3.5}, {4.9, 3}}},
           {"", "2019,2020\n3.1,2.9\n", {}, {{2019, 2020}, {3.1, 2.9}}},
       }) {
    INFO(head + rows);
    for (const std::string& text : {head + rows, with_more_rows(head, rows)}) {
      const auto table = from_csv(text, {.skip_text = true});
      const auto times = static_cast<std::int64_t>((text.size() - head.size()) / rows.size());
      CHECK(table.names == names);
      CHECK(is(table.values, values.unsqueeze(0)
                                 .expand({times, values.size(0), values.size(1)})
                                 .reshape({-1, values.size(1)})));
    }
  }
  CHECK(is(from_csv("a,b\n1,2\n\n3,4\n,\n,\n").values, {{1, 2}, {3, 4}}));
  CHECK(is(from_csv("a,b,note\n1,2,\n3,4\n5,6\n").values, {{1, 2, gap}, {3, 4, gap}, {5, 6, gap}}));
  CHECK(from_csv(with_more_rows("a,b,note\n", "1,2\n") + "3,4,late\n", {.skip_text = true}).names ==
        CsvNames{"a", "b"});
}

TEST_CASE("a column's decimal mark is its own, wherever the number that settles it is") {
  const auto table = from_csv(with_more_rows("a,b,c\n", "1.250,7,0.5\n") + "2.375,\"38,40\",1\n");
  CHECK(is(table.values[0], {1.25, 7, 0.5}));
  CHECK(is(table.values[-1], {2.375, 38.4, 1}));
  CHECK(csv_refusal(with_more_rows("a;b\n", "0.5;7\n") + "1;1,250\n").ends_with("set decimal"));
  CHECK(csv_refusal(with_more_rows("a;b\n", "0,5;7\n") + "1;1.250\n").ends_with("set decimal"));
}

/// A file, the advice in its refusal, and what it gives when that is followed.
struct DoubtfulCsv {
  std::string text;
  std::string advice;
  CsvOptions followed;
  CsvNames names;
  Tensor<double> values;
};

TEST_CASE("a refusal names the line and an option, which then works") {
  const double gap = not_a_number;
  const std::string units = "time,temp\n\ns,degC\n0,20.1\n";
  const std::string sites = "site;lat;temp\nA;48.137;20,5\n";
  const std::string seeds = "team,seed,p\nA,1,0.5\nB,16a,0.1\nC,2,0.4\n";
  for (const DoubtfulCsv& file : std::vector<DoubtfulCsv>{
           {"name,x\r\r\nA,-\r\r\nB,1\r\r\n",
            "line 2*set gaps",
            {.gaps = {"-"}},
            {"x"},
            {{gap}, {1}}},
           {units,
            "line 3*set skip_below_header to 1",
            {.skip_below_header = 1},
            {"time", "temp"},
            {{0, 20.1}}},
           {units, "line 3*skip_lines to 2", {.skip_lines = 2}, {"s", "degC"}, {{0, 20.1}}},
           {"a,b\nm,s\nx,y\n1,2\n3,4\n",
            "line 2*set skip_below_header to 2",
            {.skip_below_header = 2},
            {"a", "b"},
            {{1, 2}, {3, 4}}},
           {"group,1,1\nside,lh,rh\n0,5.5,6.5\n",
            "line 1*set skip_lines to 1",
            {.skip_lines = 1},
            {"side", "lh", "rh"},
            {{0, 5.5, 6.5}}},
           {"a,b,c\n\n1,2\n", "line 1*set skip_lines to 2", {.skip_lines = 2}, {}, {{1, 2}}},
           {"1,?\n?,?\n4,5\n6,7\n",
            "line 1*set gaps",
            {.gaps = {"?"}},
            {},
            {{1, gap}, {gap, gap}, {4, 5}, {6, 7}}},
           {"?,?\n4,5\n", "line 1*set gaps", {.gaps = {"?"}}, {}, {{gap, gap}, {4, 5}}},
           {sites, "line 2*set decimal", {.decimal = '.'}, {"lat", "temp"}, {{48.137, 20.5}}},
           {sites, "line 2*set decimal", {.decimal = ','}, {"lat", "temp"}, {{48137, 20.5}}},
           {"n\tx\n1,234\t0.5\n",
            "line 2*set decimal",
            {.decimal = '.'},
            {"n", "x"},
            {{1234, 0.5}}},
           {"land,2021,2020\nA,1.5,2.5\n",
            "line 1*set header",
            {.header = true},
            {"2021", "2020"},
            {{1.5, 2.5}}},
           {"Title,,\nland,2021,2020\nA,5,2\n",
            "line 2*set header",
            {.header = true},
            {"2021", "2020"},
            {{5, 2}}},
           {"Title,\n2019,2020\n5,2\n",
            "line 2*set header",
            {.header = true},
            {"2019", "2020"},
            {{5, 2}}},
           {"group,True,False\nA,1,2\n",
            "line 1*set header",
            {.header = true},
            {"True", "False"},
            {{1, 2}}},
           {"A,NA\nB,2\n", "line 1*set header", {.header = false}, {}, {{gap}, {2}}},
           {"1.5x\n2.5\n", "line 1*set header", {.header = true}, {"1.5x"}, {{2.5}}},
           {"15x\n25\n", "line 1*set header", {.header = true}, {"15x"}, {{25}}},
           {"A,12kg\nB,13.5\n", "line 1*set header", {.header = true}, {"12kg"}, {{13.5}}},
           {"A,12kg\nB,13\n", "line 1*set header", {.header = true}, {"12kg"}, {{13}}},
           {"a,b\n1,2\n,\n3,4\n",
            "line 3*set keep_empty_rows",
            {.keep_empty_rows = true},
            {"a", "b"},
            {{1, 2}, {gap, gap}, {3, 4}}},
           {"a,b\n1,2\n,\n3,4\n",
            "line 3*set keep_empty_rows",
            {.keep_empty_rows = false},
            {"a", "b"},
            {{1, 2}, {3, 4}}},
           {",\n1,2\n",
            "line 1*set keep_empty_rows",
            {.keep_empty_rows = true},
            {},
            {{gap, gap}, {1, 2}}},
           {"rank,x\n# 1,1.5\n# 2,2.5\n",
            "line 2*set comments",
            {.comments = false},
            {"x"},
            {{1.5}, {2.5}}},
           {seeds, "line 3*skip_columns", {.skip_columns = {"seed"}}, {"p"}, {{0.5}, {0.1}, {0.4}}},
           {seeds,
            "line 3*set gaps",
            {.gaps = {"16a"}},
            {"seed", "p"},
            {{1, 0.5}, {gap, 0.1}, {2, 0.4}}},
           {"400\t1.5\n>>>End<<<\n",
            "line 2*set skip_footer to 1",
            {.skip_footer = 1},
            {},
            {{400, 1.5}}},
           {"x,y\n1,2\n3,4\nSource: me,\n\nEnd\n",
            "line 4*set skip_footer to 2",
            {.skip_footer = 2},
            {"x", "y"},
            {{1, 2}, {3, 4}}},
           {"x\n1,5\n2,5\n", "line 3*set separator", {.separator = ';'}, {"x"}, {{1.5}, {2.5}}},
       }) {
    const std::string refusal = csv_refusal(file.text, {.skip_text = true});
    INFO(file.text + refusal);
    const std::size_t star = file.advice.find('*');
    CHECK(refusal.starts_with(file.advice.substr(0, star)));
    CHECK(refusal.find(file.advice.substr(star + 1)) != std::string::npos);
    CsvOptions options = file.followed;
    options.skip_text = true;
    const auto table = from_csv(file.text, options);
    CHECK(table.names == file.names);
    CHECK(is(table.values, file.values));
  }
  CHECK(csv_refusal("name,x\r\r\nA,-\r\r\nB,1\r\r\n", {.skip_text = true, .header = true})
            .starts_with("line 2, column 2"));
  CHECK(csv_refusal(with_more_rows("a,b\n", "1,2\n") + ",\n3,4\n")
            .starts_with("line 100001 may be blank"));
  CHECK(csv_refusal(with_more_rows("a,b\n", "1,2\n") + "End\n").find("skip_footer to 1") !=
        std::string::npos);
  CHECK(csv_refusal("date,share\nJan 5 2020,5%\n", {.skip_text = true}).find("per cent") !=
        std::string::npos);
}

}  // namespace
}  // namespace weft::test
