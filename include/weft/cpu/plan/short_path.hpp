#pragma once

// The short path that all ops share. A few elements on any strides are copied one by one, to or
// from a dense run, since planning their loops would take longer.

#include <array>
#include <cstddef>
#include <cstdint>

#include "weft/backend/raw_operand.hpp"
#include "weft/cpu/plan/words.hpp"
#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The loops over a shape of few elements and few axes.
class ShortPath {
  static constexpr int loops = 3;
  using PerLoop = std::array<std::int64_t, loops>;

 public:
  static bool suits(const Shape& shape, std::int64_t count) {
    return count <= tuning::short_path_elements && shape.rank() <= loops;
  }

  explicit ShortPath(const Shape& shape) {
    std::size_t loop = 0;
    for (int axis = shape.rank(); axis-- > 0;) sizes_[loop++] = shape.begin()[axis];
  }

  /// Copies `in`, broadcast to the shape, to `out`.
  void copy(const RawOperand& out, const RawOperand& in) const {
    copy(out.element_size, out.data, steps_of(out), in.data, steps_of(in));
  }

  /// Copies `in`, broadcast to the shape, to a dense run.
  void gather(std::byte* run, const RawOperand& in) const {
    copy(in.element_size, run, dense_steps(in.element_size), in.data, steps_of(in));
  }

  /// Copies a dense run to `out`.
  void scatter(const RawOperand& out, const std::byte* run) const {
    copy(out.element_size, out.data, steps_of(out), run, dense_steps(out.element_size));
  }

 private:
  static PerLoop steps_of(const RawOperand& operand) {
    const Layout& layout = *operand.layout;
    PerLoop steps{};
    std::size_t loop = 0;
    for (int axis = layout.rank(); axis-- > 0; ++loop) {
      if (layout.shape().begin()[axis] > 1)
        steps[loop] = layout.strides().begin()[axis] * operand.element_size;
    }
    return steps;
  }

  [[nodiscard]] PerLoop dense_steps(std::int64_t size) const {
    return {size, size * sizes_[0], size * sizes_[0] * sizes_[1]};
  }

  WEFT_NOINLINE void copy(std::int64_t element_size, std::byte* to, const PerLoop& to_steps,
                          const std::byte* from, const PerLoop& from_steps) const {
    // The stores are of bytes, which may alias anything, so the loops' bounds are copied first.
    with_word(element_size,
              [=, cols = sizes_[0], rows = sizes_[1], planes = sizes_[2], to_col = to_steps[0],
               from_col = from_steps[0], &to_steps, &from_steps]<class Word>(Word /*word*/) {
                for (std::int64_t plane = 0; plane < planes; ++plane) {
                  for (std::int64_t row = 0; row < rows; ++row) {
                    std::byte* const out = to + plane * to_steps[2] + row * to_steps[1];
                    const std::byte* const in = from + plane * from_steps[2] + row * from_steps[1];
                    for (std::int64_t col = 0; col < cols; ++col)
                      store_as(out + col * to_col, load_as<Word>(in + col * from_col));
                  }
                }
              });
  }

  /// From the innermost loop outward.
  PerLoop sizes_{1, 1, 1};
};

}  // namespace weft::detail::inline WEFT_ISA
