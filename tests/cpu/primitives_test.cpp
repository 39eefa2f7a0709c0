#include <atomic>
#include <cstdint>

#include "support/checks.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

/// A user's device whose memory the host can read. It has the entries of the contract and no
/// kernel, so it takes every default, some of which then look at its elements.
struct SharedMemory : Reference {
  static constexpr bool is_host = true;
};

TEST_CASE("a primitive takes the device's kernel, and otherwise its default") {
  std::atomic<int> ranges{0};
  const auto count_ranges = [&](const auto& device) {
    ranges = 0;
    const detail::primitive::Tasks tasks{.count = 64, .elements = 1 << 24, .cost = 8};
    detail::run_primitive(tasks, device, [&](i64 /*first*/, i64 /*last*/) { ++ranges; });
    return ranges.load();
  };
  const ThreadCount threads(4);
  const BackwardExecutor executor;
  CHECK(count_ranges(Cpu{}) > 1);
  CHECK(count_ranges(SharedMemory{}) == 1);
}

TEST_CASE("the defaults are right on a user's device that the host can read") {
  const auto there = [](const auto& t) { return t.to(SharedMemory{}); };
  const auto back = [](const auto& t) { return t.to(Cpu{}); };
  const Tensor<float> x{4, 1, 3, 1, 2};

  CHECK(is(back(mean(there(Tensor<float>{{3e38F, 3e38F}, {1, 2}}), 1)), {3e38F, 1.5F}));
  CHECK(var(there(Tensor<float>{1, 2, 3, 6}) + 1e6F).item() == 3.5F);
  CHECK(trapezoid(there(x)).item() == 8);
  CHECK(is(back(quantile(there(x), {0, 0.5, 1})), {1, 2, 4}));
  CHECK(is(back(unique(there(x))), {1, 2, 3, 4}));
  CHECK(is(back(histogram(there(x), {0, 2, 4}).counts), {2, 3}));
  CHECK(is(back(repeat(there(x), {0, 2, 0, 0, 1})), {1, 1, 2}));
  CHECK(is(back(rolling_max(there(x), 2)), {4, 3, 3, 2}));

  const Tensor<float> values{{2}, {not_a_number}};
  const auto keys = there(ones<float>({2, 1}));
  CHECK(is(back(nn::attention(keys, keys, there(values), {.causal = true})), values));

  Philox first(5);
  Philox second(5);
  CHECK(is(back(permutation(first, 9, SharedMemory{})), permutation(second, 9)));
}

}  // namespace
}  // namespace weft::test
