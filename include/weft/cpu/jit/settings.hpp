#pragma once

// Whether loops are generated at run time, and for which instruction set.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "weft/cpu/runtime/instruction_set.hpp"
#include "weft/cpu/runtime/settings.hpp"

// WEFT_HAS_JIT is set where this file could compile the generator, which follows the System V
// calling convention. MemorySanitizer would take all that generated code writes for uninitialised.
#if defined(__x86_64__) && defined(__LP64__) && !defined(_WIN32) && !defined(__CYGWIN__) && \
    !defined(__CUDACC__) && !defined(WEFT_NO_SIMD) && __has_include(<xbyak/xbyak.h>)
#define WEFT_HAS_JIT
#if defined(__has_feature)
#if __has_feature(memory_sanitizer)
#undef WEFT_HAS_JIT
#endif
#endif
#endif

namespace weft::detail::jit {

struct Settings {
  /// `widest` is the widest set that code may be generated for.
  WEFT_TAGGED explicit Settings(InstructionSet widest)
      : supported(std::min(widest, InstructionSet::avx512)),
        target(supported),
        is_enabled(std::string_view(setting("WEFT_JIT")) != "0") {}

  const InstructionSet supported;
  std::atomic<InstructionSet> target;
  std::atomic<bool> is_enabled;
  std::atomic<std::int64_t> loops_generated{0};
};

#if defined(WEFT_COMPILED)
WEFT_EXPORTED Settings& settings();
#else
/// Files that are built for different instruction sets have separate settings, as they have caches.
WEFT_TAGGED inline Settings& settings() {
#if defined(WEFT_HAS_JIT)
  static Settings shared(widest_x86_set());
#else
  static Settings shared(InstructionSet::plain);
#endif
  return shared;
}
#endif

/// Whether this build and this CPU can generate code for a set, whether or not that is enabled.
WEFT_TAGGED inline bool is_supported(InstructionSet set = InstructionSet::avx2) {
  return set >= InstructionSet::avx2 && set <= settings().supported;
}

/// Overrides the environment variable WEFT_JIT, for all threads.
WEFT_TAGGED inline void set_enabled(bool is_enabled) {
  settings().is_enabled = is_enabled;
}

/// Generates code for no wider a set than this from now on.
WEFT_TAGGED inline void limit_instruction_set(InstructionSet widest) {
  settings().target = std::min(widest, settings().supported);
}

/// How many loops this process has generated. One that is found in the cache does not count again.
WEFT_TAGGED inline std::int64_t loops_generated() {
  return settings().loops_generated;
}

}  // namespace weft::detail::jit
