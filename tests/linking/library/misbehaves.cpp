// misbehaves [WAY]: runs ops on threads, and then does something wrong that its build must report.

#include <cstdio>
#include <string_view>
#include <vector>
#include <weft/weft.hpp>

int main(int argc, char** argv) {
  const std::string_view way = argc > 1 ? argv[1] : "";
  auto t = weft::ones<int>({2'000'001});
  for (int round = 0; round < 9; ++round)
    t = map_elements([](int v) { return v + 1; }, t.flip(0).clone());
  std::printf("%d, with %zu bytes cached\n", t(5), weft::cached_bytes());
  std::fflush(stdout);

  if (way == "shapes") static_cast<void>(t + t.narrow(0, 0, 2));
  if (way == "overrun") return t.data()[t.size()];
  if (way == "race") {
    // clang's sanitizer can miss a race on a single address.
    std::vector<int> shared(256);
    const auto add_to_next = [&](int v) {
      static thread_local std::size_t next = 0;
      return shared[next++ % shared.size()] += v;
    };
    static_cast<void>(map_elements(add_to_next, t));
  }
  if (way == "dangling") {
    auto values = std::vector<int>(100);
    const auto borrowed = weft::borrow(values.data(), {100});
    values = std::vector<int>();
    return (borrowed + 1)(0);
  }
}
