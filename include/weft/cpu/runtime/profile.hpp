#pragma once

// What WEFT_PROFILE records, and its report. A file with WEFT_COMPILED leaves this to the library.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "weft/backend/op_call.hpp"
#include "weft/cpu/runtime/profile_table.hpp"
#include "weft/cpu/runtime/settings.hpp"
#include "weft/cpu/runtime/spinning.hpp"

namespace weft::detail {

/// The row of the outermost op that this thread runs or helps with, or null.
inline constinit thread_local ProfileRow* profiled_op = nullptr;
inline constinit thread_local SteadyClock::time_point profiled_op_start{};

inline constinit ProfileTable profiled_ops;
inline constinit ProfileTable profiled_copies;
inline constinit ProfileTable profiled_evaluations;
inline constinit ProfileTable profiled_groups;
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
    static constexpr Profiler entries{&begin_op,  &end_op,          &note_allocation,
                                      &note_copy, &note_evaluation, &note_group};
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
    ProfileName name;
    name.append("%s on ",
                profiled_op != nullptr && profiled_op->has_name ? profiled_op->name.data() : op);
    name.append_shape({shape.begin(), shape.size()});
    ProfileRow& row = profiled_copies[name.data()];
    row.count += 1;
    row.bytes += bytes;
  }

  WEFT_COLD static void note_evaluation(const char* cause, std::size_t kernels) {
    ProfileRow& row = profiled_evaluations[cause];
    row.count += 1;
    row.kernels += kernels;
  }

  WEFT_COLD static void note_group(const char* description, std::size_t bytes,
                                   std::int64_t nanoseconds) {
    ProfileRow& row = profiled_groups[description];
    row.count += 1;
    row.bytes += bytes;
    row.nanoseconds += static_cast<unsigned long long>(nanoseconds);
  }

  /// A forked child reports only its own ops.
  WEFT_COLD static void forget() {
    for (ProfileTable* table :
         {&profiled_ops, &profiled_copies, &profiled_evaluations, &profiled_groups})
      new (table) ProfileTable;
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
    profiled_evaluations.print(
        "\nweft: evaluation forced by                     times         kernels\n",
        &ProfileRow::count, [](const ProfileRow& row) {
          std::fprintf(stderr, "%-40s %11llu %15llu\n", row.name.data(), row.count.load(),
                       row.kernels.load());
        });
    profiled_groups.print("\nweft:  runs          ms           bytes  group\n",
                          &ProfileRow::nanoseconds, [](const ProfileRow& row) {
                            constexpr double million = 1e6;
                            std::fprintf(stderr, "%11llu %11.3f %15llu  %s\n", row.count.load(),
                                         static_cast<double>(row.nanoseconds) / million,
                                         row.bytes.load(), row.name.data());
                          });
  }
};

}  // namespace weft::detail
