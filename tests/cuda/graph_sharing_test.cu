// What a graph shares with the rest of a program: generators, threads and other libraries' memory.

#include <atomic>
#include <functional>
#include <future>
#include <optional>
#include <thread>
#include <vector>

#include "cuda/stream.hpp"
#include "weft/fft.hpp"
#include "weft/interop/dlpack.hpp"
#include "weft/linalg/solvers.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

bool are_distinct(const std::vector<Tensor<u64>>& draws) {
  const auto all_draws = cat(draws);
  return unique(all_draws).size() == all_draws.size();
}

TEST_CASE("each launch draws afresh, and overlaps no other draw of the generator") {
  const Stream stream;
  for (const Cuda& device : {Cuda{}, stream.device}) {
    std::optional<Philox> random(7);
    Philox twin = *random;
    Tensor<u64> first;
    Tensor<u64> second;
    Tensor<u64> other;
    const CudaGraph graph(device, [&] {
      first = random_bits(*random, {1001}, device);
      second = random_bits(*random, {50}, device);
    });
    const CudaGraph other_graph(device, [&] { other = random_bits(*random, {1001}, device); });
    std::vector<Tensor<u64>> draws;
    for (int round = 0; round < 5; ++round) {
      graph.launch();
      other_graph.launch();
      if (round == 0) CHECK(identical(first.to(Cpu{}), random_bits(twin, {1001})));
      if (round == 3) random.reset();
      if (random) draws.push_back(random_bits(*random, {5000}, device));
      draws.insert(draws.end(), {first.clone(), second.clone(), other.clone()});
    }
    CHECK(are_distinct(draws));
  }
}

TEST_CASE("every kind of draw is fresh at each launch") {
  Philox random(1);
  const auto halves = full<float>({300}, 0.5);
  const auto rows = arange<float>(300);
  const std::vector<std::function<Tensor<float>()>> kinds{
      [&] { return uniform<float>(random, {300}); },
      [&] { return normal<float>(random, {300}); },
      [&] { return cast<float>(integers<int>(random, {300}, 0, 9)); },
      [&] { return cast<float>(bernoulli(random, {300}, 0.5, Cuda{})); },
      [&] { return cast<float>(bernoulli(random, halves)); },
      [&] { return cast<float>(categorical(random, halves, 300)); },
      [&] { return permutation(random, rows); },
      [&] {
        static Philox seeded_on_first_use(2);
        return uniform<float>(seeded_on_first_use, {300});
      }};
  Tensor<float> result;
  for (const auto& kind : kinds) {
    const CudaGraph graph(Cuda{}, [&] { result = kind(); });
    graph.launch();
    const auto before = result.clone();
    graph.launch();
    CHECK(count_nonzero(result != before).item() > 100);
  }
}

