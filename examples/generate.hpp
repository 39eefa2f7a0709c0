#pragma once

#include <cstdint>
#include <string>

#include "models/distilgpt2.hpp"

namespace example {

using Tokens = weft::Tensor<std::int64_t>;

struct Request {
  std::string model;
  Tokens prompt;
  std::int64_t count;
  bool in_bfloat16;
};

template <class D>
Tokens generate(const Request& request, const D& device) {
  const auto with = [&](const auto& weights) {
    return continuation(weights, request.prompt.to(device), request.count).to(weft::Cpu{});
  };
  return request.in_bfloat16 ? with(Weights<weft::bfloat16, D>(request.model, device))
                             : with(Weights<float, D>(request.model, device));
}

Tokens generate_on_cpu(const Request& request);
Tokens generate_on(const std::string& device, const Request& request);

}  // namespace example
