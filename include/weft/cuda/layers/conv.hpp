#pragma once

// Convolution through cuDNN.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>

#include <cudnn.h>

#include "weft/cuda/layers/linear.hpp"

namespace weft::detail::gpu {

inline void require_dnn(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS)
    fail<DeviceError>("cuda: cuDNN failed: {}", cudnnGetErrorString(status));
}

template <class T>
std::shared_ptr<T> dnn_object(cudnnStatus_t (*create)(T**), cudnnStatus_t (*destroy)(T*)) {
  T* made = nullptr;
  require_dnn(create(&made));
  return {made, destroy};
}

/// The calling thread's handle for a queue's GPU, set to its stream.
inline cudnnHandle_t dnn_for(const Queue& queue) {
  static thread_local std::map<int, std::shared_ptr<cudnnContext>> handles;
  auto& handle = handles[queue.ordinal()];
  if (!handle) handle = dnn_object(&cudnnCreate, &cudnnDestroy);
  require_dnn(cudnnSetStream(handle.get(), queue.stream()));
  return handle.get();
}

template <FloatElement T>
inline constexpr cudnnDataType_t dnn_type = std::is_same_v<T, double>    ? CUDNN_DATA_DOUBLE
                                            : std::is_same_v<T, float>   ? CUDNN_DATA_FLOAT
                                            : std::is_same_v<T, float16> ? CUDNN_DATA_HALF
                                                                         : CUDNN_DATA_BFLOAT16;

/// The padding, the stride and the dilation, each down and across.
using WindowSteps = std::array<int, 6>;

template <class T>
class Convolution {
 public:
  Convolution(cudnnHandle_t handle, const Shape& out, const Shape& x, const Shape& weight,
              const WindowSteps& steps, cudnnMathType_t math)
      : in_(images(x)), out_(images(out)) {
    const auto [outputs, inputs, height, width] = sizes_of(weight);
    require_dnn(cudnnSetFilter4dDescriptor(filter_.get(), dnn_type<T>, CUDNN_TENSOR_NCHW, outputs,
                                           inputs, height, width));
    require_dnn(cudnnSetConvolutionNdDescriptor(windows_.get(), 2, &steps[0], &steps[2], &steps[4],
                                                CUDNN_CROSS_CORRELATION, dnn_type<Computed<T>>));
    require_dnn(cudnnSetConvolutionGroupCount(windows_.get(), static_cast<int>(x[1] / weight[1])));
    require_dnn(cudnnSetConvolutionMathType(windows_.get(), math));

    std::array<cudnnConvolutionFwdAlgoPerf_t, 2 * CUDNN_CONVOLUTION_FWD_ALGO_COUNT> ways{};
    int count = 0;
    cudnnGetConvolutionForwardAlgorithm_v7(handle, in_.get(), filter_.get(), windows_.get(),
                                           out_.get(), static_cast<int>(ways.size()), &count,
                                           ways.data());
    for (const auto& way : std::span(ways).first(count)) {
      if (way.status == CUDNN_STATUS_SUCCESS && is_frugal(way.algo) &&
          cudnnGetConvolutionForwardWorkspaceSize(handle, in_.get(), filter_.get(), windows_.get(),
                                                  out_.get(), way.algo,
                                                  &workspace_bytes_) == CUDNN_STATUS_SUCCESS) {
        way_ = way.algo;
        break;
      }
    }
  }

  bool run(const Queue& queue, cudnnHandle_t handle, T* out, const T* x, const T* weight) const {
    if (!way_) return false;
    const Temporary<std::byte> workspace(queue, static_cast<std::int64_t>(workspace_bytes_));
    const Computed<T> one = 1;
    const Computed<T> zero = 0;
    require_dnn(cudnnConvolutionForward(handle, &one, in_.get(), x, filter_.get(), weight,
                                        windows_.get(), *way_, workspace.data(), workspace_bytes_,
                                        &zero, out_.get(), out));
    return true;
  }

 private:
  /// The others unfold the whole image, or take its Fourier transform.
  static bool is_frugal(cudnnConvolutionFwdAlgo_t way) {
    return way != CUDNN_CONVOLUTION_FWD_ALGO_GEMM && way != CUDNN_CONVOLUTION_FWD_ALGO_FFT &&
           way != CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING;
  }

  static std::array<int, 4> sizes_of(const Shape& shape) {
    std::array<int, 4> sizes{};
    std::copy(shape.begin(), shape.end(), sizes.begin());
    return sizes;
  }

  static std::shared_ptr<cudnnTensorStruct> images(const Shape& shape) {
    auto described = dnn_object(&cudnnCreateTensorDescriptor, &cudnnDestroyTensorDescriptor);
    const auto [batch, channels, height, width] = sizes_of(shape);
    require_dnn(cudnnSetTensor4dDescriptor(described.get(), CUDNN_TENSOR_NCHW, dnn_type<T>, batch,
                                           channels, height, width));
    return described;
  }

  std::shared_ptr<cudnnTensorStruct> in_;
  std::shared_ptr<cudnnTensorStruct> out_;
  std::shared_ptr<cudnnFilterStruct> filter_ =
      dnn_object(&cudnnCreateFilterDescriptor, &cudnnDestroyFilterDescriptor);
  std::shared_ptr<cudnnConvolutionStruct> windows_ =
      dnn_object(&cudnnCreateConvolutionDescriptor, &cudnnDestroyConvolutionDescriptor);
  std::optional<cudnnConvolutionFwdAlgo_t> way_;
  std::size_t workspace_bytes_ = 0;
};

/// The operands are row-major and aligned. False if cuDNN has no way.
template <class T>
bool conv_kernel(const Queue& queue, Operand<T> out, Operand<const T> x, Operand<const T> weight,
                 const WindowSteps& steps) {
  if (std::max({out.layout.size(), x.layout.size(), weight.layout.size()}) > Limits<int>::max())
    return false;
  const DespiteCapture allowed;
  const cudnnHandle_t handle = dnn_for(queue);
  const cudnnMathType_t math = Half<T> || tf32() ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH;
  const Shape& in = x.layout.shape();
  const Shape& size = weight.layout.shape();
  const auto ask = [&] {
    return Convolution<T>(handle, out.layout.shape(), in, size, steps, math);
  };
  return chosen_for<16>(
             {queue.ordinal(), math, in[0], in[1], in[2], in[3], size[0], size[1], size[2], size[3],
              steps[0], steps[1], steps[2], steps[3], steps[4], steps[5]},
             ask)
      .run(queue, handle, out.data, x.data, weight.data);
}

}  // namespace weft::detail::gpu
