#pragma once

#include <complex>
#include <type_traits>

#include "weft/fft/request.hpp"
#include "weft/ops/create/create.hpp"
#include "weft/ops/elementwise/math.hpp"
#include "weft/primitives/fourier.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The real type that elements are transformed in: as in NumPy, `double` for integers.
template <class T>
using FourierReal = std::conditional_t<Inexact<T>, Computed<RealOf<T>>, double>;

/// A device with no transform of its own borrows the CPU's.
template <class Out, class D, class In>
Tensor<Out, D> by_default(const primitive::Fourier<Out>& fourier, const D& device,
                          const Tensor<In, D>& x) {
  return run_primitive(fourier, Cpu{}, x.to(Cpu{})).to(device);
}

/// The transform of `t` as elements of type `In`.
template <class Out, class In, class T, class D>
Tensor<Out, D> fourier_transform(Tensor<T, D> t, const FourierRequest& request) {
  const char* const op = request.op;
  const OpScope<D> scope(op);
  require_valid_shape(op, request.read, sizeof(std::complex<FourierReal<T>>));
  if (t.size() == 0) return filled(op, request.shape, Out{}, t.device());
  for (int axis = 0; axis < t.rank(); ++axis) {
    if (t.size(axis) > request.read[axis]) t = t.narrow(axis, 0, request.read[axis]);
  }
  if constexpr (ComplexElement<Out>) {
    if (request.axes.empty()) return cast<Out>(t).clone();
  }
  const primitive::Fourier<Out> fourier{request};
  if (is_differentiated(t)) return recorded<Tensor<Out, D>>(op, fourier, converted<In>(t));
  return run_primitive(fourier, t.device(), converted<In>(t));
}

template <class T, class D, class Options>
auto spectrum(const char* op, FourierDirection way, const Tensor<T, D>& t, const Options& options) {
  using Out = std::complex<FourierReal<T>>;
  return fourier_transform<Out, std::conditional_t<ComplexElement<T>, Out, FourierReal<T>>>(
      t, {op, FourierForm::whole, way, t.shape(), options});
}

template <class T, class D, class Options>
auto half_spectrum(const char* op, FourierDirection way, const Tensor<T, D>& t,
                   const Options& options) {
  WEFT_REQUIRE(!ComplexElement<T>,
               "weft: rfft and its kin need real elements; write fft, or take real(t) first");
  return fourier_transform<std::complex<FourierReal<T>>, FourierReal<T>>(
      t, {op, FourierForm::to_half, way, t.shape(), options});
}

template <class T, class D, class Options>
auto real_signal(const char* op, FourierDirection way, const Tensor<T, D>& t,
                 const Options& options) {
  return fourier_transform<FourierReal<T>, std::complex<FourierReal<T>>>(
      t, {op, FourierForm::from_half, way, t.shape(), options});
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::fft::inline WEFT_ISA {

/// The discrete Fourier transform along an axis: term `k` is the sum of `t[j] * exp(-2πi jk / n)`.
/// The result has `n` terms there, and is complex `float` for floats and halves, or else complex
/// `double`. Throws `IndexError` for a bad axis, and `ValueError` for fewer than 1 point.
template <detail::Source A>
[[nodiscard]] auto fft(A&& t, const FftOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::spectrum("fft", detail::forward_fourier, tensor_of(t), options);
}

/// The inverse of `fft`, with its result's type and shape, and its errors.
template <detail::Source A>
[[nodiscard]] auto ifft(A&& t, const FftOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::spectrum("ifft", detail::inverse_fourier, tensor_of(t), options);
}

/// The first `n / 2 + 1` terms of the `fft` of a real tensor, with its type and errors. The other
/// terms are their conjugates.
template <detail::Source A>
[[nodiscard]] auto rfft(A&& t, const FftOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::half_spectrum("rfft", detail::forward_fourier, tensor_of(t), options);
}

/// The inverse of `rfft`: `n` real points in the precision of `fft`, with its errors. Of `m` terms
/// it makes `2 * (m - 1)` points, so an odd `n` must be given.
template <detail::Source A>
[[nodiscard]] auto irfft(A&& t, const FftOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::real_signal("irfft", detail::inverse_fourier, tensor_of(t), options);
}

/// The real spectrum of a signal with conjugate symmetry, of which `t` is the first half. It has
/// the type, shape, default `n` and errors of `irfft`.
template <detail::Source A>
[[nodiscard]] auto hfft(A&& t, const FftOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::real_signal("hfft", detail::forward_fourier, tensor_of(t), options);
}

/// The inverse of `hfft`, with the result's type and shape, and the errors, of `rfft`.
template <detail::Source A>
[[nodiscard]] auto ihfft(A&& t, const FftOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::half_spectrum("ihfft", detail::inverse_fourier, tensor_of(t), options);
}

/// `fft` along two axes, by default the last, in its type and with the sizes `s` there. Throws what
/// `fft` does, and `ValueError` unless a given `s` has a size for each axis.
template <detail::Source A>
[[nodiscard]] auto fft2(A&& t, const Fft2Options& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::spectrum("fft2", detail::forward_fourier, tensor_of(t), options);
}

/// The inverse of `fft2`, with its result's type and shape, and its errors.
template <detail::Source A>
[[nodiscard]] auto ifft2(A&& t, const Fft2Options& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::spectrum("ifft2", detail::inverse_fourier, tensor_of(t), options);
}

/// `rfft` along the second of two axes, which has `n / 2 + 1` terms, and `fft` along the first. It
/// has the type and errors of `fft2`.
template <detail::Source A>
[[nodiscard]] auto rfft2(A&& t, const Fft2Options& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::half_spectrum("rfft2", detail::forward_fourier, tensor_of(t), options);
}

/// The inverse of `rfft2`: real, with the sizes of `irfft` along the second axis, and the errors of
/// `fft2`.
template <detail::Source A>
[[nodiscard]] auto irfft2(A&& t, const Fft2Options& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::real_signal("irfft2", detail::inverse_fourier, tensor_of(t), options);
}

/// `fft` along each of some axes, by default all, in its type and with the sizes `s` there. Throws
/// what `fft` does, and `ValueError` unless a given `s` has a size for each axis.
template <detail::Source A>
[[nodiscard]] auto fftn(A&& t, const FftnOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::spectrum("fftn", detail::forward_fourier, tensor_of(t), options);
}

/// The inverse of `fftn`, with its result's type and shape, and its errors.
template <detail::Source A>
[[nodiscard]] auto ifftn(A&& t, const FftnOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::spectrum("ifftn", detail::inverse_fourier, tensor_of(t), options);
}

/// `rfft` along the last of the listed axes, which has `n / 2 + 1` terms, and `fft` along the
/// others. It has the type and errors of `fftn`, and throws `IndexError` if there is no axis.
template <detail::Source A>
[[nodiscard]] auto rfftn(A&& t, const FftnOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::half_spectrum("rfftn", detail::forward_fourier, tensor_of(t), options);
}

/// The inverse of `rfftn`: real, with the sizes of `irfft` along the last of the listed axes, and
/// the errors of `rfftn`.
template <detail::Source A>
[[nodiscard]] auto irfftn(A&& t, const FftnOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::real_signal("irfftn", detail::inverse_fourier, tensor_of(t), options);
}

}  // namespace weft::fft::inline WEFT_ISA
