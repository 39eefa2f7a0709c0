// Where CUDA is enabled nvcc compiles this file alone, so generate.cpp keeps the CPU's vector
// kernels.

#include <weft/with_device.hpp>

#include "generate.hpp"

example::Tokens example::generate_on(const std::string& device, const Request& request) {
  return weft::with_device(device, [&]<class D>(D chosen) {
    if constexpr (D::is_host) {
      return generate_on_cpu(request);
    } else {
      return generate(request, chosen);
    }
  });
}
