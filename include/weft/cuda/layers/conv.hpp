#pragma once

// Convolution through cuDNN: which of its ways to take.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "weft/cuda/layers/conv_plans.hpp"
#include "weft/cuda/layers/linear.hpp"

namespace weft::detail::gpu {

/// Winograd's method takes a quarter of the products of a 3 x 3 window. Off the tensor cores, that
/// repays its transforms if there are many channels.
inline bool repays_winograd(const ConvProblem& problem) {
  constexpr ConvProblem::Pair ones{1, 1};
  const Shape& out = problem.out;
  return problem.weight == Shape{out[1], problem.x[1], 3, 3} && problem.stride == ones &&
         problem.dilation == ones &&
         std::min(out[1], problem.x[1]) >= tuning::fewest_winograd_channels &&
         std::min(out[2], out[3]) >= tuning::least_winograd_side;
}

/// The best plan whose workspace fits the `room`, or null.
template <class T>
std::shared_ptr<const ConvPlan> choose_conv_plan(cudnnHandle_t handle, const ConvProblem& problem,
                                                 bool may_use_tensor_cores, std::int64_t room) {
  const auto if_it_fits = [&](const std::optional<ConvPlan>& plan) {
    return plan && plan->workspace_bytes <= room ? std::make_shared<const ConvPlan>(*plan)
                                                 : nullptr;
  };
  if (!may_use_tensor_cores && repays_winograd(problem)) {
    if (auto plan = if_it_fits(winograd_plan(handle, problem))) return plan;
  }
  for (const Descriptor& way : ways_to_run(handle, conv_operation<T>(problem))) {
    if (!is_direct(way, may_use_tensor_cores)) continue;
    if (auto plan = if_it_fits(conv_plan(handle, way))) return plan;
  }
  return nullptr;
}

/// The operands are row-major and aligned. False if cuDNN has no way.
template <class T>
bool conv_kernel(const Queue& queue, const ConvProblem& problem, T* out, const T* x,
                 const T* weight) {
  std::int64_t elements = 0;
  for (const Shape* shape : {&problem.out, &problem.x, &problem.weight}) {
    const std::int64_t count = AxisSet::all().count(*shape);
    if (count > Limits<int>::max()) return false;
    elements += count;
  }
  const DespiteCapture allowed;
  const auto& handle = dnn_for(queue);
  const bool may_use_tensor_cores = Half<T> || tf32();
  const std::int64_t room = tuning::blas_workspace_bytes +
                            tuning::conv_workspace_times * elements * std::int64_t{sizeof(T)};
  const auto& [result, in, size, padding, stride, dilation] = problem;
  const auto plan = chosen_for<16>(
      {queue.ordinal(), may_use_tensor_cores, in[0], in[1], in[2], in[3], size[0], size[1], size[2],
       size[3], padding[0], padding[1], stride[0], stride[1], dilation[0], dilation[1]},
      [&] { return choose_conv_plan<T>(handle.get(), problem, may_use_tensor_cores, room); });
  if (plan == nullptr) return false;
  if (capture_of(queue.stream())) keep_for_good({handle, plan});
  const Temporary<std::byte> workspace(queue, plan->workspace_bytes);
  plan->run(handle.get(), workspace.data(), out, x, weight);
  return true;
}

}  // namespace weft::detail::gpu
