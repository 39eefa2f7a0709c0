#include "weft/io/csv.hpp"

#include <bit>
#include <locale>

#include "io/csv_support.hpp"

namespace weft::test {
namespace {

TEST_CASE("load_csv finds the header, and leaves out row names") {
  const Tensor<double> values{{1.5, 2.5, 3.5}, {4.5, 5.5, 6.5}};
  for (const auto& [text, names] : std::vector<std::pair<std::string, CsvNames>>{
           {"1.5,2.5,3.5\n4.5,5.5,6.5", {}},
           {"A title\n1,5;2,5;3,5\n4,5;5,5;6,5\n", {}},
           {",a,b,c\n0,1.5,2.5,3.5\n7,4.5,5.5,6.5\n", {"a", "b", "c"}},
           {",0,1,2\n0,1.5,2.5,3.5\n1,4.5,5.5,6.5\n", {"0", "1", "2"}},
           {"0,1,2\n1.5,2.5,3.5\n4.5,5.5,6.5\n", {"0", "1", "2"}},
           {",2019,2020,2021\nPeru,1.5,2.5,3.5\nChad,4.5,5.5,6.5\n", {"2019", "2020", "2021"}},
           {"\"\",\"a\",\"b\",\"7\"\n\"1\",1.5,2.5,3.5\n\"2\",4.5,5.5,6.5\n", {"a", "b", "7"}},
           {"\"a\" \"b\" \"c\"\n\"1\" 1.5 2.5 3.5\n\"2\" 4.5 5.5 6.5\n", {"a", "b", "c"}},
           {"a\tb\tc\nMazda RX4\t1.5\t2.5\t3.5\nFiat\t4.5\t5.5\t6.5\n", {"a", "b", "c"}},
           {"\"a\r\n(m)\",\"b \"\"2\"\"\",c d \n1.5,2.5,3.5\n4.5,5.5,6.5",
            {"a\r\n(m)", "b \"2\"", "c d"}},
           {"a, cm;b, cm;c, cm\n1,5;2,5;3,5\n4,5;5,5;6,5\n", {"a, cm", "b, cm", "c, cm"}},
           {"Gr\xF6\xDF"
            "e;\x80;c\n1,5;2,5;3,5\n4,5;5,5;6,5\n",
            {"Gr\xF6\xDF"
             "e",
             "\x80", "c"}},
           {utf16_bytes(u"\uFEFFé\t重\t\U0001F600\n1.5\t2.5\t3.5\n4.5\t5.5\t6.5",
                        std::endian::little),
            {"é", "重", "\U0001F600"}},
       }) {
    INFO(text);
    const auto table = from_csv(text);
    CHECK(is(table.values, values));
    CHECK(table.names == names);
  }
  CHECK(is(from_csv("0,1,2\n3,4,5\n").values, {{0, 1, 2}, {3, 4, 5}}));
  CHECK(from_csv("a,b\n").values.shape() == Shape{0, 2});
  CHECK(is(from_csv("mean radius\n1.5\n\"\"\n2\n").values, {{1.5}, {not_a_number}, {2}}));
  CHECK(is(from_csv("price\n1,5\n2\n").values, {{1.5}, {2}}));
  CHECK(is(from_csv("7").values, {{7}}));
}

TEST_CASE("load_csv reads each form of a number") {
  const double gap = not_a_number;
  CHECK(is(from_csv("a,b,c,d\n,NA,nAn,1\nn/a,#N/A,NULL,\n").values,
           {{gap, gap, gap, 1}, {gap, gap, gap, gap}}));
  CHECK(is(from_csv("Inf,-inf,+1.5E3,.5,TRUE,false,\xE2\x88\x92"
                    "2,-1e-999\n")
               .values,
           {{infinity, -infinity, 1500, 0.5, 1, 0, -2, -0.0}}));
  CHECK(is(from_csv("a\n\"1,234\"\n\"12,345,678.5\"\n").values, {{1234}, {12345678.5}}));
  CHECK(is(from_csv("a;b;c\n1.234.567;1\xC2\xA0"
                    "234,5;-1.234,5\n")
               .values,
           {{1234567, 1234.5, -1234.5}}));
  CHECK(is(from_csv("a;b\n1'234.5;1.234\n").values, {{1234.5, 1.234}}));
  CHECK(is(from_csv("a;b\n1,234;5\n").values, {{1.234, 5}}));
  CHECK(is(from_csv<float>("1e-50,16777217.1\n").values, {{0, 16777218.F}}));
  CHECK(is(from_csv<bool>("a,b\nTRUE,0\n1.0,False\n").values, {{true, false}, {true, false}}));
  CHECK(is(from_csv<i64>("-9223372036854775808,9007199254740993.0,1.5e3,-0.0\n").values,
           {{lowest<i64>, 9007199254740993, 1500, 0}}));
  CHECK(is(from_csv<u64>("18446744073709551615,-0\n").values, {{highest<u64>, 0}}));

  // The number that settles the decimal mark comes chunks later.
  const std::string doubtful = substituted(std::string(40000, '\n'), "\n", "1.234;5\n");
  CHECK(from_csv(doubtful + "1,5;5\n").values(0, 0) == 1234);
  CHECK(from_csv(doubtful + "1.5;5\n").values(0, 0) == 1.234);
}

TEST_CASE("load_csv names the line, the column and the text of what it refuses") {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"a,b\r\n1,2\r\n\r\n3,4x\r\n", "line 4, column 2 ('b'): '4x' is not a number"},
           {"a,b\n#DIV/0!,2\n3,4\n", "line 2, column 1 ('a'): '#DIV/0!' is not a number"},
           {"a,b\nm,kg\n1,2\n", "line 2, column 1 ('a'): 'm' is not a number; set skip_below"},
           {"a,b\n1,2\na,b\n3,4\n", "line 3, column 1 ('a'): 'a' is not"},
           {"a,b\nx,y\n", "line 2, column 1 ('a'): 'x' is not"},
           {"a\noops\n1\n", "line 2, column 1 ('a'): 'oops' is not"},
           {"a,b\n1,2\n0x10,--1\n", "line 3, column 1 ('a'): '0x10' is not"},
           {"a,b\n1,2\n3,1e999\n", "line 3, column 2 ('b'): '1e999' is out of range for float64"},
           {"a,b\n1,2\n3\n", "line 3, column 2: the cell is missing, as '3' has only 1 of 2"},
           {"1,2\n3\n4\n5,6\n", "line 2, column 2: the cell is missing"},
           {"a,b\n1,2\n1,234,5\n", "line 3, column 3: '5' is beyond the table's 2 columns"},
           {"a,b\n1,2,3\n2,3,4\n", "line 1: 'a,b' has 2 cells, but line 2 has 3"},
           {"a,b,c\n1,2\n", "line 1: 'a,b,c' has 3 cells, but line 2 has 2"},
           {"1,2\nx,y,z\n1,2,3\n4,5,6\n", "line 1: '1,2' has 2 cells, but line 2 has 3"},
           {"a,b\n1,2\n\"3,4\n5,6\n", "line 3, column 1 ('a'): '\"3,4?5,6' opens a quote"},
           {"a;b\n1.234;5\n", "line 2, column 1 ('a'): '1.234' is ambiguous"},
           {"a,b\n\"1,234\",5\n", "line 2, column 1 ('a'): '1,234' is ambiguous"},
           {"a\tb\n987\t1\n1.234\t5\n", "line 3, column 1 ('a'): '1.234' is ambiguous"},
           {"a;b\n1,5;2\n2.5;3\n", "line 3, column 1 ('a'): '2.5' does not have the decimal"},
           {"x\n1,5\n2,5\n", "line 3, column 1: '2,5' may be one number or several"},
           {"id,2019\n1,2\n", "line 1: 'id,2019' may be names or data"},
           {"land,2019,2020\nPeru,5,1\n", "line 1: 'land,2019,2020' may be"},
           {"0\n0.5\n", "line 1: '0' may be"},
           {"a,b\n1,2\n3,--1\n4,5\n6,7\n", "line 3, column 2 ('b'): '--1' is not"},
           {"a,b\n1,1.2.3\n4,5\n6,7\n", "line 2, column 2 ('b'): '1.2.3' is not"},
           {"a,b\nA,5%\n", "line 2, column 1 ('a'): 'A' is not a number; set skip_text"},
           {"a,b\n1,5%\n", "line 2, column 2 ('b'): '5%' is not a number, with its per cent"},
           {"{\"a\":[1,2,3],\"b\":\"x\"}\n", "it is JSON"},
           {"", "the file is empty"},
           {"\n# only this\n", "the file has no rows"},
           {std::string("PK\3\4\0\0", 6), "it is not text"},
           {utf16_bytes(u"\uFEFF1\xD800"
                        "2",
                        std::endian::big),
            "byte 4 is not valid UTF-16"},
       }) {
    INFO(text);
    CHECK(csv_refusal(text).substr(0, cause.size()) == cause);
  }
  CHECK(csv_refusal<u8>("1,256\n") == "line 1, column 2: '256' is out of range for uint8");
  CHECK(csv_refusal<u8>("1,-1\n") == "line 1, column 2: '-1' is out of range for uint8");
  CHECK(csv_refusal<bool>("1,2\n") == "line 1, column 2: '2' is out of range for bool");
  CHECK(csv_refusal<float16>("1,1e5\n") == "line 1, column 2: '1e5' is out of range for float16");
  CHECK(csv_refusal<i64>("9223372036854775808").ends_with("is out of range for int64"));
  CHECK(csv_refusal<i64>("1e99999999999").ends_with("is out of range for int64"));
  CHECK(csv_refusal<i64>("inf").ends_with("is out of range for int64"));
  CHECK(csv_refusal<int>("2.5").ends_with("'2.5' is not a whole number, as int32 needs"));
  CHECK(csv_refusal<int>("1,,2").starts_with("line 1, column 2: '' is a gap"));
}