TEST_CASE("a stream that is captured by hand draws afresh too") {
  const Stream stream;
  Philox random(1);
  REQUIRE(cudaStreamBeginCapture(stream.device.stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  const auto result = random_bits(random, {100}, stream.device);
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(stream.device.stream, &graph) == cudaSuccess);
  cudaGraphExec_t ready = nullptr;
  REQUIRE(cudaGraphInstantiate(&ready, graph, 0) == cudaSuccess);
  std::vector<Tensor<u64>> draws;
  for (int round = 0; round < 3; ++round) {
    cudaGraphLaunch(ready, stream.device.stream);
    draws.push_back(result.clone());
  }
  cudaGraphExecDestroy(ready);
  cudaGraphDestroy(graph);
  CHECK(are_distinct(draws));
}

TEST_CASE("a GPU shuffles as the host does") {
  for (const i64 count : {0, 1, 2, 3, 64, 1000, 300'001}) {
    Philox random(static_cast<u64>(count));
    Philox twin = random;
    CHECK(identical(permutation(random, count, Cuda{}), permutation(twin, count)));
    CHECK(random == twin);
  }
}

TEST_CASE("another thread runs its ops while a graph is recorded") {
  const Stream stream;
  const auto x = arange<float>(8);
  const auto square = eye<double>(40) * 4;
  i64 new_length = 100'003;
  const std::vector<std::function<double()>> jobs{
      [&] { return sum(x + 1).item() / 9; },
      [&] { return mean(full<float>({5'000'000}, 4)).item(); },
      [&] { return matmul(square, square)(3, 3) / 4; },
      [&] { return 1 / linalg::inv(square)(3, 3); },
      [&] { return linalg::eigh(square).eigenvalues(0); },
      [&] { return linalg::svd(square).s(0); },
      [&] { return -linalg::qr(-square).r(0, 0); },
      [&] { return linalg::cholesky(square)(1, 1) * 2; },
      [&] { return fft::rfft(x.narrow(0, 4, 1), {.n = ++new_length})(0).real(); },
      [&] {
        return nn::conv2d(ones<float>({8, 4, 300, 300}), ones<float>({64, 4, 3, 3}))(0, 0, 0, 0) /
               9;
      },
      [&] { return from_dlpack<float>(to_dlpack(x), Cuda{})(4); },
      [&] { return Cuda::empty_cache(), x(4); },
      [&] {
        Tensor<float> own;
        CudaGraph(Cuda{}, [&] { own = x * 2; }).launch();
        return own(2);
      }};
  for (const Cuda& device : {Cuda{}, stream.device}) {
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      CAPTURE(job);
      auto total = zeros<float>({8}, device);
      const CudaGraph graph(device, [&] {
        total += 1;
        CHECK(std::abs(std::async(std::launch::async, jobs[job]).get() - 4) < 1e-4);
        total += 2;
      });
      graph.launch();
      CHECK(sum(total).item() == 24);
    }
  }
}

TEST_CASE("a busy thread and many recordings do not disturb each other") {
  std::atomic<bool> is_done{false};
  auto busy = std::async(std::launch::async, [&] {
    bool is_right = true;
    while (!is_done) is_right &= sum(ones<int>({400'000}) + 1).item() == 800'000;
    return is_right;
  });
  auto total = zeros<int>({8});
  for (int round = 0; round < 100; ++round)
    CHECK_NOTHROW(CudaGraph(Cuda{}, [&] { total += 1; }).launch());
  is_done = true;
  CHECK(busy.get());
  CHECK(sum(total).item() == 800);
}

TEST_CASE("memory from DLPack that ends during a recording lasts as long as the graph") {
  static int deletions = 0;
  static void (*own_deleter)(DLManagedTensor*) = nullptr;
  const Stream stream;
  for (const Cuda& device : {Cuda{}, stream.device}) {
    for (const bool is_on_other_thread : {false, true}) {
      DLManagedTensor* const managed = to_dlpack(full<int>({1000}, 2, device));
      deletions = 0;
      own_deleter = std::exchange(managed->deleter, [](DLManagedTensor* ended) {
        ++deletions;
        own_deleter(ended);
      });
      auto imported = from_dlpack<int>(managed, device);
      Tensor<int> result;
      {
        const CudaGraph graph(device, [&] {
          result = imported * 3;
          std::async(is_on_other_thread ? std::launch::async : std::launch::deferred, [&] {
            imported = {};
          }).get();
        });
        const auto would_reuse_its_memory = full<int>({1000}, 50, device);
        graph.launch();
        CHECK(sum(result).item() == 6000);
        CHECK(deletions == 0);
      }
      device.synchronize();
      CHECK(deletions == 1);
    }
  }
}

TEST_CASE("an export, a loan, a read-back or a graph may end during a recording") {
  const Stream stream;
  const Stream lender;
  for (const Cuda& device : {Cuda{}, stream.device}) {
    DLManagedTensor* const managed = to_dlpack(full<int>({1000}, 2, device));
    const auto consumed = borrow(
        View<const int, Cuda>(static_cast<int*>(managed->dl_tensor.data), {1000}, {1}, device));
    auto borrowed = full<int>({1000}, 5, lender.device).to(device);
    auto lent = full<int>({1000}, 5, device).to(lender.device);
    std::optional<ReadBack<int>> read_back(borrowed);
    std::optional<CudaGraph> older(std::in_place, device, [&] { return borrowed + 1; });
    Tensor<int> result;
    const CudaGraph graph(device, [&] {
      result = consumed + borrowed;
      managed->deleter(managed);
      borrowed = {};
      lent = {};
      read_back.reset();
      older.reset();
      Cuda::empty_cache();
    });
    const auto would_reuse_one = full<int>({1000}, 50, device);
    const auto would_reuse_the_other = full<int>({1000}, 50, lender.device);
    lender.device.synchronize();
    graph.launch();
    CHECK(sum(result).item() == 7000);
  }
  Cuda::empty_cache();
}

TEST_CASE("an export that ends waits for the consumer, and spoils no capture of another's") {
  const Stream consumer;
  const Stream captured;
  DLManagedTensor* const managed = to_dlpack(ones<int>({10}));
  consumer.delay();
  REQUIRE(cudaStreamBeginCapture(captured.device.stream, cudaStreamCaptureModeGlobal) ==
          cudaSuccess);
  managed->deleter(managed);
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(captured.device.stream, &graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  CHECK_FALSE(consumer.is_busy());
}

TEST_CASE("plans and handles go with the cache, but for those that a graph uses") {
  const auto has_blas_handle = [] {
    auto& list = detail::gpu::KeptList::of<cublasContext>();
    auto taken = list.take([](const auto& /*entry*/) { return true; });
    const bool is_there = !taken.empty();
    list.put_back(taken);
    return is_there;
  };
  const auto x = ones<c128>({1'000'003});
  const auto square = ones<float>({64, 64});
  Tensor<c128> spectrum;
  Tensor<float> product;
  const auto work = [&] {
    spectrum = fft::fft(x);
    product = matmul(square, square);
  };
  std::thread(work).join();
  {
    const CudaGraph graph(Cuda{}, work);
    Cuda::empty_cache();
    CHECK(has_blas_handle());
    graph.launch();
    CHECK(std::abs(spectrum(0) - 1'000'003.0) < 1e-6);
    CHECK(product(0, 0) == 64);
  }
  Cuda::empty_cache();
  CHECK_FALSE(has_blas_handle());
  CHECK(WEFT_ERROR(DeviceError, CudaGraph(Cuda{}, work)).starts_with("fft: it cannot be captured"));
}

}  // namespace
}  // namespace weft::test
