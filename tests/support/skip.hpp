#pragma once

// Catch2 2 cannot skip, and Catch2 3 reports a skip only if every case was skipped. So a test
// program tells CTest through its exit status.

#include <cstdio>
#include <set>
#include <string>

namespace weft::test {

/// The exit status that CTest shows as "Skipped".
inline constexpr int skipped_status = 77;

/// Why some checks of this run were not made. `skip` adds to the set.
inline std::set<std::string> skip_reasons;

/// Prints the reasons to skip, and gives the exit status of a run in which Catch2 returned
/// `result`. A failure outranks a skip. Catch2 2 returns a count of failures, which could be
/// `skipped_status`.
inline int exit_status(int result) {
  for (const std::string& reason : skip_reasons) std::printf("Skipped: %s\n", reason.c_str());
  if (result != 0) return 1;
  return skip_reasons.empty() ? 0 : skipped_status;
}

}  // namespace weft::test