TEST_CASE("CsvOptions choose columns, and settle what is ambiguous") {
  const std::string people = "name,Age,note,height\nAl,30,,1.5\n\"Bo, jr\",40,,NA\nCy,50,hi,2\n";
  const auto chosen = from_csv(people, {.columns = {-1, "age"}});
  CHECK(is(chosen.values, {{1.5, 30}, {not_a_number, 40}, {2, 50}}));
  CHECK(chosen.names == CsvNames{"height", "Age"});
  CHECK(from_csv(people, {.skip_text = true}).names == CsvNames{"Age", "height"});
  CHECK(csv_refusal("a,b\n1,x\n2,3\n4,5\n", {.skip_text = true}).starts_with("line 2, column 2"));
  CHECK(csv_refusal("a,b\nx,y\n", {.skip_text = true}) == "no column holds numbers");
  CHECK(csv_refusal(people, {.columns = {"size"}}) ==
        "no column is named 'size'; the file has 'name', 'Age', 'note', 'height'");
  CHECK(csv_refusal(people, {.columns = {4}}).starts_with("there is no column 4 among 4"));
  CHECK(csv_refusal(people, {.columns = {1, "Age"}}).ends_with("is chosen twice"));
  CHECK(csv_refusal("a,a\n1,2\n", {.columns = {"a"}}).starts_with("several columns are named"));

  CHECK(is(from_csv("a;b\n1.234;5\n", {.decimal = '.'}).values, {{1.234, 5}}));
  CHECK(is(from_csv("a;b\n1.234;5\n", {.decimal = ','}).values, {{1234, 5}}));
  CHECK(is(from_csv("x\n1,5\n2,5\n", {.separator = ';'}).values, {{1.5}, {2.5}}));
  CHECK(is(from_csv("x\n1,5\n2,5\n", {.separator = ','}).values, {{1, 5}, {2, 5}}));
  CHECK(from_csv("id,2019\n1,2\n", {.header = true}).names == CsvNames{"id", "2019"});
  CHECK(from_csv("# a remark\n7,8\n1,2\n", {.header = true}).names == CsvNames{"7", "8"});
  CHECK(is(from_csv("2019,2020\n1,2\n", {.columns = {"2020"}}).values, {{2}}));
  CHECK(is(from_csv("0\n0.5\n", {.header = false}).values, {{0}, {0.5}}));
  CHECK(is(from_csv("1,2\r\n\r\na\r\n3\r\n", {.skip_lines = 2}).values, {{3}}));
  CHECK(is(from_csv("a,b\nm,kg\n1,2\n", {.skip_below_header = 1}).values, {{1, 2}}));
  const std::string summed = "who,n\nAl,1\nBo,2\nTotal,3\n,\n";
  CHECK(csv_refusal(summed, {.columns = {1}}).starts_with("line 4, column 1: 'Total' may start"));
  CHECK(is(from_csv(summed, {.columns = {1}, .skip_footer = 1}).values, {{1}, {2}}));
  CHECK(is(from_csv(summed, {.columns = {1}, .skip_footer = 0}).values, {{1}, {2}, {3}}));
  const double gap = not_a_number;
  CHECK(is(from_csv("?,-999,1\n", {.gaps = {"?", "-999"}}).values, {{gap, gap, 1}}));
  CHECK(is(from_csv("a,b\n,\n1,2\n", {.keep_empty_rows = true}).values, {{gap, gap}, {1, 2}}));
  CHECK(WEFT_ERROR(ValueError, from_csv("1", {.separator = '.'})) ==
        "load_csv: '.' cannot be a separator");
}

