#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/scalar/jobs.hpp"
#include "weft/cpu/kernels/scalar/locator.hpp"
#include "weft/cpu/runtime/threads.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Where the values look sorted, each is sought in the segment of the one before, and in the next,
/// before any search.
template <class X, class R>
void scalar_kernel(const Interpolating<X, R>& job) {
  const X* const in = job.x.data();
  const double* const xs = job.xp.data();
  const double* const ys = job.fp;
  const std::int64_t size = std::ssize(job.x);
  const std::int64_t last = std::ssize(job.xp) - 1;
  // Values that begin in order, and are as many as the knots, will seldom need a search.
  constexpr std::int64_t sample = 64;
  const bool walks = size >= last && std::is_sorted(in, in + std::min(size, sample));
  const Locator count_up_to(xs, last + 1, walks ? 0 : size);
  // `careful` is the caller's code, and may be slow, so the values past the ends are asked for
  // once.
  const double before = job.careful(-1, 0, 1, ys[0], ys[0]);
  const double after = job.careful(2, 0, 1, ys[last], ys[last]);
  const auto write = [&, out = job.out](std::int64_t next, std::int64_t end) {
    for (std::int64_t i = 0; next < end;) {
      const Lane at = static_cast<double>(in[next]);
      const bool is_in_next =
          walks && i + 2 <= last && xs[i + 1] <= at.value && at.value < xs[i + 2];
      i = is_in_next ? i + 1 : std::max<std::int64_t>(std::min(count_up_to(at.value), last) - 1, 0);
      const std::int64_t j = std::min(i + 1, last);
      const Lane x0 = xs[i];
      const Lane x1 = xs[j];
      const Lane y0 = ys[i];
      const Lane slope = (ys[j] - y0) / (x1 - x0);
      const std::int64_t first = next;
      for (; next < end; ++next) {
        const Lane point = static_cast<double>(in[next]);
        const double y = (slope * (point - x0) + y0).value;
        if (!((x0 <= point) & (point < x1) & Lane(is_finite(y))).value) break;
        out[next] = static_cast<R>(y);
      }
      if (next > first) continue;
      out[next++] =
          static_cast<R>((at < x0).value   ? before
                         : (x1 < at).value ? after
                                           : job.careful(at.value, xs[i], xs[j], ys[i], ys[j]));
    }
  };
  parallel_for(size, work_of(size, 2 * tuning::indexed_element_cost), write);
}

}  // namespace weft::detail::inline WEFT_ISA
