// two_plugins A B: passes tensors and errors between three copies of weft, and closes two of them
// while their workers are awake.

#include <dlfcn.h>
#include <chrono>
#include <thread>

#include "linking/plugin.hpp"

namespace {

const AtBothEnds in_program;

using AddTwice = void (*)(weft::Tensor<int>*, const weft::Tensor<int>*);

bool refuses_other_shapes(AddTwice add_twice) try {
  weft::Tensor<int> two{1, 2};
  const weft::Tensor<int> three{1, 2, 3};
  add_twice(&two, &three);
  return false;
} catch (const weft::ShapeError&) {
  return true;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  void* const first = dlopen(argv[1], RTLD_NOW);
  void* const second = dlopen(argv[2], RTLD_NOW);
  if (first == nullptr || second == nullptr) return 1;
  const auto in_first = reinterpret_cast<AddTwice>(dlsym(first, "add_twice"));
  const auto in_second = reinterpret_cast<AddTwice>(dlsym(second, "add_twice"));

  const auto step = weft::ones<int>({1000000});
  const auto use_both = [&](weft::Tensor<int>& t) {
    for (int round = 0; round < 20; ++round) (round % 2 == 0 ? in_first : in_second)(&t, &step);
  };
  auto mine = step;
  auto theirs = step;
  std::thread other([&] { use_both(theirs); });
  use_both(mine);
  other.join();
  if (!refuses_other_shapes(in_first)) return 1;

  use_both(mine);
  dlclose(first);
  dlclose(second);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  std::printf("%d %d\n", mine(0), theirs(-1));
}
