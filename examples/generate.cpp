// Continues a text, given as GPT-2's token numbers, with DistilGPT2's likeliest tokens.

#include "generate.hpp"

#include <exception>
#include <iostream>
#include <stdexcept>
#include <utility>
#include <vector>

#include "arguments.hpp"

namespace {

constexpr const char* usage =
    "usage: generate MODEL TOKEN... [--count 32] [--type float32|bfloat16] [--device cpu]\n"
    "MODEL is model.safetensors from https://huggingface.co/distilbert/distilgpt2.";

example::Request request_of(const example::Arguments& arguments) {
  std::vector<std::int64_t> prompt;
  for (std::size_t i = 1; i < arguments.words.size(); ++i)
    prompt.push_back(example::whole_number(arguments.words[i]));
  const std::string& type = arguments.options.at("--type");
  if (type != "float32" && type != "bfloat16")
    throw std::runtime_error("the type '" + type + "' is not float32 or bfloat16");
  return {arguments.words[0], weft::from_data(prompt, {prompt.size()}),
          example::whole_number(arguments.options.at("--count")), type == "bfloat16"};
}

}  // namespace

example::Tokens example::generate_on_cpu(const Request& request) {
  return generate(request, weft::Cpu{});
}

int main(int argc, char** argv) try {
  const example::Arguments arguments(
      {argv + 1, argv + argc}, {{"--count", "32"}, {"--type", "float32"}, {"--device", "cpu"}});
  if (arguments.wants_help || arguments.words.size() < 2) {
    (arguments.wants_help ? std::cout : std::cerr) << usage << '\n';
    return arguments.wants_help ? 0 : 2;
  }
  const char* gap = "";
  for (const std::int64_t token :
       example::generate_on(arguments.options.at("--device"), request_of(arguments))) {
    std::cout << std::exchange(gap, " ") << token;
  }
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << "generate: " << error.what() << '\n';
  return 1;
}
