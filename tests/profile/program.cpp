// A program with known ops. profile_test.cpp runs it, and reads its profile.

#include <thread>
#include <utility>

#include <weft/linalg.hpp>

namespace {

const auto before_main = weft::eye<float>(4);

void run_nested_ops() {
  const auto x = weft::ones<float>({8, 16});
  for (int i = 0; i < 3; ++i) static_cast<void>(x + x);
  static_cast<void>(matmul(x, x.transpose()));
  static_cast<void>(outer(x[0], x[1]));
  static_cast<void>(weft::cat({x, x}));
  static_cast<void>(x.transpose().contiguous());
  try {
    static_cast<void>(cumsum(x, 2));
  } catch (const weft::IndexError&) {
    static_cast<void>(exp(x));
  }
}

void run_on_threads() {
  weft::set_num_threads(3);
  const auto big = weft::zeros<float>({64, 32768});
  for_each_tad(big, 1, [](std::int64_t, const auto& row) { static_cast<void>(abs(row)); });
  const auto add_up = [&] {
    for (int i = 0; i < 500; ++i) static_cast<void>(sum(before_main));
  };
  std::thread other(add_up);
  add_up();
  other.join();
}

void write_beside_other_owners() {
  auto t = weft::full<double>({10, 20}, 1);
  t.at({0}) = 2;
  for (int i = 0; i < 3; ++i) {
    const auto row = t[i];
    t.at({i + 1}) = row;
  }
  auto copy = t;
  t.set({0, 0}, 3);
  copy = t;
  t += 1;
  t += 1;
  copy = t;
  t = slice_assign(std::move(t), {0}, 5);
  // A strided tensor with one owner is copied too, but no other tensor is to blame.
  auto strided = t.clone().transpose();
  strided.set({0, 0}, 3);
}

void run_in_real_time() {
#if !defined(WEFT_SANITIZED)
  static_cast<void>(-before_main);
  const weft::NoAllocationScope real_time;
#endif
  static_cast<void>(sqrt(before_main));
}

}  // namespace

int main() {
  run_nested_ops();
  run_on_threads();
  write_beside_other_owners();
  run_in_real_time();
}
