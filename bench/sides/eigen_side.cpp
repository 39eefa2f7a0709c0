// The scoreboard in Eigen's Tensor module, on one thread and on a pool. Its argument is n.
// The module has no mask selection, argwhere, gather or scatter.

#define EIGEN_USE_THREADS

#include <array>
#include <thread>
#include <unsupported/Eigen/CXX11/Tensor>

#include "harness.hpp"

namespace bench {
namespace {

using Eigen::Index;

template <class T, int Rank = 2>
using Tensor = Eigen::Tensor<T, Rank, Eigen::RowMajor>;

template <class E, class Traits = Eigen::internal::traits<std::remove_cvref_t<E>>>
using ResultOf = Tensor<std::remove_const_t<typename Traits::Scalar>, Traits::NumDimensions>;

// An axis known at compile time lets Eigen pick its best reduction.
template <Index Axis>
using Along = Eigen::IndexList<Eigen::type2index<Axis>>;

template <class T, class Source, class... Sizes>
auto tensor_of(const std::vector<Source>& values, Sizes... sizes) {
  Tensor<T, sizeof...(Sizes)> result(sizes...);
  std::transform(values.begin(), values.end(), result.data(),
                 [](Source v) { return static_cast<T>(v); });
  return result;
}

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  const Index n = std::stol(arguments[0]);
  const auto floats = [](Stream stream, Index rows, Index cols) {
    return tensor_of<float>(uniform(stream, rows * cols), rows, cols);
  };
  const auto x = floats(Stream::x, n, n);
  const auto y = floats(Stream::y, n, n);
  const auto row = floats(Stream::row, 1, n);
  const auto col = floats(Stream::col, n, 1);
  const auto x4 = floats(Stream::x4, n * n / 4, 4);
  const auto s4 = floats(Stream::s4, n * n / 4, 1);
  const auto k = tensor_of<int>(below(Stream::k, n * n, 1000), n, n);
  const auto l = tensor_of<int>(below(Stream::l, n * n, 1000), n, n);
  const auto m = tensor_of<bool>(below(Stream::m, n * n, 2), n, n);
  const auto m2 = tensor_of<bool>(below(Stream::m2, n * n, 2), n, n);
  const auto nothing = tensor_of<bool>(below(Stream::m, n * n, 1), n, n);
  const auto img = tensor_of<std::uint8_t>(below(Stream::img, n * n * 3, 256), n, n, Index{3});
  const int by = divisor();

  Eigen::IndexList<Index, Eigen::type2index<1>> down;
  down.set(0, n);
  Eigen::IndexList<Eigen::type2index<1>, Index> across;
  across.set(1, n);
  const Eigen::IndexList<Eigen::type2index<1>, Eigen::type2index<4>> four_across;

  const auto threads = static_cast<int>(std::thread::hardware_concurrency());
  Eigen::ThreadPool pool(threads);
  const Eigen::ThreadPoolDevice device(&pool, threads);

  Suite suite;
  // An expression refers to its temporaries, so each case hands it to `run` where it is written.
  const auto add = [&](const std::string& name, auto op) {
    const auto alone = [op] { return op([](const auto& e) { return ResultOf<decltype(e)>(e); }); };
    suite.add(name.c_str(), alone);
    suite.add((name + "/pool").c_str(), [&device, op, sizes = alone().dimensions()] {
      return op([&](const auto& e) {
        ResultOf<decltype(e)> result(sizes);
        result.device(device) = e;
        return result;
      });
    });
  };
  add("add", [&](auto run) { return run(x + y); });
  add("add_row", [&](auto run) { return run(x + row.broadcast(down)); });
  add("greater_scalar", [&](auto run) { return run(x > 0.5F); });
  add("equal_i32", [&](auto run) { return run(k.operator==(l)); });
  add("tad_rows", [&](auto run) { return run(x > col.broadcast(across)); });
  add("tad_cols", [&](auto run) { return run(x > row.broadcast(down)); });
  add("tad_short", [&](auto run) { return run(x4 > s4.broadcast(four_across)); });
  add("bool_and", [&](auto run) { return run(m && m2); });
  add("bool_to_f32", [&](auto run) { return run(m.cast<float>()); });
  add("mask_where", [&](auto run) { return run(m.select(y, x)); });
  add("mask_fill", [&](auto run) { return run(m.select(x.constant(0), x)); });
  add("cat_dim1", [&](auto run) { return run(x.concatenate(y, 1)); });
  add("slice_step2", [&](auto run) { return run(x.stride(std::array<Index, 2>{1, 2})); });
  add("transpose", [&](auto run) { return run(x.shuffle(std::array{1, 0})); });
  add("hwc_to_chw", [&](auto run) { return run(img.shuffle(std::array{2, 0, 1})); });
  add("sum", [&](auto run) { return run(x.sum()); });
  add("sum_dim0", [&](auto run) { return run(x.sum(Along<0>())); });
  add("sum_dim1", [&](auto run) { return run(x.sum(Along<1>())); });
  add("argmax_dim0", [&](auto run) { return run(x.argmax(0)); });
  add("argmax_dim1", [&](auto run) { return run(x.argmax(1)); });
  // On a tensor of bools, Eigen's own `any` copies it to a temporary and then dangles.
  add("any_dim1",
      [&](auto run) { return run(nothing.reduce(Along<1>(), Eigen::internal::OrReducer())); });
  add("any_dim1/bytes",
      [&](auto run) { return run(nothing.cast<std::uint8_t>().maximum(Along<1>())); });
  add("count", [&](auto run) { return run(m.cast<int>().sum()); });
  add("div_scalar_i32", [&](auto run) { return run(k / by); });
  add("exp", [&](auto run) { return run(x.exp()); });
  add("fused_chain", [&](auto run) { return run((x > 0.5F).select(x * y + 1.F, y)); });
  suite.run();
}

}  // namespace bench