TEST_CASE("threads find the rows, whatever quoted text looks like") {
  const std::array<std::string, 8> notes{"plain",           "5\" pipe",        "\"\n1,2,x\n\"",
                                         "\"a\"\"\n\"\"\"", "\",\"\"\r\n# \"", "\"\"",
                                         "\" \n\n\"",       "\"a\",\t"};
  constexpr int rows = 60000;
  std::string text = "a,b,note\n";
  Philox random(1);
  const auto picks = integers<int>(random, {rows}, 0, 8);
  for (int row = 0; row < rows; ++row) {
    text += std::to_string(row) + ",\"1\"," + notes[static_cast<std::size_t>(picks(row))] + '\n';
    // One cell is longer than a chunk.
    if (row == 30000)
      text += "-1,1,\"" + substituted(std::string(80000, '\n'), "\n", "7,7,\n") + "\"\n";
  }
  const auto expected = cat({arange<int>(30001), Tensor<int>{-1}, arange<int>(30001, rows)});
  const int threads = num_threads();
  for (const int count : {1, 5}) {
    set_num_threads(count);
    CHECK(is(from_csv<int>(text, {.columns = {0}}).values, expected.unsqueeze(1)));
    const std::string twice = substituted(substituted(text, "\n9000,", "\nx,"), "\n59000,", "\ny,");
    CHECK(csv_refusal(twice, {.columns = {0}}).find("'x' is not a number") != std::string::npos);
  }
  set_num_threads(threads);
}

