#pragma once

// Which runtime a file calls: its own, or with WEFT_COMPILED the library's.

#include "weft/backend/op_call.hpp"
#include "weft/cpu/runtime/entries.hpp"

#if !defined(WEFT_COMPILED) || defined(WEFT_SANITIZED)
#include "weft/cpu/runtime/own_runtime.hpp"
#endif

namespace weft::detail {

#if defined(WEFT_COMPILED)

WEFT_EXPORTED const Runtime& runtime();

// The library cannot know how its users are built, so their files tell it. Each does so through an
// inline variable below, which is initialised before that file's own statics.

WEFT_EXPORTED bool lend_runtime(const Runtime& lent);
WEFT_EXPORTED bool abort_on_bad_settings();

#if defined(WEFT_SANITIZED) && !defined(WEFT_LIBRARY)
/// A sanitizer must see each block's exact life, and how the threads wait for each other. So a
/// sanitized program makes the library use the program's own instrumented runtime.
inline const bool has_lent_runtime = lend_runtime(OwnRuntime::entries);
#endif

#if !defined(__cpp_exceptions)
inline const bool has_asked_to_abort = abort_on_bad_settings();
#endif

#else

WEFT_TAGGED constexpr const Runtime& runtime() {
  return OwnRuntime::entries;
}

#endif

#if !defined(WEFT_LIBRARY)
inline namespace WEFT_ISA {

/// Starts the profile before the statics of any file that has ops.
inline const bool is_profiling = [] {
#if defined(WEFT_COMPILED)
  const Profiler* const started = runtime().start_profile();
#else
  // Naming the table would make a debug build compile the whole runtime in each file.
  const Profiler* const started = OwnProfiler::start();
#endif
  if (started != nullptr && profiler == nullptr) {
    profiler = started;
    least_watched_bytes = 0;
  }
  return started != nullptr;
}();

}  // namespace WEFT_ISA
#endif

}  // namespace weft::detail
