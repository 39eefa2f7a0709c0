#pragma once

#include <charconv>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace example {

/// A command line of `--name value` options, whose defaults it is given, and of other words.
struct Arguments {
  Arguments(const std::vector<std::string>& given, std::map<std::string, std::string> defaults)
      : options(std::move(defaults)) {
    for (auto word = given.begin(); word != given.end(); ++word) {
      if (*word == "--help") {
        wants_help = true;
      } else if (!word->starts_with("--")) {
        words.push_back(*word);
      } else if (!options.contains(*word)) {
        throw std::runtime_error("there is no option " + *word + "; try --help");
      } else if (word + 1 == given.end()) {
        throw std::runtime_error(*word + " needs a value");
      } else {
        options[*word] = word[1];
        ++word;
      }
    }
  }

  std::map<std::string, std::string> options;
  std::vector<std::string> words;
  bool wants_help = false;
};

inline std::int64_t whole_number(const std::string& text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw std::runtime_error("'" + text + "' is not a whole number from 0 to 4294967295");
  }
  return number;
}

}  // namespace example
