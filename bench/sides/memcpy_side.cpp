// The yardstick for streaming cases: `memcpy` of n × n floats to a warm buffer, on weft's threads.

#include <cstring>
#include <span>
#include <weft/weft.hpp>

#include "harness.hpp"

void bench::run_side(const std::vector<std::string>& arguments) {
  const std::int64_t n = std::stoll(arguments[0]);
  const int threads = weft::num_threads();
  const auto from = weft::ones<float>({threads, n * n / threads});
  auto to = weft::zeros_like(from);
  const auto out = to.mutable_view();

  Suite suite;
  suite.add("memcpy", [&] {
    for_each_tad(from, 1, [&](std::int64_t share, const weft::View<const float>& part) {
      std::memcpy(&out(share, 0), part.data(), part.as_linear_slice().size_bytes());
    });
    return out.as_linear_slice();
  });
  suite.run();
}
