#include <thread>
#include <utility>

#include "cuda/stream.hpp"
#include "weft/interop/dlpack.hpp"
#include "weft/linalg.hpp"

namespace weft::test {
namespace {

TEST_CASE("tensors move between any two devices") {
  const auto host = weft::arange<int>(6).reshape({2, 3}).transpose();
  CHECK(identical(host.to(Cuda{}).flip(0).to(Reference{}).to(Cuda{}).to(Cpu{}), host.flip(0)));
  const auto total = [&](auto device) { return sum(host.to(device)).item(); };
  for (const char* name : {"cpu", "cuda", "cuda:0"}) CHECK(with_device(name, total) == 15);
  CHECK(WEFT_ERROR(DeviceError, with_device("cuda:99", total))
            .starts_with("with_device: there is no 'cuda:99'"));
}

TEST_CASE("no GPU, no memory and mixed devices throw, and leave the library usable") {
  const auto x = ones<float>({3});
  const Stream other;
  CHECK(WEFT_ERROR(DeviceError, x.to(Cuda{99})) ==
        "cuda: GPU 99 cannot be used: invalid device ordinal");
  CHECK(WEFT_ERROR(DeviceError, zeros<float>({i64{1} << 40})) ==
        "cuda: allocating 4398046511104 bytes failed: out of memory");
  const auto elsewhere = borrow(View<const float, Cuda>(x.data(), {3}, {1}, Cuda{1}));
  CHECK(WEFT_ERROR(DeviceError, x + elsewhere) ==
        "operator+: the operands are on different devices");
  CHECK_THROWS_AS(x + x.to(other.device), DeviceError);
  CHECK(sum(x + x).item() == 6);
}

TEST_CASE("a NoAllocationScope lets a warm loop run, and refuses to grow the pool or to pin") {
  Cuda::empty_cache();
  auto level = zeros<float>({512, 1024});
  const auto step = [&] { level = level * 0.5F + softmax(level, 1); };
  step();
  step();
  {
    const NoAllocationScope scope;
    for (int round = 0; round < 50; ++round) step();
    CHECK(WEFT_ERROR(AllocationError, exp(level.expand({512, 512, 1024})))
              .starts_with("exp: it would ask the system for 1073741824 bytes"));
    CHECK_THROWS_AS(empty_pinned<float>({1 << 20}), AllocationError);
  }
  CHECK(near(sum(level, 1), full<float>({512}, 2), 1e-5));
}

TEST_CASE("another GPU's context is put over the thread's own, and taken off again") {
  const auto current = [] {
    CUcontext context = nullptr;
    detail::gpu::driver_entry<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&context);
    return context;
  };
  Tensor<int> x;
  bool had_context = false;
  bool has_context = true;
  std::thread([&] {
    {
      const detail::gpu::PushedContext pushed(0);
      had_context = current() != nullptr;
      x = arange<int>(3) + 1;
    }
    has_context = current() != nullptr;
  }).join();
  CHECK(had_context);
  CHECK_FALSE(has_context);
  CHECK(is(x, {1, 2, 3}));
}

TEST_CASE("an upload has read its source when it returns") {
  const Stream stream;
  for (const i64 count : {1, 1001, 7000, 3000000}) {
    auto host = weft::arange<int>(count);
    stream.delay();
    const auto uploaded = host.to(stream.device);
    host.mutable_view().fill(-1);
    CHECK(identical(uploaded.to(Cpu{}), weft::arange<int>(count)));
  }
}

TEST_CASE("products on two streams do not disturb each other") {
  const Stream first;
  const Stream second;
  Philox random(1);
  const auto a = weft::uniform<float>(random, {64, 100000});
  const auto on_first = a.to(first.device);
  const auto on_second = (a * 2).to(second.device);
  const auto alone = matmul(on_first, on_first.transpose()).to(Cpu{});
  first.delay();
  second.delay();
  const auto one = matmul(on_first, on_first.transpose());
  const auto other = matmul(on_second, on_second.transpose());
  CHECK(identical(one.to(Cpu{}), alone));
  CHECK(identical(other.to(Cpu{}), alone * 4));
}

TEST_CASE("a mask selects from a broadcast that would not fit the GPU as a copy") {
  constexpr i64 n = 120000;
  const auto line = arange<double>(n);
  const auto picked = mask_select(line.expand({n, n}), line == 7);
  CHECK(is(picked, full<double>({n}, 7)));
}

TEST_CASE("another thread can start with an op") {
  auto x = ones<int>({3});
  x += 1;
  std::thread([&] { x += 1; }).join();
  CHECK(is(x, {3, 3, 3}));
}

TEST_CASE("ops and a read-back do not wait for the stream") {
  const Stream stream;
  const auto work = [&] {
    return ReadBack(sort(cumsum(exp(arange<float>(5000, stream.device) * 0)), 0, descending));
  };
  static_cast<void>(work().get());  // Loading a kernel for the first time may wait.
  stream.delay();
  const auto pending = work();
  CHECK(stream.is_busy());
  CHECK(!pending.is_ready());
  CHECK(pending.get()(0) == 5000);
  CHECK(pending.is_ready());
}

TEST_CASE("a buffer that another stream uses is not read early, written to, or freed early") {
  const Stream first;
  const Stream second;
  for (const i64 size : {1000, 1000, 5'000'000}) {
    first.delay();
    auto made = full<int>({size}, 7, first.device);
    second.delay();
    second.delay();
    const auto doubled = [&] {
      const auto shared = made.to(second.device);
      CHECK(shared.data() == made.data());
      return shared * 2;
    }();
    made += 1;
    made = {};
    const auto reuses_memory = zeros<int>({size}, first.device);
    CHECK(all(doubled == 14).item());
  }
}

TEST_CASE("float scatters are atomic, unless they are asked to be deterministic") {
  Philox random(1);
  const auto values = normal<float>(random, {20000, 12});
  const auto rows = integers<int>(random, {20000}, 0, 5);
  const auto cells = integers<int>(random, values.shape(), 0, 5);
  const auto start = zeros<float>({5, 12});
  const auto in_order = select_add(start, 0, rows, values);
  CHECK(agrees(WEFT_OP(select_add), start, 0, rows, values));
  Cuda::set_deterministic(false);
  CHECK(allclose(select_add(start, 0, rows, values), in_order, 0, 0.01));
  CHECK(agrees(WEFT_OP(scatter_add), start, 0, cells, round(values * 4) + 0));
  CHECK(agrees(WEFT_OP(scatter_max), start, 0, cells, values));
  CHECK(agrees(WEFT_OP(scatter_min), cast<float16>(start), 0, cells, cast<float16>(values)));
  CHECK(WEFT_ERROR(IndexError, select_add(start, 0, rows * 1'000'000'000 % 7 + 5, values))
            .starts_with("select_add: index"));
  Cuda::set_deterministic(true);
}

TEST_CASE("atomic sums keep subnormal terms and totals") {
  constexpr float tiny = 1e-40F;
  constexpr float least = std::numeric_limits<float>::min();
  Cuda::set_deterministic(false);
  for (const i64 count : {4, 4096, 1 << 18}) {
    const i64 places = count == 4 ? 1 : count / 64;
    const auto index = arange<i64>(count) % places;
    CHECK(
        agrees(WEFT_OP(scatter_add), zeros<float>({places}), 0, index, full<float>({count}, tiny)));
  }
  const Tensor<float> start{{tiny, tiny, 0, 1, least * 1.5F, 1, 1, 1}};
  for (const Tensor<float>& row : {Tensor<float>{{0, 1, 0, 2, -least, 1, 1, 1}},
                                   Tensor<float>{{tiny, -tiny, tiny, tiny, 0, 0, 0, 0}}}) {
    CHECK(agrees(WEFT_OP(select_add), start, 0, zeros<int>({3}), row.expand({3, 8})));
    CHECK(agrees(WEFT_OP(scatter_add), start, 0, zeros<int>({1, 8}), row));
  }
  Cuda::set_deterministic(true);
}

TEMPLATE_TEST_CASE("float sums are within the stated share of their terms' magnitudes", "", float,
                   double) {
  const double tolerance = std::is_same_v<TestType, float> ? 1e-5 : 1e-13;
  Philox random(2);
  const auto x = normal<TestType>(random, {300, 5000}, 1);
  const auto is_within = [&](const auto& op) {
    return all(abs(op(x) - op(x.to(Cpu{})).to(Cuda{})) <= op(abs(x)) * tolerance).item();
  };
  CHECK(is_within([](const auto& t) { return sum(t); }));
  CHECK(is_within([](const auto& t) { return mean(t, 0); }));
  CHECK(is_within([](const auto& t) { return cumsum(t); }));
  CHECK(is_within([](const auto& t) { return matmul(t, t.transpose()); }));
}

TEMPLATE_TEST_CASE("copies through shared memory agree with the reference", "", u8, i16, float,
                   double) {
  Samples samples;
  for (const Shape& shape : {Shape{2, 5003, 3}, Shape{1, 4096, 8}, Shape{3, 130, 67},
                             Shape{1, 64, 256}, Shape{2, 20, 9}}) {
    const auto turned = samples.tensor<TestType>(shape).clone().transpose();
    CHECK(is(turned.clone(), turned));
  }
}

TEST_CASE("tensors of over 2^32 elements") {
  std::size_t free_bytes = 0;
  std::size_t all_bytes = 0;
  cudaMemGetInfo(&free_bytes, &all_bytes);
  if (free_bytes < std::size_t{20} << 30U) {
    skip("this GPU lacks 20 GiB of free memory");
    return;
  }
  constexpr i64 side = 66000;
  auto t = zeros<u8>({side, side});
  t.set({-1, -2}, 9);
  CHECK(count_nonzero(t + ones<u8>({side})).item() == side * side);
  CHECK(argmax(t).item() == side * side - 2);
  CHECK(is(argwhere(t.transpose()), {{side - 2, side - 1}}));
  CHECK(is(mask_select(t, t > 0), {9}));
  CHECK(sum(t, 0)(-2) == 9);
  CHECK(take(t, Tensor<i64>{side * side - 2}).item() == 9);
  CHECK(cat({t, t})(-1, -2) == 9);
  t = scatter_add(std::move(t), 0, full<int>({1, 1}, -1), 1);
  CHECK(t(-1, -2) == 10);
  t = {};
  Cuda::empty_cache();
}

__global__ void probe(View<const int, Cuda> in, View<int, Cuda> out) {
  out.write({0}, in.read({1, 0}));
  out.write({1}, in.read_checked({-1, 0}));
  out.write({2}, in.read_masked({0, 2}, -7));
  out.write({3}, out.write_checked({5}, 1) ? 1 : 2);
  out.as_linear_slice(4, 99)[0] = static_cast<int>(in.size(-1) + in.size());
}

TEST_CASE("a view works in a user's kernel") {
  auto out = zeros<int>({5});
  const auto in = Tensor<int>{{1, 2}, {3, 4}}.transpose();
  probe<<<1, 1>>>(in.view(), out.mutable_view());
  CHECK(is(out, {2, 0, -7, 2, 6}));
}

// A trap ends the process's use of the GPU, so this runs only when it is named.
TEST_CASE("what would throw traps in a kernel", "[.trap]") {
  auto out = zeros<int>({2});
  const auto probed = ones<int>({2, 2});
  probe<<<1, 1>>>(probed.view(), out.mutable_view());
  CHECK_THROWS_AS(Cuda{}.synchronize(), DeviceError);
}

TEST_CASE("DLPack carries tensors on a GPU") {
  auto t = arange<float>(6).reshape({2, 3}).transpose();
  const float* const memory = t.view().data();
  CHECK(origin_of(from_dlpack<float>(to_dlpack(t), Cuda{})) != memory);
  CHECK(WEFT_ERROR(DeviceError, from_dlpack(to_dlpack(t))) ==
        "from_dlpack: device type 2 is not host memory");
  CHECK(WEFT_ERROR(DeviceError, from_dlpack<float>(to_dlpack(t), Cuda{1})) ==
        "from_dlpack: device 0 of type 2 is not GPU 1");
  CHECK_THROWS_AS(from_dlpack<int>(to_dlpack(t), Cuda{}), ValueError);
  const auto back = from_dlpack<float>(to_dlpack(std::move(t)), Cuda{});
  CHECK(back.view().data() == memory);
  CHECK(is(back + 1, {{1, 4}, {2, 5}, {3, 6}}));
}

}  // namespace
}  // namespace weft::test
