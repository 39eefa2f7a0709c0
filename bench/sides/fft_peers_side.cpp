// The permissive libraries that weft's Fourier transforms might have been built on. Its argument is
// `KissFFT` or `Eigen`. Each gets kept plans, weft's cached memory, and its threads for the lines.

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

#include <kissfft/kissfft.hh>
#include <unsupported/Eigen/FFT>

#include "fft_cases.hpp"

namespace bench {
namespace {

struct Kiss {
  template <bool IsInverse, class R>
  static void transform(std::complex<R>* out, const std::complex<R>* in, std::int64_t n) {
    static thread_local std::map<std::int64_t, kissfft<R>> plans;
    plans.try_emplace(n, n, IsInverse).first->second.transform(in, out);
    const R scale = 1 / static_cast<R>(n);
    if (IsInverse) std::for_each(out, out + n, [&](auto& term) { term *= scale; });
  }
};

struct FromEigen {
  template <bool IsInverse, class R>
  static void transform(std::complex<R>* out, const std::complex<R>* in, std::int64_t n) {
    static thread_local Eigen::FFT<R> plans;
    IsInverse ? plans.inv(out, in, n) : plans.fwd(out, in, n);
  }
};

template <class Library, bool IsInverse, class T>
weft::Tensor<T> rows(const weft::Tensor<T>& x) {
  auto result = weft::empty_like(x);
  T* const out = result.mutable_view().data();
  const std::int64_t n = x.size(-1);
  for_each_tad(x, -1, [&](std::int64_t row, const auto& line) {
    Library::template transform<IsInverse>(out + row * n, line.data(), n);
  });
  return result;
}

template <class Library, bool IsInverse, class T>
weft::Tensor<T> images(const weft::Tensor<T>& x) {
  const auto columns = rows<Library, IsInverse>(x).transpose().contiguous();
  return rows<Library, IsInverse>(columns).transpose().contiguous();
}

template <class Library>
void run_library() {
  Suite suite;
  add_complex_fouriers(
      suite, [](const auto& x) { return rows<Library, false>(x); },
      [](const auto& x) { return rows<Library, true>(x); },
      [](const auto& x) { return images<Library, false>(x); },
      [](const auto& x) { return images<Library, true>(x); });
  suite.run();
}

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  arguments.at(0) == "KissFFT" ? run_library<Kiss>() : run_library<FromEigen>();
}

}  // namespace bench
