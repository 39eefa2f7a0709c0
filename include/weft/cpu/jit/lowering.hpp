#pragma once

// Turns a trace into steps that its instruction set has. A bool is the byte 0 or 1 in memory and a
// mask after a comparison, and is brought into the form and the width that each use needs.

#include <array>
#include <bit>
#include <climits>
#include <cstdint>
#include <span>
#include <vector>

#include "weft/cpu/jit/steps.hpp"

namespace weft::detail::jit::inline WEFT_ISA {

constexpr bool is_comparison(LaneCode code) {
  return code >= LaneCode::less && code <= LaneCode::not_equal;
}

class Lowering {
 public:
  explicit Lowering(const Trace& trace) : has_avx512_(trace.set() == InstructionSet::avx512) {
    steps_.reserve(2 * trace.nodes().size());
    Value* next = values_.data();
    for (const Node& node : trace.nodes()) *next++ = lower(node);
  }

  [[nodiscard]] std::span<Step> steps() { return steps_; }

 private:
  using Kind = Step::Kind;

  /// The forms of a node's value that have been computed so far.
  struct Value {
    StepId data = no_step;
    /// The mask that the value began as, if it did.
    StepId mask = no_step;
    /// The value as a mask of each width.
    std::array<StepId, 4> masks{no_step, no_step, no_step, no_step};
  };

  Value lower(const Node& node) {
    const auto numbered = [&](Kind kind, std::uint64_t& count, StepId operand = no_step) {
      return Value{add({kind, {}, node.type, node.type, {operand, no_step, no_step}, count++})};
    };
    switch (node.kind) {
      case Node::Kind::constant: return numbered(Kind::constant, constants_);
      case Node::Kind::store: return numbered(Kind::store, operands_, data(node.a));
      case Node::Kind::lane_op: return lower_op(node);
      default: return numbered(Kind::load, operands_);
    }
  }

  Value lower_op(const Node& node) {
    const DType type = node.type == DType::boolean ? DType::uint8 : node.type;
    const LaneCode code = node.code;
    switch (code) {
      case LaneCode::convert: return {convert(node.a, type, static_cast<DType>(node.b))};
      case LaneCode::choose: {
        const StepId if_true = data(node.b);
        return {choose(node.a, type, if_true, data(node.c))};
      }
      case LaneCode::sqrt:
      case LaneCode::floor:
      case LaneCode::round: return {op(code, type, data(node.a))};
      case LaneCode::shift_left:
      case LaneCode::shift_right: return {shift(code, type, data(node.a), node.b)};
      case LaneCode::bit_and:
      case LaneCode::bit_or:
      case LaneCode::bit_xor:
        if (const int width = common_mask_width(node); width > 0) {
          const StepId a = mask(node.a, width);
          return {no_step, op(code, signed_type(width), a, mask(node.b, width))};
        }
        break;
      default: break;
    }
    const StepId a = data(node.a);
    const StepId b = data(node.b);
    if (is_comparison(code)) return {no_step, compare(code, type, a, b)};
    if (code == LaneCode::fma) return {op(code, type, a, b, data(node.c))};
    const bool is_extreme = code == LaneCode::lesser || code == LaneCode::larger;
    if (is_extreme && !has_avx512_ && !is_float(type) && width_of(type) == 8) {
      const StepId is_less = compare(LaneCode::less, type, a, b);
      return {code == LaneCode::lesser ? op(LaneCode::choose, type, is_less, a, b)
                                       : op(LaneCode::choose, type, is_less, b, a)};
    }
    return {op(code, type, a, b)};
  }

  /// The width at which a bitwise op can work on masks, or 0. The library's loops give bools the
  /// type uint8, so the operands must show that they are bools.
  [[nodiscard]] int common_mask_width(const Node& node) const {
    int width = 0;
    for (const Value* value : {&values_[node.a], &values_[node.b]}) {
      if (value->mask != no_step) {
        width = std::max(width, width_of(steps_[value->mask].result));
      } else if (node.type != DType::boolean && !is_constant_truth(*value)) {
        return 0;
      }
    }
    return width;
  }

  [[nodiscard]] bool is_constant_truth(const Value& value) const {
    return value.data != no_step && steps_[value.data].kind == Kind::constant &&
           steps_[value.data].type == DType::boolean;
  }

  /// A node's value as it would lie in memory.
  StepId data(std::size_t node) {
    if (values_[node].data == no_step) values_[node].data = one_where(node, DType::uint8);
    return values_[node].data;
  }

  /// 1 where a bool is true and 0 elsewhere, in any type.
  StepId one_where(std::size_t node, DType type) {
    std::uint64_t one = 1;
    if (type == DType::float32) one = std::bit_cast<std::uint32_t>(1.0F);
    if (type == DType::float64) one = std::bit_cast<std::uint64_t>(1.0);
    if (has_avx512_ && width_of(type) > 1) {
      const StepId zero = literal(type, 0);
      return choose(node, type, literal(type, one), zero);
    }
    const StepId truth = mask(node, width_of(type));
    return op(LaneCode::bit_and, type, truth, literal(type, one));
  }

