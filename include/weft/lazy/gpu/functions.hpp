#pragma once

// Each op as a function in CUDA C++, which is written by running its functor on traced lanes. Every
// value there is an unsigned word, and prelude.hpp has the helpers that read one as its type.

#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "weft/formula/call_tape.hpp"
#include "weft/lazy/gpu/kernel_text.hpp"
#include "weft/lazy/gpu/settings.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

struct DeviceFunction {
  friend bool operator<(const DeviceFunction& a, const DeviceFunction& b) {
    return a.text < b.text;
  }

  /// The body of a struct, whose static `run` takes the operands and then the scalars.
  std::string text;
  /// About how many additions take as long as the usual path.
  int effort;
};

/// A constant that depends on what a functor holds, and so is an argument of the kernel.
struct ScalarArgument {
  friend bool operator==(const ScalarArgument&, const ScalarArgument&) = default;

  std::size_t size;
  std::uint64_t bits;
};

/// An `any_lane` guards a rare path, so a functor that asks is traced twice: with every answer
/// false, and then with every answer true, for the elements of which some answer was wrong.
class FunctionWriter final : public LaneTape {
 public:
  FunctionWriter(const OpTracer& tracer, const void* op) : tracer_(tracer) {
    const Path usual = trace(op);
    is_rare_ = has_branches_;
    const Path rare = has_branches_ ? trace(op) : Path{};
    std::string parameters;
    std::string arguments;
    const auto declare = [&](std::size_t size, const std::string& name) {
      parameters += (arguments.empty() ? "" : ", ") + word_type(size) + ' ' + name;
      arguments += (arguments.empty() ? "" : ", ") + name;
    };
    for (std::size_t i = 0; i < tracer.arity; ++i)
      declare(tracer.operand_sizes[i], name_of(LaneId(i)));
    for (std::size_t i = 0; i < scalars.size(); ++i)
      declare(scalars[i].size, 's' + std::to_string(i));
    const std::string result = word_type(tracer.result_size);
    function = {"{\n", usual.effort};
    if (has_branches_) {
      function.text +=
          filled("static $ $ rare($) {\n$return $;\n}\n",
                 {rare.effort > usual.effort + inlined_rare_effort ? "CALLED" : "INLINED", result,
                  parameters, rare.lines, name_of(rare.result)});
    }
    function.text += filled("static INLINED $ run($) {\nbool is_rare = false;\n$",
                            {result, parameters, usual.lines});
    if (has_branches_) function.text += filled("if (is_rare) return rare($);\n", {arguments});
    function.text += filled("return $;\n}\n};\n", {name_of(usual.result)});
  }

  LaneId constant(DType type, std::uint64_t bits) override {
    if (tracer_.state_bytes == 0) return define(element_size(type), std::to_string(bits) + "ULL");
    // The two paths begin alike. With the same scalars there, the compiler shares that work.
    const ScalarArgument scalar{element_size(type), bits};
    if (next_scalar_ == scalars.size() || scalars[next_scalar_] != scalar) {
      next_scalar_ = scalars.size();
      scalars.push_back(scalar);
    }
    return define(scalar.size, 's' + std::to_string(next_scalar_++));
  }

  LaneId apply(LaneCode code, DType type, LaneId a, LaneId b, LaneId c) override {
    path_.effort += code == LaneCode::divide || code == LaneCode::sqrt ? division_effort : 1;
    if (code == LaneCode::convert) return convert(read(type, a), static_cast<DType>(b));
    if (code == LaneCode::choose)
      return define(element_size(type), filled("$ ? $ : $", {name_of(a), name_of(b), name_of(c)}));
    if (code == LaneCode::shift_left || code == LaneCode::shift_right)
      b = constant(type, static_cast<std::uint64_t>(b));
    // Integers wrap in unsigned arithmetic, which the factor keeps from being promoted to `int`.
    const bool wraps =
        !is_float(type) && (code <= LaneCode::multiply || code == LaneCode::shift_left ||
                            code == LaneCode::shift_left_by);
    const auto operand = [&](LaneId id) {
      return wraps ? "(1U * " + name_of(id) + ')' : read(type, id);
    };
    const std::string value = filled(pattern_of(code), {operand(a), operand(b), operand(c)});
    return define_as(code >= LaneCode::less && code <= LaneCode::not_equal ? DType::boolean : type,
                     value);
  }

  bool takes_branch(LaneId truth) override {
    has_branches_ = true;
    if (!is_rare_) path_.lines += filled("is_rare |= $ != 0;\n", {name_of(truth)});
    return is_rare_;
  }

  [[nodiscard]] bool is_for_gpu() const override { return true; }

  DeviceFunction function;
  std::vector<ScalarArgument> scalars;

 private:
  struct Path {
    std::string lines;
    LaneId result{};
    int effort = 0;
  };

  static std::string filled(std::string_view pattern, std::initializer_list<std::string> parts) {
    std::string text;
    append_filled(text, pattern, [next = parts.begin()]() mutable { return *next++; });
    return text;
  }

