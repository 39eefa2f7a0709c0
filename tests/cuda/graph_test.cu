#include "cuda/stream.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

/// Something of each family of kernels, with a result whose shape does not depend on data.
Tensor<float> many_ops(const Tensor<float>& x, const Tensor<i64>& rows) {
  const Cuda& device = x.device();
  Philox random(3);
  const auto weight = normal<float>(random, {x.size(1), x.size(1)}, 0, 1, device);
  auto y = softmax(nn::linear(select(x, 0, rows), weight, weight.slice({0})));
  y += cumsum(sort(y), 1) + matmul(y, weight) + weft::ones<float>({40'000}).to(device).slice({7});
  y = scatter_add(std::move(y), 0, rows.unsqueeze(1).expand(y.shape()) % 3, y * 2);
  y += nn::attention(y, y, y) + cast<float>(rows / (rows + 1)).unsqueeze(1);
  const auto line = tile(y.flatten(), {40});
  return cat(
      {topk(line, 5).values, median(line, 0, keepdims), var(y, 0), pad(cumsum(line), {{1, 1}})});
}

TEST_CASE("a graph reads new inputs and gives what the ops give") {
  const Stream stream;
  for (const Cuda& device : {Cuda{}, stream.device}) {
    Philox random(1);
    auto x = normal<float>(random, {30, 32}, 0, 1, device);
    auto rows = integers<i64>(random, {9}, 0, 30, device);
    Tensor<float> result;
    const CudaGraph graph(device, [&] { result = many_ops(x, rows); });
    for (int round = 0; round < 3; ++round) {
      graph.launch();
      CHECK(identical(result.to(Cpu{}), many_ops(x, rows).to(Cpu{})));
      x.mutable_view().assign(normal<float>(random, x.shape(), 0, 1, device));
      rows.mutable_view().assign(integers<i64>(random, {9}, 0, 30, device));
      Cuda::empty_cache();
    }
  }
}

TEST_CASE("recording runs nothing, and what a graph reads lasts as long as it does") {
  auto total = zeros<int>({1000});
  auto step = full<int>({1000}, 2);
  const CudaGraph graph(Cuda{}, [&] { total += std::exchange(step, {}); });
  const auto would_reuse_its_memory = full<int>({1000}, 50);
  CHECK(sum(total).item() == 0);
  graph.launch();
  graph.launch();
  CHECK(sum(total).item() == 4000);
}

TEST_CASE("a stream can be captured by hand") {
  const Stream stream;
  const auto x = arange<float>(3'000'000, stream.device);
  REQUIRE(cudaStreamBeginCapture(stream.device.stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  const auto result = max(take(x + 1, arange<int>(10, stream.device)));
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(stream.device.stream, &graph) == cudaSuccess);
  cudaGraphExec_t ready = nullptr;
  REQUIRE(cudaGraphInstantiate(&ready, graph, 0) == cudaSuccess);
  cudaGraphDestroy(graph);
  cudaGraphLaunch(ready, stream.device.stream);
  cudaGraphExecDestroy(ready);
  CHECK(result.item() == 10);
}

TEST_CASE("an op that cannot be captured names itself, and leaves the stream usable") {
  const auto x = arange<int>(10);
  const auto refusal = [](auto work) { return WEFT_ERROR(DeviceError, CudaGraph(Cuda{}, work)); };
  CHECK(refusal([&] { return mask_select(x, x > 3); }) ==
        "mask_select: it cannot be captured in a graph, since the host must wait for it");
  CHECK(refusal([&] { return argwhere(x); }).starts_with("argwhere: it cannot be captured"));
  CHECK(refusal([&] { return unique(x); }).starts_with("unique: it cannot be captured"));
  CHECK(refusal([&] { return bincount(x); }).starts_with("bincount: it cannot be captured"));
  CHECK(refusal([&] { return sum(x).item(); }).starts_with("item: it cannot be captured"));
  CHECK(refusal([&] { return x.to(Cpu{}); }).starts_with("to: it cannot be captured"));
  CHECK(refusal([] { Cuda{}.synchronize(); }).starts_with("synchronize: it cannot be captured"));
  CHECK(refusal([] { CudaGraph(Cuda{}, [] {}); }).starts_with("CudaGraph: it cannot be captured"));
  CHECK(refusal([&] {
          return dawdle<1><<<1, 1>>>(), x + 1;
        }).starts_with("CudaGraph: CUDA has refused"));
  CHECK(sum(x).item() == 45);

  Tensor<i64> total;
  const CudaGraph graph(Cuda{}, [&] {
    CHECK_THROWS_AS(argwhere(x), DeviceError);
    total = sum(x * 2);
  });
  graph.launch();
  CHECK(total.item() == 90);
}

TEST_CASE("a graph's bad index is thrown at the next wait, once") {
  const auto x = arange<int>(10);
  auto index = full<int>({1}, 10);
  Tensor<int> picked;
  const CudaGraph graph(Cuda{}, [&] { picked = select(x, 0, index); });
  graph.launch();
  CHECK(WEFT_ERROR(IndexError, Cuda{}.synchronize()) ==
        "select: index 10 is out of range for axis 0 of size 10");
  index.mutable_view().fill(-1);
  graph.launch();
  CHECK(picked.item() == 9);
}

TEST_CASE("deferred checks do not wait, and throw later") {
  const Stream stream;
  const auto x = arange<int>(10, stream.device);
  const auto bad = x * 1000 - 5000;
  const auto later = [&]<class E>(E /*kind*/, auto op) {
    const DeferredChecks deferred;
    static_cast<void>(op(x % 3 + 1));  // Loading a kernel for the first time may wait.
    stream.delay();
    static_cast<void>(op(bad));
    CHECK(stream.is_busy());
    return WEFT_ERROR(E, stream.device.synchronize());
  };
  const IndexError of_index("");
  CHECK(later(of_index, [&](auto i) { return gather(x, 0, i); }).starts_with("gather: index"));
  CHECK(later(of_index, [&](auto i) {
          return scatter_add(x, 0, i, x);
        }).starts_with("scatter_add: index"));
  CHECK(later(of_index, [&](auto i) { return scatter(x, 0, i, x); }).starts_with("scatter: index"));
  CHECK(later(of_index, [&](auto i) {
          return gather_nd(x, i.unsqueeze(1));
        }).starts_with("gather_nd: "));
  CHECK(later(ValueError(""), [&](auto i) { return x / i; }).starts_with("operator/: "));
  CHECK_THROWS_AS(gather(x, 0, bad), IndexError);
  CHECK(sum(x).item() == 45);
}

TEST_CASE("a pinned tensor's upload does not wait, and a write in the meantime does not show") {
  const Stream stream;
  const auto expected = weft::arange<int>(3'000'000);
  auto host = pinned(expected);
  CHECK(is_pinned(host));
  CHECK_FALSE(is_pinned(expected));
  CHECK(pinned(host).data() == host.data());
  static_cast<void>(host.to(stream.device));
  stream.delay();
  const auto uploaded = host.to(stream.device);
  CHECK(stream.is_busy());
  host.mutable_view().fill(-1);
  CHECK(identical(uploaded.to(Cpu{}), expected));
  CHECK(empty_pinned<float>({0, 3}).to(stream.device).shape() == Shape{0, 3});
}

}  // namespace
}  // namespace weft::test
