#pragma once

// Fourier transforms on a GPU. A few axes at a time are moved last, and made dense for cuFFT.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/cuda/cuda.hpp"
#include "weft/cuda/kernels/fourier.hpp"
#include "weft/fft/transforms.hpp"
#include "weft/ops/elementwise/complex.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Result>
struct Kernel<primitive::Fourier<Result>, Cuda> {
  using R = RealOf<Result>;

  template <class In>
  static Tensor<Result, Cuda> run(const primitive::Fourier<Result>& fourier, const Cuda& device,
                                  const Tensor<In, Cuda>& x) {
    const FourierRequest& request = fourier.request;
    Tensor<Result, Cuda> result;
    try {
      result = unscaled<Result>(x, request);
    } catch (const gpu::PlanningBlocked&) {
      // Another thread's capture keeps cuFFT from planning. Waiting could deadlock, since that
      // thread may be waiting for this one.
      return by_default(fourier, device, x);
    }
    if (request.scale == 1) return std::move(result).contiguous();
    return std::move(result) * static_cast<R>(request.scale);
  }

 private:
  using Pair = std::complex<R>;
  using Spectrum = Tensor<Pair, Cuda>;

  template <class Out, class In>
  static Tensor<Out, Cuda> unscaled(const Tensor<In, Cuda>& x, const FourierRequest& request) {
    const int count = request.axes.rank();
    const bool is_negative = request.way.exponent == Exponent::negative;
    const bool has_one_point = request.lengths[-1] == 1;
    if constexpr (std::is_same_v<Out, R>) {
      // Over several axes at once, cuFFT would need the symmetry that NumPy does not ask for.
      Spectrum half = transform_complex(x, request, count - 1);
      if (has_one_point) return real(half);
      if (is_negative) half = conj(std::move(half));
      return transform_axes<R>(half, request, count - 1, count);
    } else if constexpr (std::is_same_v<In, R>) {
      if (request.form == FourierForm::whole || has_one_point)
        return transform_complex(cast<Pair>(x), request, has_one_point ? count - 1 : count);
      const int first = std::max(count - gpu::most_fourier_axes, 0);
      Spectrum half = transform_axes<Pair>(x, request, first, count);
      if (!is_negative) half = conj(std::move(half));
      return transform_complex(std::move(half), request, first);
    } else {
      return transform_complex(x, request, count);
    }
  }

  /// Transforms the first `count` of the request's axes.
  static Spectrum transform_complex(Spectrum x, const FourierRequest& request, int count) {
    for (; count > 0; count -= gpu::most_fourier_axes)
      x = transform_axes<Pair>(x, request, std::max(count - gpu::most_fourier_axes, 0), count);
    return x;
  }

  /// Transforms the request's axes from `first` up to `last`, in one call.
  template <class Out, class In>
  static Tensor<Out, Cuda> transform_axes(const Tensor<In, Cuda>& x, const FourierRequest& request,
                                          int first, int last) {
    const std::vector<int> moved(request.axes.begin() + first, request.axes.begin() + last);
    std::vector<int> order;
    Shape read;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (std::find(moved.begin(), moved.end(), axis) != moved.end()) continue;
      order.push_back(axis);
      read.push_back(x.size(axis));
    }
    Shape written = read;
    Shape lengths;
    for (int step = first; step < last; ++step) {
      order.push_back(static_cast<int>(request.axes[step]));
      read.push_back(request.read[order.back()]);
      written.push_back(request.shape[order.back()]);
      lengths.push_back(request.lengths[step]);
    }

    constexpr bool is_to_real = std::is_same_v<Out, R>;
    const Tensor<In, Cuda> in = dense(request.op, x.permute(order), read, is_to_real);
    Exponent exponent = std::is_same_v<In, R> ? Exponent::negative : request.way.exponent;
    if constexpr (is_to_real) {
      exponent = Exponent::positive;
      keep_real_part(in.narrow(-1, 0, 1));
      if (lengths[-1] % 2 == 0) keep_real_part(in.narrow(-1, read[-1] - 1, 1));
    }
    const auto out = Access::allocate<Out>(request.op, written, x.device());
    gpu::fourier_kernel<R>(queue_of(x.device()), Access::output(out), Access::input(in), lengths,
                           exponent);

    std::vector<int> back(order.size());
    for (std::size_t place = 0; place < order.size(); ++place)
      back[static_cast<std::size_t>(order[place])] = static_cast<int>(place);
    return out.permute(back);
  }

  /// `x` padded with zeros to `shape`, row-major and aligned. The result is always a copy if it
  /// `is_overwritten`, as cuFFT does to the input of a transform to real numbers.
  template <class T>
  static Tensor<T, Cuda> dense(const char* op, const Tensor<T, Cuda>& x, const Shape& shape,
                               bool is_overwritten) {
    if (x.shape() == shape) {
      const auto address = reinterpret_cast<std::uintptr_t>(Access::input(x).data);
      return is_overwritten || address % sizeof(Pair) != 0 ? x.clone() : x.contiguous();
    }
    const auto padded = filled(op, shape, T{}, x.device());
    const Layout corner(x.shape(), padded.strides());
    copy_into(make_view(Access::output(padded).data, corner, x.device()), x);
    return padded;
  }

  /// NumPy ignores the imaginary parts that a real line's spectrum cannot have.
  static void keep_real_part(const Spectrum& terms) { copy_into(terms, cast<Pair>(real(terms))); }
};

}  // namespace weft::detail::inline WEFT_ISA
