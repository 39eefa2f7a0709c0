#pragma once

// The lane ops of one loop, in static single assignment form. A trace is made at every evaluation
// and is the key of the code cache, so it only records; all other work waits for a miss.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cpu/runtime/instruction_set.hpp"
#include "weft/formula/lane_tape.hpp"

namespace weft::detail::jit::inline WEFT_ISA {

constexpr bool is_float(DType type) {
  return type == DType::float32 || type == DType::float64;
}

constexpr bool is_signed(DType type) {
  return type >= DType::int8 && type <= DType::int64;
}

/// `element_size` as a static table. That function fills a table on the stack at each call.
inline constexpr auto widths = [] {
  std::array<std::uint8_t, dtype_count> sizes{};
  for (std::size_t i = 0; i < dtype_count; ++i)
    sizes[i] = static_cast<std::uint8_t>(element_size(static_cast<DType>(i)));
  return sizes;
}();

constexpr int width_of(DType type) {
  return widths[static_cast<std::size_t>(type)];
}

/// The position of a width among 1, 2, 4 and 8 bytes.
constexpr int rank_of(int width) {
  return std::countr_zero(static_cast<unsigned>(width));
}

constexpr DType signed_type(int width) {
  return static_cast<DType>(static_cast<int>(DType::int8) + rank_of(width));
}

constexpr DType unsigned_type(int width) {
  return static_cast<DType>(static_cast<int>(DType::uint8) + rank_of(width));
}

struct alignas(std::uint64_t) Node {
  enum class Kind : std::uint8_t {
    /// The next input of the block, which is dense.
    load,
    /// The next input of the block, which is dense or repeats one element.
    load_or_repeat,
    /// The next entry in the table of constants. The type is `boolean` for any byte that is 0 or 1.
    constant,
    lane_op,
    /// Writes `a` to the next output of the block.
    store,
  };

  [[nodiscard]] std::uint64_t bits() const { return std::bit_cast<std::uint64_t>(*this); }

  Kind kind;
  LaneCode code;
  DType type;
  std::uint8_t a;
  std::uint16_t b;
  std::uint16_t c;
};

class Trace final : public LaneTape {
 public:
  /// A CPU overlaps the iterations of a loop only if several fit its scheduler.
  static constexpr std::size_t most_lane_ops = 48;
  static constexpr std::size_t most_inputs = 24;
  static constexpr std::size_t most_outputs = 32;
  static constexpr std::size_t most_constants = 48;
  static constexpr std::size_t most_nodes =
      most_lane_ops + most_inputs + most_outputs + most_constants;

  /// How many nodes of each kind there are. Restoring an earlier extent takes the later nodes back.
  struct Extent {
    std::size_t nodes = 0;
    std::size_t inputs = 0;
    std::size_t constants = 0;
    std::size_t lane_ops = 0;
  };

  /// The values of the constants go to `constants`, which has room for `most_constants`.
  Trace(InstructionSet set, std::uint64_t* constants) : set_(set), constants_(constants) {}

  [[nodiscard]] InstructionSet set() const { return set_; }
  [[nodiscard]] std::span<const Node> nodes() const { return {nodes_.data(), extent_.nodes}; }
  [[nodiscard]] const Extent& extent() const { return extent_; }
  /// Whether an op had no instructions in this set, or did not fit.
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  void roll_back(const Extent& earlier) {
    extent_ = earlier;
    has_failed_ = false;
  }

  LaneId load(std::size_t size, bool may_repeat) {
    if (extent_.inputs == most_inputs || size > sizeof(std::uint64_t)) return fail();
    ++extent_.inputs;
    return append(may_repeat ? Node::Kind::load_or_repeat : Node::Kind::load, {},
                  unsigned_type(static_cast<int>(size)));
  }

  /// The caller must not store more than `most_outputs` values.
  void store(LaneId value, std::size_t size) {
    append(Node::Kind::store, {}, unsigned_type(static_cast<int>(size)), value);
  }

  LaneId constant(DType type, std::uint64_t bits) override {
    if (extent_.constants == most_constants || !has_lanes_of(type)) return fail();
    constants_[extent_.constants++] = bits;
    const bool is_truth = width_of(type) == 1 && static_cast<std::uint8_t>(bits) <= 1;
    return append(Node::Kind::constant, {}, is_truth ? DType::boolean : type);
  }

  LaneId apply(LaneCode code, DType type, LaneId a, LaneId b, LaneId c) override {
    if (extent_.lane_ops == most_lane_ops || !is_legal(code, type, b)) return fail();
    ++extent_.lane_ops;
    return append(Node::Kind::lane_op, code, type, a, b, c);
  }

  /// Generated loops have no branches, so a formula that has one keeps its own loop.
  bool takes_branch(LaneId /*truth*/) override {
    fail();
    return false;
  }

  [[nodiscard]] bool is_for_gpu() const override { return false; }

 private:
  static constexpr bool has_lanes_of(DType type) { return type <= DType::uint64 || is_float(type); }

  [[nodiscard]] bool is_legal(LaneCode code, DType type, LaneId b) const {
    if (!has_lanes_of(type)) return false;
    const bool has_avx512 = set_ == InstructionSet::avx512;
    switch (code) {
      case LaneCode::multiply:
        return is_float(type) || (width_of(type) > 1 && (has_avx512 || width_of(type) < 8));
      case LaneCode::divide:
      case LaneCode::fma:
      case LaneCode::sqrt:
      case LaneCode::floor:
      case LaneCode::round: return is_float(type);
      case LaneCode::shift_left: return width_of(type) > 1;
      case LaneCode::shift_right: return width_of(type) > 1 && (has_avx512 || type != DType::int64);
      case LaneCode::convert: return can_convert(type, static_cast<DType>(b));
      case LaneCode::unknown: return false;
      default: return code < LaneCode::convert;
    }
  }

  /// AVX2 converts floats only to and from the integers that an int32 holds.
  [[nodiscard]] bool can_convert(DType from, DType to) const {
    if (!has_lanes_of(to) || to == DType::boolean) return false;
    if (set_ == InstructionSet::avx512 || is_float(from) == is_float(to)) return true;
    const DType integer = is_float(from) ? to : from;
    return integer == DType::int32 || width_of(integer) < 4;
  }

  LaneId fail() {
    has_failed_ = true;
    return {};
  }

  LaneId append(Node::Kind kind, LaneCode code, DType type, LaneId a = {}, LaneId b = {},
                LaneId c = {}) {
    nodes_[extent_.nodes] = {kind,
                             code,
                             type,
                             static_cast<std::uint8_t>(a),
                             static_cast<std::uint16_t>(b),
                             static_cast<std::uint16_t>(c)};
    return static_cast<LaneId>(extent_.nodes++);
  }

  InstructionSet set_;
  std::uint64_t* constants_;
  Extent extent_;
  bool has_failed_ = false;
  std::array<Node, most_nodes> nodes_;
};

}  // namespace weft::detail::jit::inline WEFT_ISA
