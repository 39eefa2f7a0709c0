#pragma once

// Convolution through cuDNN.

#include <array>
#include <cstdint>

#include "weft/cuda/layers/dnn_plan.hpp"

namespace weft::detail::gpu {

/// What is to be computed: a convolution's result, or from the cotangent of that, the gradient of
/// its weight.
enum class ConvUnknown { result, weight };

struct ConvProblem {
  /// A value along the height, and one along the width.
  using Pair = std::array<std::int64_t, 2>;

  ConvUnknown unknown;
  Shape out;
  Shape x;
  Shape weight;
  Pair padding;
  Pair stride;
  Pair dilation;
};

/// The operands are the input, the weight and the output.
template <class T>
Descriptor conv_operation(const ConvProblem& problem) {
  const auto dense = [](const Shape& shape, std::int64_t id) {
    return dnn_tensor(dnn_type<T>, Layout(shape), id).finished();
  };
  const Descriptor windows =
      Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
          .with(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
          .with(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
                CUDNN_CROSS_CORRELATION)
          .with(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, std::int64_t{2})
          .with(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, problem.padding)
          .with(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, problem.padding)
          .with(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, problem.stride)
          .with(CUDNN_ATTR_CONVOLUTION_DILATIONS, problem.dilation)
          .finished();
  if (problem.unknown == ConvUnknown::weight) {
    return Descriptor(CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR)
        .with(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, dense(problem.x, 0))
        .with(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW, dense(problem.weight, 1))
        .with(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, dense(problem.out, 2))
        .with(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, windows)
        .with(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, CUDNN_TYPE_FLOAT, 1.0F)
        .with(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA, CUDNN_TYPE_FLOAT, 0.0F)
        .finished();
  }
  return Descriptor(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, dense(problem.x, 0))
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, dense(problem.weight, 1))
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, dense(problem.out, 2))
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, windows)
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, 1.0F)
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.0F)
      .finished();
}

/// Writes the unknown one of three operands, which are row-major and aligned to a group. Returns
/// false if cuDNN has no direct plan for them, or if one has too many elements for an `int`.
template <class T>
bool conv_kernel(const Queue& queue, const ConvProblem& problem, const T* out, const T* x,
                 const T* weight) {
  std::int64_t elements = 0;
  for (const Shape* shape : {&problem.out, &problem.x, &problem.weight}) {
    const std::int64_t count = element_count(*shape);
    if (count > Limits<int>::max()) return false;
    elements += count;
  }
  const bool may_use_tensor_cores = Half<T> || allows_tf32;
  const std::int64_t most_workspace = tuning::blas_workspace_bytes + tuning::conv_workspace_times *
                                                                         elements *
                                                                         std::int64_t{sizeof(T)};
  const auto& [unknown, result, in, size, padding, stride, dilation] = problem;
  const std::array<std::int64_t, 17> facts{static_cast<std::int64_t>(unknown),
                                           dnn_type<T>,
                                           may_use_tensor_cores,
                                           in[0],
                                           in[1],
                                           in[2],
                                           in[3],
                                           size[0],
                                           size[1],
                                           size[2],
                                           size[3],
                                           padding[0],
                                           padding[1],
                                           stride[0],
                                           stride[1],
                                           dilation[0],
                                           dilation[1]};
  return run_dnn(queue, facts, std::array<const void*, 3>{x, weight, out},
                 [&](cudnnHandle_t handle) {
                   return choose_plan(handle, std::array{conv_operation<T>(problem)},
                                      may_use_tensor_cores, most_workspace);
                 });
}

}  // namespace weft::detail::gpu
