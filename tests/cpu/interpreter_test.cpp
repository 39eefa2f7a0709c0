// Routines with several outputs, run through the planner of element-wise ops.

#include "weft/cpu/interpreter/interpreter.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "support/checks.hpp"
#include "weft/cpu/plan/map_plan.hpp"

namespace weft::test {
namespace {

using detail::Argument;
using detail::Instruction;
using detail::RawOperand;

constexpr i64 loop_lanes = 8;

/// Subtracts two `i64`s, and like a vector loop needs rows of at least `loop_lanes`.
void subtract_rows(const void* /*state*/, const detail::Block& block) {
  const auto at = [&](std::size_t operand, i64 row, i64 col) -> i64& {
    const detail::Run& run = block.runs[operand];
    return reinterpret_cast<i64*>(run.data + row * run.row_step)[run.repeats ? 0 : col];
  };
  for (i64 row = 0; row < block.rows; ++row) {
    for (i64 col = 0; col < std::max(block.cols, loop_lanes); ++col) {
      at(2, row, col) = at(0, row, col) - at(1, row, col);
    }
  }
}

constexpr detail::MapKernel subtraction{&subtract_rows, nullptr, loop_lanes, 1};

Argument input_number(std::uint64_t i) {
  return {i, Argument::From::input, sizeof(i64)};
}
Argument step_number(std::uint64_t i) {
  return {i, Argument::From::step, sizeof(i64)};
}
Argument constant_of(std::uint64_t value) {
  return {value, Argument::From::constant, sizeof(i64)};
}

struct Difference {
  std::array<Argument, 2> arguments;
  int output = Instruction::no_output;
};

/// Runs subtractions on two inputs and two outputs.
void run_differences(const std::vector<Difference>& differences,
                     const std::array<Tensor<i64>, 4>& tensors) {
  std::vector<Instruction> instructions;
  instructions.reserve(differences.size());
  for (const Difference& difference : differences) {
    instructions.push_back(
        {&subtraction, nullptr, difference.arguments, sizeof(i64), difference.output});
  }
  std::array<RawOperand, 4> operands;
  for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = detail::Access::input(tensors[i]);
  const detail::Interpreter interpreter({instructions, 2, 2, 0, false, tensors[2].size()});
  detail::run_map<4>(interpreter.kernel(), std::span<const RawOperand>(operands));
}

/// A tensor of any layout in which no two elements share memory.
Tensor<i64> any_output(Samples& samples, const Shape& shape) {
  for (;;) {
    auto tensor = samples.tensor<i64>(shape, Values::small);
    if (std::ranges::count(tensor.strides(), 0) == 0) return tensor;
  }
}

/// Calls `body` with shapes that are shorter than a loop's lanes, short, tiled and threaded.
void for_each_plan(FunctionRef<void(Samples&, const Shape&)> body) {
  Samples samples;
  for (const Shape& shape : std::vector<Shape>{{},
                                               {3},
                                               {2, 3},
                                               {9},
                                               {5, 7},
                                               {3, 4, 5},
                                               {700, 3},
                                               {40, 50},
                                               {2100},
                                               {9, 20, 31},
                                               {300, 401}}) {
    CAPTURE(shape);
    for (int round = 0; round < 12; ++round) body(samples, shape);
  }
}

TEST_CASE("a routine writes several outputs of any layouts, and may read them again") {
  for_each_plan([](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<i64>(shape, Values::small);
    const auto b = samples.tensor<i64>(samples.broadcastable_to(shape), Values::small);
    const auto first = any_output(samples, shape);
    const auto second = any_output(samples, shape);
    run_differences({{{constant_of(7), input_number(1)}},
                     {{input_number(0), step_number(0)}, 1},
                     {{step_number(1), input_number(1)}},
                     {{step_number(0), step_number(2)}, 0}},
                    {a, b, first, second});
    CHECK(identical(second, a + b - 7));
    CHECK(identical(first, 14 - a - b));
  });
}

TEST_CASE("an output of a routine may be one of its inputs") {
  for_each_plan([](Samples& samples, const Shape& shape) {
    const auto a = any_output(samples, shape);
    const auto b = samples.tensor<i64>(samples.broadcastable_to(shape), Values::small);
    const auto before = a.clone();
    const auto other = any_output(samples, shape);
    run_differences(
        {{{input_number(0), input_number(1)}, 0}, {{step_number(0), input_number(1)}, 1}},
        {a, b, a, other});
    CHECK(identical(a, before - b));
    CHECK(identical(other, before - 2 * b));
  });
}

TEST_CASE("values keep their slots for as long as a long routine reads them") {
  // All the `count` values of the first half are alive when the second half starts.
  constexpr std::uint64_t count = 40;
  std::vector<Difference> differences;
  for (std::uint64_t i = 0; i < count; ++i)
    differences.push_back({{input_number(0), constant_of(i)}});
  differences.push_back({{step_number(0), step_number(0)}});
  for (std::uint64_t i = 1; i < count; ++i) {
    differences.push_back({{step_number(differences.size() - 1), step_number(i)}});
  }
  differences.back().output = 0;
  differences.push_back({{step_number(count - 1), input_number(1)}, 1});

  for_each_plan([&](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<i64>(samples.broadcastable_to(shape), Values::small);
    const auto b = samples.tensor<i64>(shape, Values::small);
    const auto first = any_output(samples, shape);
    const auto second = any_output(samples, shape);
    run_differences(differences, {a, b, first, second});
    CHECK(identical(first, 780 - 39 * a + 0 * b));
    CHECK(identical(second, a - 39 - b));
  });
}

}  // namespace
}  // namespace weft::test
