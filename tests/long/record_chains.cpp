// record_chains DIRECTORY FIRST_SEED LAST_SEED: saves each step of some random chains, for NumPy.

#include <string>

#include "chains/steps.hpp"
#include "weft/io/npz.hpp"

namespace weft::test {
namespace {

template <class T>
void record_chain(const std::string& directory, u64 seed) {
  Samples samples(seed * 16 + static_cast<u64>(dtype_of<T>));
  Tensor<T> t = random_start<T>(samples);
  for (int number = 0; number < 8 && may_go_on(t.layout()); ++number) {
    const Step<T> step = random_step<T>(samples, t.shape());
    NamedTensors record{{"t", t},
                        {"axis", full<int>({}, step.axis)},
                        {"number", full<int>({}, step.number)},
                        {"other", step.other},
                        {"mask", step.mask},
                        {"picks", step.picks},
                        {"places", step.places}};
    const auto apply = ops<T, Cpu, const Tensor<T>&>().at(step.name);
    message_of<Error>([&] { record.emplace("result", t = apply(t, step)); });
    save_npz(directory + '/' + step.name + '-' + std::string(to_string(dtype_of<T>)) + '-' +
                 std::to_string(seed) + '-' + std::to_string(number) + ".npz",
             record);
  }
}

template <class... Ts>
void record_chains(const std::string& directory, u64 first_seed, u64 last_seed) {
  for (u64 seed = first_seed; seed < last_seed; ++seed) (record_chain<Ts>(directory, seed), ...);
}

}  // namespace
}  // namespace weft::test

int main(int argc, char** argv) {
  using namespace weft::test;
  if (argc != 4) return 2;
  record_chains<i8, u8, i16, u32, i64, weft::float16, float, double>(argv[1], std::stoull(argv[2]),
                                                                     std::stoull(argv[3]));
}
