#pragma once

// Convolution through cuDNN.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "weft/cuda/layers/dnn.hpp"
#include "weft/cuda/layers/linear.hpp"

namespace weft::detail::gpu {

struct ConvProblem {
  /// A value along the height, and one along the width.
  using Pair = std::array<std::int64_t, 2>;

  Shape out;
  Shape x;
  Shape weight;
  Pair padding;
  Pair stride;
  Pair dilation;
};

struct ConvPlan {
  Descriptor plan;
  std::int64_t workspace_bytes;
};

/// A handle of cuDNN's, and the plans that were made with it.
struct Dnn {
  Dnn() {
    cudnnHandle_t made = nullptr;
    require_dnn(cudnnCreate(&made));
    handle.reset(made);
  }

  std::unique_ptr<cudnnContext, decltype(&cudnnDestroy)> handle{nullptr, &cudnnDestroy};
  Choices<16, std::shared_ptr<const ConvPlan>> plans;
};

/// The unique ids of the input, the weight and the output in cuDNN's operation graph.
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

/// The engine configurations that cuDNN's heuristics offer for an operation, the likely fastest
/// first. Timing them would make the results differ from run to run.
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

/// Whether an engine configuration adds up each window's own products, in `float` and in a fixed
/// order.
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

/// The best direct plan whose workspace is within the limit, or null.
inline std::shared_ptr<const ConvPlan> choose_plan(cudnnHandle_t handle,
                                                   const Descriptor& operation,
                                                   bool may_use_tensor_cores,
                                                   std::int64_t most_workspace) {
  for (const Descriptor& way : ways_to_run(handle, operation)) {
    if (!is_direct(way, may_use_tensor_cores)) continue;
    Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    plan.with(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle)
        .with(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, way);
    if (!plan.try_to_finish()) continue;
    const std::int64_t bytes =
        plan.values<std::int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1)
            .at(0);
    if (bytes <= most_workspace) return std::make_shared<const ConvPlan>(ConvPlan{plan, bytes});
  }
  return nullptr;
}

/// Convolves operands that are row-major and aligned to a group. Returns false if cuDNN has no
/// direct plan for them, or if one has too many elements for an `int`.
template <class T>
bool conv_kernel(const Queue& queue, const ConvProblem& problem, T* out, const T* x,
                 const T* weight) {
  std::int64_t elements = 0;
  for (const Shape* shape : {&problem.out, &problem.x, &problem.weight}) {
    const std::int64_t count = element_count(*shape);
    if (count > Limits<int>::max()) return false;
    elements += count;
  }
  const DespiteCapture allowed;
  const Kept<Dnn> dnn(queue, [] { return std::make_shared<Dnn>(); });
  const auto& handle = dnn.get()->handle;
  require_dnn(cudnnSetStream(handle.get(), queue.stream()));
  const bool may_use_tensor_cores = Half<T> || allows_tf32;
  const std::int64_t most_workspace = tuning::blas_workspace_bytes + tuning::conv_workspace_times *
                                                                         elements *
                                                                         std::int64_t{sizeof(T)};
  const auto& [result, in, size, padding, stride, dilation] = problem;
  const auto chosen = dnn.get()->plans.of(
      {dnn_type<T>, may_use_tensor_cores, in[0], in[1], in[2], in[3], size[0], size[1], size[2],
       size[3], padding[0], padding[1], stride[0], stride[1], dilation[0], dilation[1]},
      [&] {
        return choose_plan(handle.get(), conv_operation<T>(problem), may_use_tensor_cores,
                           most_workspace);
      });
  if (chosen == nullptr) return false;
  // A plan may own kernels, which a CUDA graph needs even after the cache has dropped the plan.
  if (const auto graph = GraphMemory::of(queue.stream())) graph->keep(chosen);
  const Temporary<std::byte> workspace(queue, chosen->workspace_bytes);
  const std::array<const void*, 3> operands{x, weight, out};
  Descriptor memory(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  memory.with(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, conv_operand_ids)
      .with_many(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, std::ssize(operands),
                 operands.data())
      .with(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace.data())
      .finished();
  require_dnn(cudnnBackendExecute(handle.get(), chosen->plan.get(), memory.get()));
  return true;
}

}  // namespace weft::detail::gpu
