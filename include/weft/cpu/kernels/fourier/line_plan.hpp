#pragma once

// Transforms of any length and kind, of one line at a time, which the lanes and the threads share.

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/fourier/folded.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

/// Calls `body(k, count)` across threads, for runs of up to a register's worth from `begin` to
/// `end`.
template <class T, class Body>
void for_each_run(std::int64_t begin, std::int64_t end, const Body& body) {
  const std::int64_t work = work_of(end - begin, 2 * size_of<Point<T>>);
  parallel_for(ceil_div(end - begin, lanes<T>), work, [&](std::int64_t run, std::int64_t last) {
    const Body own = body;
    const std::int64_t stop = std::min(begin + last * lanes<T>, end);
    for (std::int64_t k = begin + run * lanes<T>; k < stop; k += lanes<T>) own(k, stop - k);
  });
}

template <class T>
class LinePlan {
 public:
  WEFT_NOINLINE explicit LinePlan(const Problem& problem)
      : problem_(problem),
        points_(problem.points()),
        chirp_(fold_height<T>(points_) > 0 ? Chirp<T>() : Chirp<T>(points_, problem.exponent)),
        folded_(fold(convolves() ? chirp_.padded : points_, problem.exponent)),
        twists_(make_twists<T>(problem)) {
    if (!convolves()) return;
    const Array<Point<T>> filter(chirp_.padded);
    for (std::int64_t k = 0; k < chirp_.padded; ++k) filter[k] = chirp_.filter(k);
    spectrum_ = Table<Point<T>>(chirp_.padded);
    folded_.run(spectrum_.data(), filter.data(), 1);
  }

  /// Transforms the first line of `in` to the first of `out`. The output may be the input itself.
  WEFT_NOINLINE void run(const Lines<T>& out, const Lines<T>& in, T scale) const {
    const bool is_real_as_complex = problem_.kind != Kind::complex && !problem_.is_paired();
    const bool reads_in_place = in.are_dense() && in.values == problem_.inputs() &&
                                in.first != out.first && !is_real_as_complex &&
                                problem_.kind != Kind::to_real;
    const bool writes_in_place = out.are_dense() && out.values >= 2 * points_;
    const auto source = reads_in_place ? Array<Point<T>>() : complex_input(in);
    const auto staged =
        writes_in_place ? Array<Point<T>>() : Array<Point<T>>(std::max(points_, out.values / 2));
    Point<T>* const result = writes_in_place ? points_of(out) : staged.data();

    transform(result, reads_in_place ? points_of(in) : source.data(), scale);
    if (problem_.kind == Kind::from_real) finish_spectrum(result, out.values / 2);
    if (!writes_in_place) write_out(out, result, is_real_as_complex && !out.is_complex());
  }

 private:
  /// Whether the length cannot be folded into a matrix, and so takes Bluestein's convolution.
  [[nodiscard]] bool convolves() const { return chirp_.n > 0; }

  static Folded<T> fold(std::int64_t length, Exponent exponent) {
    const std::int64_t height = fold_height<T>(length);
    return {height, length / height, exponent};
  }

  static Point<T>* points_of(const Lines<T>& line) {
    return reinterpret_cast<Point<T>*>(line.first);
  }

  /// A dense copy of the line, as the complex transform takes it.
  [[nodiscard]] Array<Point<T>> complex_input(const Lines<T>& in) const {
    const std::int64_t count = std::max(points_, problem_.inputs() / 2);
    Array<Point<T>> line(count);
    if (problem_.kind != Kind::to_real) {
      read_in(line.data(), count, in, !in.is_complex() && !problem_.is_paired());
      return line;
    }
    const Point<T>* terms = line.data();
    if (problem_.is_paired() && in.are_dense() && in.values == problem_.inputs()) {
      terms = points_of(in);
    } else {
      read_in(line.data(), problem_.half(), in, false);
    }
    if (problem_.is_paired()) {
      line[0] = {terms[0].re + terms[points_].re, terms[0].re - terms[points_].re};
      untangle_line(line.data(), terms, 1);
    } else {
      line[0].im = 0;
      mirror(line.data());
    }
    return line;
  }

