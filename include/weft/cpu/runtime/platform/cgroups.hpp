#pragma once

// The limits that Linux's control groups set, as in a container.

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <initializer_list>
#include <string>

#include "weft/core/element.hpp"

namespace weft::detail::platform {

/// Stands for the absence of a limit. The value is finite, since the file that works out the limits
/// may be built with -ffast-math.
inline constexpr double no_limit = 0x1p63;

#if defined(__linux__)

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

/// The limit that a setting states: its first number, divided by the second if there is one. "max"
/// and -1 mean no limit.
WEFT_COLD inline double parse_limit(const std::string& text) {
  long long amount = 0;
  long long period = 1;
  const bool is_set = std::sscanf(text.c_str(), "%lld %lld", &amount, &period) > 0 && amount > 0;
  return is_set ? static_cast<double>(amount) / static_cast<double>(period) : no_limit;
}

/// The groups of a process. In version 1 each controller has a tree; in version 2 all share one.
struct WEFT_TAGGED Cgroups {
  [[nodiscard]] WEFT_COLD double cores() const {
    return std::min(tightest("", {"cpu.max"}),
                    tightest("cpu", {"cpu.cfs_quota_us", "cpu.cfs_period_us"}));
  }

  [[nodiscard]] WEFT_COLD double memory() const {
    return std::min({tightest("", {"memory.max"}), tightest("", {"memory.high"}),
                     tightest("memory", {"memory.limit_in_bytes"})});
  }

  /// The least limit that some `files` state together, in the process's group or any above it.
  [[nodiscard]] WEFT_COLD double tightest(const std::string& controller,
                                          std::initializer_list<const char*> files) const {
    std::string group = group_for(controller);
    for (double limit = no_limit;; group.resize(group.rfind('/'))) {
      std::string text;
      for (const char* file : files) {
        text += read_setting(std::string(root).append(controller).append(group) + '/' + file);
      }
      limit = std::min(limit, parse_limit(text));
      if (group.empty()) return limit;
    }
  }

  /// The path of the process's group for a controller. Each line of `list` is a number, some
  /// controllers and a path, as in `4:cpu,cpuacct:/job`.
  [[nodiscard]] WEFT_COLD std::string group_for(const std::string& controller) const {
    for (std::size_t path = 0; (path = list.find(":/", path)) != std::string::npos;) {
      const std::size_t names = list.rfind(':', path - 1) + 1;
      const std::string listed = ',' + list.substr(names, path++ - names) + ',';
      if (listed.find(',' + controller + ',') != std::string::npos) {
        return list.substr(path, list.find('\n', path) - path);
      }
    }
    return {};
  }

  std::string root;
  std::string list;
};

WEFT_COLD inline double cgroup_limit(double (Cgroups::*limit)() const) {
  return (Cgroups{"/sys/fs/cgroup/", read_setting("/proc/self/cgroup")}.*limit)();
}

#endif

}  // namespace weft::detail::platform
