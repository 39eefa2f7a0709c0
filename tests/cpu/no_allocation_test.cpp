#include <thread>
#include <vector>

#include "support/allocations.hpp"
#include "support/checks.hpp"

namespace weft::test {
namespace {

TEST_CASE("an op that needs new memory in the scope throws, and names itself") {
  auto x = ones<float>({300, 1001});
  empty_cache();
  const std::string refusal =
      ": it would ask the system for 1201200 bytes inside a NoAllocationScope";
  {
    const NoAllocationScope scope;
    { const NoAllocationScope inner; }
    CHECK(NoAllocationScope::is_active());
    CHECK(WEFT_ERROR(AllocationError, exp(x)) == "exp" + refusal);
    x += 1;
    std::thread([&] { CHECK(exp(x).size() == x.size()); }).join();
  }
  CHECK(!NoAllocationScope::is_active());
  CHECK(is(x, full<float>(x.shape(), 2)));
}

// A sanitizer turns the cache off, so no loop is ever warm.
#if !defined(WEFT_SANITIZED)
TEST_CASE("a warm loop allocates nothing, whichever threads do its work") {
  Philox random(3);
  for (const std::int64_t rows : {4, 700}) {
    const auto x = uniform<float>(random, {rows, 600});
    const auto labels = integers<int>(random, {rows * 600}, 0, 50);
    const auto round = [&] {
      const auto y = softmax(sort(x) + x.flip(1));
      static_cast<void>(topk(y, 5));
      static_cast<void>(mask_select(y.transpose(), y.transpose() > 0.001F));
      static_cast<void>(unique(labels));
      static_cast<void>(cumsum(y.flatten()));
      static_cast<void>(cat({sum(y, 0), median(y, 0)}));
    };
    for (const int threads : {1, 2, 7}) {
      const ThreadCount count(threads);
      round();
      const NoAllocationScope scope;
      for (int i = 0; i < 10; ++i) CHECK(allocations_of(round).calls == 0);
    }
  }
}
#endif

}  // namespace
}  // namespace weft::test
