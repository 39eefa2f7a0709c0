#pragma once

// What WEFT_PROFILE records, and its report. A file with WEFT_COMPILED leaves this to the library.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "weft/backend/op_scope.hpp"
#include "weft/cpu/runtime/profile_table.hpp"
#include "weft/cpu/runtime/settings.hpp"
#include "weft/cpu/runtime/spinning.hpp"

namespace weft::detail {

/// The row of the outermost op that this thread runs or helps with, or null.
inline constinit thread_local ProfileRow* profiled_op = nullptr;
inline constinit thread_local SteadyClock::time_point profiled_op_start{};

inline constinit ProfileTable profiled_ops;
inline constinit ProfileTable profiled_copies;
inline std::atomic<bool> has_profile_started{false};

struct WEFT_TAGGED OwnProfiler {
  /// The profiler, or null unless WEFT_PROFILE asks for one.
  WEFT_COLD static const Profiler* start() {
    const char* const wanted = setting("WEFT_PROFILE");
    if (*wanted == '\0' || std::strcmp(wanted, "0") == 0) return nullptr;
    if (!has_profile_started.exchange(true)) {
      std::atexit(&report);
      platform::on_fork(nullptr, nullptr, &forget);
    }
    static constexpr Profiler entries{&begin_op, &end_op, &note_allocation, &note_copy};
    return &entries;
  }

  WEFT_COLD static bool begin_op(const char* op, std::size_t operand_bytes) {
    if (profiled_op != nullptr) return false;
    profiled_op = &profiled_ops[op];
    profiled_op->count += 1;
    profiled_op->bytes += operand_bytes;
    profiled_op_start = SteadyClock::now();
    return true;
  }

  WEFT_COLD static void end_op() {
    const std::chrono::nanoseconds time = SteadyClock::now() - profiled_op_start;
    profiled_op->nanoseconds += static_cast<unsigned long long>(time.count());
    profiled_op = nullptr;
  }

  WEFT_COLD static void note_allocation(std::size_t bytes) {
    if (profiled_op != nullptr) profiled_op->allocated_bytes += bytes;
  }

  WEFT_COLD static void note_copy(const char* op, const Shape& shape, std::size_t bytes) {
    ProfileRow::Name name{};
    std::size_t used = 0;
    const auto append = [&](const char* format, auto... values) {
      const int length = std::snprintf(name.data() + used, name.size() - used, format, values...);
      used = std::min(used + static_cast<std::size_t>(length), name.size() - 1);
    };
    append("%s on [",
           profiled_op != nullptr && profiled_op->has_name ? profiled_op->name.data() : op);
    for (int axis = 0; axis < shape.rank(); ++axis)
      append("%s%lld", axis > 0 ? ", " : "", static_cast<long long>(shape.begin()[axis]));
    append("%s", "]");
    ProfileRow& row = profiled_copies[name.data()];
    row.count += 1;
    row.bytes += bytes;
  }

  /// A forked child reports only its own ops.
  WEFT_COLD static void forget() {
    new (&profiled_ops) ProfileTable;
    new (&profiled_copies) ProfileTable;
  }

  WEFT_COLD static void report() {
    profiled_ops.print(
        "\nweft: op                   calls          ms   us a call   operand bytes allocated "
        "bytes\n",
        &ProfileRow::nanoseconds, [](const ProfileRow& row) {
          constexpr double thousand = 1000;
          const double microseconds = static_cast<double>(row.nanoseconds) / thousand;
          std::fprintf(stderr, "%-20s %11llu %11.3f %11.3f %15llu %15llu\n", row.name.data(),
                       row.count.load(), microseconds / thousand,
                       microseconds / static_cast<double>(row.count), row.bytes.load(),
                       row.allocated_bytes.load());
        });
    profiled_copies.print(
        "\nweft: copy on write                           copies           bytes\n",
        &ProfileRow::bytes, [](const ProfileRow& row) {
          std::fprintf(stderr, "%-40s %11llu %15llu\n", row.name.data(), row.count.load(),
                       row.bytes.load());
        });
  }
};

}  // namespace weft::detail
