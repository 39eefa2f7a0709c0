#pragma once

// The part of the library that runs first, and so on any CPU. It picks the instruction set, and
// holds the runtime and a copy of each WEFT_UNTYPED function in the headers below. WEFT_BUILT_SETS
// lists the sets that there are kernels for.

#define WEFT_LIBRARY_DEFINES_UNTYPED

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "weft/core/overlap.hpp"
#include "weft/core/view.hpp"
#include "weft/cpu/compiled/library/instruction_sets.hpp"
#include "weft/cpu/compiled/program.hpp"
#include "weft/cpu/runtime/own_runtime.hpp"
#include "weft/formula/lane_ops.hpp"
#include "weft/primitives/pass_list.hpp"

// NOLINTBEGIN(misc-definitions-in-headers)
namespace weft::detail {
namespace library {
namespace {

struct Choice {
  const char* name;
  InstructionSet set;
};

#if defined(__x86_64__) || defined(_M_X64)
constexpr std::array<Choice, 4> choices{{{"sse2", InstructionSet::sse2},
                                         {"avx2", InstructionSet::avx2},
                                         {"avx512", InstructionSet::avx512},
                                         {"avx512", InstructionSet::avx512vbmi2}}};
constexpr const char* all_choices = "sse2, avx2 or avx512";
#elif defined(WEFT_SIMD_NEON)
constexpr std::array<Choice, 1> choices{{{"neon", InstructionSet::neon}}};
constexpr const char* all_choices = "neon";
#else
constexpr std::array<Choice, 1> choices{{{"plain", InstructionSet::plain}}};
constexpr const char* all_choices = "plain";
#endif

/// The widest set that this CPU has.
InstructionSet supported() {
#if defined(__x86_64__)
  return widest_x86_set();
#else
  return choices.front().set;
#endif
}

/// The widest set that both the CPU and WEFT_INSTRUCTION_SET allow.
InstructionSet allowed() {
  const std::string_view cap = setting("WEFT_INSTRUCTION_SET");
  const auto widest = std::find_if(choices.rbegin(), choices.rend(), [&](const Choice& choice) {
    return cap.empty() || cap == choice.name;
  });
  if (widest != choices.rend()) return std::min(widest->set, supported());
  reject_setting<ValueError>(fill_in("WEFT_INSTRUCTION_SET: '{}' is not {}",
                                     {MessagePart(cap), MessagePart(all_choices)}));
}

const char* name_of(InstructionSet set) {
  return std::ranges::find(choices, set, &Choice::set)->name;
}

WEFT_COLD InstructionSet pick() {
  constexpr std::array sets{WEFT_BUILT_SETS};
  const InstructionSet widest = allowed();
  if (sets.front() <= widest) return *std::prev(std::ranges::upper_bound(sets, widest));
  reject_setting<DeviceError>(
      fill_in("cpu: the library was built for {} or wider, but this CPU or WEFT_INSTRUCTION_SET "
              "allows only {}",
              {MessagePart(name_of(sets.front())), MessagePart(name_of(widest))}));
}

constinit std::atomic<const Runtime*> current_runtime{&OwnRuntime::entries};

}  // namespace

InstructionSet picked_instruction_set() {
  static const InstructionSet picked = pick();
  return picked;
}

const char* instruction_set_name() {
  return name_of(picked_instruction_set());
}

bool has_fma() {
  const InstructionSet set = picked_instruction_set();
  // Kernels with no wider set of their own were compiled as this file was.
  return set >= InstructionSet::avx2 || detail::has_fma;
}

}  // namespace library

const Runtime& runtime() {
  return *library::current_runtime.load(std::memory_order_relaxed);
}

bool lend_runtime(const Runtime& lent) {
  platform::keep_code_loaded();
  library::current_runtime = &lent;
  return true;
}

bool abort_on_bad_settings() {
  return aborts_on_bad_setting = true;
}

}  // namespace weft::detail
// NOLINTEND(misc-definitions-in-headers)
