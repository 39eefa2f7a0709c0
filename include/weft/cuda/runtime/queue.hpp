#pragma once

// Kernel launches. Each of weft's kernels is a function object, which `run_block` takes by value
// and calls in a block of `tuning::block_threads` threads.

#include <cstddef>
#include <cstdint>

#include "weft/backend/accelerator.hpp"
#include "weft/core/shape.hpp"
#include "weft/cuda/runtime/streams.hpp"
#include "weft/cuda/runtime/thresholds.hpp"

namespace weft::detail::gpu {

/// The blocks that a multiprocessor must have registers for, as in `__launch_bounds__`, or 0 to
/// leave that to the compiler.
template <class Body>
inline constexpr int resident_blocks = 0;

/// With `__grid_constant__`, taking the address of `body` does not copy it to each thread's stack.
template <class Body>
__global__ void __launch_bounds__(tuning::block_threads, resident_blocks<Body>)
    run_block(const __grid_constant__ Body body) {
  body(static_cast<std::int64_t>(blockIdx.x));
}

/// The block's dynamic shared memory.
template <class T>
__device__ T* shared_memory() {
  extern __shared__ uint4 weft_shared_memory[];
  return reinterpret_cast<T*>(weft_shared_memory);
}

/// Orders this thread's use of shared memory before the bulk copies and `wgmma` products that start
/// later. A barrier alone does not, since they reach shared memory through the asynchronous proxy.
__device__ inline void fence_async_proxy() {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

/// Launches through the driver API, which saves a tenth of a small op's time. If that fails, as on
/// a thread that has no context yet, nothing has run, and the caller tries the runtime API.
template <class Body>
bool launch_through_driver(unsigned blocks, unsigned shared_bytes, void** arguments,
                           cudaStream_t stream) {
  static const auto launch = driver_entry<decltype(cuLaunchKernel)>("cuLaunchKernel");
  static const auto kernel = [] {
    cudaKernel_t handle = nullptr;
    cudaGetKernel(&handle, run_block<Body>);
    return reinterpret_cast<CUfunction>(handle);
  }();
  return launch != nullptr && launch(kernel, blocks, 1, 1, tuning::block_threads, 1, 1,
                                     shared_bytes, stream, arguments, nullptr) == CUDA_SUCCESS;
}

/// A kernel with one thread for each item below `count`, which calls `body(item)`.
template <class Body>
struct EachItem {
  __device__ void operator()(std::int64_t block) const {
    const std::int64_t item = block * tuning::block_threads + threadIdx.x;
    if (item < count) body(item);
  }

  std::int64_t count;
  Body body;
};

/// The dynamic shared memory and the cluster size of a launch.
struct Resources {
  std::size_t shared_bytes = 0;
  /// The blocks in a thread block cluster, which run at once and can read one another's shared
  /// memory.
  int cluster = 1;
};

/// A stream to queue work on. The stream's GPU is the current one for as long as the queue exists.
class Queue {
 public:
  Queue(int ordinal, cudaStream_t stream)
      : Queue(ordinal, stream, working_stream(ordinal, stream)) {}

  /// The very stream that `id` was taken of, whichever thread asks.
  explicit Queue(const StreamId& id)
      : Queue(id.ordinal, static_cast<cudaStream_t>(id.handle),
              static_cast<cudaStream_t>(id.handle)) {}

  [[nodiscard]] StreamId id() const {
    const auto capture = capture_of(stream_);
    return {ordinal_, stream_, capture ? capture->id : 0, stream_ != named_stream_};
  }

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  /// The stream of the `Cuda` value, which differs from `stream()` while the default stream is
  /// redirected.
  [[nodiscard]] cudaStream_t named_stream() const { return named_stream_; }

  /// The most dynamic shared memory that a launch can ask for.
  [[nodiscard]] std::size_t most_shared_bytes() const {
    int bytes = 0;
    require_success(
        cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal_),
        "asking about the GPU");
    return static_cast<std::size_t>(bytes) - tuning::declared_shared_bytes;
  }

  /// The `compute_` architecture that this GPU's code for a kernel was compiled for, which may be
  /// older than the GPU.
  template <class Body>
  [[nodiscard]] int architecture_of() const {
    static thread_local int known_ordinal = -1;
    static thread_local int known = 0;
    if (known_ordinal != ordinal_) {
      cudaFuncAttributes attributes{};
      require_success(cudaFuncGetAttributes(&attributes, run_block<Body>), "loading a kernel");
      known = attributes.ptxVersion;
      known_ordinal = ordinal_;
    }
    return known;
  }

  /// Launches some blocks, in which every thread calls `body(block)`.
  template <class Body>
  void run_blocks(std::int64_t blocks, const Body& body, Resources resources = {}) const {
    if (blocks > Limits<int>::max())
      fail<DeviceError>("cuda: {} blocks are too many for a launch", blocks);
    const auto* const kernel = reinterpret_cast<const void*>(&run_block<Body>);
    if (resources.shared_bytes > tuning::unasked_shared_bytes) allow_most_shared_bytes(kernel);
    void* argument = const_cast<Body*>(&body);
    if (resources.cluster == 1 &&
        launch_through_driver<Body>(static_cast<unsigned>(blocks),
                                    static_cast<unsigned>(resources.shared_bytes), &argument,
                                    stream_)) {
      return;
    }
    launch(kernel, static_cast<unsigned>(blocks), resources, &argument);
  }

  /// Launches one thread for each item below `count`, which calls `body(item)`.
  template <class Body>
  void run_items(std::int64_t count, const Body& body) const {
    run_blocks(ceil_div(count, tuning::block_threads), EachItem<Body>{count, body});
  }

 private:
  Queue(int ordinal, cudaStream_t named, cudaStream_t working)
      : current_(ordinal), ordinal_(ordinal), named_stream_(named), stream_(working) {
    if (current_.status() == cudaSuccess) return;
    clear_last_error();
    fail<DeviceError>("cuda: GPU {} cannot be used: {}", ordinal,
                      cudaGetErrorString(current_.status()));
  }

  void allow_most_shared_bytes(const void* kernel) const {
    require_success(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         static_cast<int>(most_shared_bytes())),
                    "asking for shared memory");
  }

  void launch(const void* kernel, unsigned blocks, Resources resources, void** arguments) const {
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {static_cast<unsigned>(resources.cluster), 1, 1};
    const cudaLaunchConfig_t config{
        blocks,   tuning::block_threads,          resources.shared_bytes, stream_,
        &cluster, resources.cluster > 1 ? 1U : 0U};
    require_success(cudaLaunchKernelExC(&config, kernel, arguments), "launching a kernel");
  }

  CurrentGpu current_;
  int ordinal_;
  cudaStream_t named_stream_;
  cudaStream_t stream_;
};

}  // namespace weft::detail::gpu
