#pragma once

// Uploads and checks that the host need not wait for.

#include "weft/cuda/cuda.hpp"
#include "weft/primitives/host.hpp"
#include "weft/tensor.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Kernel<primitive::Upload, Cuda> {
  static void run(const primitive::Upload& upload, const Cuda& device, void* to, const void* from) {
    if (!gpu::start_upload(queue_of(device), to, from, upload.bytes, upload.owner))
      by_default(upload, device, to, from);
  }
};

template <>
struct Kernel<primitive::AreChecksDeferred, Cuda> {
  static bool run(primitive::AreChecksDeferred /*query*/, const Cuda& device) {
    return gpu::defers_checks(queue_of(device));
  }
};

template <class Error>
struct Kernel<primitive::Check<Error>, Cuda> {
  template <class Flag>
  static bool run(const primitive::Check<Error>& check, const Cuda& device, const Flag& is_broken) {
    const auto queue = queue_of(device);
    if (!gpu::defers_checks(queue)) return by_default(check, device, is_broken);
    queue.run_items(1, gpu::FailIf{is_broken.data(),
                                   gpu::Pending::instance().failure_of(queue),
                                   {&gpu::Failure::break_rule<Error>, check.op, check.rule}});
    return false;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