TEMPLATE_TEST_CASE("what save_csv writes reads back exactly", "", bool, i8, i64, u64, float16,
                   bfloat16, float, double) {
  Samples samples;
  const auto t = samples.tensor<TestType>({67, 5});
  CHECK(is(from_csv<TestType>(to_csv(t)).values, t));
  CHECK(is(from_csv<TestType>(to_csv(t.view().transpose())).values, t.transpose()));
}

TEST_CASE("save_csv writes the shortest digits, whatever the locale") {
  struct Grouping : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale(), new Grouping));
  const std::string text =
      to_csv(Tensor<float>{{0.1F, 1234567}, {-not_a_number, -infinity}}, {"a", "b c"});
  const auto back = from_csv<float>(text);
  std::locale::global(before);
  CHECK(text == "a,b c\n0.1,1234567\nnan,-inf\n");
  CHECK(back.values(0, 0) == 0.1F);
  CHECK(to_csv(Tensor<float16>{0.1, 65504}) == "0.1\n65500\n");
  CHECK(to_csv(arange<float>(4).reshape({2, 2})) == "0,1\n2,3\n");
  CHECK(to_csv(Tensor<float>{0, 0.5}) == "0.0\n0.5\n");

  const auto many = arange<int>(600'001).unsqueeze(1).flip(0);
  CHECK(is(from_csv<int>(to_csv(many)).values, many));
}

