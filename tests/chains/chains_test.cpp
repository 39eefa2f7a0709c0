#include <optional>
#include <utility>
#include <vector>

#include "chains/steps.hpp"

namespace weft::test {
namespace {

/// Tensors that no op may change, beside copies of what they held.
template <class T>
class Bystanders {
 public:
  void add(const Tensor<T>& t) { watched_.emplace_back(t, t.clone()); }

  void check() const {
    for (const auto& [tensor, copy] : watched_) CHECK(is(tensor, copy));
  }

 private:
  std::vector<std::pair<Tensor<T>, Tensor<T>>> watched_;
};

/// Moves `t` on by a step, and returns the message of the error if there is one.
template <class A, class T, class D>
std::string take_step(Tensor<T, D>& t, const Step<T, D>& step) {
  return WEFT_ERROR(Error, t = ops<T, D, A>().at(step.name)(static_cast<A>(t), step));
}

template <class T>
void check_chain(Samples& samples) {
  // One chain lends its tensor to each op, and one moves it in.
  Tensor<T> lent = random_start<T>(samples);
  Tensor<T> moved = lent;
  Tensor<T, Reference> expected = on_reference(lent.clone());
  Bystanders<T> bystanders;
  std::string history = to_string(lent.shape());
  for (int left = 8; left > 0 && may_go_on(lent.layout()); --left) {
    const Step<T> step = random_step<T>(samples, lent.shape());
    INFO((history += ' ' + step.name));
    bystanders.add(lent);
    bystanders.add(step.other);
    if (samples.below(4) == 0) bystanders.add(moved.flip(0));

    const std::string error = take_step<const Tensor<T, Reference>&>(
        expected, {step.name, step.axis, step.number, on_reference(step.other),
                   on_reference(step.mask), on_reference(step.picks), on_reference(step.places)});
    REQUIRE(take_step<const Tensor<T>&>(lent, step) == error);
    REQUIRE(take_step<Tensor<T>&&>(moved, step) == error);
    REQUIRE(identical(lent, expected));
    REQUIRE(identical(moved, expected));
  }
  bystanders.check();
}

TEMPLATE_TEST_CASE("random chains of ops equal the reference, and change no other tensor", "", u8,
                   i64, float) {
  for (int seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    const ThreadCount threads(1 + seed % 4);
    std::optional<BackwardExecutor> executor;
    if (seed % 4 == 3) executor.emplace();
    Samples samples(static_cast<u64>(seed));
    check_chain<TestType>(samples);
  }
}

}  // namespace
}  // namespace weft::test
