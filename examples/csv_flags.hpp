#pragma once

// The flags with which screen and convert say how to read a CSV file.

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>
#include <weft/io/csv.hpp>

#include "arguments.hpp"

namespace example {

inline const std::string csv_usage =
    "How to read a CSV file, where the file leaves doubt:\n"
    "  --columns a,b,3           only these columns, by name or by number from 0\n"
    "  --skip-columns a,b,3      all but these\n"
    "  --skip-text               leaves out the columns of text, as screen always does\n"
    "  --separator ';'           what stands between cells; also tab or space\n"
    "  --decimal ,               the decimal mark: . or ,\n"
    "  --header yes|no           whether a row names the columns\n"
    "  --skip-lines N            lines to ignore at the top\n"
    "  --skip-below-header N     rows to ignore below the header, such as units\n"
    "  --skip-footer N           lines to ignore at the end, such as totals\n"
    "  --gaps '?,-'              more words for a missing value\n"
    "  --keep-empty-rows yes|no  whether a row of bare separators is a row of gaps\n"
    "  --comments yes|no         whether the lines that start with # are comments\n"
    "  --encoding windows-1252   the text's encoding, by iconv's name for it";

/// A refusal, and the lines of the usage for the options that it names.
inline std::string with_flags(const std::string& refusal) {
  std::string advice = refusal.substr(std::min(refusal.rfind("; "), refusal.size())) + ' ';
  std::replace_if(
      advice.begin(), advice.end(), [](char c) { return c == ',' || c == '_'; }, '-');
  std::string text = refusal;
  std::istringstream lines(csv_usage);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("  --")) continue;
    const std::string name = line.substr(4, line.find(' ', 4) - 4);
    if (advice.find("set " + name) != std::string::npos ||
        advice.find("or " + name + ' ') != std::string::npos)
      text += '\n' + line;
  }
  return text;
}

inline std::string ending_of(const std::filesystem::path& file) {
  std::string ending = file.extension().string();
  for (char& c : ending) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return ending;
}

/// Tables go by many endings, such as .csv, .tsv, .txt and .dat.
inline bool is_text_table(const std::filesystem::path& file) {
  const std::string ending = ending_of(file);
  return ending != ".npy" && ending != ".npz" && ending != ".safetensors";
}

/// Text from a file, which must not be able to send commands to the terminal.
inline std::string harmless(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return text;
}

inline std::vector<std::string> items_of(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream rest(list);
  for (std::string item; std::getline(rest, item, ',');) items.push_back(item);
  return items;
}

inline char character_named(const std::string& name) {
  if (name == "tab" || name == "\\t") return '\t';
  if (name == "space") return ' ';
  if (name.size() != 1) throw std::invalid_argument("'" + name + "' is not one character");
  return name[0];
}

inline weft::CsvColumn column_named(const std::string& name) {
  if (name.empty() || name.find_first_not_of("0123456789") != std::string::npos) return name;
  return whole_number(name);
}

/// Takes a flag and its value out of the arguments.
inline std::optional<std::string> take_flag(std::vector<std::string>& args,
                                            const std::string& flag) {
  const auto found = std::find(args.begin(), args.end(), flag);
  if (found == args.end()) return std::nullopt;
  if (found + 1 == args.end()) throw std::invalid_argument(flag + " needs a value");
  std::string value = found[1];
  args.erase(found, found + 2);
  return value;
}

inline std::optional<bool> take_answer(std::vector<std::string>& args, const std::string& flag) {
  const std::optional<std::string> answer = take_flag(args, flag);
  if (!answer) return std::nullopt;
  if (answer != "yes" && answer != "no") throw std::invalid_argument(flag + " needs yes or no");
  return answer == "yes";
}

inline weft::CsvOptions take_csv_flags(std::vector<std::string>& args) {
  weft::CsvOptions options;
  for (const std::string& name : items_of(take_flag(args, "--columns").value_or("")))
    options.columns.push_back(column_named(name));
  for (const std::string& name : items_of(take_flag(args, "--skip-columns").value_or("")))
    options.skip_columns.push_back(column_named(name));
  options.skip_text = std::erase(args, "--skip-text") > 0;
  if (const auto name = take_flag(args, "--separator")) options.separator = character_named(*name);
  if (const auto name = take_flag(args, "--decimal")) options.decimal = character_named(*name);
  options.header = take_answer(args, "--header");
  options.keep_empty_rows = take_answer(args, "--keep-empty-rows");
  options.comments = take_answer(args, "--comments");
  options.encoding = take_flag(args, "--encoding").value_or("");
  options.skip_lines = whole_number(take_flag(args, "--skip-lines").value_or("0"));
  options.skip_below_header = whole_number(take_flag(args, "--skip-below-header").value_or("0"));
  if (const auto count = take_flag(args, "--skip-footer"))
    options.skip_footer = whole_number(*count);
  options.gaps = items_of(take_flag(args, "--gaps").value_or(""));
  return options;
}

}  // namespace example