TEST_CASE("names stay text in a spreadsheet, and read back as they were") {
  CHECK(to_csv(zeros<int>({0, 4}), {"=1+1", "+a", "-b", "@c"}) == "\"'=1+1\",'+a,'-b,'@c\n");
  CHECK(from_csv<double>("3d\n1.5\n").names == CsvNames{"3d"});
  const CsvNames odd_names{"",    "=A1",  "'=A1", "'",        "it's",  "'tis",  "2019",   "1,5",
                           "nan", "TRUE", "a;b",  " a ",      "a b",   "a 2 b", "a\x1Fz", "# a",
                           "\"",  "a\nb", "\tx",  "Größe",    "sep=",  "0",     "1.5x",   "?",
                           "%",   "% a",  "Na",   "\xFF\xFE", "# of a"};
  for (const std::int64_t rows : {0, 2}) {
    for (const std::string& name : odd_names) {
      for (const CsvNames& names : {CsvNames{name}, {name, name}, {name, "x"}, {"x", name}}) {
        const auto values = full<double>({rows, std::ssize(names)}, 1.5);
        INFO(to_csv(values, names));
        const auto table = from_csv(to_csv(values, names));
        CHECK(table.names == names);
        CHECK(is(table.values, values));
      }
    }
  }
}

TEST_CASE("CsvFile saves chosen rows with the text of their cells") {
  const ScratchDirectory directory;
  const std::string rows = "007;1,50;\"a;\n\"\"b\"\"\"\n8;2;x\n9;-3;=A1\n10;NA;-\n";
  const CsvFile file(directory.write("t.csv", "Title\nid;@x;note\n" + rows), {.columns = {1}});
  CHECK(file.names() == CsvNames{"id", "@x", "note"});
  CHECK(file.columns() == std::vector<i64>{1});
  CHECK(is(file.load<float>().values, {{1.5}, {2}, {-3}, {not_a_number}}));
  const Tensor<bool> keep{true, false, true, true};
  file.save_rows(directory / "out.csv", keep.view());
  CHECK(directory.read("out.csv") ==
        "id;\"'@x\";note\n007;1,50;\"a;\n\"\"b\"\"\"\n9;-3;\"'=A1\"\n10;NA;-\n");
  CHECK(
      WEFT_ERROR(ShapeError, file.save_rows(directory / "out.csv", keep.view().narrow(0, 0, 1))) ==
      "save_rows: the mask has shape [1], but there are 4 rows");
}

TEST_CASE("save_rows guards formulas, but leaves signed amounts as they are") {
  const ScratchDirectory directory;
  const auto carried = [&](const std::string& cell) {
    const CsvFile file(directory.write("t.csv", "x,note\n1," + cell + '\n'), {.columns = {0}});
    const Tensor<bool> keep{true};
    file.save_rows(directory / "out.csv", keep.view());
    return directory.read("out.csv").substr(9);
  };
  for (const std::string cell :
       {"-34%", "-$5.00", "+3.5%", "-€7", "-2 m/s", "-1.2M", "--", "+1 (555) 123"})
    CHECK(carried(cell) == cell + '\n');
  for (const std::string cell : {"=1", "@a", "-A1", "-$A$1", "-2+3", "-1-SUM(A1)", "+cmd|x!A0"})
    CHECK(carried(cell) == "\"'" + cell + "\"\n");
}

TEST_CASE("CsvFile says how it read its file, and shows its rows") {
  const ScratchDirectory directory;
  const CsvFile file(
      directory.write("t.csv", "Title\n\na;b;note\nm;s\n1,5;2.5\n;;\n# remark\n3;;\"x\"\n;;\n"),
      {.skip_text = true, .skip_below_header = 1, .keep_empty_rows = false});
  const CsvFormat format = file.format();
  CHECK(format.separator == ';');
  CHECK(format.decimals == ",.");
  CHECK(format.header_line == 3);
  CHECK(format.skipped_lines == 4);
  CHECK(format.empty_rows == 1);
  std::string seen;
  file.for_each_row([&](std::int64_t line, std::span<const CsvCell> cells) {
    seen += std::to_string(line);
    for (const CsvCell& cell : cells)
      seen += cell.is_number ? 'n' : cell.is_text ? cell.text[0] : '-';
    return true;
  });
  CHECK(seen == "5nn-8n-x");
  const Tensor<bool> keep{true, false};
  file.save_rows(directory / "out.csv", keep.view(), true);
  CHECK(directory.read("out.csv") == "a;b;note\nm;s;\n1,5;2.5;\n");
}

