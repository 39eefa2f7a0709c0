#include <cmath>
#include <numeric>
#include <vector>

#include "../examples/sample.hpp"
#include "support/checks.hpp"

namespace weft::test {
namespace {

i64 sample_with_loops(const std::vector<float>& logits, double draw,
                      const example::SamplerSettings& settings) {
  std::vector<std::size_t> tokens(logits.size());
  std::iota(tokens.begin(), tokens.end(), 0);
  std::stable_sort(tokens.begin(), tokens.end(),
                   [&](auto a, auto b) { return logits[a] > logits[b]; });
  tokens.resize(static_cast<std::size_t>(settings.top_k));
  std::vector<double> sums;
  sums.reserve(tokens.size());
  double total = 0;
  for (const std::size_t token : tokens)
    sums.push_back(total += std::exp(logits[token] / double{settings.temperature}));
  std::size_t last = 0;
  while (last + 1 < sums.size() && sums[last] <= settings.top_p * total) ++last;
  std::size_t chosen = 0;
  while (sums[chosen] <= draw * sums[last]) ++chosen;
  return static_cast<i64>(tokens[chosen]);
}

TEST_CASE("the sampler matches plain loops on the same draws") {
  Philox random(1);
  const auto logits = normal<float>(random, {200, 1000}, 0, 2);
  using Settings = example::SamplerSettings;
  for (const Settings& settings :
       {Settings{}, Settings{1.5F, 1000, 1}, Settings{1, 1, 0.5F}, Settings{1, 40, 0}}) {
    Philox twin = random;
    const auto draws = uniform<double>(twin, {logits.size(0)});
    const auto tokens = example::sample(random, logits, settings);
    std::vector<i64> expected;
    for (i64 row = 0; row < draws.size(); ++row)
      expected.push_back(sample_with_loops(logits.slice({row}).to_vector(), draws(row), settings));
    CHECK(tokens.to_vector() == expected);
  }
  CHECK_THROWS_AS(example::sample(random, logits, {.top_k = 1001}), ValueError);
}

}  // namespace
}  // namespace weft::test
