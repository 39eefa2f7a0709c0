#include <array>
#include <new>
#include <utility>

#include "lazy/settings.hpp"
#include "support/allocations.hpp"

namespace weft::test {
namespace {

Tensor<float> laplacian_of(const Tensor<float>& v) {
  const Slice low({}, -2);
  const Slice in(1, -1);
  const Slice high(2, {});
  return v[{low, in}] + v[{high, in}] + v[{in, low}] + v[{in, high}] - v[{in, in}] * 4;
}

void diffuse_in_place(Tensor<float>& v) {
  auto change = laplacian_of(v) * 0.125F;
  v.at({Slice(1, -1), Slice(1, -1)}) += std::move(change);
}

Tensor<float> rough_field(i64 side) {
  Philox random(2);
  return uniform<float>(random, {side, side});
}

/// A program whose every statement either changes one variable or throws.
struct InterruptedProgram {
  static constexpr int statements = 6;

  void run(int count) {
    for (; done < count; ++done) {
      auto& [v, w, total] = tensors;
      if (done == 0) w = v * 2 + v.flip(1);
      if (done == 1 || done == 4) diffuse_in_place(v);
      if (done == 2) total = max(v - w, 0);
      if (done == 3) w.at({0}) = total(0);
      if (done == 5) w = roll(w, 1, 0) - v;
    }
  }

  std::array<Tensor<float>, 3> tensors{rough_field(60)};
  int done = 0;
};

/// Whether `actual` has the elements of `expected`, or throws when read.
Verdict is_right_or_throws(const Tensor<float>& actual, const Tensor<float>& expected) {
  try {
    return identical(actual, expected);
  } catch (const std::bad_alloc&) {
    return {};
  } catch (const Error&) {
    return {};
  }
}

TEST_CASE("when memory runs out in lazily, each tensor is right or throws when read") {
  const InLazyMode mode({.threads = GENERATE(1, 3), .tile_bytes = 1024});
  const std::size_t refused = GENERATE(1U, 1000000U);
  // The pool is made once, and stays.
  lazily([] { InterruptedProgram().run(InterruptedProgram::statements); });
  int throws = 0;
  for (std::size_t granted = 0;; ++granted) {
    CAPTURE(granted, refused);
    InterruptedProgram lazy;
    const Shortage shortage = when_memory_runs_out(
        granted, refused, [&] { lazily([&] { lazy.run(InterruptedProgram::statements); }); });
    InterruptedProgram eager;
    eager.run(lazy.done);
    for (std::size_t i = 0; i < lazy.tensors.size(); ++i) {
      CAPTURE(i, lazy.done);
      const auto check = shortage.threw ? is_right_or_throws : is<float>;
      REQUIRE(check(lazy.tensors.at(i), eager.tensors.at(i)));
    }
    if (!shortage.was_met) break;
    throws += shortage.threw ? 1 : 0;
  }
  // The block cache asks again after one refusal.
  if (refused > 1) CHECK(throws > 0);
}

TEST_CASE("lazily keeps no tensor's memory after it returns") {
  const InLazyMode mode;
  const auto run = [] {
    when_memory_runs_out(
        0, 0, [] { lazily([] { InterruptedProgram().run(InterruptedProgram::statements); }); });
    return live_allocations();
  };
  const std::ptrdiff_t once = run();
  CHECK(run() == once);
}

// A sanitizer turns the cache off, so no loop is ever warm.
#if !defined(WEFT_SANITIZED)
TEST_CASE("a warm lazily allocates nothing") {
  for (const int threads : {1, 3}) {
    const InLazyMode mode({.threads = threads, .least_recorded = 0});
    auto v = rough_field(400);
    auto expected = v.clone();
    const auto steps = [](Tensor<float>& field) {
      for (int step = 0; step < 5; ++step) diffuse_in_place(field);
      field = field - max(field * field, 0) * 0.125F;
    };
    const auto round = [&] { lazily([&] { steps(v); }); };
    round();
    {
      const NoAllocationScope scope;
      for (int i = 0; i < 3; ++i) CHECK(allocations_of(round).calls == 0);
    }
    for (int i = 0; i < 4; ++i) steps(expected);
    CHECK(is(v, expected));
  }
}

TEST_CASE("a tensor that lazily could not finish throws when read, and its memory is reused") {
  const InLazyMode mode;
  auto v = rough_field(60);
  auto untouched = v.clone();
  const float* const address = v.data();
  empty_cache();
  {
    // The statement needs no memory, and its plan does.
    const NoAllocationScope scope;
    CHECK_THROWS_AS(lazily([&] { v += untouched; }), AllocationError);
  }
  CHECK(WEFT_ERROR(ValueError, v(0, 0)) ==
        "operator(): the tensor has no value, since an error cut lazily short");
  CHECK_THROWS_AS(v * 2, ValueError);
  CHECK_THROWS_AS(max(v[0]), ValueError);
  CHECK_THROWS_AS(lazily([&] { return v * 2; }), ValueError);
  v = Tensor<float>();
  v = untouched.clone();
  CHECK(v.data() == address);
  CHECK(is(v, rough_field(60)));
}

TEST_CASE("a long loop in lazily takes no more memory than an eager one") {
  const InLazyMode mode({.threads = 2, .least_recorded = 0});
  const auto start = rough_field(1024);
  const std::array<void (*)(Tensor<float>&), 3> steps{
      diffuse_in_place, [](Tensor<float>& v) { v = (roll(v, 1, 0) + roll(v, -1, 1)) * 0.5F; },
      [](Tensor<float>& v) { v = v.transpose() - max(v, 0) * 0.125F; }};
  for (std::size_t number = 0; number < steps.size(); ++number) {
    const auto loop = [&] {
      auto v = start;
      for (int step = 0; step < 90; ++step) steps.at(number)(v);
      return v;
    };
    // Freed blocks are reused, so all that is allocated from an empty cache is the peak.
    empty_cache();
    const std::size_t eager = allocations_of([&] { loop(); }).bytes;
    empty_cache();
    const std::size_t lazy = allocations_of([&] { lazily(loop); }).bytes;
    // The tape and its plans take a few MiB, which is less than one more tensor.
    CAPTURE(number);
    CHECK(lazy < eager + static_cast<std::size_t>(start.size()) * sizeof(float));
  }
}
#endif

}  // namespace
}  // namespace weft::test