TEST_CASE("an encoding turns names into UTF-8") {
  CHECK(from_csv("Gr\xF6\xDF;\x80\n1;2\n", {.encoding = "windows-1252"}).names ==
        CsvNames{"Größ", "€"});
  CHECK(from_csv("\xEF\xBB\xBFö;b\n1;2\n", {.encoding = "windows-1252"}).names ==
        CsvNames{"ö", "b"});
  CHECK(from_csv(utf16_bytes(u"é\n1\n", std::endian::big), {.encoding = "UTF-16BE"}).names ==
        CsvNames{"é"});
  CHECK(WEFT_ERROR(ValueError, from_csv("1", {.encoding = "runes"})).ends_with("named 'runes'"));
}

TEST_CASE("short floats are rounded as the standard library rounds them") {
  Philox random(5);
  const auto digits = integers<int>(random, {20'000}, 0, 100'000'000);
  std::string text = "x\n";
  std::vector<double> doubles;
  std::vector<float> floats;
  for (std::int64_t i = 0; i < digits.size(); ++i) {
    std::string cell = std::to_string(digits(i)).substr(0, static_cast<std::size_t>(1 + i % 8));
    if (const auto at = static_cast<std::size_t>(i % 11); at <= cell.size()) cell.insert(at, ".");
    if (i % 3 == 0) cell.insert(0, "-");
    if (i % 13 == 0) cell += "e-2";
    text += cell + '\n';
    doubles.push_back(std::stod(cell));
    floats.push_back(std::stof(cell));
  }
  CHECK(is(from_csv(text).values, from_data(doubles).unsqueeze(1)));
  CHECK(is(from_csv<float>(text).values, from_data(floats).unsqueeze(1)));
}

TEST_CASE("a line or a row beyond the limits is refused") {
  CHECK(csv_refusal(std::string().append(10'000'000, ',') + "1\n") ==
        "line 1 has more cells than the limit of 10000000 columns");
#if !defined(_WIN32)
  // The file is sparse, and is refused before any of it is in memory.
  const ScratchDirectory directory;
  const std::string path = directory.write("t.csv", "a,b\n1,2");
  std::filesystem::resize_file(path, std::uintmax_t{1} << 40U);
  CHECK(WEFT_ERROR(IoError, load_csv<float>(path))
            .ends_with("the line at byte 4 is longer than the limit of 256 MiB"));
#endif
}

TEST_CASE("a file that is shortened raises no signal") {
  const ScratchDirectory directory;
  const std::string path =
      directory.write("t.csv", "x\n" + substituted(std::string(9000, '\n'), "\n", "1\n"));
  const CsvFile table(path);
  const detail::InputFile file("load_csv", path);
  std::filesystem::resize_file(path, 10);
  CHECK(is(table.load<int>().values, ones<int>({9000, 1})));
  std::string text(file.remaining(), ' ');
  CHECK(WEFT_ERROR(IoError, file.require_read(file.read_at(text.data(), text.size(), 0)))
            .ends_with("was shortened while it was being read"));
}

TEST_CASE("a save_csv that fails leaves the old file") {
  const ScratchDirectory directory;
  const std::string path = directory.write("t.csv", "old");
  CHECK(WEFT_ERROR(ShapeError, save_csv(path, zeros<int>({1, 2, 3}))) ==
        "save_csv: shape [1, 2, 3] is not that of a table or a column");
  CHECK(WEFT_ERROR(ShapeError, save_csv(path, zeros<int>({1, 2}), {"a"})) ==
        "save_csv: there are 1 names for 2 columns");
  CHECK(WEFT_ERROR(ValueError, save_csv(path, zeros<int>({1}), {std::string(1, '\0')}))
            .ends_with("has a zero byte"));
#if !defined(_WIN32)
  CHECK(when_the_disk_is_full([&] {
          save_csv(path, zeros<int>({100, 2}));
        }).starts_with("save_csv"));
#endif
  CHECK(directory.read("t.csv") == "old");
  CHECK(directory.entries() == 1);
}

}  // namespace
}  // namespace weft::test