  /// Fills `count` points with a line and then zeros. Each value is a point of its own if
  /// `as_real_parts`, and otherwise two values make a point.
  static void read_in(Point<T>* to, std::int64_t count, const Lines<T>& in, bool as_real_parts) {
    const std::int64_t work = work_of(count, 2 * size_of<Point<T>>);
    parallel_for(count, work, [&](std::int64_t k, std::int64_t last) {
      const Lines<T> line = in;
      const auto value = [&](std::int64_t i) {
        return i < line.values ? *reinterpret_cast<const T*>(line.at(0, i)) : T{0};
      };
      if (line.are_dense() && !as_real_parts && 2 * k < line.values) {
        const std::int64_t whole = std::min(last, line.values / 2);
        std::copy(points_of(line) + k, points_of(line) + whole, to + k);
        k = whole;
      }
      for (; k < last; ++k)
        to[k] = as_real_parts ? Point<T>{value(k), 0} : Point<T>{value(2 * k), value(2 * k + 1)};
    });
  }

  static void write_out(const Lines<T>& out, const Point<T>* from, bool takes_real_parts) {
    const std::int64_t count = takes_real_parts ? out.values : out.values / 2;
    const std::int64_t work = work_of(count, 2 * size_of<Point<T>>);
    parallel_for(count, work, [&](std::int64_t k, std::int64_t last) {
      const Lines<T> line = out;
      const auto value = [&](std::int64_t i) -> T& { return *reinterpret_cast<T*>(line.at(0, i)); };
      for (; k < last; ++k) {
        value(takes_real_parts ? k : 2 * k) = from[k].re;
        if (!takes_real_parts) value(2 * k + 1) = from[k].im;
      }
    });
  }

  void transform(Point<T>* out, const Point<T>* in, T scale) const {
    if (!convolves()) return folded_.run(out, in, scale);
    const Array<Point<T>> memory(2 * chirp_.padded);
    Point<T>* const line = memory.data();
    Point<T>* const product = line + chirp_.padded;
    const Point<T>* const factors = chirp_.factors.data();
    const Point<T>* const spectrum = spectrum_.data();
    for_each_run<T>(0, chirp_.padded, [=, n = points_](std::int64_t j, std::int64_t count) {
      write(line + j, count,
            j < n ? read(in + j, n - j) * read(factors + j, n - j) : Points<T>::zero());
    });
    folded_.run(product, line, 1);
    for_each_run<T>(0, chirp_.padded, [=](std::int64_t k, std::int64_t count) {
      write(product + k, count, (read(product + k, count) * read(spectrum + k, count)).exchanged());
    });
    folded_.run(line, product, 1);
    for_each_run<T>(0, points_, [=](std::int64_t k, std::int64_t count) {
      write(out + k, count,
            read(line + k, count).exchanged() * read(factors + k, count) * Reals<T>(scale));
    });
  }

  /// Turns the complex transform of a real line into the first `terms` of the real line's spectrum.
  void finish_spectrum(Point<T>* line, std::int64_t terms) const {
    const Point<T> sums = line[0];
    line[0].im = 0;
    if (problem_.is_paired()) {
      line[0].re = sums.re + sums.im;
      line[points_] = {sums.re - sums.im, 0};
      untangle_line(line, line, T{0.5});
    }
    if (terms > problem_.half()) mirror(line);
  }

  void untangle_line(Point<T>* out, const Point<T>* in, T scale) const {
    const Point<T>* const twists = twists_.data();
    for_each_run<T>(1, points_ / 2 + 1, [=, n = points_](std::int64_t k, std::int64_t count) {
      const Mirrored<T> terms =
          untangle(read(in + k, count), read<-1>(in + n - k, count), read(twists + k, count));
      write<-1>(out + n - k, count, terms.high * Reals<T>(scale));
      write(out + k, count, terms.low * Reals<T>(scale));
    });
  }

  /// Fills in the second half of a real line's spectrum.
  void mirror(Point<T>* line) const {
    const std::int64_t n = problem_.length;
    for_each_run<T>(problem_.half(), n, [=](std::int64_t k, std::int64_t count) {
      write(line + k, count, read<-1>(line + n - k, count).conjugate());
    });
  }

  Problem problem_;
  std::int64_t points_;
  Chirp<T> chirp_;
  Folded<T> folded_;
  Table<Point<T>> spectrum_;
  Table<Point<T>> twists_;
};

}  // namespace weft::detail::fourier::inline WEFT_ISA
