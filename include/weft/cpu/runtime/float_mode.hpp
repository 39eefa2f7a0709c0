#pragma once

#include <cfenv>
#include <cstdint>
#include <cstring>

#include "weft/core/config.hpp"

namespace weft::detail {

/// A thread's floating-point mode: how it rounds, whether it flushes subnormals to zero, and which
/// faults trap. The control registers are read directly where possible, since `fegetenv` and
/// `fesetenv` take as long as handing out a job.
class FloatMode {
 public:
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__aarch64__))
  WEFT_TAGGED bool operator==(const FloatMode&) const = default;
#else
  bool operator==(const FloatMode& other) const {
    return std::memcmp(&environment_, &other.environment_, sizeof environment_) == 0;
  }
#endif

#if defined(__GNUC__) && defined(__x86_64__)
  /// The mode of the calling thread, without the flags that record past faults.
  WEFT_TAGGED FloatMode() {
    constexpr std::uint32_t past_faults = 0x3F;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(vector_), "=m"(x87_));
    vector_ &= ~past_faults;
  }

  /// Puts the calling thread in this mode. `present` is its current one, so that an unchanged mode
  /// costs no write.
  WEFT_TAGGED void replace(const FloatMode& present) const {
    if (*this == present) return;
    __asm__ volatile("ldmxcsr %0\n\tfnclex\n\tfldcw %1" : : "m"(vector_), "m"(x87_) : "memory");
  }

  /// Whether any fault of a vector instruction traps.
  [[nodiscard]] WEFT_TAGGED bool has_traps() const {
    constexpr std::uint32_t fault_masks = 0x1F80;
    return (vector_ & fault_masks) != fault_masks;
  }

 private:
  std::uint32_t vector_;
  std::uint16_t x87_;
#elif defined(__GNUC__) && defined(__aarch64__)
  WEFT_TAGGED FloatMode() {
    __asm__ volatile("mrs %0, fpcr" : "=r"(control_));
  }

  WEFT_TAGGED void replace(const FloatMode& present) const {
    if (control_ != present.control_) __asm__ volatile("msr fpcr, %0" : : "r"(control_) : "memory");
  }

 private:
  std::uint64_t control_;
#else
  FloatMode() {
    std::fegetenv(&environment_);
  }

  void replace(const FloatMode& /*present*/) const {
    std::fesetenv(&environment_);
  }

 private:
  std::fenv_t environment_{};
#endif
};

}  // namespace weft::detail
