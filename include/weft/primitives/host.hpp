#pragma once

// The primitives that pass between a device and the host. A device that queues its work has
// kernels that spare the host a wait, and the CPU has kernels that use its threads.

#include <cstddef>
#include <cstdint>

#include "weft/backend/device.hpp"
#include "weft/core/function_ref.hpp"
#include "weft/core/slips.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail::inline WEFT_ISA {
namespace primitive {

/// Copies bytes of the host, which lie in the buffer `owner`, to the device. A kernel may return
/// before the copy has ended, if it shares that buffer until then.
struct Upload {
  std::size_t bytes;
  const Buffer& owner;
};

template <class D>
void by_default(const Upload& upload, const D& device, void* to, const void* from) {
  device.upload(to, from, upload.bytes);
}

/// Returns whether the device throws for a bad element at its next wait, and not in the op.
struct AreChecksDeferred {};

template <class D>
constexpr bool by_default(AreChecksDeferred /*query*/, const D& /*device*/) {
  return false;
}

/// Takes a tensor of one bool, which tells whether an op's elements break a `rule`, and returns
/// whether the op must throw now. Where checks are deferred, the device throws an `Error` later.
template <class Error>
struct Check {
  const char* op;
  const char* rule;
};

template <class Error, class D, class Flag>
bool by_default(const Check<Error>& /*check*/, const D& /*device*/, const Flag& is_broken) {
  return is_broken.item();
}

/// Returns false only if the formula `test` is true of no element of an `Operand`, which lets an op
/// skip careful work.
template <class Test>
struct MayHold {
  const char* op;
  const Test& test;
};

/// Calls `body(first, last)` on ranges that cover `count` independent tasks, each of which may run
/// ops. All the tasks together cost as much as moving `elements * cost` bytes.
struct Tasks {
  std::int64_t count;
  std::int64_t elements;
  std::int64_t cost;
};

template <class D>
void by_default(const Tasks& tasks, const D& /*device*/,
                FunctionRef<void(std::int64_t, std::int64_t)> body) {
  body(0, tasks.count);
}

}  // namespace primitive

/// Fails to compile unless a user's plain C++ function can read the memory of these devices.
template <Device... Ds>
constexpr auto require_host() {
  WEFT_REQUIRE((Ds::is_host && ...),
               "weft: a plain callable runs only on the host; use fuse, or call to(Cpu{}) first");
}

}  // namespace weft::detail::inline WEFT_ISA
