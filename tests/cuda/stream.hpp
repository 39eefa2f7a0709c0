#pragma once

#include "support/checks.hpp"

namespace weft::test {

template <int Milliseconds>
__global__ void dawdle() {
  for (int i = 0; i < Milliseconds; ++i) __nanosleep(1'000'000);
}

/// A device with a stream of its own.
struct Stream {
  Stream() { cudaStreamCreateWithFlags(&device.stream, cudaStreamNonBlocking); }
  ~Stream() { cudaStreamDestroy(device.stream); }

  void delay() const { dawdle<100><<<1, 1, 0, device.stream>>>(); }
  [[nodiscard]] bool is_busy() const { return cudaStreamQuery(device.stream) == cudaErrorNotReady; }

  Cuda device;
};

}  // namespace weft::test