  static std::string word_type(std::size_t size) { return 'u' + std::to_string(size * CHAR_BIT); }
  static std::string name_of(LaneId id) {
    return 'v' + std::to_string(static_cast<std::uint32_t>(id));
  }
  static bool is_float(DType type) { return type == DType::float32 || type == DType::float64; }

  /// The function that reads a word as a type. A half is read as a float.
  static std::string reader_of(DType type) {
    constexpr std::array names{"u8",  "i8",  "i16", "i32",  "i64", "u8", "u16",
                               "u32", "u64", "f16", "bf16", "f32", "f64"};
    return names.at(static_cast<std::size_t>(type));
  }

  static std::string read(DType type, LaneId id) {
    return filled("$($)", {reader_of(type), name_of(id)});
  }

  static const char* pattern_of(LaneCode code) {
    switch (code) {
      case LaneCode::add: return "$ + $";
      case LaneCode::subtract: return "$ - $";
      case LaneCode::multiply: return "product($, $)";
      case LaneCode::divide: return "quotient($, $)";
      case LaneCode::fma: return "fma($, $, $)";
      case LaneCode::sqrt: return "sqrt($)";
      case LaneCode::floor: return "floor($)";
      case LaneCode::round: return "rint($)";
      case LaneCode::lesser: return "lesser($, $)";
      case LaneCode::larger: return "larger($, $)";
      case LaneCode::bit_and: return "$ & $";
      case LaneCode::bit_or: return "$ | $";
      case LaneCode::bit_xor: return "$ ^ $";
      case LaneCode::less: return "$ < $";
      case LaneCode::less_equal: return "$ <= $";
      case LaneCode::equal: return "$ == $";
      case LaneCode::not_equal: return "$ != $";
      case LaneCode::shift_left:
      case LaneCode::shift_left_by: return "$ << $";
      case LaneCode::shift_right:
      case LaneCode::shift_right_by: return "$ >> $";
      case LaneCode::multiply_high: return "high_product($, $)";
      case LaneCode::multiply_halves: return "u64(u32($)) * u32($)";
      case LaneCode::fmod: return "fmod($, $)";
      case LaneCode::sine: return "sine($)";
      case LaneCode::cosine: return "cosine($)";
      case LaneCode::tangent: return "tangent($)";
      default: fail<DeviceError>("lazily: an op has a step that no GPU code is known for");
    }
  }

  Path trace(const void* op) {
    path_ = {};
    next_scalar_ = 0;
    values_ = static_cast<std::uint32_t>(tracer_.arity);
    constexpr std::array<LaneId, OpTracer::most_operands> operands{LaneId{0}, LaneId{1}, LaneId{2},
                                                                   LaneId{3}};
    path_.result = tracer_.trace(op, *this, operands.data());
    return path_;
  }

  LaneId define(std::size_t size, const std::string& word) {
    const LaneId id{values_++};
    path_.lines += filled("const $ $ = $;\n", {word_type(size), name_of(id), word});
    return id;
  }

  LaneId define_as(DType type, const std::string& value) {
    return define(element_size(type), is_float(type) ? "word(" + value + ')' : value);
  }

  LaneId convert(const std::string& value, DType to) {
    switch (to) {
      case DType::boolean: return define_as(to, value + " != 0");
      case DType::float16:
      case DType::bfloat16: return define_as(to, filled("to_$(single($))", {reader_of(to), value}));
      case DType::float32: return define_as(to, filled("float($)", {value}));
      case DType::float64: return define_as(to, filled("double($)", {value}));
      default: return define_as(to, filled("$($)", {reader_of(to), value}));
    }
  }

  const OpTracer& tracer_;
  Path path_;
  std::uint32_t values_ = 0;
  std::size_t next_scalar_ = 0;
  bool has_branches_ = false;
  bool is_rare_ = false;
};

/// The function of an op, which lasts as long as the program. Equal functions have one address.
/// Calls `note` with each of the op's scalars.
template <class Note>
const DeviceFunction& function_of(const OpTracer& tracer, const void* op, Note note) {
  using Key = std::array<std::uint64_t, 1 + OpTracer::most_state_bytes / sizeof(std::uint64_t)>;
  struct Traced {
    const DeviceFunction* function;
    std::vector<ScalarArgument> scalars;
  };
  struct Known {
    std::mutex mutex;
    std::set<DeviceFunction> functions;
    std::map<Key, Traced> ops;
  };
  static auto* const known = new Known;

  Key key{reinterpret_cast<std::uintptr_t>(tracer.trace)};
  if (tracer.state_bytes > 0) std::memcpy(&key[1], op, tracer.state_bytes);
  const std::lock_guard lock(known->mutex);
  auto found = known->ops.find(key);
  if (found == known->ops.end()) {
    if (known->ops.size() == most_traced_ops) known->ops.clear();
    const FunctionWriter writer(tracer, op);
    const Traced traced{&*known->functions.insert(writer.function).first, writer.scalars};
    found = known->ops.emplace(key, traced).first;
  }
  std::ranges::for_each(found->second.scalars, note);
  return *found->second.function;
}

}  // namespace weft::detail::lazy::inline WEFT_ISA
