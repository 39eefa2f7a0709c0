#pragma once

// Fourier transforms through cuFFT.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <type_traits>

#include <cufftXt.h>

#include "weft/backend/fourier.hpp"
#include "weft/cuda/runtime/memory.hpp"
#include "weft/cuda/runtime/waiting.hpp"

namespace weft::detail::gpu {

/// The most axes that one plan of cuFFT transforms.
inline constexpr int most_fourier_axes = 3;

/// The plans that each thread keeps. Their work areas are not theirs, so they hold little memory.
inline constexpr std::size_t kept_fourier_plans = 64;

inline void require_cufft(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  static_cast<void>(cudaGetLastError());
  fail<DeviceError>("cuda: cuFFT failed to {}, with cufftResult {}", action,
                    static_cast<int>(status));
}

struct FourierProblem {
  friend bool operator==(const FourierProblem&, const FourierProblem&) = default;

  int ordinal;
  Shape lengths;
  std::int64_t batch;
  cudaDataType in;
  cudaDataType out;
  cudaDataType arithmetic;
};

class FourierPlan {
 public:
  FourierPlan(const FourierPlan&) = delete;
  FourierPlan& operator=(const FourierPlan&) = delete;

  /// It is of no use until `prepare`, which may throw.
  explicit FourierPlan(const FourierProblem& problem) : problem_(problem) {
    require_cufft(cufftCreate(&handle_), "make a plan");
  }

  /// A graph reads the plan's tables at every launch, and may outlive the thread.
  ~FourierPlan() {
    if (is_in_graph_) return;
    const CurrentGpu current(problem_.ordinal);
    const DespiteCapture allowed;
    cufftDestroy(handle_);
  }

  /// The calling thread's plan, since one is set to a stream and a work area for each use.
  static FourierPlan& of(const Queue& queue, const FourierProblem& problem) {
    static thread_local std::list<FourierPlan> plans;
    const auto found = std::find_if(plans.begin(), plans.end(), [&](const FourierPlan& plan) {
      return plan.problem_ == problem;
    });
    if (found != plans.end()) {
      plans.splice(plans.begin(), plans, found);
      return plans.front();
    }
    require_no_capture(queue, "fft",
                       "cuFFT has no plan for it yet; call it once before, on the same thread");
    const DespiteCapture allowed;
    std::list<FourierPlan> made;
    made.emplace_back(problem).prepare();
    plans.splice(plans.begin(), made);
    if (plans.size() > kept_fourier_plans) plans.pop_back();
    return plans.front();
  }

  void run(const Queue& queue, void* out, const void* in, Exponent exponent) {
    is_in_graph_ = is_in_graph_ || capture_of(queue.stream()).has_value();
    const Temporary<std::byte> work_area(
        queue, std::max<std::int64_t>(static_cast<std::int64_t>(work_bytes_), 1));
    const DespiteCapture allowed;
    require_cufft(cufftSetStream(handle_, queue.stream()), "take the stream");
    require_cufft(cufftSetWorkArea(handle_, work_area.data()), "take its work area");
    require_cufft(cufftXtExec(handle_, const_cast<void*>(in), out,
                              exponent == Exponent::negative ? CUFFT_FORWARD : CUFFT_INVERSE),
                  "run a transform");
  }

 private:
  void prepare() {
    std::array<long long, most_fourier_axes> lengths{};
    std::copy(problem_.lengths.begin(), problem_.lengths.end(), lengths.begin());
    require_cufft(cufftSetAutoAllocation(handle_, 0), "make a plan");
    require_cufft(cufftXtMakePlanMany(handle_, problem_.lengths.rank(), lengths.data(), nullptr, 1,
                                      1, problem_.in, nullptr, 1, 1, problem_.out, problem_.batch,
                                      &work_bytes_, problem_.arithmetic),
                  "make a plan");
  }

  FourierProblem problem_;
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
  bool is_in_graph_ = false;
};

/// Transforms the last axes, at these `lengths`, of row-major operands that are aligned to a pair
/// of `R`s. A real input has a negative exponent. A real output has a positive one, and spoils the
/// input.
template <class R, class Out, class In>
void fourier_kernel(const Queue& queue, Operand<Out> out, Operand<const In> in,
                    const Shape& lengths, Exponent exponent) {
  constexpr cudaDataType single = std::is_same_v<R, float> ? CUDA_R_32F : CUDA_R_64F;
  constexpr cudaDataType pair = std::is_same_v<R, float> ? CUDA_C_32F : CUDA_C_64F;
  const Shape& shape = out.layout.shape();
  const FourierProblem problem{queue.ordinal(),
                               lengths,
                               AxisSet::before(shape.rank() - lengths.rank()).count(shape),
                               std::is_same_v<In, R> ? single : pair,
                               std::is_same_v<Out, R> ? single : pair,
                               pair};
  FourierPlan::of(queue, problem).run(queue, out.data, in.data, exponent);
}

}  // namespace weft::detail::gpu
