// The scoreboard on the CPU. Its argument is n.

#include <weft/weft.hpp>

#include "harness.hpp"
#include "scoreboard.hpp"

namespace bench {
namespace {

struct Maker {
  static weft::Tensor<float> floats(Stream stream, const weft::Shape& shape) {
    return weft::borrow(uniform(stream, weft::Layout(shape).size()).data(), shape).clone();
  }

  template <class T>
  static weft::Tensor<T> integers(Stream stream, const weft::Shape& shape, std::int64_t limit) {
    auto result = weft::empty<T>(shape);
    T* out = result.mutable_view().data();
    for (const std::int64_t value : below(stream, result.size(), limit))
      *out++ = static_cast<T>(value);
    return result;
  }
};

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  Suite suite;
  run_scoreboard(suite, Maker{}, std::stoll(arguments[0]), divisor(),
                 [&] { suite.run(weft::empty_cache); });
}

}  // namespace bench
