// `lazily` beside all else that uses a GPU: graphs, streams, threads, kernels of the user's own,
// and the pool of memory.

#include <stdexcept>
#include <thread>

#include "cuda/stream.hpp"
#include "weft/lazy.hpp"

namespace weft::test {
namespace {

Tensor<float> chain(const Tensor<float>& x) {
  const auto y = x * 2 + 1;
  return y - max(y * x, -1, keepdims);
}

Tensor<float> counting(const Cuda& device = {}) {
  return arange<float>(6000, device).reshape({20, 300});
}

TEST_CASE("a graph holds the kernels of lazily, whichever is inside the other") {
  const Stream stream;
  for (const Cuda& device : {Cuda{}, stream.device}) {
    auto x = counting(device);
    const auto feed = x.mutable_view();
    const auto program = [&] {
      auto y = x * 2 - max(x, 0);
      for (int step = 0; step < 3; ++step) y = chain(y * 0.001);
      return y;
    };
    Tensor<float> inner;
    Tensor<float> outer;
    const CudaGraph around(device, [&] { inner = lazily(program); });
    const auto inside = lazily([&] { return CudaGraph(device, [&] { outer = program(); }); });
    for (int round = 0; round < 2; ++round) {
      feed.assign(counting(device) - round);
      Cuda::empty_cache();
      around.launch();
      inside.launch();
      CHECK(identical(inner.to(Cpu{}), program().to(Cpu{})));
      CHECK(identical(outer.to(Cpu{}), program().to(Cpu{})));
    }
  }
}

TEST_CASE("a graph does not write over an input that died while it was recorded") {
  auto input = counting();
  Tensor<float> result;
  const CudaGraph graph(Cuda{}, [&] {
    result = lazily([&] {
      const auto total = sum(input * 0 + 1, 0);
      input = {};
      return counting() * total + 1;
    });
  });
  for (int round = 0; round < 2; ++round) {
    graph.launch();
    CHECK(identical(result, counting() * 20 + 1));
  }
}

TEST_CASE("ops that wait when a graph throws are discarded with it") {
  auto total = zeros<int>({100});
  lazily([&] {
    total += 1;
    const auto work = [&] {
      total += 10;
      throw std::runtime_error("stop");
    };
    CHECK_THROWS_AS(CudaGraph(Cuda{}, work), std::runtime_error);
    total += 2;
  });
  CHECK(sum(total).item() == 300);
}

TEST_CASE("a capture by hand that cuts through waiting ops is an error") {
  const Stream stream;
  const auto x = counting(stream.device);
  const auto begin_capture = [&] {
    auto y = x + 1;
    cudaStreamBeginCapture(stream.device.stream, cudaStreamCaptureModeGlobal);
    return y;
  };
  CHECK_THROWS_AS(lazily(begin_capture), DeviceError);
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(stream.device.stream, &graph) == cudaSuccess);
  cudaGraphDestroy(graph);
}

TEST_CASE("ops on two streams and on the CPU can take turns") {
  const Stream stream;
  const auto host = weft::arange<float>(60000).reshape({200, 300});
  const auto program = [&] {
    stream.delay();
    const auto first = chain(counting(stream.device));
    const auto on_cpu = host * 2 + 1;
    const auto second = chain(counting());
    const auto both = first.to(Cuda{}) * 3 + second;
    return ReadBack(both * 2 + on_cpu[Slice(0, 20)].to(Cuda{})).get();
  };
  CHECK(identical(lazily(program), program()));
}

TEST_CASE("another thread that reads a waiting tensor queues its work") {
  const auto x = counting();
  lazily([&] {
    const auto y = chain(x);
    weft::Tensor<float> seen;
    std::thread([&] { seen = y.to(Cpu{}); }).join();
    CHECK(identical(seen, chain(x.view().clone())));
  });
}

__global__ void add_first(View<float, Cuda> out, View<const float, Cuda> in) {
  out(0, 0) += in(0, 0);
}

TEST_CASE("a kernel of the user's own comes in its turn") {
  const auto program = [] {
    const auto source = counting() * 2 + 5;
    auto target = source * source + 1;
    const auto before = target * 3;
    add_first<<<1, 1>>>(target.mutable_view(), source.view());
    return target * 2 + before;
  };
  CHECK(identical(lazily(program), program()));
}

TEST_CASE("a bad divisor throws at its own statement") {
  const auto x = arange<int>(100);
  int reached = 0;
  const auto program = [&] {
    const auto divisor = x * 2 - 14;
    reached = 1;
    auto quotient = x / divisor;
    reached = 2;
    return quotient;
  };
  CHECK_THROWS_AS(lazily(program), ValueError);
  CHECK(reached == 1);
}

/// The most bytes that weft's pool has lent while `f` ran.
template <class F>
u64 peak_of(F f) {
  const auto probe = empty<u8>({4 << 20});
  CUmemoryPool pool = nullptr;
  detail::gpu::driver_entry<decltype(cuPointerGetAttribute)>("cuPointerGetAttribute")(
      &pool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, reinterpret_cast<CUdeviceptr>(probe.data()));
  Cuda{}.synchronize();
  u64 bytes = 0;
  REQUIRE(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &bytes) == cudaSuccess);
  f();
  Cuda{}.synchronize();
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &bytes);
  return bytes;
}

TEST_CASE("a long loop takes no more memory than it does eagerly") {
  const auto program = [] {
    auto u = ones<float>({1024, 1024});
    for (int step = 0; step < 300; ++step) u = u * 0.5 + roll(u, 1, 0) * 0.25;
  };
  CHECK(peak_of([&] { lazily(program); }) <= peak_of(program));
}

TEST_CASE("a warm lazily allocates nothing") {
  const auto x = counting();
  const auto program = [&] { return lazily([&] { return chain(x); }); };
  for (int warming = 0; warming < 2; ++warming) program();
  const NoAllocationScope scope;
  CHECK_NOTHROW(program());
}

TEST_CASE("positions beyond 32 bits are reached") {
  constexpr i64 count = (i64{1} << 32) + 6;
  const auto bytes = weft::arange<u8>(2, Cuda{}).expand({count / 2, 2});
  CHECK(lazily([&] { return sum(bytes * 3 + 1); }).item() == count / 2 * 5);
}

}  // namespace
}  // namespace weft::test
