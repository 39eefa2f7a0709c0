// A compiled file and a header-only one pass tensors, and have one pool and one cache.

#include <filesystem>
#include <iostream>
#include <iterator>

#include "linking/library/header_only.hpp"

int main() {
  weft::set_num_threads(3);
  const auto x = weft::ones<float>({4'000'000});
  const float total = sum(doubled_by_header_only(x + 1) + doubled_by_header_only(x)).item();
  const auto threads = std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});

  const weft::SerialScope serial;
  const Seen here{weft::num_threads(), weft::cached_bytes(), weft::SerialScope::is_active()};
  std::cout << total << " on " << threads << " threads, "
            << (here.cached > 0 && here == seen_by_header_only() ? "shared" : "apart") << '\n';
}
