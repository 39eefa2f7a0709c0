#pragma once

// The ways in which cuDNN can convolve row-major, aligned operands.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "weft/cuda/layers/dnn.hpp"

namespace weft::detail::gpu {

struct ConvProblem {
  /// Down and across.
  using Pair = std::array<std::int64_t, 2>;

  Shape out;
  Shape x;
  Shape weight;
  Pair padding;
  Pair stride;
  Pair dilation;
};

struct ConvPlan {
  std::int64_t workspace_bytes;
  std::function<void(cudnnHandle_t, void* workspace, void* out, const void* x, const void* weight)>
      run;
};

/// What a graph calls the input, the weight and the output.
inline constexpr std::array<std::int64_t, 3> conv_operand_ids{0, 1, 2};

template <class T>
Descriptor conv_operation(const ConvProblem& problem) {
  const auto dense = [](const Shape& shape, std::int64_t id) {
    const Layout layout(shape);
    return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .with(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, dnn_type<T>)
        .with(CUDNN_ATTR_TENSOR_DIMENSIONS, {shape.begin(), shape.end()})
        .with(CUDNN_ATTR_TENSOR_STRIDES, {layout.strides().begin(), layout.strides().end()})
        .with(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
        .with(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, std::int64_t{tuning::group_bytes})
        .finished();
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
  return Descriptor(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, dense(problem.x, conv_operand_ids[0]))
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, dense(problem.weight, conv_operand_ids[1]))
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, dense(problem.out, conv_operand_ids[2]))
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, windows)
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, 1.0F)
      .with(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.0F)
      .finished();
}

/// The configurations that cuDNN offers for an operation, the likely fastest first. To time them
/// would make the results differ from run to run.
inline std::vector<Descriptor> ways_to_run(cudnnHandle_t handle, const Descriptor& operation) {
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.with(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation)
      .with(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle);
  if (!graph.try_to_finish()) return {};
  std::vector<Descriptor> ways;
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    Descriptor advice(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    advice.with(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
        .with(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
    if (!advice.try_to_finish()) continue;
    const auto found =
        advice.parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                     advice.count_parts(CUDNN_ATTR_ENGINEHEUR_RESULTS));
    ways.insert(ways.end(), found.begin(), found.end());
  }
  return ways;
}

/// Whether a way adds up each window's own products, in `float` and in a fixed order.
inline bool is_direct(const Descriptor& way, bool may_use_tensor_cores) {
  const auto notes = way.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1)
                         .at(0)
                         .values<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                                              CUDNN_TYPE_NUMERICAL_NOTE,
                                                              CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  return std::all_of(notes.begin(), notes.end(), [&](cudnnBackendNumericalNote_t note) {
    switch (note) {
      case CUDNN_NUMERICAL_NOTE_TENSOR_CORE: return may_use_tensor_cores;
      case CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS:
      case CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION:
      case CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC:
      case CUDNN_NUMERICAL_NOTE_FFT:
      case CUDNN_NUMERICAL_NOTE_WINOGRAD: return false;
      default: return true;
    }
  });
}

inline std::optional<ConvPlan> conv_plan(cudnnHandle_t handle, const Descriptor& way) {
  Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  plan.with(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle)
      .with(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, way);
  if (!plan.try_to_finish()) return {};
  const auto run = [plan](cudnnHandle_t on, void* workspace, void* out, const void* x,
                          const void* weight) {
    const std::array<const void*, 3> operands{x, weight, out};
    Descriptor memory(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    memory.with(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, conv_operand_ids)
        .with_many(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, std::ssize(operands),
                   operands.data())
        .with(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
        .finished();
    require_dnn(cudnnBackendExecute(on, plan.get(), memory.get()));
  };
  return ConvPlan{
      plan.values<std::int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1)
          .at(0),
      run};
}

/// For floats in one group, with a stride and a dilation of 1. The advice for a graph leaves this
/// way out, so it goes through the older interface.
inline std::optional<ConvPlan> winograd_plan(cudnnHandle_t handle, const ConvProblem& problem) {
  constexpr auto way = CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED;
  const auto sizes_of = [](const Shape& shape) {
    std::array<int, 4> sizes{};
    std::copy(shape.begin(), shape.end(), sizes.begin());
    return sizes;
  };
  const auto images = [&](const Shape& shape) {
    auto described = dnn_object(&cudnnCreateTensorDescriptor, &cudnnDestroyTensorDescriptor);
    const auto [batch, channels, height, width] = sizes_of(shape);
    require_dnn(cudnnSetTensor4dDescriptor(described.get(), CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT,
                                           batch, channels, height, width));
    return described;
  };
  const auto from = images(problem.x);
  const auto to = images(problem.out);
  const auto filter = dnn_object(&cudnnCreateFilterDescriptor, &cudnnDestroyFilterDescriptor);
  require_dnn(cudnnSetFilterNdDescriptor(filter.get(), CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 4,
                                         sizes_of(problem.weight).data()));
  const auto windows =
      dnn_object(&cudnnCreateConvolutionDescriptor, &cudnnDestroyConvolutionDescriptor);
  require_dnn(cudnnSetConvolution2dDescriptor(windows.get(), static_cast<int>(problem.padding[0]),
                                              static_cast<int>(problem.padding[1]), 1, 1, 1, 1,
                                              CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  require_dnn(cudnnSetConvolutionMathType(windows.get(), CUDNN_FMA_MATH));

  std::size_t bytes = 0;
  if (cudnnGetConvolutionForwardWorkspaceSize(handle, from.get(), filter.get(), windows.get(),
                                              to.get(), way, &bytes) != CUDNN_STATUS_SUCCESS) {
    return {};
  }
  const auto run = [=](cudnnHandle_t on, void* workspace, void* out, const void* x,
                       const void* weight) {
    const float one = 1;
    const float zero = 0;
    require_dnn(cudnnConvolutionForward(on, &one, from.get(), x, filter.get(), weight,
                                        windows.get(), way, workspace, bytes, &zero, to.get(),
                                        out));
  };
  return ConvPlan{static_cast<std::int64_t>(bytes), run};
}

}  // namespace weft::detail::gpu
