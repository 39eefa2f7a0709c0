#pragma once

// The limits that Linux's control groups set, as in a container.

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <string>

#include "weft/core/element.hpp"

#if defined(__linux__)

namespace weft::detail::platform {

/// A short text file, or nothing if it cannot be read.
WEFT_COLD inline std::string read_setting(const std::string& path) {
  constexpr std::size_t longest = 4096;
  std::string text(longest, '\0');
  std::FILE* file = std::fopen(path.c_str(), "r");
  if (file == nullptr) return {};
  text.resize(std::fread(text.data(), 1, longest, file));
  std::fclose(file);
  return text;
}

/// The first number of a setting over its second, if it has one. "max" or -1 mean no limit.
WEFT_COLD inline double parse_limit(const std::string& text) {
  long long amount = 0;
  long long period = 1;
  const bool is_set = std::sscanf(text.c_str(), "%lld %lld", &amount, &period) > 0 && amount > 0;
  return is_set ? static_cast<double>(amount) / static_cast<double>(period)
                : Limits<double>::infinity();
}

/// The tightest limit that a cgroup v2 file sets, in this process's group or any above it.
WEFT_COLD inline double cgroup_limit(
    const char* file, const std::string& root = "/sys/fs/cgroup",
    const std::string& groups = read_setting("/proc/self/cgroup")) {
  const std::string marker = "0::";
  const std::size_t line = groups.find(marker + '/');
  std::string group = line == std::string::npos ? "" : groups.substr(line + marker.size());
  group.resize(std::min(group.find('\n'), group.size()));
  for (double limit = Limits<double>::infinity();; group.resize(group.rfind('/'))) {
    limit = std::min(limit, parse_limit(read_setting(root + group + '/' + file)));
    if (group.empty()) return limit;
  }
}

WEFT_COLD inline double cgroup_cores() {
  const double v1_quota = parse_limit(read_setting("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") +
                                      read_setting("/sys/fs/cgroup/cpu/cpu.cfs_period_us"));
  return std::min(cgroup_limit("cpu.max"), v1_quota);
}

WEFT_COLD inline double cgroup_memory() {
  return std::min(cgroup_limit("memory.max"),
                  parse_limit(read_setting("/sys/fs/cgroup/memory/memory.limit_in_bytes")));
}

}  // namespace weft::detail::platform

#endif
