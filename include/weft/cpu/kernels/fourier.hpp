#pragma once

// The Fourier transform along an axis. Lines go side by side in the lanes if there are enough and
// the cache holds them, and otherwise one by one.

#include <cstdint>
#include <new>
#include <type_traits>

#include "weft/backend/fourier.hpp"
#include "weft/cpu/kernels/fourier/line_plan.hpp"
#include "weft/cpu/kernels/fourier/problem.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

/// Shared ownership of the plan for a problem, which stays valid when the cache drops it. A plan
/// takes several times as long to make as to run, so the cache keeps it for all threads.
template <class Plan>
class Cached {
  static_assert(std::is_trivially_destructible_v<Plan>);

 public:
  WEFT_NOINLINE explicit Cached(const Problem& problem)
      : plan_(runtime().cached_plan(key_of(problem), [&]() -> void* {
          return new (runtime().allocate_table(sizeof(Plan))) Plan(problem);
        })) {}

  const Plan& operator*() const { return *static_cast<const Plan*>(plan_.data()); }

 private:
  static PlanKey key_of(const Problem& problem) {
    // The address of `type` identifies `Plan`. The variable is not constant, so that the linker
    // cannot merge it with that of another type.
    static char type = 0;
    const int is_negative = problem.exponent == Exponent::negative ? 1 : 0;
    return {&type, problem.length, 2 * static_cast<int>(problem.kind) + is_negative};
  }

  Buffer plan_;
};

template <class T>
bool goes_side_by_side(const Batch<T>& batch, const Problem& problem) {
  const std::int64_t points = problem.points();
  if (points < tuning::shortest_folded_line) return true;
  if (batch.width() < lanes<T>) return false;
  if (!batch.in.are_dense() || !batch.out.are_dense())
    return points <= tuning::longest_interleaved_line;
  const std::int64_t most_points = tuning::most_side_by_side_bytes / size_of<Points<T>>;
  return points <= most_points / 2 || (points <= most_points && is_smooth(points));
}

template <class T>
void transform_one_by_one(const Batch<T>& batch, const LinePlan<T>& plan, T scale) {
  const std::int64_t lines = batch.nest.count();
  const auto transform = [&](std::int64_t line, std::int64_t last) {
    for (Cursor at(batch.nest, line); line < last; ++line, at.advance()) {
      plan.run(batch.out.moved(at.offsets()[batch.of_output]),
               batch.in.moved(at.offsets()[batch.of_input]), scale);
    }
  };
  // With too few lines to share evenly, all the threads work on each line in turn.
  const int threads = threads_for(batch.work());
  if (lines % threads != 0 && lines < tuning::pieces_per_share * threads &&
      !is_light(batch.work() / lines)) {
    return transform(0, lines);
  }
  parallel_for(lines, batch.work(), transform);
}

}  // namespace weft::detail::fourier::inline WEFT_ISA

namespace weft::detail::inline WEFT_ISA {

/// Transforms the lines along an axis. Each operand holds `T` or `std::complex<T>`, and at most one
/// is real. The output may be the input.
template <class T>
WEFT_NOINLINE void fourier_kernel(const RawOperand& out, const RawOperand& in,
                                  const LineTransform& transform) {
  using fourier::Kind;
  Kind kind = Kind::complex;
  if (in.element_size == size_of<T>) kind = Kind::from_real;
  if (out.element_size == size_of<T>) kind = Kind::to_real;
  const fourier::Problem problem{transform.length, kind, transform.exponent};
  const fourier::Batch<T> batch(out, in, transform.axis, problem);
  const auto scale = static_cast<T>(transform.scale);
  if (goes_side_by_side(batch, problem)) {
    transform_side_by_side(batch, *fourier::Cached<fourier::LanePlan<T>>(problem), scale);
  } else {
    transform_one_by_one(batch, *fourier::Cached<fourier::LinePlan<T>>(problem), scale);
  }
}

}  // namespace weft::detail::inline WEFT_ISA
