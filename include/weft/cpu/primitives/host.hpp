#pragma once

// The CPU is the host, so it can be asked about elements at no cost, and its threads can run ops.

#include <cstdint>

#include "weft/graph/evaluate.hpp"
#include "weft/primitives/host.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Test>
struct Kernel<primitive::MayHold<Test>, Cpu> {
  template <class T>
  static bool run(const primitive::MayHold<Test>& query, Cpu device, Operand<const T> values) {
    if (values.layout.size() > tuning::few_results || !values.layout.is_contiguous())
      return by_default(query, device, values);
    bool holds = false;
    for (std::int64_t i = 0; i < values.layout.size(); step_scalar(i))
      holds |= query.test(values.data[i]);
    return holds;
  }
};

template <>
struct Kernel<primitive::Tasks, Cpu> {
  static void run(const primitive::Tasks& tasks, Cpu /*device*/, RangeBody body) {
    parallel_for(tasks.count, work_of(tasks.elements, tasks.cost), body);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
