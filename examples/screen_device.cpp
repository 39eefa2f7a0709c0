// The job on a device that is named at run time. Where CUDA is enabled nvcc compiles this file
// alone, so screen.cpp keeps the CPU's vector kernels.

#include <string>
#include <weft/with_device.hpp>

#include "screening.hpp"

example::Screening example::screen_on(const std::string& device, const weft::AnyTensor& table,
                                      double sigma) {
  return weft::with_device(device, [&]<class D>(D chosen) {
    if constexpr (D::is_host) {
      return screen_on_cpu(table, sigma);
    } else {
      return table.visit([&](const auto& typed) { return screen(typed.to(chosen), sigma); });
    }
  });
}
