#pragma once

// Fourier transforms on the CPU, an axis at a time.

#include <complex>
#include <type_traits>

#include "weft/fft/request.hpp"
#include "weft/primitives/fourier.hpp"
#include "weft/tensor/access.hpp"

#if defined(WEFT_COMPILED)
#include "weft/cpu/compiled/fourier.hpp"
#else
#include "weft/cpu/kernels/fourier.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

template <class Result>
struct Kernel<primitive::Fourier<Result>, Cpu> {
  using R = RealOf<Result>;

  template <class In>
  static Tensor<Result> run(const primitive::Fourier<Result>& fourier, Cpu /*device*/,
                            const Tensor<In>& x) {
    const FourierRequest& request = fourier.request;
    const int last = request.axes.rank() - 1;
    if constexpr (std::is_same_v<Result, R>) {
      return along<R>(last == 0 ? x : up_to(last - 1, x, request), request, last);
    } else {
      return up_to(last, x, request);
    }
  }

 private:
  using Spectrum = Tensor<std::complex<R>>;

  /// Transforms the `last` of the request's axes, and then those before it, in place if they keep
  /// their sizes.
  template <class In>
  static Spectrum up_to(int last, const Tensor<In>& x, const FourierRequest& request) {
    Spectrum result = along<std::complex<R>>(x, request, last);
    for (int step = last - 1; step >= 0; --step) {
      if (result.shape()[request.axes[step]] == request.lengths[step]) {
        write(result, result, request, step);
      } else {
        result = along<std::complex<R>>(result, request, step);
      }
    }
    return result;
  }

  template <class Out, class In>
  static Tensor<Out> along(const Tensor<In>& x, const FourierRequest& request, int step) {
    Shape shape = x.shape();
    shape[request.axes[step]] = request.shape[request.axes[step]];
    auto result = Access::allocate<Out>(request.op, shape, Cpu{});
    write(result, x, request, step);
    return result;
  }

  template <class Out, class In>
  static void write(const Tensor<Out>& out, const Tensor<In>& in, const FourierRequest& request,
                    int step) {
    fourier_kernel<R>(Access::output(out), Access::input(in),
                      {static_cast<int>(request.axes[step]), request.lengths[step],
                       request.way.exponent, step == 0 ? request.scale : 1});
  }
};

}  // namespace weft::detail::inline WEFT_ISA