  StepId mask(std::size_t node, int width) {
    Value& value = values_[node];
    StepId& known = value.masks[static_cast<std::size_t>(rank_of(width))];
    if (known != no_step) return known;
    const DType type = signed_type(width);
    if (value.mask != no_step) {
      known = resize(value.mask, signed_type(width_of(steps_[value.mask].result)), type, true);
    } else if (is_constant_truth(value)) {
      Step constant = steps_[value.data];
      constant.kind = Kind::constant_mask;
      constant.result = type;
      known = add(constant);
    } else {
      const StepId wide = resize(value.data, DType::uint8, type, true);
      known = op(LaneCode::subtract, type, literal(type, 0), wide);
    }
    return known;
  }

  /// An integer of another width. `fits` says that the value is within a signed `to`.
  StepId resize(StepId value, DType from, DType to, bool fits) {
    const int width = width_of(to);
    if (width == width_of(from)) return value;
    if (width > width_of(from)) return change(Kind::widen, from, to, value);
    if (has_avx512_) return change(Kind::narrow, from, to, value);
    for (int now = width_of(from); now > width; now /= 2) {
      // The instructions that pack lanes of 2 or 4 bytes saturate, so the sign is extended first.
      if (!fits && now < 8) {
        const int bits = (now - width) * CHAR_BIT;
        value = shift(LaneCode::shift_left, signed_type(now), value, bits);
        value = shift(LaneCode::shift_right, signed_type(now), value, bits);
        fits = true;
      }
      value = change(Kind::narrow, signed_type(now), signed_type(now / 2), value);
    }
    return value;
  }

  StepId convert(std::size_t node, DType from, DType to) {
    if (values_[node].mask != no_step) return one_where(node, to);
    const StepId value = data(node);
    if (!is_float(from) && !is_float(to)) return resize(value, from, to, false);
    if (width_of(from) < 4) {
      return change(Kind::lane_op, DType::int32, to, resize(value, from, DType::int32, true));
    }
    if (width_of(to) < 4) {
      const StepId whole = change(Kind::lane_op, from, DType::int32, value);
      return resize(whole, DType::int32, to, is_signed(to));
    }
    return change(Kind::lane_op, from, to, value);
  }

  /// AVX-512 can make a mask of any width, so all its masks are bytes and none is resized. AVX2
  /// compares integers only for `equal` and for a signed `less`.
  StepId compare(LaneCode code, DType type, StepId a, StepId b) {
    if (has_avx512_) return add({Kind::lane_op, code, type, DType::int8, {a, b, no_step}});
    if (is_float(type) || code == LaneCode::equal) return op(code, type, a, b);
    if (code != LaneCode::less) {
      const LaneCode opposite = code == LaneCode::not_equal ? LaneCode::equal : LaneCode::less;
      const StepId is_false = compare(opposite, type, b, a);
      return op(LaneCode::bit_xor, type, is_false, literal(type, ~std::uint64_t{0}));
    }
    if (!is_signed(type)) {
      const StepId sign = literal(type, std::uint64_t{1} << (width_of(type) * CHAR_BIT - 1));
      a = op(LaneCode::bit_xor, type, a, sign);
      b = op(LaneCode::bit_xor, type, b, sign);
    }
    return op(code, type, a, b);
  }

  StepId choose(std::size_t condition, DType type, StepId a, StepId b) {
    if (!has_avx512_) return op(LaneCode::choose, type, mask(condition, width_of(type)), a, b);
    const Value& value = values_[condition];
    const StepId bytes = value.mask != no_step ? value.mask : value.data;
    // Repeating a comparison into a mask register is quicker than keeping its mask.
    Step test = steps_[bytes];
    if (test.kind != Kind::lane_op || !is_comparison(test.code)) {
      const StepId zero = literal(DType::int8, 0);
      test = {Kind::lane_op, LaneCode::not_equal, DType::int8, DType::int8, {bytes, zero, no_step}};
    }
    test.kind = Kind::test;
    add(test);
    return add({Kind::blend, {}, type, type, {a, b, no_step}});
  }

  StepId literal(DType type, std::uint64_t bits) {
    for (StepId id = 0; id < steps_.size(); ++id) {
      const Step& step = steps_[id];
      if (step.kind == Kind::literal && step.immediate == bits &&
          width_of(step.type) == width_of(type)) {
        return id;
      }
    }
    return add({.kind = Kind::literal, .type = type, .result = type, .immediate = bits});
  }

  StepId op(LaneCode code, DType type, StepId a, StepId b = no_step, StepId c = no_step) {
    return add({Kind::lane_op, code, type, type, {a, b, c}});
  }

  StepId shift(LaneCode code, DType type, StepId a, int bits) {
    return add(
        {Kind::lane_op, code, type, type, {a, no_step, no_step}, static_cast<std::uint64_t>(bits)});
  }

  StepId change(Kind kind, DType from, DType to, StepId a) {
    return add({kind, LaneCode::convert, from, to, {a, no_step, no_step}});
  }

  StepId add(const Step& step) {
    steps_.push_back(step);
    return steps_.size() - 1;
  }

  bool has_avx512_;
  std::uint64_t constants_ = 0;
  /// The inputs and then the outputs so far, since all the stores of a trace come last.
  std::uint64_t operands_ = 0;
  std::array<Value, Trace::most_nodes> values_;
  std::vector<Step> steps_;
};

}  // namespace weft::detail::jit::inline WEFT_ISA
