#pragma once

// How a graph of cuDNN's operations becomes a plan, which is cached and run.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "weft/cuda/layers/dnn.hpp"
#include "weft/cuda/layers/linear.hpp"

namespace weft::detail::gpu {

struct DnnPlan {
  Descriptor plan;
  std::int64_t workspace_bytes;
};

/// A handle of cuDNN's, and the plans that were made with it for problems of so many `Facts`.
template <std::size_t Facts>
struct Dnn {
  Dnn() {
    cudnnHandle_t made = nullptr;
    require_dnn(cudnnCreate(&made));
    handle.reset(made);
  }

  std::unique_ptr<cudnnContext, decltype(&cudnnDestroy)> handle{nullptr, &cudnnDestroy};
  Choices<Facts, std::shared_ptr<const DnnPlan>> plans;
};

/// A tensor of a graph, not yet finalized. The `id` of an operand is its place in `run_dnn`'s list.
inline Descriptor dnn_tensor(cudnnDataType_t type, const Layout& layout, std::int64_t id) {
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .with(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type)
      .with(CUDNN_ATTR_TENSOR_DIMENSIONS, {layout.shape().begin(), layout.shape().end()})
      .with(CUDNN_ATTR_TENSOR_STRIDES, {layout.strides().begin(), layout.strides().end()})
      .with(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
      .with(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, std::int64_t{tuning::group_bytes});
}

/// The engine configurations that cuDNN's heuristics offer for a graph, the likely fastest
/// first. Timing them would make the results differ from run to run.
inline std::vector<Descriptor> ways_to_run(cudnnHandle_t handle,
                                           std::span<const Descriptor> operations) {
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.with(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations)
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

/// Whether an engine configuration adds up each result's own products, in `float` and in a fixed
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
inline std::shared_ptr<const DnnPlan> choose_plan(cudnnHandle_t handle,
                                                  std::span<const Descriptor> operations,
                                                  bool may_use_tensor_cores,
                                                  std::int64_t most_workspace) {
  for (const Descriptor& way : ways_to_run(handle, operations)) {
    if (!is_direct(way, may_use_tensor_cores)) continue;
    Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    plan.with(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle)
        .with(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, way);
    if (!plan.try_to_finish()) continue;
    const std::int64_t bytes =
        plan.values<std::int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1)
            .at(0);
    if (bytes <= most_workspace) return std::make_shared<const DnnPlan>(DnnPlan{plan, bytes});
  }
  return nullptr;
}

/// Runs the plan for a problem, which `make_plan(handle)` makes the first time. Returns false if
/// that gave null.
template <std::size_t Facts, std::size_t Count, class MakePlan>
bool run_dnn(const Queue& queue, const std::array<std::int64_t, Facts>& problem,
             const std::array<const void*, Count>& operands, const MakePlan& make_plan) {
  const DespiteCapture allowed;
  const Kept<Dnn<Facts>> dnn(queue, [] { return std::make_shared<Dnn<Facts>>(); });
  const cudnnHandle_t handle = dnn.get()->handle.get();
  require_dnn(cudnnSetStream(handle, queue.stream()));
  const auto chosen = dnn.get()->plans.of(problem, [&] { return make_plan(handle); });
  if (chosen == nullptr) return false;
  // A plan may own kernels, which a CUDA graph needs even after the cache has dropped the plan.
  if (const auto graph = GraphMemory::of(queue.stream())) graph->keep(chosen);
  const Temporary<std::byte> workspace(queue, chosen->workspace_bytes);
  std::array<std::int64_t, Count> ids{};
  std::iota(ids.begin(), ids.end(), 0);
  Descriptor memory(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  memory.with(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
      .with_many(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, std::ssize(operands),
                 operands.data())
      .with(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace.data())
      .finished();
  require_dnn(cudnnBackendExecute(handle, chosen->plan.get(), memory.get()));
  return true;
}

}  // namespace weft::detail::gpu
